#pragma once

#include <string_view>
#include <vector>

#include "policy/placement/duties.h"

namespace ballast::policy {

enum class OperationKind : std::uint8_t {
  kRequest,
  /// Drops replicas that serve nothing.
  kCancel,
  /// Drops replicas that serve, or may.
  kRelease,
};

struct Operation {
  OperationKind kind = OperationKind::kRequest;
  Replicas count = 0;

  bool operator==(const Operation&) const = default;
};

/// Why a target is heading for its size.
enum class Reason : std::uint8_t {
  kShare,
  kCover,
  kStandby,
  kKeep,
  kProbe,
  kTrim,
  kGiveWay,
  /// It goes without the substitutes that a quota refuses.
  kStandBack,
  /// It goes without probes, for a disruption budget's sake.
  kRest,
  /// It runs replacements beside pods that their nodes displace.
  kReplace,
  kReturn,
  kDrain,
  kQueue,
  kReclaim,
};

/// Why it cannot get there yet.
enum class Wait : std::uint8_t {
  kNone,
  kReadyFloor,
  /// The workload might drop Ready pods that it is counted on for, instead of the unready ones.
  kUnsafeShrink,
  kSurge,
  kUnreadySubstitutes,
  kQueueRoom,
  kStaleView,
  /// Its size keeps reversing.
  kBackOff,
  /// It is not being written.
  kHeld,
};

struct TargetDecision {
  Observation seen;
  Estimate estimate;
  Duty duty;
  /// The size it is heading for.
  Replicas desired = 0;
  /// The size to give it now. It differs from the present one exactly when there are operations.
  Replicas size = 0;
  /// A cancel comes before a release. Together they make one scale write.
  std::vector<Operation> operations;
  Reason reason = Reason::kShare;
  Wait wait = Wait::kNone;
  /// How often in an hour the cheapest policy expects it to lose its pods.
  double loss_rate = 0;
  api::Boxed<api::Experience> experience;

  api::Worth worth() const { return duty.limits.worth; }
  /// How much of its share, or of what it was asked for besides, it is not counted on for.
  Replicas shortfall() const {
    return std::max(std::min(duty.wanted, duty.share) - duty.counted,
                    std::max(seen.stuck - seen.leaving - seen.lost - (duty.looks_out ? 1 : 0), seen.lost));
  }
};

struct Decision {
  std::vector<TargetDecision> targets;
  /// Upstream's numbers for the pods as they were seen.
  Placement placement;
  /// What no target can be counted on for, standbys included. Spare replicas are left out.
  Units unplaced;
  /// `spec.replicas` and the spare ones, or the minima if they add up to more.
  Units total;
  /// The service is whole when this many serve: `spec.replicas`, or the maxima if they add up to less.
  Units whole;
  /// How many more it keeps Ready, of those that have a place.
  Units spare;
  /// No move takes the serving total under this.
  Units floor;
  /// That of the target whose replicas are worth most, of those that have or are to have any.
  api::Worth largest;

  /// What is kept Ready, unless `maxUnavailable` allows less.
  Units kept() const { return whole + spare; }
  /// The most that the shares can add up to.
  Units most() const { return total + largest.overshoot(); }
};

std::string_view to_string(OperationKind kind);
std::string_view to_string(Cause cause);
std::string_view to_string(State state);
/// kNone for a word that names no cause.
Cause cause_named(std::string_view name);
/// kHealthy for a word that names no state.
State state_named(std::string_view name);

}  // namespace ballast::policy
