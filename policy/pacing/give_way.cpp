#include "policy/pacing/give_way.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace ballast::policy {
namespace {

/// Long enough for a pod to stop, and for another to take its place and start.
constexpr std::chrono::minutes kPatience{5};
constexpr api::Amount kFew{.value = 10, .percent = true};

/// Whether a quota alone seems to keep it from running replicas that are needed.
bool is_crowded_out(const TargetDecision& target, bool is_short) {
  const Observation& seen = target.seen;
  return seen.over_quota && seen.live < seen.left_by_rival && target.estimate.cause != Cause::kFailing &&
         (is_short || target.duty.needed > seen.ready) && seen.wasted <= seen.bystanders;
}

/// How the targets stand, leaving out what comes and goes by itself.
struct Straits {
  std::size_t digest = 0;
  bool are_still = true;
};

Straits straits_of(const Situation& situation, const Decision& decision) {
  Straits straits{.digest = static_cast<std::size_t>(situation.generation)};
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    const Observation& seen = decision.targets[i].seen;
    if (!situation.targets[i].reset_to && decision.targets[i].estimate.cause != Cause::kFailing) {
      straits.are_still &= seen.starting + seen.failing + seen.stopping == 0;
      boost::hash_combine(straits.digest, std::pair(seen.ready, seen.over_quota ? seen.live : -1));
    }
  }
  return straits;
}

void concede(const Observation& seen, Replicas few, Replicas served, const Straits& straits, Time now,
             std::optional<Concession>& concession) {
  const bool afresh = !concession || (concession->until <= now && straits.are_still &&
                                      std::ranges::count(concession->straits, straits.digest) == 0);
  const Replicas count = std::min({seen.wasted, few, afresh ? few : served - concession->served});
  if (count > 0) {
    std::vector<std::size_t> tried = concession ? std::move(concession->straits) : std::vector<std::size_t>();
    if (afresh) {
      tried.push_back(straits.digest);
    }
    concession = {.size = std::min(seen.live, seen.size) - count,
                  .own = seen.steady,
                  .served = served,
                  .until = now + kPatience,
                  .straits = std::move(tried)};
  }
}

void lower(const TargetDecision& target, Replicas few, Replicas size, Range& range) {
  const Observation& seen = target.seen;
  const Replicas unwasted = seen.wasted > 0 ? std::min(seen.live, seen.size) - std::min(seen.wasted, few) : seen.size;
  size = std::max({size, unwasted, seen.keeps.all, target.duty.limits.min});
  range = {.least = std::min(range.least, size),
           .most = std::min(range.most, size),
           .urgent = std::min(range.urgent, size),
           .restored = std::min(range.restored, size),
           .giving_way = true};
}

/// A ReplicaSet does not notice that a quota has room again, and may not try for a quarter of an hour unless its size
/// changes. So it loses a replica that has no pod, and gets it back.
void nudge(const TargetView& view, const TargetDecision& target, bool is_due, Replicas& nudged_from, Range& range) {
  if (view.size == std::exchange(nudged_from, 0) - 1 && !range.giving_way) {
    range.restored = std::max(range.restored, std::min(view.size + 1, range.least));
    range.urgent = std::max(range.urgent, range.restored);
  } else if (is_due && target.seen.refused_by_quota && target.seen.stuck > 0 && target.seen.stopping == 0 &&
             view.size > std::max(target.seen.live, target.seen.keeps.all) && range.least <= view.size &&
             range.most >= view.size) {
    nudged_from = view.size;
    range = {.least = view.size - 1, .most = view.size - 1, .giving_way = true};
  }
}

/// What a target's siblings are to it.
struct Siblings {
  bool are_crowded_out = false;
  bool lack_pods = false;
  /// What those have gained since they were crowded out.
  Replicas served = 0;
  /// When the last of them began to recover.
  Time recovered_at{};
  /// Until when one that is crowded out gave way itself.
  Time gave_way_until{};
};

