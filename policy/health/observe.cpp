#include "policy/health/observe.h"

#include <cassert>
#include <numeric>

#include "policy/health/census.h"

namespace ballast::policy {
namespace {

using enum Census::Kind;

/// Moves up to `most` out of `from`.
Replicas take(Replicas& from, Replicas most) {
  const Replicas taken = std::clamp<Replicas>(most, 0, std::max<Replicas>(from, 0));
  from -= taken;
  return taken;
}

/// Growing a target again saves no pod that a shrink has doomed, so the shrink is remembered for as long as the cache
/// may show those.
void note_shrinks(const TargetView& target, const Census& census, Ledger& ledger, const Clock& clock) {
  std::erase_if(ledger.shrinks, [&](const Ledger::Shrink& shrink) { return shrink.at + kReleaseLag <= clock.seen(); });
  // Pods that the cache had yet to show go too.
  const Time reaches = std::exchange(ledger.live, census.live) < ledger.size ? api::kNever : clock.now();
  const Replicas by = std::exchange(ledger.size, target.size) - target.size;
  ledger.resized_at = by != 0 ? clock.now() : ledger.resized_at;
  ledger.shrunk_to = by > 0 ? target.size : ledger.shrunk_to;
  const bool in_rollout = census.victims == Victims::kAny;
  // The shrink itself may have ended the rollout.
  const bool was_in_rollout = std::exchange(ledger.in_rollout, in_rollout);
  const Replicas members = std::reduce(census.unready.begin(), census.unready.end(), census.ready);
  if (by > 0) {
    ledger.shrinks.push_back({.at = clock.now(),
                              .to = target.size,
                              .by = by,
                              .reaches = reaches,
                              .in_rollout = in_rollout || was_in_rollout});
  } else if (was_in_rollout && !in_rollout && target.behaviour.victims == Victims::kHighestOrdinals) {
    // Its status stops showing a rollout as the last old pod is deleted.
    ledger.shrinks.push_back({.at = clock.now(), .to = target.size, .reaches = clock.now(), .in_rollout = true});
  } else if (!in_rollout && census.live > std::min(members, target.size)) {
    // An ordered StatefulSet drops its pods one by one, long after the write.
    std::erase_if(ledger.shrinks, [&](const Ledger::Shrink& shrink) {
      return shrink.by == 0 && !shrink.in_rollout && shrink.to >= target.size;
    });
    ledger.shrinks.push_back({.at = clock.now(), .to = target.size, .reaches = clock.now()});
  }
}

/// The most Ready pods that recent shrinks may have doomed, besides those that the present size leaves out.
Replicas doomed(const TargetView& target, const Census& census, const Ledger& ledger, Clock& clock) {
  const Replicas beyond_size = std::max<Replicas>(census.ready + census.entrenched() - target.size, 0);
  Replicas in_order = 0;
  Replicas at_random = 0;
  for (const Ledger::Shrink& shrink : ledger.shrinks) {
    Replicas older = 0;
    Replicas above = 0;
    each_member(target, [&](const Pod& pod, std::int32_t place) {
      const bool counts = pod.phase == Phase::kReady && pod.created <= shrink.reaches;
      older += counts ? 1 : 0;
      above += counts && place >= shrink.to ? 1 : 0;
    });
    in_order = std::max({in_order, above, older - shrink.to});
    if (shrink.in_rollout || (shrink.by > 0 && census.victims == Victims::kAny)) {
      at_random += shrink.by + (target.behaviour.victims == Victims::kHighestOrdinals ? 1 : 0);
    }
    if (in_order > beyond_size || at_random > 0) {
      clock.has_passed(shrink.at + kReleaseLag);
    }
  }
  return std::max(in_order - beyond_size, at_random);
}

/// A shrink may keep the pods that do not serve, so a fight can leave fewer than either side's size.
Replicas left_by_rival(const Observation& seen, Replicas shrunk_to) {
  const Replicas low = std::min(seen.rival_size, shrunk_to);
  Replicas kept_in_vain = seen.entrenched;
  if (seen.victims == Victims::kHighestOrdinals) {
    const Replicas ready = std::ranges::lower_bound(seen.ready_places, low) - seen.ready_places.begin();
    kept_in_vain += std::min(seen.wasted, std::min(low, seen.size) - ready);
  }
  return kept_in_vain > 0 ? std::max<Replicas>(low - kept_in_vain, 0) : seen.rival_size;
}

/// A pod that a rollout has spare, or that has been cancelled, does not make a newer replica late.
void discount_spare_pods(const Timeouts& timeouts, Ledger& ledger, Clock& clock, Census& census) {
  const api::Duration wait =
      std::min({timeouts.pending, timeouts.unready, timeouts.slow_start}) - std::chrono::seconds(1);
  ledger.kept_since = std::min(ledger.kept_since, clock.now());
  Clock later(clock.now(), clock.seen());
  Replicas late = ledger.kept_since + wait < clock.seen() ? ledger.missing.older_than(wait, later) : api::kMaxReplicas;
  for (const Census::Kind kind : {kCrashLooping, kUnready, kSlowStart, kCannotStart, kSlowPull, kNoNode}) {
    if (const Replicas pods = census.unready.at(kind); pods > late) {
      clock.has_passed(later.wake());
    }
    census.unready.at(kind) = take(late, census.unready.at(kind));
  }
}

/// Sorts the replicas that are not Ready. `aged` have been missing for a vacancy's timeout, and `unwritten`
/// missing from its size. Returns how many are stuck for want of a pod.
Replicas sort_missing(const TargetView& target, Census census, Replicas asked, Replicas aged, Replicas unwritten,
                      Observation& seen) {
  auto& pods = census.unready;
  pods[kLeaving] = seen.leaving;
  pods[kLostReady] = seen.entrenched - seen.leaving;
  Replicas absent = seen.size - seen.ready;
  for (Replicas& count : pods) {
    count = take(absent, count);
  }
  std::array<Replicas, static_cast<std::size_t>(Cause::kNotScaled) + 1> stuck{};
  pods[kNoNode] += pods[kNoRoom];
  const auto by = [&](Cause cause) -> Replicas& { return stuck.at(static_cast<std::size_t>(cause)); };
  seen.lately_placed = std::min(pods[kSlowPull], census.lately_placed);
  by(Cause::kUnschedulable) = pods[kNoNode] + seen.lately_placed;
  by(Cause::kPending) = pods[kNoNode] + pods[kCannotStart] + pods[kSlowPull] - by(Cause::kUnschedulable);
  by(Cause::kCrashLooping) = pods[kCrashLooping];
  by(Cause::kUnready) = pods[kUnready];
  by(Cause::kSlowStart) = pods[kSlowStart];
  seen.wasted = pods[kLost] + pods[kNoNode] + pods[kCannotStart] + pods[kCrashLooping] + pods[kUnready] +
                std::min(census.hopeless, pods[kSlowStart] + pods[kSlowPull]);

  // A replica whose pod runs is on that pod's clock, unless pods keep failing. Each gain ended one replica's wait.
  const bool failing = census.failures > 0;
  Replicas running = pods[kWarming] + pods[kFailing];
  const bool waits_its_turn =
      target.behaviour.ordered && !failing && (census.gains > 0 || running + pods[kPulling] + pods[kWaiting] > 0);
  const Replicas short_lived = take(running, std::min(census.young, census.failures));
  Replicas late = aged - std::reduce(stuck.begin(), stuck.end()) - running - census.gains - (seen.ready - seen.steady);
  by(target.access == Access::kMissing ? Cause::kWorkloadMissing : Cause::kNotScaled) = unwritten;
  late -= unwritten;
  // A workload that is still gaining pods creates them as fast as it can, and a second one would only slow it. A custom
  // one may wait for each.
  const bool may_take_turns = !target.behaviour.over_quota && target.behaviour.victims == Victims::kAny;
  const bool creating = (census.gains > 0 || (may_take_turns && pods[kWarming] + pods[kPulling] > 0)) && !failing &&
                        !seen.refused_by_quota;
  // No wait will free an ordinal whose pod is long overdue.
  const Replicas overdue = std::clamp<Replicas>(census.blocked - census.terminating, 0, absent);
  late = std::max(late, overdue);
  const Replicas uncreated = waits_its_turn ? 0 : take(late, creating ? overdue : absent);
  // An ordered workload's later replicas suffer from whatever holds up the pod before them.
  const auto worst = std::ranges::max_element(stuck);
  const Cause lack = census.has_failed() && !seen.refused_by_quota ? Cause::kFailing : Cause::kNotCreated;
  (target.behaviour.ordered && *worst > 0 ? *worst : by(lack)) += uncreated;
  take(late, absent - uncreated);
  if (!waits_its_turn) {
    by(failing ? Cause::kFailing : Cause::kUnschedulable) += take(late, pods[kWaiting]);
    by(failing ? Cause::kFailing : Cause::kPending) += take(late, pods[kPulling] + short_lived);
  }

  seen.stuck = std::reduce(stuck.begin(), stuck.end());
  seen.cause = seen.stuck > 0 ? static_cast<Cause>(std::ranges::max_element(stuck) - stuck.begin()) : Cause::kNone;
  if (seen.stuck == 0 && seen.lost + seen.leaving > 0) {
    seen.cause = seen.lost > 0 ? Cause::kNodeLost : Cause::kNodeLeaving;
  }
  seen.stuck += seen.lost + seen.leaving;
  seen.failing = std::min(pods[kFailing], asked - seen.ready - seen.stuck);
  seen.starting = asked - seen.ready - seen.stuck - seen.failing;
  seen.unwritten = target.reset_to || by(Cause::kNotScaled) + by(Cause::kWorkloadMissing) > 0;
  return uncreated;
}

/// Of those that are not displaced. `blocked` are stuck because a terminating pod holds their ordinal.
Replicas count_bystanders(const Census& census, bool in_trouble, Replicas blocked, Ledger& ledger) {
  const Replicas failing = census.failed + census.unready[kFailing] + census.ready - census.steady;
  const Replicas fallen = std::max<Replicas>(std::exchange(ledger.steady, census.steady) - census.steady, 0);
  if (const std::optional<Replicas> recalled = std::exchange(ledger.recalled, std::nullopt)) {
    ledger.excused = std::max<Replicas>(*recalled - census.overtaken - blocked, 0);
  }
  ledger.excused = in_trouble && census.gains == 0 ? std::min(failing, ledger.excused + fallen) : failing;
  return census.overtaken + std::min(census.failed, ledger.excused) + blocked;
}

/// A ReplicaSet drops pods with no node first, and then may take one that is on its way before one that has failed.
Replicas size_that_keeps(Replicas top, const Census& census, Replicas size) {
  if (top == 0 || census.victims == Victims::kHighestOrdinals) {
    return top;
  }
  const Replicas with_nodes = census.live - census.without_node();
  return census.victims == Victims::kAny ? size : std::min(with_nodes, size);
}

/// For a kind that does not say: it has long lacked pods, and nothing else explains that.
bool seems_over_quota(const TargetView& target, const Census& census, const Timeouts& timeouts, Ledger& ledger,
                      Clock& clock) {
  const bool lacks_pods = target.size > census.live + census.blocked + census.terminating;
  ledger.unwatched_until =
      std::min(ledger.unwatched_until, clock.now() + (lacks_pods ? kLongestRetry + timeouts.vacant : api::Duration{}));
  const bool waits_in_order =
      target.behaviour.ordered && (census.live + census.blocked > census.available ||
                                   !clock.has_passed(ledger.kept_since + target.behaviour.min_ready));
  const bool unexplained =
      lacks_pods && target.known() && !census.has_failed() && census.progress.fresh == 0 && !waits_in_order;
  return clock.has_lasted(unexplained, ledger.uncreated_since, timeouts.vacant) &&
         clock.has_passed(ledger.unwatched_until);
}

/// Fills in what depends on timeouts.
void judge_missing(const TargetView& target, Census& census, const Timeouts& timeouts, bool in_trouble, Replicas asked,
                   Ledger& ledger, Clock& clock, Observation& seen) {
  // Where each reset may take any pod, what lasts between two shows nothing.
  if (target.reset_to && census.victims == Victims::kAny && !clock.has_passed(ledger.resized_at + kRivalMemory)) {
    seen.settled = 0;
  } else if (target.reset_to && census.victims == Victims::kHighestOrdinals) {
    seen.settled = std::min<Replicas>(
        seen.settled, std::ranges::lower_bound(seen.ready_places, *target.reset_to) - seen.ready_places.begin());
  }
  if (asked > seen.steady || in_trouble) {
    clock.has_passed(census.aging.wake());
  }
  discount_spare_pods(timeouts, ledger, clock, census);
  const Replicas uncreated = sort_missing(target, census, asked, ledger.missing.older_than(timeouts.vacant, clock),
                                          ledger.unwritten.older_than(timeouts.vacant, clock), seen);
  if (target.reset_to) {
    const bool is_fought = !clock.has_passed(ledger.resized_at + kRivalMemory);
    seen.left_by_rival = left_by_rival(seen, is_fought ? ledger.shrunk_to : api::kMaxReplicas);
  }
  const Replicas blocked = census.has_failed() ? 0 : std::min(census.blocked, uncreated);
  Replicas bystanders = count_bystanders(census, in_trouble, blocked, ledger);
  // With none steady, nothing shows that a new pod would do better than those that failed.
  if (seen.steady + seen.leaving == 0) {
    bystanders = census.terminating == 0 ? blocked : 0;
  }
  // An ordered workload creates nothing past a pod that does not look Ready.
  const bool ordered = target.behaviour.ordered;
  // One that drops any pod cannot withdraw a replacement, whether for a lost pod that comes back or for a budget.
  const bool drops_any = census.victims == Victims::kAny;
  seen.displaced = ordered || drops_any ? seen.entrenched
                                        : std::max(seen.leaving + seen.lost - census.lost_pending, seen.entrenched);
  seen.held_by_budget = drops_any && target.budget ? std::exchange(seen.displaced, 0) : 0;
  seen.bystanders = std::min(seen.displaced + (ordered ? 0 : bystanders), seen.stuck);
  seen.blocked = std::min(blocked, seen.bystanders - seen.displaced);
  const bool lacks_room = target.behaviour.over_quota
                              ? *target.behaviour.over_quota
                              : seems_over_quota(target, census, timeouts, ledger, clock) && uncreated > 0;
  const bool all_failed = seen.steady + seen.leaving == 0 && census.progress.all == 0 && seen.failing > 0;
  // More room would be of no use to pods that fail.
  const bool keeps_failing = census.lately_failed > (seen.steady > 0 ? 1 : 0);
  seen.over_quota = lacks_room && !all_failed && (!keeps_failing || clock.has_passed(census.failed_until));
  const bool emptying = census.live == 0 && census.terminating > 0;
  // What the quota has let in may be a rollout's first pod, which the cache has yet to show.
  ledger.admitted_at = seen.refused_by_quota ? api::kNever : std::min(ledger.admitted_at, clock.now());
  seen.doubtful = seen.refused_by_quota ||
                  (target.behaviour.rolling && !clock.has_passed(ledger.admitted_at + timeouts.stagger)) ||
                  census.unproven_revision ||
                  (asked > seen.ready && (all_failed || emptying || census.unschedulable || census.nearly_stuck));
  seen.unprobed = ledger.rested;
  seen.at_rest = seen.starting + seen.failing == 0 && !ledger.untried && !target.reset_to;
}

}  // namespace

Observation observe(const TargetView& target, const std::optional<Timeouts>& timeouts, bool in_trouble, Ledger& ledger,
                    Clock& clock) {
  Census census(target, timeouts, ledger, clock);
  note_shrinks(target, census, ledger, clock);
  const Replicas most = std::min(target.size, target.behaviour.ready.value_or(target.size));
  // Until the cache shows which pods a shrink has dropped, the displaced ones are not replaced, and are taken to stay.
  const Replicas unsorted =
      ledger.shrunk_to == target.size && !ledger.shrinks.empty() && census.victims != Victims::kHighestOrdinals
          ? std::min(census.entrenched(), target.size) -
                std::clamp<Replicas>(target.size - census.ready, 0, census.entrenched())
          : 0;
  const Replicas entrenched = std::clamp<Replicas>(std::min(census.entrenched(), target.size) - unsorted, 0, most);
  const Replicas most_sound = most - entrenched;
  Observation seen{.size = target.size,
                   .ready = std::min(census.ready, most_sound),
                   .steady = std::min(census.steady, most_sound),
                   .settled = std::min(census.settled, most_sound),
                   .last_gain = census.last_gain,
                   .rival_size = target.reset_to.value_or(api::kMaxReplicas),
                   .refused_by_quota = target.behaviour.over_quota.value_or(false),
                   .live = census.live,
                   .without_node = census.without_node(),
                   .leaving = std::min(census.unready[kLeaving], entrenched),
                   .entrenched = entrenched,
                   .to_evict = census.to_evict,
                   .victims = census.victims};
  seen.left_by_rival = seen.rival_size;
  seen.lost = entrenched - seen.leaving + std::min(census.unready[kLost], target.size - seen.looking_ready());
  // Pods that are Ready before their workload says so are waiting for others, which it does not show.
  if (timeouts && seen.ready < std::min(census.ready, target.size - entrenched)) {
    const Replicas hopeful =
        clock.has_passed(census.last_gain + timeouts->hopeless) ? census.progress.hopeful : target.size;
    census.progress = {.all = target.size, .hopeful = hopeful, .fresh = std::max(census.progress.fresh, hopeful)};
  }
  seen.keeps = {.all = size_that_keeps(census.progress.all, census, target.size),
                .hopeful = size_that_keeps(census.progress.hopeful, census, target.size),
                .fresh = size_that_keeps(census.progress.fresh, census, target.size)};
  const Replicas discount = doomed(target, census, ledger, clock);
  // A ReplicaSet drops its newest pods, so those that have yet to last `minReadySeconds` are the first that are doomed.
  const Replicas available = census.available - (census.victims == Victims::kUnreadyFirst ? 0 : discount);
  seen.serving = std::max<Replicas>(std::min(available, seen.steady + seen.leaving - discount - unsorted), 0);
  // A shrink may keep the pods that are lost.
  seen.serving = std::min(seen.serving, std::max<Replicas>(target.size - census.unready[kLostReady], 0));
  seen.shrink_spurs_rollout = census.victims == Victims::kAny && target.behaviour.victims == Victims::kHighestOrdinals;
  seen.sheds = !target.behaviour.ordered || census.live_unready <= 1;
  const bool is_shedding = !target.behaviour.ordered || census.live_unready + census.overdue == 0;
  const Replicas surplus = is_shedding ? std::max<Replicas>(census.live - target.size, 0) : 0;
  seen.stopping = census.terminating + (census.victims == Victims::kAny ? discount : surplus);
  seen.ready_places = std::move(census.ready_places);

  const Replicas asked = std::max(target.size, ledger.asked);
  ledger.missing.set(timeouts ? asked - seen.steady - seen.leaving - seen.lost : 0, clock.now());
  ledger.unwritten.set(timeouts ? asked - target.size : 0, clock.now());
  if (!timeouts) {
    seen.starting = asked - seen.ready;
    return seen;
  }
  judge_missing(target, census, *timeouts, in_trouble, asked, ledger, clock, seen);
  assert(seen.starting >= 0 && seen.failing >= 0 && seen.steady <= seen.ready);
  return seen;
}

}  // namespace ballast::policy
