#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>

#include "controller/cache/relist.h"
#include "controller/kube/discovery.h"
#include "controller/live/decode/skim.h"
#include "controller/live/feed.h"
#include "controller/live/ready_field.h"
#include "controller/shelf/shelf.h"

namespace ballast::live {

struct KindContext {
  WatchContext watch;
  kube::Discovery& discovery;
  kube::Duration poll_period;
  std::function<void(const controller::WorkloadKey&)> on_change;
};

/// The workloads of one kind. A built-in kind is read from its watch alone. For any other, the watch says what is
/// ready and when to read a scale. Where the kind may not be watched, the scales of tracked workloads are polled.
class KindCache {
 public:
  KindCache(const KindContext& context, controller::GroupKind type);

  void track(const api::ObjectKey& key);
  void untrack(const api::ObjectKey& key);
  controller::Reading read(const api::ObjectKey& key) const;
  const controller::Workload* watched(const api::ObjectKey& key) const;
  std::vector<std::string> copies_of(const api::ObjectKey& original) const;
  /// Reads a scale again, unless the watch will bring it anyway.
  void refresh(const api::ObjectKey& key);

  bool in_use() const { return tracked_ > 0; }
  /// Known once any workload is present.
  const kube::Resource& resource() const { return resource_; }
  /// Null unless the kind depends on its watch.
  const Feed* feed() const { return polling_ ? nullptr : feed_.get(); }

 private:
  /// A workload as its scale shows it.
  struct Scale {
    controller::Presence presence = controller::Presence::kUnread;
    controller::Workload workload;
    std::string error;
    /// A read under way, and whether another is wanted after it.
    kube::Call reading;
    bool read_again = false;
    SizeFrom size_from = SizeFrom::kSpec;
  };

  /// The two views are kept apart, since a watch that resumes after a spell of polling brings only what has changed.
  struct Entry {
    controller::Shelved<controller::Workload> watched;
    /// Null while the watch alone serves.
    std::unique_ptr<Scale> scale;
    bool tracked = false;
    /// Whether it is in `copies_`, so that no other is opened to find out.
    bool stamped = false;
  };

  void discover();
  void watch(kube::Resource resource);
  SkimmedWorkload skim(kube::RawObject object) const;
  void on_put(kube::RawObject object);
  void store(SkimmedWorkload seen);
  void unlist_copy(const api::ObjectKey& key, Entry& entry);
  void on_gone(const api::ObjectKey& key);
  void sweep();
  void on_health();
  void poll();
  /// Whether 404s suggest that the kind has left the version that it was found in.
  bool may_have_moved() const;
  void ask_scale(const api::ObjectKey& key, Scale& scale, SizeFrom size_from);
  void on_scale(const api::ObjectKey& key, const kube::Response& response, SizeFrom size_from);
  /// Adds to a scale what only the watch shows. Returns whether its behaviour has changed.
  bool complete(Entry& entry) const;
  void complete_and_notify(const api::ObjectKey& key, Entry& entry);
  void complete_all();
  void set_absent(const api::ObjectKey& key, Scale& scale, controller::Presence presence, std::string error);
  void notify(const api::ObjectKey& key) const { context_.on_change({.object = key, .type = type_}); }
  /// Whether the watch alone fills the cache.
  bool mirrored() const { return built_in_ && !polling_; }

  const KindContext& context_;
  controller::GroupKind type_;
  std::optional<BuiltIn> built_in_;
  kube::Resource resource_;
  /// Why the kind cannot be used, until discovery says that it can.
  controller::Presence unusable_ = controller::Presence::kUnread;
  std::string why_unusable_;

  std::map<api::ObjectKey, Entry> entries_;
  /// Each copy's original, and its own name.
  std::set<std::pair<api::ObjectKey, std::string>> copies_;
  std::size_t tracked_ = 0;
  controller::Relist<api::ObjectKey> relist_;
  bool polling_ = false;
  ReadyField ready_field_;
  kube::Timer poll_timer_;
  std::unique_ptr<Feed> feed_;
  kube::Lifetime lifetime_;
};

}  // namespace ballast::live
