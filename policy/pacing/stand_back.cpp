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

/// Whether its pods run, and a quota alone keeps it from its share.
bool is_owed_room(const TargetDecision& target) {
  const Observation& seen = target.seen;
  return seen.over_quota && seen.steady > 0 && seen.wasted == 0 && seen.live < std::min(seen.size, target.duty.share);
}

/// What runs or may yet, of the replicas that standing back would leave: it must not change its own grounds.
Replicas in_prospect(const TargetDecision& target) {
  const Observation& seen = target.seen;
  const Replicas left = seen.over_quota ? seen.live : std::max(seen.live, target.duty.share - seen.blocked);
  return std::min(seen.asked() - seen.stuck + seen.leaving, left - seen.wasted);
}

enum class Call : std::uint8_t {
  kNone,
  /// Substitutes stand back once they are refused.
  kOnRefusal,
  /// Before that too: a rollout that is being refused would never end if they took its place.
  kAtOnce,
};

Call call_to_stand_back(const Situation& situation, const Decision& decision, std::span<const Range> ranges) {
  Call call = Call::kNone;
  bool drains = false;
  bool is_short = false;
  bool gives_way = false;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetView& view = situation.targets[i];
    const TargetDecision& target = decision.targets[i];
    const Observation& seen = target.seen;
    const bool lacks_share = in_prospect(target) < target.duty.share;
    if (is_turning_over(view, target)) {
      const bool is_refused = view.behaviour.rolling && seen.refused_by_quota && seen.without_node + seen.lost == 0;
      call = std::max(call, is_refused ? Call::kAtOnce : Call::kOnRefusal);
    } else if (lacks_share && (ranges[i].giving_way || seen.wasted + seen.blocked > 0 || seen.unwritten ||
                               (seen.stuck > seen.leaving && !seen.over_quota))) {
      return Call::kNone;
    }
    drains |= view.budget && seen.to_evict > 0;
    is_short |= lacks_share;
    gives_way |= ranges[i].giving_way;
  }
  const bool is_for_a_share = gives_way && std::ranges::any_of(decision.targets, is_owed_room);
  return std::max(call, is_for_a_share || (drains && !is_short) ? Call::kOnRefusal : Call::kNone);
}

}  // namespace

void stand_back(const Situation& situation, const Decision& decision, std::span<Memory> memory, Clock& clock,
                std::span<Range> ranges) {
  const Call call = call_to_stand_back(situation, decision, ranges);
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const Replicas admitted = std::max(target.duty.share, std::min(target.seen.live, target.seen.size));
    StandBack& spell = memory[i].stand_back;
    const bool is_refused = target.seen.over_quota && target.seen.size > admitted;
    if (call == Call::kNone || (call == Call::kOnRefusal && spell.since == api::kNever && !is_refused)) {
      spell = {};
      continue;
    }
    spell = {.since = std::min(spell.since, clock.now()), .admitted = std::max(spell.admitted, admitted)};
    const Replicas size =
        clock.has_passed(spell.since + kPodLag) ? spell.admitted : std::max(spell.admitted, target.seen.size);
    if (size < ranges[i].most && !clock.has_passed(spell.since + kLongestSpell)) {
      ranges[i].lower_to(size);
      ranges[i].giving_way = ranges[i].standing_back = true;
    }
  }
}

}  // namespace ballast::policy
