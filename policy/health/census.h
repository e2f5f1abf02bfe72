#pragma once

#include <array>

#include "policy/health/observe.h"

namespace ballast::policy {

/// The workload controllers' retries are at most this far apart.
inline constexpr std::chrono::seconds kLongestRetry{1000};

/// A target's pods, each counted by its own clock. A rollout, or a cache that lags, can show more than it has replicas.
struct Census {
  /// In the order in which they stand for replicas that are not Ready.
  enum Kind : std::uint8_t {
    // Displaced by their nodes. A lost one may still look Ready.
    kLeaving,
    kLostReady,
    kLost,
    // In time, on a node.
    kWarming,
    kPulling,
    // Out of time, but for kFailing and kWaiting.
    kCrashLooping,
    kUnready,
    kSlowStart,
    kFailing,
    kCannotStart,
    kSlowPull,
    /// Unschedulable while it is displacing pods, which waits for no timeout.
    kNoRoom,
    kNoNode,
    kWaiting,
    kKinds,
  };

  /// Keeps the ledger's `displaced_at` and `proven` up to date.
  Census(const TargetView& target, const std::optional<Timeouts>& timeouts, Ledger& ledger, Clock& clock);

  /// Displaced pods that their workload takes for Ready, and so is no quicker to drop than the sound ones.
  Replicas entrenched() const { return unready[kLeaving] + unready[kLostReady]; }
  bool has_failed() const { return lately_failed > 0; }
  Replicas without_node() const { return unready[kNoRoom] + unready[kNoNode] + unready[kWaiting]; }

  /// Times `gains` and `settled`, which are no reason to wake a target that is whole and healthy.
  Clock aging;
  Victims victims = Victims::kUnreadyFirst;
  std::array<Replicas, kKinds> unready{};
  Replicas ready = 0;
  Replicas steady = 0;
  /// These include pods on leaving nodes.
  Replicas available = 0;
  Replicas settled = 0;
  std::vector<std::int32_t> ready_places;

  Replicas live = 0;
  Replicas live_unready = 0;
  Replicas to_evict = 0;
  /// Terminating, and not yet long overdue.
  Replicas terminating = 0;
  Replicas overdue = 0;
  /// Ordinals that a terminating pod keeps from being filled.
  Replicas blocked = 0;
  /// Pods that lately failed for good, if that is happening again and again.
  Replicas failures = 0;
  /// Those that did within the time that a controller may wait before it replaces one, and when the last is forgotten.
  Replicas lately_failed = 0;
  Time failed_until{};
  /// Pods that turned Ready within a vacancy's timeout.
  Replicas gains = 0;
  Time last_gain{};
  /// Running and in time, but younger than that timeout.
  Replicas young = 0;
  /// Stuck below a Ready ordinal, or failing though a pod no older is Ready; and of the other stuck ones, those that
  /// have a node and are failing.
  Replicas overtaken = 0;
  Replicas failed = 0;
  /// Stuck for want of a node, which they have only just got.
  Replicas lately_placed = 0;
  /// Lost pods that never ran. They may tolerate the dead nodes' taints, and then so would their replacements.
  Replicas lost_pending = 0;
  bool unschedulable = false;
  bool nearly_stuck = false;
  /// Whether a rollout has a revision none of whose pods has been Ready.
  bool unproven_revision = false;
  /// Pods on their way that have taken so long that they may never arrive.
  Replicas hopeless = 0;
  /// One more than the highest place of such a pod; 0 if there is none.
  Progress progress;
};

/// Visits the pods that stand for a target's replicas, with their places. Only a StatefulSet's have one.
template <typename Visit>
void each_member(const TargetView& target, Visit visit) {
  const bool has_places = target.behaviour.victims == Victims::kHighestOrdinals;
  for (const auto pods : target.pods) {
    for (const Pod& pod : pods) {
      const std::int32_t place = has_places ? pod.ordinal - target.behaviour.first_ordinal : 0;
      if (pod.phase != Phase::kFinished && (!has_places || (place >= 0 && place < target.size))) {
        visit(pod, place);
      }
    }
  }
}

}  // namespace ballast::policy
