#pragma once

#include "policy/health/observe.h"

// The second step: what a target can be counted on for. Only its replicas' fates move it between these states.
//
//   from                 to        when
//   Healthy              Impaired  a few bystanders are stuck, and not all of them are displaced
//   Healthy, Impaired    Limited   many are
//   Impaired             Limited   they were cut for a disruption budget's sake, so nothing is on trial
//   any                  Full      a replica that is no bystander is stuck
//   Limited, Full        Probing   more replicas are Ready than were, and only bystanders are stuck
//   Impaired             Healthy   as many replicas as were stuck have been Ready for the recovery time
//   Full, Probing        Healthy   nothing has been tried, or tried in vain, for the recovery time; with bystanders
//                                  left it is Impaired or Limited instead
//   Limited              Healthy   likewise, once none is left
namespace ballast::policy {

enum class State : std::uint8_t {
  kHealthy,
  /// It is given its share as ever, less `written_off`, and substitutes once the healthy targets are full.
  kImpaired,
  /// It is counted on for `capacity`, and asked for more only as a last resort.
  kLimited,
  /// It is counted on for `capacity`, and more is known not to start.
  kFull,
  /// As kLimited, but on its way back: it tries as many more replicas as it has gained.
  kProbing,
};

struct Estimate {
  State state = State::kHealthy;
  Cause cause = Cause::kNone;
  /// When it stopped being healthy.
  Time since = api::kNever;

  /// How many replicas it can run. This falls as they get stuck, and rises as they last the recovery time.
  Replicas capacity = api::kMaxReplicas;
  /// How many are Ready now, and how many of those may only be between two crashes or two resets. Not kept while
  /// nothing is stuck and it is healthy.
  Replicas running = 0;
  Replicas blipping = 0;
  /// How many it ran when it last hit its limit.
  Replicas base = 0;
  /// Its bystanders. A new replica must be asked for on top of them.
  Replicas bystanders = 0;
  /// Those of them that a cut would not be rid of.
  Replicas blocked = 0;
  /// Those of them that their nodes displace. They alone leave it healthy.
  Replicas displaced = 0;
  /// Stuck replicas that cannot be cut without risk to Ready ones.
  Replicas tied = 0;
  /// While impaired, its bystanders and those that have yet to last the recovery time.
  Replicas written_off = 0;
  /// While its newest replicas are in doubt, it is asked for no more substitutes than bring it to this.
  Replicas ceiling = api::kMaxReplicas;
  bool unwritten = false;

  /// Since when it has run more than `base`, and since when it has been at rest.
  Time gained_at = api::kNever;
  Time rested_at = api::kNever;

  bool healthy() const { return state == State::kHealthy; }
  /// How many replicas above `running` it tries at once.
  Replicas window() const { return state == State::kProbing ? running - blipping - base : 0; }
};

/// `recovering_at` is when a target of the Balancer that still has stuck replicas last gained a Ready one.
Estimate estimate(const Observation& seen, Estimate last, Time recovering_at, const Timeouts& timeouts, Clock& clock);

}  // namespace ballast::policy
