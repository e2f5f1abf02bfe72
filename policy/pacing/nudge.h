#pragma once

#include "policy/pacing/keep.h"

namespace ballast::policy {

/// A workload's controller does not notice that a quota has room again, and may not try for a quarter of an hour unless
/// the size changes. So once our shrinks have freed room, a target that is crowded out loses a replica that has no pod,
/// and gets it back.
void nudge(const Decision& decision, bool is_short, std::span<Memory> memory, std::span<Range> ranges);

}  // namespace ballast::policy
