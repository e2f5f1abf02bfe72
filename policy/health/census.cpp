#include "policy/health/census.h"

#include <set>

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;

/// A pod may take a whole timeout to fail, so it takes this many timeouts to be sure of seeing two failures.
constexpr int kFailureSpan = 3;
/// A pod that is this far past its grace is on a node that has stopped answering, and holds no room that could be used.
constexpr auto kOverdueDeletion = 30s;
constexpr auto kFailureMemory = kLongestRetry + 200s;
/// Pods that are created together can be stamped, or seen, this far apart.
constexpr auto kOneBatch = 2s;

/// The scheduler may hear this much sooner that a node is back, so a pod that it has just placed vouches for its node.
constexpr auto kNodeLag = 5s;

struct Fate {
  Census::Kind in_time;
  Census::Kind out_of_time;
  Time deadline;
};

Fate fate_of(const Pod& pod, const Timeouts& timeouts) {
  using enum Census::Kind;
  // Whole seconds, as in the cluster's own stamps, let pods that came together be covered by one write.
  const Time since = std::chrono::floor<std::chrono::seconds>(pod.phase == Phase::kPending ? pod.created : pod.since);
  if (pod.phase == Phase::kPending) {
    const Time deadline = since + timeouts.pending;
    if (!pod.has_node) {
      return {kWaiting, kNoNode, deadline};
    }
    return pod.trouble == Trouble::kCannotStart ? Fate{kFailing, kCannotStart, deadline}
                                                : Fate{kPulling, kSlowPull, deadline};
  }
  if (pod.trouble == Trouble::kNone) {
    return {kWarming, kSlowStart, since + timeouts.slow_start};
  }
  return {kFailing, pod.trouble == Trouble::kRestarted ? kCrashLooping : kUnready, since + timeouts.unready};
}

class Counter {
 public:
  Counter(Census& census, const TargetView& target, const std::optional<Timeouts>& timeouts, Clock& clock)
      : census_(census), target_(target), timeouts_(timeouts), clock_(clock) {}

  void count_all(Time& displaced_at) {
    std::optional<std::uint32_t> first_owner;
    bool one_owner = !target_.behaviour.rolling;
    bool all_in_replica_sets = true;
    std::set<std::uint32_t> failed_owners;
    for (const auto pods : target_.pods) {
      for (const Pod& pod : pods) {
        displaced_at =
            pod.phase != Phase::kFinished && is_displaced(pod) && !is_long_gone(pod) ? clock_.now() : displaced_at;
        if (pod.phase == Phase::kFinished) {
          census_.failures += timeouts_ && pod.created + kFailureSpan * timeouts_->vacant > clock_.now() ? 1 : 0;
          const bool is_remembered = pod.created + kFailureMemory > clock_.now();
          census_.lately_failed += is_remembered ? 1 : 0;
          census_.failed_until = std::max(census_.failed_until, pod.created + kFailureMemory);
          if (pod.in_replica_set && is_remembered) {
            failed_owners.insert(pod.owner);
          }
        } else if (pod.phase == Phase::kTerminating) {
          ++(is_long_gone(pod) ? census_.overdue : census_.terminating);
        } else {
          ++census_.live;
          census_.live_unready += pod.phase == Phase::kReady ? 0 : 1;
          census_.to_evict += pod.footing == Footing::kLeaving ? 1 : 0;
          first_owner = first_owner.value_or(pod.owner);
          one_owner &= pod.owner == first_owner;
          all_in_replica_sets &= pod.in_replica_set;
        }
      }
    }
    // The replicas that have no pod may be those of a ReplicaSet whose pods keep failing.
    one_owner &= census_.live >= target_.size || std::ranges::all_of(failed_owners, [&](std::uint32_t owner) {
                   return owner == first_owner.value_or(owner);
                 });
    census_.failures = census_.failures >= 2 ? census_.failures : 0;
    census_.victims = first_owner && all_in_replica_sets ? Victims::kUnreadyFirst : target_.behaviour.victims;
    census_.victims = one_owner ? census_.victims : Victims::kAny;
    hurried_until_ = timeouts_ ? displaced_at + timeouts_->vacant : Time{};
  }

  void count_ready(const Pod& pod, std::int32_t place) {
    if (census_.victims == Victims::kAny) {
      ready_owners_.insert(pod.owner);
    }
    if (target_.behaviour.victims == Victims::kHighestOrdinals) {
      census_.ready_places.push_back(place);
    }
    const std::chrono::seconds min_ready = target_.behaviour.min_ready;
    const auto has_lasted = [&] { return min_ready == 0s || clock_.has_passed(pod.since + min_ready); };
    if (is_displaced(pod)) {
      const bool serves = pod.footing == Footing::kLeaving;
      ++census_.unready.at(serves ? Census::kLeaving : Census::kLostReady);
      census_.available += serves && has_lasted() ? 1 : 0;
      return;
    }
    ++census_.ready;
    if (timeouts_ && ((pod.troubled_for > 0 && !clock_.has_passed(pod.since + kLongestBlip)) ||
                      (census_.failures > 0 && !clock_.has_passed(pod.created + timeouts_->vacant)))) {
      return;
    }
    ++census_.steady;
    census_.last_gain = std::max(census_.last_gain, pod.since);
    top_ready_ = std::max(top_ready_, place);
    newest_ = pod.created > newest_.created ? Ledger::Proof{pod.created, pod.owner} : newest_;
    census_.available += has_lasted() ? 1 : 0;
    if (timeouts_) {
      // An ordered workload goes on waiting once a pod is Ready.
      const Time gain_ends = pod.since + timeouts_->vacant + (target_.behaviour.ordered ? min_ready : 0s);
      census_.gains += census_.aging.has_passed(gain_ends) ? 0 : 1;
      census_.settled += census_.aging.has_passed(pod.since + timeouts_->recovery) ? 1 : 0;
    }
  }

