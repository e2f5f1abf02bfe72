#pragma once

#include "controller/cache/pod_index.h"

namespace ballast::controller {

/// The pod with its times on the controller's clock, and with what only its history shows. `before` is null for a pod
/// that is new to us. Stamps serve only for one that a list brings, and then only between its creation and `now`.
policy::Pod with_history(const PodRecord& record, const policy::Pod* before, bool listed, api::Time now);

/// A pod whose node is back may have died meanwhile, so it is trusted no sooner than one that is Ready between crashes.
void set_footing(policy::Pod& pod, policy::Footing footing, api::Time now);

}  // namespace ballast::controller
