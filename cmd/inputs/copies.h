#pragma once

#include "cmd/inputs/inputs.h"

namespace ballast::cmd {

/// Adds to the workloads each copy as the controller would make it, and warns of those that it would not.
void add_copies(Inputs& inputs);

}  // namespace ballast::cmd
