#pragma once

#include "policy/pacing/keep.h"

namespace ballast::policy {

/// Probes rest for the last `kRest` of each `kRestCycle`, all at once, since a node holds the pods of many services.
/// The remainder outlasts a node autoscaler's answer and the back-off's memory.
inline constexpr std::chrono::minutes kRestCycle{20};
inline constexpr std::chrono::minutes kRest{3};

/// Puts the `rested` ranges in place of `ranges` under each disruption budget that only this would free, if a drain may
/// be waiting. A whole service also does so on the cycle, since an autoscaler picks no node that a budget blocks.
void rest(const Situation& situation, const Decision& decision, bool is_short, std::span<const Range> rested,
          Clock& clock, std::span<Range> ranges);

}  // namespace ballast::policy
