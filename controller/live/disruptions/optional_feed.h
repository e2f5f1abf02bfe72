#pragma once

#include <optional>
#include <string>

#include "controller/live/feed.h"

namespace ballast::live {

/// A feed of a built-in kind that Ballast can do without. If the server denies it, it empties its cache, says once what
/// is lost, and asks again ever less often. One that has worked is only stale, until the denial has lasted as long as a
/// watch does.
class OptionalFeed {
 public:
  /// `loss` ends the sentence "Without it, ...".
  OptionalFeed(WatchContext context, kube::Resource resource, Feed::Hooks hooks, std::string loss);

  /// Null while it is denied.
  const Feed* feed() const { return denied_ ? nullptr : &*feed_; }
  /// Whether the server has yet answered, with a list or a failure.
  bool answered() const { return answered_; }

 private:
  void watch();
  bool is_refused() const;
  void health_changed();
  void give_up();

  WatchContext context_;
  kube::Resource resource_;
  Feed::Hooks hooks_;
  std::string loss_;
  bool answered_ = false;
  bool was_fresh_ = false;
  bool denied_ = false;
  int refusals_ = 0;
  kube::Timer timer_;
  std::optional<Feed> feed_;
};

}  // namespace ballast::live
