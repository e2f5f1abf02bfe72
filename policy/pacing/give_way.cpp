#include "policy/pacing/give_way.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

namespace ballast::policy {
namespace {

/// Long enough for a pod to stop, and for another to take its place and start.
constexpr std::chrono::minutes kPatience{5};
constexpr api::Amount kFew{.value = 10, .percent = true};

/// What some of the targets need of the others.
struct Need {
  Replicas crowded_out = 0;
  /// Those that have been, and still lack pods.
  Replicas lacking = 0;
  Replicas serving = 0;
  /// Since they were crowded out.
  Replicas gained = 0;

  void add(const Need& other, Replicas times) {
    crowded_out += times * other.crowded_out;
    lacking += times * other.lacking;
    serving += times * other.serving;
    gained += times * other.gained;
  }
};

class Crowd {
 public:
  Crowd(const Situation& situation, const Decision& decision, bool is_short, std::span<Memory> memory, Clock& clock)
      : situation_(situation),
        decision_(decision),
        is_short_(is_short),
        memory_(memory),
        clock_(clock),
        straits_(static_cast<std::size_t>(situation.generation)) {
    for (std::size_t i = 0; i < memory.size(); ++i) {
      take_in(i);
    }
  }

  /// Returns whether it gives way now.
  bool give_way(std::size_t i, Range& range) {
    const TargetDecision& target = decision_.targets[i];
    const Observation& seen = target.seen;
    std::optional<Concession>& concession = memory_[i].concession;
    Need siblings = all_;
    siblings.add(need_of(i), -1);
    const bool for_queue_room = situation_.targets[i].grant.in_siblings_way;
    const bool is_in_the_way = for_queue_room || siblings.crowded_out > 0;
    const Replicas few = std::min(probes_for(kFew, target.duty.share),
                                  probes_for(situation_.spec.policy.fallback->probe_replicas, target.duty.share));
    const Replicas served = for_queue_room ? siblings.serving : siblings.gained;
    if (concession && concession->until > clock_.now() && served > concession->served) {
      concession->straits.clear();
    }
    // A shrink would take a new pod that is needed before any that has failed.
    const bool is_growing = target.duty.needed > seen.ready && seen.starting > 0 && seen.live >= seen.size;
    if (is_in_the_way && !is_growing && clock_.has_passed(not_before(i))) {
      concede(seen, few, served, concession);
    }
    if (!concession) {
      return false;
    }
    if ((!is_in_the_way && siblings.lacking == 0) || (seen.steady > concession->own && seen.wasted == 0)) {
      concession->until = std::min(concession->until, clock_.now());
      return false;
    }
    if (clock_.has_passed(concession->until)) {
      return false;
    }
    const Replicas unwasted = seen.wasted > 0 ? std::min(seen.live, seen.size) - std::min(seen.wasted, few) : seen.size;
    const Replicas progress = std::max(std::min(seen.keeps.all, target.duty.share), seen.keeps.hopeful);
    const Replicas size = std::max({concession->size, unwasted, progress, target.duty.limits.min});
    range.lower_to(size);
    range.giving_way = true;
    range.resting = false;
    return true;
  }

 private:
  void take_in(std::size_t i) {
    const TargetDecision& target = decision_.targets[i];
    const Observation& seen = target.seen;
    Memory& memory = memory_[i];
    if (is_crowded_out(target, is_short_)) {
      memory.crowded_out_at = memory.crowded_out_at.value_or(seen.serving);
      if (memory.concession && seen.steady <= memory.concession->own) {
        gave_way_until_ = std::max(gave_way_until_, memory.concession->until);
      } else {
        a_share_waits_ |= seen.live < std::min(seen.size, target.duty.share);
      }
    }
    all_.add(need_of(i), 1);
    if (target.estimate.gained_at != api::kNever) {
      recovered_at_ = std::max(recovered_at_, target.estimate.gained_at);
    }
    // What comes and goes by itself is no news.
    if (!situation_.targets[i].reset_to && target.estimate.cause != Cause::kFailing) {
      is_still_ &= seen.starting + seen.failing + seen.stopping == 0;
      boost::hash_combine(straits_, std::pair(seen.ready, seen.over_quota ? seen.live : -1));
    }
  }

