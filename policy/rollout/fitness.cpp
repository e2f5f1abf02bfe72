#include "policy/rollout/fitness.h"

#include "policy/health/census.h"

namespace ballast::policy {

Fitness fitness_of(const TargetView& target, const Observation& seen, const Estimate& estimate, bool drained,
                   bool has_timeouts) {
  // Its probes may be resting, so its pods need not show that it is full.
  Fitness fitness{.size = target.size,
                  .drained = drained,
                  .out_of_room = seen.refused_by_quota ||
                                 (estimate.cause == Cause::kUnschedulable && estimate.state != State::kProbing),
                  .over_quota = seen.refused_by_quota,
                  .cannot_start = seen.stuck > 0 && seen.cause == Cause::kPending};
  Replicas failing = seen.ready - seen.steady + (seen.cause == Cause::kFailing ? seen.stuck : 0);
  Replicas lost = 0;
  Replicas leaving = 0;
  each_member(target, [&](const Pod& pod, std::int32_t /*place*/) {
    leaving += pod.footing == Footing::kLeaving ? 1 : 0;
    if (pod.footing == Footing::kLost) {
      ++lost;
    } else if (pod.phase < Phase::kReady) {
      fitness.out_of_room |= pod.trouble == Trouble::kUnschedulable;
      fitness.cannot_start |= pod.trouble == Trouble::kCannotStart;
      failing += pod.trouble > Trouble::kUnschedulable ? 1 : 0;
    }
  });
  fitness.awaits_room = fitness.out_of_room && has_timeouts && estimate.healthy();
  fitness.failing = 10 * failing > target.size;
  // A cordon stops no rollout that has other nodes to go to, and explains no failure.
  const Replicas going = lost + (fitness.out_of_room ? leaving : 0);
  fitness.nodes_going = going > 0 && 3 * going >= target.size && !fitness.failing;
  fitness.stuck = fitness.failing && seen.stuck > 0 && seen.cause != Cause::kUnschedulable;
  return fitness;
}

}  // namespace ballast::policy
