#include "policy/pacing/rest.h"

#include <map>

namespace ballast::policy {
namespace {

/// The replicas under a budget, and those of them that are not about to be Ready.
struct Use {
  Replicas size = 0;
  Replicas unready = 0;

  void add(const TargetDecision& target, const Range& range) {
    const Observation& seen = target.seen;
    const Replicas heading_for = range.nearest(seen.size);
    const Replicas expected = seen.entrenched + std::max(seen.ready, target.duty.needed);
    size += heading_for;
    unready += std::max<Replicas>(heading_for - expected, 0);
  }
  bool blocks(const Budget& budget) const { return unready >= budget.tolerates(size); }
};

struct Uses {
  Use as_ever;
  Use rested;
  bool awaits_eviction = false;
};

bool is_time_to_rest(Clock& clock) {
  const Time cycle = clock.now() - clock.now().time_since_epoch() % kRestCycle;
  clock.has_passed(cycle + kRestCycle);
  return clock.has_passed(cycle + kRestCycle - kRest);
}

}  // namespace

void rest(const Situation& situation, const Decision& decision, bool is_short, std::span<const Range> rested,
          Clock& clock, std::span<Range> ranges) {
  std::map<std::uint64_t, Uses> by_budget;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const std::optional<Budget>& budget = situation.targets[i].budget) {
      Uses& uses = by_budget[budget->id];
      uses.as_ever.add(decision.targets[i], ranges[i]);
      uses.rested.add(decision.targets[i], rested[i]);
      uses.awaits_eviction |= decision.targets[i].seen.awaits_eviction;
    }
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const std::optional<Budget>& budget = situation.targets[i].budget;
    if (!budget || rested[i].most >= ranges[i].nearest(situation.targets[i].size)) {
      continue;
    }
    const Uses& uses = by_budget.at(budget->id);
    if (uses.as_ever.blocks(*budget) && !uses.rested.blocks(*budget) &&
        (uses.awaits_eviction || (!is_short && is_time_to_rest(clock)))) {
      ranges[i] = rested[i];
    }
  }
}

}  // namespace ballast::policy
