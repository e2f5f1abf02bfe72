#include "policy/pacing/stand_back.h"

#include <algorithm>

namespace ballast::policy {
namespace {

/// A workload may tell of a refusal before the cache shows the pods that were let in.
constexpr std::chrono::seconds kPodLag{1};
/// With no replica waiting, nothing shows that a quota has been raised.
constexpr std::chrono::minutes kLongestSpell{20};

/// Whether it is about to free room that it needs back.
bool is_turning_over(const TargetView& view, const TargetDecision& target) {
  const Observation& seen = target.seen;
  // What comes and goes by itself would never be over.
  if (view.reset_to || target.estimate.cause == Cause::kFailing) {
    return false;
  }
  if (seen.stopping > 0 && seen.live < std::min(seen.size, target.duty.share)) {
    return true;
  }
  // A rollout with nothing Ready can give way itself.
  return view.behaviour.rolling && target.duty.share > 0 && seen.looking_ready() > 0 &&
         view.behaviour.over_quota.value_or(!target.estimate.healthy());
}

bool are_substitutes_in_the_way(const Situation& situation, const Decision& decision, std::span<const Range> ranges) {
  bool owes_room = false;
  bool drains = false;
  bool lacks_a_share = false;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const Observation& seen = target.seen;
    const bool turns_over = is_turning_over(situation.targets[i], target);
    const bool is_in_other_trouble =
        seen.wasted > 0 || seen.unwritten || (seen.stuck > seen.leaving && !seen.over_quota);
    if (ranges[i].giving_way || (!turns_over && target.duty.share > 0 && is_in_other_trouble)) {
      return false;
    }
    owes_room |= turns_over;
    drains |= situation.targets[i].budget && seen.to_evict > 0;
    lacks_a_share |= seen.stuck > seen.leaving && seen.asked() - seen.stuck + seen.leaving < target.duty.share;
  }
  return owes_room || (drains && !lacks_a_share);
}

}  // namespace

void stand_back(const Situation& situation, const Decision& decision, std::span<Memory> memory, Clock& clock,
                std::span<Range> ranges) {
  const bool is_due = are_substitutes_in_the_way(situation, decision, ranges);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const Replicas admitted = std::max(target.duty.share, target.seen.live);
    StandBack& spell = memory[i].stand_back;
    const bool goes_on = spell.since != api::kNever || (target.seen.over_quota && target.seen.size > admitted);
    if (!is_due || !goes_on) {
      spell = {};
      continue;
    }
    spell = {.since = std::min(spell.since, clock.now()), .admitted = std::max(spell.admitted, admitted)};
    if (spell.admitted < ranges[i].most && clock.has_passed(spell.since + kPodLag) && !clock.has_passed(spell.since + kLongestSpell)) {
      ranges[i].lower_to(spell.admitted);
      ranges[i].giving_way = ranges[i].standing_back = true;
    }
  }
}

}  // namespace ballast::policy
