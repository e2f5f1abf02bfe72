#include "policy/pacing/rest.h"

#include <map>

namespace ballast::policy {
namespace {

struct Use {
  const Budget* budget = nullptr;
  Replicas size = 0;
  Replicas extras = 0;
  bool awaits_eviction = false;
};

bool is_time_to_rest(Clock& clock) {
  const Time cycle = clock.now() - clock.now().time_since_epoch() % kRestCycle;
  clock.has_passed(cycle + kRestCycle);
  return clock.has_passed(cycle + kRestCycle - kRest);
}

}  // namespace

std::set<std::uint64_t> budgets_to_spare(const Situation& situation, const Decision& decision, Clock& clock) {
  std::map<std::uint64_t, Use> uses;
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    if (const std::optional<Budget>& budget = situation.targets[i].budget) {
      const TargetDecision& target = decision.targets[i];
      Use& use = uses[budget->id];
      use.budget = &*budget;
      // From what it would have if it did not rest, so that resting does not undo its own reason.
      use.size += target.duty.most;
      use.extras += std::max<Replicas>(target.duty.most - target.duty.bare, 0);
      use.awaits_eviction |= target.seen.awaits_eviction;
    }
  }
  std::set<std::uint64_t> spared;
  for (const auto& [id, use] : uses) {
    const Replicas tolerated = use.budget->tolerates(use.size);
    if (tolerated > 0 && (use.awaits_eviction || (use.extras >= tolerated && is_time_to_rest(clock)))) {
      spared.insert(id);
    }
  }
  return spared;
}

}  // namespace ballast::policy
