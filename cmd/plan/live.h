#pragma once

#include <vector>

#include "cmd/plan/result.h"
#include "controller/kube/config/config.h"

namespace ballast::cmd {

/// One plan for each Balancer, in order, as if the inputs had just been applied to the cluster. Only reads it. The
/// inputs must have no errors. Throws if the Balancers or pods cannot be listed.
std::vector<Plan> plan_live(const Inputs& inputs, const kube::Config& config,
                            const std::vector<std::string>& leaving_taints = {});

}  // namespace ballast::cmd
