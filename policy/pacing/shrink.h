#pragma once

#include "policy/health/observe.h"

// What a shrink can cost, as a write to a scale cannot choose which pods go.
namespace ballast::policy {

/// The most Ready pods that shrinking to `size` can cost. Pods that may be doomed count here, as they may not be.
Replicas cost_of_shrinking(const Observation& target, Replicas size);

/// The Ready pods that a rollout may take besides, once the target has shrunk to `size`.
Replicas spurred_by(const Observation& target, Replicas size);

/// The smallest size that costs no more than `budget` Ready pods.
Replicas smallest_size(const Observation& target, Replicas budget);

}  // namespace ballast::policy
