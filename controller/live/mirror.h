#pragma once

#include "controller/cache/relist.h"
#include "controller/controller.h"
#include "controller/live/clock.h"
#include "controller/live/feed.h"

namespace ballast::live {

/// No schema bounds how deep they nest, and one object that does not parse would hold up the watch of all.
std::string without_managed_fields(std::string_view object);

/// Throws a std::exception if the bytes are not JSON, or not a named object.
api::Balancer decode_balancer(kube::RawObject object);

/// Keeps a controller's Balancers and pods equal to the cluster's.
class Mirror {
 public:
  /// `selector` narrows the Balancers. `on_health` is called when either feed's state changes.
  Mirror(const WatchContext& context, const std::string& selector, controller::Controller& controller,
         std::function<void()> on_health);

  /// Until this is true, the controller must not run.
  bool whole() const { return balancers_.whole() && pods_.whole(); }
  bool fresh() const { return balancers_.fresh() && pods_.fresh(); }
  const Feed& balancers() const { return balancers_; }
  const Feed& pods() const { return pods_; }

 private:
  Feed::Hooks balancer_hooks();
  Feed::Hooks pod_hooks();
  void health_changed();

  controller::Controller& controller_;
  std::function<void()> on_health_;
  controller::Relist<api::ObjectKey> relist_;
  controller::PodRecord scratch_;
  Feed balancers_;
  Feed pods_;
};

}  // namespace ballast::live
