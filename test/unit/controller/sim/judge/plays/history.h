#pragma once

#include <cstdint>
#include <optional>
#include <ostream>

#include "test/unit/controller/sim/judge/rules/foul.h"

namespace ballast::sim::judge {

/// Plays the history that `seed` stands for: a storm of faults and edits, a long spell in which the last faults stay,
/// and then their repair. In every fifth, three services share two pools. In every third, the daemon watches nodes,
/// which are cordoned, drained under budgets and deleted. `trace` may be null.
std::optional<Foul> play_history(std::uint64_t seed, std::ostream* trace);

}  // namespace ballast::sim::judge
