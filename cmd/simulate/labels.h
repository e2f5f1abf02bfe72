#pragma once

#include "api/manifest/field.h"
#include "controller/sim/scenario.h"

namespace ballast::cmd {

/// Reports a target that lacks the label of `groupBy`, and an evacuation that matches no target: either would let the
/// scenario pass with nothing played. The scenario has its workloads.
void check_labels(const api::Field& root, const sim::Scenario& scenario);

}  // namespace ballast::cmd