  Need need_of(std::size_t i) const {
    const Observation& seen = decision_.targets[i].seen;
    const std::optional<Replicas>& at = memory_[i].crowded_out_at;
    const Replicas counts = situation_.targets[i].reset_to ? 0 : 1;
    // A nudge may have cost it a pod that the cache still shows.
    const bool lacks_pods =
        std::max(seen.size, memory_[i].nudged_from) > (memory_[i].ledger.shrinks.empty() ? seen.live : seen.ready);
    return {.crowded_out = is_crowded_out(decision_.targets[i], is_short_) ? 1 : 0,
            .lacking = is_short_ && at && lacks_pods ? 1 : 0,
            .serving = counts * (seen.serving - at.value_or(0)),
            .gained = counts * (seen.serving - at.value_or(seen.serving))};
  }

  Time not_before(std::size_t i) const {
    const Estimate& estimate = decision_.targets[i].estimate;
    // A pod with no node may yet get one from an autoscaler, so it does not hand its place straight back.
    if (estimate.cause == Cause::kUnschedulable || decision_.targets[i].seen.without_node > 0) {
      return a_share_waits_ ? Time{} : gave_way_until_ + kPatience;
    }
    // One with a node may be about to recover, more so if another just has, and would then have to start afresh.
    return memory_[i].concession
               ? Time{}
               : std::max(estimate.since, recovered_at_) + situation_.spec.policy.fallback->startup_timeout;
  }

  void concede(const Observation& seen, Replicas few, Replicas served, std::optional<Concession>& concession) const {
    const bool is_over = concession && concession->until <= clock_.now();
    const bool afresh = !concession || (is_over && is_still_ && std::ranges::count(concession->straits, straits_) == 0);
    const bool freed_nothing =
        !afresh && !is_over && is_still_ && seen.size == concession->size && seen.live >= concession->live;
    const Replicas count = std::min({seen.wasted, few, afresh || freed_nothing ? few : served - concession->served});
    if (count <= 0) {
      return;
    }
    std::vector<std::size_t> tried = concession ? std::move(concession->straits) : std::vector<std::size_t>();
    if (afresh) {
      tried.push_back(straits_);
    }
    concession = {.size = std::min(seen.live, seen.size) - count,
                  .own = seen.steady,
                  .served = served,
                  .live = seen.live,
                  .until = clock_.now() + kPatience,
                  .straits = std::move(tried)};
  }

  const Situation& situation_;
  const Decision& decision_;
  bool is_short_;
  std::span<Memory> memory_;
  Clock& clock_;

  Need all_;
  /// A digest of how the targets stand, and whether that has stopped changing.
  std::size_t straits_;
  bool is_still_ = true;
  /// When a target last began to recover.
  Time recovered_at_{};
  /// Until when one that is now crowded out gave way itself.
  Time gave_way_until_{};
  /// Whether one that has given up nothing, or has recovered since, is crowded out of its share.
  bool a_share_waits_ = false;
};

}  // namespace

bool is_crowded_out(const TargetDecision& target, bool is_short) {
  const Observation& seen = target.seen;
  return seen.over_quota && seen.live < seen.rival_size && (is_short || target.duty.needed > seen.ready) &&
         seen.wasted <= seen.bystanders && seen.without_node == 0;
}

void give_way(const Situation& situation, const Decision& decision, bool is_short, std::span<Memory> memory,
              Clock& clock, std::span<Range> ranges) {
  const auto is_crowded = [&](const TargetDecision& target) { return is_crowded_out(target, is_short); };
  const auto is_in_the_way = [](const TargetView& view) { return view.grant.in_siblings_way; };
  if (!is_short && std::ranges::none_of(decision.targets, is_crowded) &&
      std::ranges::none_of(situation.targets, is_in_the_way)) {
    for (Memory& one : memory) {
      one.crowded_out_at.reset();
      one.concession.reset();
    }
    return;
  }
  Crowd crowd(situation, decision, is_short, memory, clock);
  Time until{};
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const bool may_give =
        !target.estimate.healthy() && target.seen.sheds && !situation.targets[i].behaviour.deletes_volumes;
    if (may_give && crowd.give_way(i, ranges[i])) {
      until = std::max(until, memory[i].concession->until);
    }
  }
  // What one gives up may pass to another that then gives way, so none comes back before the last.
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    if (ranges[i].giving_way) {
      memory[i].concession->until = until;
    }
  }
}

}  // namespace ballast::policy
