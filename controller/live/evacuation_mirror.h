#pragma once

#include <functional>
#include <string>

#include "controller/cache/relist.h"
#include "controller/evacuations/evacuations.h"
#include "controller/live/feed.h"

namespace ballast::live {

const kube::Resource& evacuation_resource();

/// Throws a std::exception if the bytes are not JSON, or not a named object.
api::Evacuation decode_evacuation(kube::RawObject object);

/// Lists them once, as kube::list_once does, and hands each to `each`. A cluster that lacks their CRD has none.
/// Returns whether those were all.
bool list_evacuations(kube::Client& client, const std::function<void(api::Evacuation)>& each);

/// Keeps a controller's Evacuations equal to the cluster's. They are optional: without their CRD or the permission it
/// says so once, and keeps asking.
class EvacuationMirror {
 public:
  /// `selector` is the one that narrows the Balancers. Without `write_status`, it stores no status.
  EvacuationMirror(const WatchContext& context, const std::string& selector, controller::Evacuations& evacuations,
                   controller::Evacuations::StatusWriter write_status, std::function<void()> on_answer);

  /// Whether the first list has ended, been refused or run out of time. A Balancer's stored status may lag behind an
  /// Evacuation, so the controller waits for this.
  bool answered() const { return answered_; }
  /// Null unless it has been listed, and is still served.
  const Feed* feed() const;

 private:
  Feed::Hooks hooks();
  void health_changed();
  void sweep();
  void answer();

  controller::Evacuations& evacuations_;
  std::function<void()> on_answer_;
  controller::Relist<std::string> relist_;
  bool answered_ = false;
  kube::Failure reported_ = kube::Failure::kNone;
  kube::Timer patience_;
  Feed feed_;
};

}  // namespace ballast::live
