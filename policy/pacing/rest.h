#pragma once

#include <set>

#include "policy/decide.h"

namespace ballast::policy {

/// Probes rest for the last `kRest` of each `kRestCycle`, all at once, since a node holds the pods of many services.
/// The remainder outlasts a node autoscaler's answer and the back-off's memory.
inline constexpr std::chrono::minutes kRestCycle{20};
inline constexpr std::chrono::minutes kRest{3};

/// The disruption budgets that probes and stuck replacements would use up, and that must be free now: because a drain
/// may be waiting, or because an autoscaler picks no node that a budget blocks.
std::set<std::uint64_t> budgets_to_spare(const Situation& situation, const Decision& decision, Clock& clock);

}  // namespace ballast::policy
