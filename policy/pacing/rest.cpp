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
    // A rival has its way for all but moments.
    if (seen.rival_size < api::kMaxReplicas) {
      size += seen.rival_size;
      unready +=
          target.estimate.healthy() ? 0 : std::max<Replicas>(seen.rival_size - seen.left_by_rival - seen.entrenched, 0);
      return;
    }
    const Replicas heading_for = range.nearest(seen.size);
    const Replicas expected = seen.entrenched + std::max(seen.ready, target.duty.needed);
    const Replicas extras = std::max<Replicas>(heading_for - expected, 0);
    // A bound may put off for good both a request and a release.
    size += std::max(seen.looking_ready(), std::min(heading_for, std::min(seen.size, expected) + extras));
    unready += extras;
  }
  bool blocks(const Budget& budget) const { return unready >= budget.tolerates(size); }
};

struct Uses {
  Use as_ever;
  Use rested;
  Replicas leaving = 0;
};

/// Whether the present is in the last `part` of a cycle, of those that began at `start`.
bool is_in_last(api::Duration part, Time start, Clock& clock) {
  const Time cycle = clock.now() - (clock.now() - start) % kRestCycle;
  clock.has_passed(cycle + kRestCycle);
  return clock.has_passed(cycle + kRestCycle - part);
}

bool rests_now(const Rest& spell, Clock& clock) {
  if (spell.leaving > 0 && !spell.is_short) {
    return !is_in_last(kProbeBesideCordon, spell.since, clock);
  }
  return (spell.leaving > 0 && !clock.has_passed(spell.since + kRest)) || is_in_last(kRest, Time{}, clock);
}

}  // namespace

void rest(const Situation& situation, const Decision& decision, bool is_short, std::span<const Range> rested,
          std::span<Memory> memory, Clock& clock, std::span<Range> ranges) {
  std::map<std::uint64_t, Uses> by_budget;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (const std::optional<Budget>& budget = situation.targets[i].budget) {
      Uses& uses = by_budget[budget->id];
      uses.as_ever.add(decision.targets[i], ranges[i]);
      uses.rested.add(decision.targets[i], rested[i]);
      uses.leaving += decision.targets[i].seen.to_evict;
    }
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const std::optional<Budget>& budget = situation.targets[i].budget;
    if (!budget) {
      continue;
    }
    const Uses& uses = by_budget.at(budget->id);
    Rest& spell = memory[i].rest;
    const Rest fresh{.leaving = uses.leaving, .is_short = is_short};
    spell = spell.leaving == fresh.leaving && spell.is_short == is_short ? spell : fresh;
    const bool frees_budget = rested[i].most < ranges[i].nearest(situation.targets[i].size) &&
                              uses.as_ever.blocks(*budget) && !uses.rested.blocks(*budget);
    if (!frees_budget || (is_short && uses.leaving == 0)) {
      continue;
    }
    spell.since = std::min(spell.since, clock.now());
    if (rests_now(spell, clock)) {
      ranges[i] = rested[i];
    }
  }
}

}  // namespace ballast::policy
