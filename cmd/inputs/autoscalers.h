#pragma once

#include <optional>

#include "api/balancer.h"
#include "cmd/inputs/manifests.h"

namespace ballast::cmd {

/// What an HPA or a KEDA ScaledObject scales, if one of its metrics works the total out from the number of pods.
std::optional<api::WorkloadRef> scaled_by_counting_pods(const Manifest& manifest);

}  // namespace ballast::cmd