  /// A revision stays proven if its first pod fails after all.
  void note_proven(Ledger::Proof& proven) {
    proven = newest_.created >= proven.created ? newest_ : proven;
    if (census_.victims == Victims::kAny) {
      ready_owners_.insert(proven.owner);
    }
  }

  /// After the Ready ones.
  void count_unready(const Pod& pod, std::int32_t place) {
    if (!timeouts_) {
      ++census_.unready[Census::kWaiting];
      return;
    }
    if (pod.footing == Footing::kLost && is_displaced(pod)) {
      census_.lost_pending += pod.phase == Phase::kPending ? 1 : 0;
      ++census_.unready[Census::kLost];
      return;
    }
    const Fate fate = fate_of(pod, *timeouts_);
    const bool stuck = clock_.has_passed(fate.deadline);
    if (!stuck && pod.trouble == Trouble::kUnschedulable && !pod.has_node && pod.created <= hurried_until_) {
      ++census_.unready[Census::kNoRoom];
      return;
    }
    ++census_.unready.at(stuck ? fate.out_of_time : fate.in_time);
    if (stuck) {
      const bool failed = fate.in_time == Census::kFailing;
      const bool overtaken = place < top_ready_ || (failed && pod.created < newest_.created + kOneBatch);
      census_.overtaken += overtaken ? 1 : 0;
      census_.failed += failed && !overtaken ? 1 : 0;
      census_.lately_placed += fate.in_time == Census::kPulling && pod.since > fate.deadline &&
                                       !clock_.has_passed(pod.since + timeouts_->pending)
                                   ? 1
                                   : 0;
    } else {
      census_.unschedulable |= pod.trouble == Trouble::kUnschedulable && place >= top_ready_;
      census_.nearly_stuck |= fate.deadline - timeouts_->stagger <= clock_.seen() && fate.in_time != Census::kFailing;
      census_.young += pod.phase == Phase::kRunning && pod.created + timeouts_->vacant > clock_.seen() ? 1 : 0;
    }
    if (fate.in_time == Census::kPulling || fate.in_time == Census::kWarming) {
      const auto keep_until = [&](Replicas& top, api::Duration limit) {
        const bool kept = !stuck || !clock_.has_passed(pod.since + limit);
        top = kept ? std::max<Replicas>(top, place + 1) : top;
        return kept;
      };
      census_.progress.all = std::max<Replicas>(census_.progress.all, place + 1);
      keep_until(census_.progress.fresh, timeouts_->slow_start);
      census_.hopeless += keep_until(census_.progress.hopeful, timeouts_->hopeless) ? 0 : 1;
    }
    if (census_.victims == Victims::kAny && pod.in_replica_set) {
      census_.unproven_revision |= !ready_owners_.contains(pod.owner);
    }
  }

 private:
  bool is_displaced(const Pod& pod) {
    const bool displaces =
        pod.footing == Footing::kLost || (pod.footing == Footing::kLeaving && timeouts_ && timeouts_->replace_leaving);
    return displaces && (pod.phase != Phase::kPending || clock_.has_passed(pod.since + kNodeLag));
  }

  bool is_long_gone(const Pod& pod) {
    return pod.phase == Phase::kTerminating && clock_.has_passed(pod.since + kOverdueDeletion);
  }

  Census& census_;
  const TargetView& target_;
  const std::optional<Timeouts>& timeouts_;
  Clock& clock_;
  /// A pod that was created by then may be a displaced one's replacement.
  Time hurried_until_{};
  std::int32_t top_ready_ = 0;
  Ledger::Proof newest_;
  std::set<std::uint32_t> ready_owners_;
};

}  // namespace

Census::Census(const TargetView& target, const std::optional<Timeouts>& timeouts, Ledger& ledger, Clock& clock)
    : aging(clock.now(), clock.seen()) {
  Counter counter(*this, target, timeouts, clock);
  counter.count_all(ledger.displaced_at);
  each_member(target, [&](const Pod& pod, std::int32_t place) {
    if (pod.phase == Phase::kReady) {
      counter.count_ready(pod, place);
    }
  });
  std::ranges::sort(ready_places);
  counter.note_proven(ledger.proven);
  each_member(target, [&](const Pod& pod, std::int32_t place) {
    if (pod.phase == Phase::kTerminating) {
      blocked += target.behaviour.victims == Victims::kHighestOrdinals ? 1 : 0;
    } else if (pod.phase != Phase::kReady) {
      counter.count_unready(pod, place);
    }
  });
}

}  // namespace ballast::policy
