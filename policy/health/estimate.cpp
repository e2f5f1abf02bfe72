#include "policy/health/estimate.h"

#include <cassert>

#include "policy/pacing/shrink.h"

namespace ballast::policy {
namespace {

/// Up to one stuck replica in this many is bad luck.
constexpr Replicas kFew = 10;

/// The state for a target of which nothing else is known.
State at_face_value(const Observation& seen) {
  if (seen.stuck > seen.bystanders) {
    return State::kFull;
  }
  if (seen.stuck == 0) {
    return State::kHealthy;
  }
  const bool few = seen.stuck <= std::max<Replicas>(seen.size / kFew, 1) && seen.stuck < seen.steady;
  return few ? State::kImpaired : State::kLimited;
}

State next_state(const Observation& seen, Estimate& last, Time recovering_at, const Timeouts& timeouts, Clock& clock) {
  const State face = at_face_value(seen);
  if (face == State::kFull || last.healthy()) {
    last.gained_at = last.rested_at = api::kNever;
    return face != State::kFull && seen.stuck == seen.displaced ? State::kHealthy : face;
  }
  if (last.state == State::kImpaired && face == State::kHealthy && seen.unprobed) {
    return State::kLimited;
  }
  if (last.state == State::kImpaired) {
    return face == State::kHealthy && std::min(last.written_off, seen.asked() - seen.settled) > 0 ? State::kImpaired
                                                                                                  : face;
  }
  const bool at_rest = seen.at_rest && (last.state != State::kLimited || seen.stuck == 0);
  if (clock.has_lasted(at_rest, last.rested_at, timeouts.recovery) && seen.settled == seen.ready) {
    last.rested_at = api::kNever;
    return face;
  }
  // The rest may be about to recover too, and then it need not be asked for those.
  const bool gained =
      clock.has_lasted(std::min(seen.steady, seen.left_by_rival) > last.base, last.gained_at, timeouts.stagger);
  return gained && clock.has_passed(recovering_at + timeouts.stagger) ? State::kProbing : last.state;
}

}  // namespace

Estimate estimate(const Observation& seen, Estimate last, Time recovering_at, const Timeouts& timeouts, Clock& clock) {
  const State state = next_state(seen, last, recovering_at, timeouts, clock);
  const Replicas unstuck = seen.asked() - seen.stuck;
  const Replicas ceiling = seen.doubtful ? unstuck : api::kMaxReplicas;
  const Replicas tied = std::min(seen.stuck, std::max(smallest_size(seen, 0) - seen.ready, seen.blocked));
  if (state == State::kHealthy) {
    return {.cause = seen.cause,
            .running = seen.stuck > 0 ? std::min(seen.ready, seen.left_by_rival) : 0,
            .bystanders = seen.stuck,
            .displaced = seen.stuck,
            .tied = tied,
            .ceiling = ceiling};
  }
  const bool contested = seen.left_by_rival < api::kMaxReplicas;
  const bool at_its_limit =
      contested || seen.stuck > seen.bystanders || (state != last.state && state != State::kProbing);
  Estimate next = last;
  next.state = state;
  // The wait between failed pods grows until it outlasts the memory of them.
  const bool between_failures =
      last.cause == Cause::kFailing && seen.cause == Cause::kNotCreated && !seen.refused_by_quota;
  next.cause = (seen.stuck > seen.displaced && !between_failures) || last.healthy() ? seen.cause : last.cause;
  next.since = std::min(last.since, clock.now());
  // An impaired target was counted on for all that it was asked for.
  const Replicas counted = last.state == State::kImpaired && seen.stuck > 0 ? unstuck : last.capacity;
  const Replicas steady = std::min(seen.steady, seen.left_by_rival);
  // Against a rival, new pods come and go with the fight.
  const Replicas left = contested && state == State::kFull && seen.stuck > seen.asked() - seen.size ? steady : unstuck;
  next.capacity =
      std::min(std::max(seen.stuck > 0 ? std::min(counted, left) : counted, seen.settled), seen.left_by_rival);
  next.running = seen.ready;
  next.blipping = next.running - steady;
  next.base = at_its_limit ? steady : std::min(last.base, steady);
  next.bystanders = seen.bystanders;
  next.blocked = seen.blocked;
  next.displaced = seen.displaced;
  next.tied = tied;
  next.written_off =
      state == State::kImpaired ? std::max(seen.stuck, std::min(last.written_off, seen.asked() - seen.settled)) : 0;
  next.ceiling = ceiling;
  next.unwritten = seen.unwritten || next.cause == Cause::kNotScaled || next.cause == Cause::kWorkloadMissing;
  assert(next.capacity >= 0 && next.capacity < api::kMaxReplicas && next.window() >= 0);
  return next;
}

}  // namespace ballast::policy
