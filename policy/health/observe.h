#pragma once

#include "policy/backlog.h"
#include "policy/health/timeouts.h"
#include "policy/target.h"

// The first step: what a target's replicas are doing.
namespace ballast::policy {

enum class Cause : std::uint8_t {
  kNone,
  kUnschedulable,
  kPending,
  kCrashLooping,
  kUnready,
  kSlowStart,
  kNotCreated,
  kFailing,
  kWorkloadMissing,
  kNotScaled,
  kNodeLost,
  kNodeLeaving,
};

/// How long a released pod may go on looking Ready.
inline constexpr std::chrono::seconds kReleaseLag{30};

/// What has been asked of a target and has yet to show.
struct Ledger {
  struct Shrink {
    Time at{};
    Replicas to = 0;
    Replicas by = 0;
    /// It may have doomed any pod that was seen by then.
    Time reaches{};
    bool in_rollout = false;
  };

  /// The size that the last decision would have written, had nothing stood in its way.
  Replicas asked = 0;
  /// Whether it has yet to be tried for its share, or would be for more but for a bound, a back-off or its queue.
  bool untried = false;
  /// Whether the last decision left it without probes, for a disruption budget's sake.
  bool rested = false;
  /// Replicas that have been asked for and are not Ready. The clock is theirs, whichever pods stand for them.
  Backlog missing;
  /// Those of them that its size has yet to include.
  Backlog unwritten;
  /// Those of the last kReleaseLag, by any writer.
  std::vector<Shrink> shrinks;
  /// Failing pods that were once Ready, were there before the trouble began, or have seen another turn Ready since.
  Replicas excused = 0;
  /// All its bystanders as status stored them, until the first pass has worked out the above.
  std::optional<Replicas> recalled;
  /// Since when it has lacked pods for no reason that they show.
  Time uncreated_since = api::kNever;
  /// Until when those may be pods that failed before it was watched, and that its controller waits to replace.
  Time unwatched_until = api::kNever;
  Time kept_since = api::kNever;
  /// When it was last seen with a pod on a node that is leaving or lost.
  Time displaced_at{};
  Time resized_at{};
  /// When a quota last stopped refusing its pods.
  Time admitted_at{};
  /// The size that its last shrink left it.
  Replicas shrunk_to = api::kMaxReplicas;
  // As last seen.
  Replicas size = 0;
  Replicas steady = 0;
  Replicas live = 0;
  bool in_rollout = false;
  /// The newest pod that has been steady.
  struct Proof {
    Time created{};
    std::uint32_t owner = 0;
  } proven;
};

/// A figure for the pods that have a node and have not failed.
struct Progress {
  Replicas all = 0;
  /// Leaving out those that are stuck and may never arrive, and those that have outlasted the slow-start timeout.
  Replicas hopeful = 0;
  Replicas fresh = 0;
};

struct Observation {
  Replicas size = 0;

  // These four add up to its size, or to what it has been asked for if that is more.
  Replicas ready = 0;
  Replicas starting = 0;
  /// It has failed or stopped being Ready, and has time left.
  Replicas failing = 0;
  /// Out of time. Pods on nodes that are leaving or lost are given none.
  Replicas stuck = 0;

  /// Ready, and not merely between two crashes.
  Replicas steady = 0;
  /// Steady for its workload's `minReadySeconds`, and doomed by no shrink. The floor counts these, which include the
  /// leaving.
  Replicas serving = 0;
  /// Steady for the recovery time.
  Replicas settled = 0;
  /// When a pod last turned Ready.
  Time last_gain{};
  /// The fight with another writer keeps taking away the steady replicas that it has above this.
  Replicas left_by_rival = api::kMaxReplicas;
  Replicas rival_size = api::kMaxReplicas;

  /// What most stuck replicas suffer from.
  Cause cause = Cause::kNone;
  /// Stuck replicas that say nothing of how a new one would fare: others have started since, or they were there first.
  Replicas bystanders = 0;
  /// Those of them that have no pod, as a terminating one holds their ordinal.
  Replicas blocked = 0;
  /// Stuck pods that are so for want of a node, which they have only just got.
  Replicas lately_placed = 0;
  /// Stuck pods that have no node, are failing, or may never arrive.
  Replicas wasted = 0;
  /// Replicas that still have time already show that more would not start: there is no room, all have failed, or their
  /// time is all but up.
  bool doubtful = false;
  /// No replica is on trial or waiting to be, and no other writer is at work.
  bool at_rest = false;
  /// Its stuck replicas may be gone only because it goes without probes.
  bool unprobed = false;
  /// Whether a shrink drops its pods now. An ordered workload waits while another is not Ready, which may be for ever.
  bool sheds = true;
  /// Only another write can show whether its size may be raised, and stay so.
  bool unwritten = false;
  /// Whether only a quota seems to keep it from running more, and whether its workload says that one refuses its pods.
  bool over_quota = false;
  bool refused_by_quota = false;

  /// Pods that are neither terminating nor finished.
  Replicas live = 0;
  Replicas without_node = 0;
  /// Pods that it has given up and that may still hold room.
  Replicas stopping = 0;

  /// Stuck pods that still serve on nodes that are leaving, and those on nodes that are lost.
  Replicas leaving = 0;
  Replicas lost = 0;
  /// Those of both that a replacement can be started beside. They are bystanders.
  Replicas displaced = 0;
  /// Those that would be, but that an unready replacement could not be withdrawn for a budget.
  Replicas held_by_budget = 0;
  /// Those of both that look Ready to their workload, which will drop a sound pod as soon as one of them.
  Replicas entrenched = 0;
  /// Live pods on leaving nodes, whether or not they are being replaced.
  Replicas to_evict = 0;

  Victims victims = Victims::kUnreadyFirst;
  /// Whether any shrink may also let a rollout that waits for the pods it drops take one more.
  bool shrink_spurs_rollout = false;
  /// With kHighestOrdinals, the Ready pods' places from 0, ascending.
  std::vector<std::int32_t> ready_places;
  /// The smallest size that is sure to keep each such pod; 0 if there is none.
  Progress keeps;

  Replicas looking_ready() const { return ready + entrenched; }
  Replicas asked() const { return ready + starting + failing + stuck; }
};

/// With no timeouts nothing is ever stuck. `in_trouble` is whether the last estimate was other than healthy.
Observation observe(const TargetView& target, const std::optional<Timeouts>& timeouts, bool in_trouble, Ledger& ledger,
                    Clock& clock);

}  // namespace ballast::policy