Siblings siblings_of(std::size_t index, const Situation& situation, const Decision& decision, bool is_short,
                     std::span<const Memory> memory) {
  const bool for_queue_room = situation.targets[index].grant.in_siblings_way;
  Siblings siblings{.are_crowded_out = for_queue_room};
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const TargetDecision& other = decision.targets[i];
    if (i != index) {
      siblings.are_crowded_out |= is_crowded_out(other, is_short);
      const std::optional<Concession>& theirs = memory[i].concession;
      if (theirs && other.seen.steady <= theirs->own && is_crowded_out(other, is_short)) {
        siblings.gave_way_until = std::max(siblings.gave_way_until, theirs->until);
      }
      siblings.lack_pods |= is_short && memory[i].crowded_out_at && other.seen.size > other.seen.live;
      const Replicas before = memory[i].crowded_out_at.value_or(for_queue_room ? 0 : other.seen.serving);
      siblings.served += situation.targets[i].reset_to ? 0 : other.seen.serving - before;
      siblings.recovered_at =
          std::max(siblings.recovered_at, other.estimate.gained_at == api::kNever ? Time{} : other.estimate.gained_at);
    }
  }
  return siblings;
}

}  // namespace

void give_way(const Situation& situation, const Decision& decision, bool is_short, std::span<Memory> memory,
              Clock& clock, std::span<Range> ranges) {
  const auto is_crowded = [&](const TargetDecision& target) { return is_crowded_out(target, is_short); };
  const auto is_in_the_way = [](const TargetView& view) { return view.grant.in_siblings_way; };
  const bool is_over = !is_short && std::ranges::none_of(decision.targets, is_crowded) &&
                       std::ranges::none_of(situation.targets, is_in_the_way);
  bool freed = false;
  Replicas unready = decision.whole;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Observation& seen = decision.targets[i].seen;
    if (is_over) {
      memory[i].crowded_out_at.reset();
      memory[i].concession.reset();
    } else if (!memory[i].crowded_out_at && is_crowded(decision.targets[i])) {
      memory[i].crowded_out_at = seen.serving;
    }
    unready -= situation.targets[i].reset_to ? 0 : seen.ready;
    freed |= seen.stopping == 0 && seen.live <= seen.size && std::exchange(memory[i].freeing_from, 0) > seen.live;
  }
  const api::Fallback& fallback = *situation.spec.policy.fallback;
  const Straits straits = straits_of(situation, decision);
  Time until{};
  for (std::size_t i = 0; i < ranges.size() && !is_over; ++i) {
    const TargetDecision& target = decision.targets[i];
    if (target.estimate.healthy() || situation.targets[i].behaviour.deletes_volumes) {
      continue;
    }
    std::optional<Concession>& concession = memory[i].concession;
    const Replicas few =
        std::min(probes_for(kFew, target.duty.share), probes_for(fallback.probe_replicas, target.duty.share));
    const Siblings siblings = siblings_of(i, situation, decision, is_short, memory);
    // A pod with a node may be about to recover, more so if a sibling just has, and would then have to start afresh.
    // One that has none may yet get one from an autoscaler, so it does not hand its place straight back.
    const Time not_before = target.estimate.cause == Cause::kUnschedulable ? siblings.gave_way_until + kPatience
                            : concession
                                ? Time{}
                                : std::max(target.estimate.since, siblings.recovered_at) + fallback.startup_timeout;
    if (concession && concession->until > clock.now() && siblings.served > concession->served) {
      concession->straits.clear();
    }
    if (siblings.are_crowded_out && clock.has_passed(not_before)) {
      concede(target.seen, few, siblings.served, straits, clock.now(), concession);
    }
    if (!concession) {
      continue;
    }
    if (!(siblings.are_crowded_out || siblings.lack_pods) ||
        (target.seen.steady > concession->own && target.seen.wasted == 0)) {
      concession->until = std::min(concession->until, clock.now());
    } else if (!clock.has_passed(concession->until)) {
      lower(target, few, concession->size, ranges[i]);
      until = std::max(until, concession->until);
    }
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    // What one gives up may pass to another that then gives way, so none comes back before the last.
    if (ranges[i].giving_way) {
      memory[i].concession->until = until;
    }
    nudge(situation.targets[i], decision.targets[i], freed && unready > 0 && is_crowded(decision.targets[i]),
          memory[i].nudged_from, ranges[i]);
  }
}

}  // namespace ballast::policy
