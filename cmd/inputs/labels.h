#pragma once

#include "cmd/inputs/inputs.h"

// What the input alone shows of its targets' labels.
namespace ballast::cmd {

/// Adds an error for each target that is seen to lack the label of `groupBy`, and a warning for each Evacuation that
/// has expired.
void review_labels(Inputs& inputs);

/// For work with no cluster: adds an error for each target whose group depends on a workload that is not in the input.
void require_groups(Inputs& inputs);

}  // namespace ballast::cmd
