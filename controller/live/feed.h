#pragma once

#include <functional>
#include <string>

#include "controller/kube/watcher.h"

namespace ballast::live {

/// etcd counts all the remaining keys for each page, so small pages make a long list slow.
inline constexpr int kPodsPerPage = 2000;

/// What every watch of one process shares.
struct WatchContext {
  kube::Client& client;
  /// Empty for all namespaces.
  std::string ns;
  /// See kube::WatchOptions::timeout.
  std::chrono::seconds timeout = kube::WatchOptions{}.timeout;
  std::function<void(const std::string& resource, kube::Restart)> on_restart = [](const std::string&, kube::Restart) {};
};

/// For a kind that has no namespace.
inline WatchContext cluster_wide(WatchContext context) {
  context.ns.clear();
  return context;
}

/// A watch of one resource that feeds a cache, and knows whether that cache can be trusted.
class Feed final : kube::WatchSink {
 public:
  struct Hooks {
    std::function<void(kube::RawObject)> put;
    std::function<void(kube::RawObject)> erase;
    /// Around each list: `sweep` is to erase whatever has not been put since `mark`.
    std::function<void()> mark;
    std::function<void()> sweep;
    /// `whole`, `fresh` or `health` has changed.
    std::function<void()> on_health;
  };

  /// Of `options`, the path, the timeout and the restart hook are filled in here.
  Feed(const WatchContext& context, const kube::Resource& resource, kube::WatchOptions options, Hooks hooks);

  /// Whether the collection has been listed to the end at least once.
  bool whole() const { return whole_; }
  /// Whether the watch is open, and has had time to replay what a gap missed.
  bool fresh() const { return health_.fresh; }
  const kube::Health& health() const { return health_; }
  /// The plural, with the group if there is one.
  const std::string& name() const { return name_; }

 private:
  void list_started() override { hooks_.mark(); }
  void listed(kube::RawObject object) override { hooks_.put(object); }
  void list_finished() override;
  void changed(kube::RawObject object) override { hooks_.put(object); }
  void deleted(kube::RawObject object) override { hooks_.erase(object); }
  void health_changed(const kube::Health& health) override;

  std::string name_;
  Hooks hooks_;
  kube::Health health_;
  bool whole_ = false;
  kube::Watcher watcher_;
};

}  // namespace ballast::live
