#include "policy/pacing/nudge.h"

#include "policy/pacing/give_way.h"

namespace ballast::policy {

void nudge(const Decision& decision, bool is_short, std::span<Memory> memory, std::span<Range> ranges) {
  bool freed = false;
  Units unready = decision.whole;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Observation& seen = decision.targets[i].seen;
    unready -= decision.targets[i].worth().of(seen.ready);
    freed |= seen.stopping == 0 && seen.live <= seen.size && std::exchange(memory[i].freeing_from, 0) > seen.live;
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Observation& seen = decision.targets[i].seen;
    Range& range = ranges[i];
    const bool at_rest = range.nearest(seen.size) == seen.size && seen.stopping == 0;
    if (seen.size == std::exchange(memory[i].nudged_from, 0) - 1 && !range.giving_way) {
      range.raise_to(std::min(seen.size + 1, unready.any() ? decision.targets[i].duty.limits.max : range.least));
    } else if (freed && unready.any() && at_rest && is_crowded_out(decision.targets[i], is_short) && seen.stuck > 0 &&
               seen.size > std::max(seen.live, seen.keeps.all)) {
      memory[i].nudged_from = seen.size;
      range = {.least = seen.size - 1, .most = seen.size - 1, .giving_way = true};
    }
  }
}

}  // namespace ballast::policy
