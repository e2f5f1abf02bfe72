#include "policy/pacing/stand_back.h"

#include <algorithm>

namespace ballast::policy {
namespace {

/// A StatefulSet does not say that a quota refuses it, so nothing would show that the quota has been raised.
constexpr std::chrono::minutes kLongestRollout{20};

/// Whether it is about to free room that it needs back.
bool is_turning_over(const TargetView& view, const TargetDecision& target, Clock& clock) {
  const Observation& seen = target.seen;
  // What comes and goes by itself would never be over.
  if (view.reset_to || target.estimate.cause == Cause::kFailing) {
    return false;
  }
  if (seen.stopping > 0 && seen.live < std::min(seen.size, target.duty.share)) {
    return true;
  }
  // A rollout with nothing Ready can give way itself.
  if (!view.behaviour.rolling || target.duty.share == 0 || seen.looking_ready() == 0) {
    return false;
  }
  return view.behaviour.over_quota
             ? seen.refused_by_quota
             : !target.estimate.healthy() && !clock.has_passed(target.estimate.since + kLongestRollout);
}

}  // namespace

void stand_back(const Situation& situation, const Decision& decision, std::span<Memory> memory, Clock& clock,
                std::span<Range> ranges) {
  bool is_in_the_way = false;
  bool needs_cover = false;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const bool turns_over = is_turning_over(situation.targets[i], target, clock);
    is_in_the_way |= turns_over || (situation.targets[i].budget && target.seen.to_evict > 0);
    const Observation& seen = target.seen;
    const bool is_in_other_trouble =
        seen.wasted > 0 || seen.unwritten || (seen.stuck > seen.leaving && !seen.over_quota);
    needs_cover |= ranges[i].giving_way || (!turns_over && target.duty.share > 0 && is_in_other_trouble);
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const Replicas admitted = std::max(target.duty.share, target.seen.live);
    bool& stands_back = memory[i].stands_back;
    stands_back =
        is_in_the_way && !needs_cover && (stands_back || (target.seen.over_quota && target.seen.size > admitted));
    if (stands_back && admitted < ranges[i].most) {
      ranges[i].lower_to(admitted);
      ranges[i].giving_way = true;
    }
  }
}

}  // namespace ballast::policy
