#pragma once

#include "policy/pacing/keep.h"

namespace ballast::policy {

/// Probes rest for the last `kRest` of each `kRestCycle`, all at once, since a node holds the pods of many services.
/// The remainder outlasts a node autoscaler's answer and the back-off's memory.
inline constexpr std::chrono::minutes kRestCycle{20};
inline constexpr std::chrono::minutes kRest{3};
/// A whole service with pods to evict rests for all but this much of each cycle, since a cordon may last for days.
inline constexpr std::chrono::minutes kProbeBesideCordon{5};

/// Puts the `rested` ranges in place of `ranges` under each disruption budget that only this would free, if a drain may
/// be waiting. Once that has let no pod go, a service that is short does so only on the cycle. So does a whole one with
/// no pod to evict, since an autoscaler picks no node that a budget blocks.
void rest(const Situation& situation, const Decision& decision, bool is_short, std::span<const Range> rested,
          std::span<Memory> memory, Clock& clock, std::span<Range> ranges);

}  // namespace ballast::policy
