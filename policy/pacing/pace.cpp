#include "policy/pacing/pace.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "policy/evacuation.h"
#include "policy/pacing/keep.h"
#include "policy/pacing/shrink.h"
#include "policy/rollout/original.h"

namespace ballast::policy {
namespace {

/// `kubectl drain` tries an eviction again after 5 s, and autoscalers after 10 s.
constexpr std::chrono::seconds kEvictionRetry{20};

/// The serving pods that no other target's may be released against: a failed write, a reclaim, a rival or an eviction
/// may be about to take them.
Replicas in_doubt(const TargetView& view, const TargetDecision& target, bool counts_leaving) {
  const Observation& seen = target.seen;
  const Replicas least = std::min(view.unconfirmed.least, view.grant.due);
  return std::max({least < view.size ? cost_of_shrinking(seen, least) : 0, seen.serving - lasting(view, target),
                   counts_leaving ? 0 : std::min(seen.leaving, seen.serving)});
}

/// Only a custom workload itself can say whether its Ready pods serve.
bool is_vouched_for(const TargetView& view, const Observation& seen) {
  return view.known() || view.behaviour.victims != Victims::kAny || seen.victims != Victims::kAny;
}

/// Whether it will gain replicas with no help from a release.
bool is_on_its_way(const TargetDecision& target) {
  const Observation& seen = target.seen;
  const bool probes =
      target.estimate.state == State::kProbing && seen.ready >= target.duty.counted && target.duty.most > seen.ready;
  return seen.rival_size == api::kMaxReplicas && (probes || seen.starting > 0 || seen.keeps.hopeful > seen.ready);
}

/// What the surge bound counts of a target at `size`: neither stuck replicas nor the probes that it always has.
Replicas held_at(const TargetDecision& target, Replicas size) {
  const Observation& seen = target.seen;
  if (target.estimate.healthy()) {
    return size - std::min({seen.lost, seen.stuck, size});
  }
  const Replicas leaving = std::min(seen.leaving, size);
  const Replicas unstuck = size - std::min({seen.stuck, seen.size - seen.ready, size});
  const Replicas probes =
      seen.stuck > 0 || seen.ready < target.duty.share || target.duty.looks_out ? target.duty.probes : 0;
  // Beside pods that are leaving, a new one is a replacement and no probe.
  const Replicas runs = std::max({target.estimate.capacity, target.duty.counted, leaving > 0 ? seen.ready : 0});
  return leaving + std::max(std::min(unstuck, runs), unstuck - probes);
}

std::vector<Operation> operations_for(const Observation& seen, Replicas size) {
  if (size > seen.size) {
    return {{OperationKind::kRequest, size - seen.size}};
  }
  std::vector<Operation> operations;
  const Replicas harmless = std::max(size, smallest_size(seen, 0));
  if (harmless < seen.size) {
    operations.push_back({OperationKind::kCancel, seen.size - harmless});
  }
  if (size < harmless) {
    operations.push_back({OperationKind::kRelease, harmless - size});
  }
  return operations;
}

class Pacer {
 public:
  Pacer(const Situation& situation, std::span<Memory> memory, Clock& clock, Decision& decision)
      : situation_(situation), memory_(memory), clock_(clock), decision_(decision) {}

  void run() {
    take_stock();
    const Units spare_before = spare_ready_;
    std::vector<Range> ranges = ranges_for(situation_, decision_, memory_, clock_);
    keep_evacuated(situation_, decision_, ranges);
    keep_original(situation_, decision_, ranges);
    // Drained targets get the first call on what may be released, and those whose writes are refused the last on room.
    const auto turn_of = [&](std::size_t i) {
      return situation_.spec.targets[i].is_emptying() ? 0 : (situation_.targets[i].refused ? 2 : 1);
    };
    for (const int turn : {0, 1, 2}) {
      for (std::size_t i = 0; i < ranges.size(); ++i) {
        if (turn_of(i) == turn) {
          step(i, ranges[i]);
        }
      }
    }
    if (spare_ready_ < std::min(spare_before, decision_.kept() - decision_.floor)) {
      put_off_cuts(ranges);
    }
  }

 private:
  /// Stuck replicas were to be cut against pods that this pass releases, so the next pass decides again.
  void put_off_cuts(std::span<const Range> ranges) {
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      TargetDecision& target = decision_.targets[i];
      const bool only_cancels = target.operations.size() == 1 && target.operations[0].kind == OperationKind::kCancel;
      if (only_cancels && target.size < target.duty.share && !ranges[i].giving_way) {
        target.size = target.seen.size;
        target.operations.clear();
        target.wait = Wait::kReadyFloor;
      }
    }
  }

  void take_stock() {
    const api::Strategy& strategy = situation_.spec.strategy;
    // An allowance that rounds to nothing, or to less than a replica, must not stop every move.
    const Units one = decision_.largest.of(1);
    const Units allowed(strategy.max_surge.rounded_up(decision_.total.count()));
    const Units surge = allowed.any() ? std::max(allowed, one) : Units();
    const Units unavailable = std::max(Units(strategy.max_unavailable.rounded_down(*situation_.spec.replicas)),
                                       surge.any() ? Units() : largest_to_release());
    decision_.floor = (decision_.kept() - unavailable).at_least_none();
    spare_ready_ = -decision_.floor;
    // An incident is no move of the user's, so it does not take the service down to the floor while a surge or a probe
    // can make the way.
    const bool moving = std::ranges::any_of(decision_.targets, is_on_its_way);
    kept_for_cover_ = surge.any() || moving ? decision_.kept() - decision_.floor : Units();
    surge_room_ = decision_.most() + surge;
    substitute_room_ = decision_.most();
    for (std::size_t i = 0; i < decision_.targets.size(); ++i) {
      const TargetView& view = situation_.targets[i];
      const TargetDecision& target = decision_.targets[i];
      Memory& memory = memory_[i];
      // The others must not feel the ups and downs of a fight with a rival.
      surge_room_ -= target.worth().of(view.reset_to ? std::min(*view.reset_to, target.duty.counted)
                                                     : held_at(target, std::max(view.most(), memory.nudged_from)));
      substitute_room_ -= target.worth().of(unready_substitutes(view, target, view.most()));
      memory.back_off.see(view.size, situation_.generation, clock_.now());
      const Replicas above_share = view.reset_to ? 0 : std::max<Replicas>(view.size - target.duty.share, 0);
      const Replicas asked_for = target.duty.most - target.duty.share;
      // The cheapest policy's moves are not the user's, so what they leave behind is held as cover is.
      memory.substitutes = std::max(asked_for, shops() ? std::max<Replicas>(view.size - target.duty.share, 0)
                                                       : std::min(memory.substitutes, above_share));
    }
    // A cordon may last for days, and must not stop every move by holding the whole surge.
    counts_leaving_ = surge_room_ < one && !moving && is_no_drain_at_work();
    for (std::size_t i = 0; i < decision_.targets.size(); ++i) {
      const TargetView& view = situation_.targets[i];
      const TargetDecision& target = decision_.targets[i];
      if (is_vouched_for(view, target.seen)) {
        spare_ready_ += target.worth().of(target.seen.serving - in_doubt(view, target, counts_leaving_));
      }
    }
  }

  bool shops() const { return situation_.spec.policy.name == api::PolicyName::kCheapest; }

  Units largest_to_release() const {
    api::Worth largest;
    for (const TargetDecision& target : decision_.targets) {
      largest = target.seen.size > target.duty.needed ? std::max(largest, target.worth()) : largest;
    }
    return largest.of(1);
  }

  /// A drain takes a pod as soon as a new one lets it, and a release must not count on that pod too.
  bool is_no_drain_at_work() {
    const auto is_leaving = [](const TargetDecision& target) { return target.seen.leaving > 0; };
    return std::ranges::none_of(decision_.targets, is_leaving) ||
           std::ranges::all_of(decision_.targets, [&](const TargetDecision& target) {
             return clock_.has_passed(target.seen.last_gain + kEvictionRetry);
           });
  }

  void step(std::size_t i, const Range& range) {
    const TargetView& view = situation_.targets[i];
    TargetDecision& target = decision_.targets[i];
    target.desired = range.nearest(view.size);
    target.size = view.size;
    target.reason = reason_for(i, range);
    const bool slowed = memory_[i].back_off.delays(target.desired, clock_);
    Replicas asked = view.size;
    if (target.desired > view.size) {
      asked = growth(view, target, range, slowed);
    } else if (target.desired < view.size && view.access == Access::kWritable) {
      const bool returns = memory_[i].substitutes > 0 && !situation_.spec.targets[i].is_emptying();
      asked = shrinkage(view, target, returns, slowed && !range.giving_way && !range.resting);
    }
    note_asked(memory_[i].ledger, target, range, view.grant.replicas,
               view.access == Access::kPaused ? view.size : asked);
    if (view.access != Access::kWritable) {
      target.wait = Wait::kHeld;
      return;
    }
    // A limit on the size may lie anywhere below the one that was refused.
    const bool refused = view.refused > view.size && asked > view.size;
    target.size = refused ? std::min(asked, view.size + std::max<Replicas>((*view.refused - view.size) / 2, 1)) : asked;
    target.wait = asked == target.desired ? Wait::kNone : target.wait;
    target.operations = operations_for(target.seen, target.size);
    if (!view.reset_to && target.size < std::min(view.size, target.seen.live)) {
      memory_[i].freeing_from = target.seen.live;
    }
    assert(target.size <= std::max(view.size, target.duty.limits.max));
  }

  void note_asked(Ledger& ledger, const TargetDecision& target, const Range& range, Replicas cap, Replicas asked) {
    const Replicas size = target.seen.size;
    const Duty& duty = target.duty;
    ledger.asked = asked > size ? asked : 0;
    ledger.rested = range.resting;
    const bool has_more_to_try = duty.needed + target.seen.bystanders < std::min(duty.wanted, duty.share) ||
                                 asked < target.desired || range.giving_way || range.resting || duty.most >= cap;
    // One that has got back to its share has shown all that it need.
    const bool is_back = target.estimate.state == State::kProbing && target.seen.stuck == 0 &&
                         target.seen.ready >= std::max<Replicas>(duty.share, 1);
    const bool was_untried = std::exchange(ledger.untried, has_more_to_try && !target.estimate.healthy() && !is_back);
    if (std::max(asked, size) != target.seen.asked() || was_untried != ledger.untried) {
      // No write need follow, and the next pass starts or stops the clocks.
      clock_.has_passed(clock_.now() + api::Duration(1));
    }
  }

  Replicas shrinkage(const TargetView& view, TargetDecision& target, bool returns, bool slowed) {
    if (!situation_.may_shrink) {
      target.wait = Wait::kStaleView;
      return view.size;
    }
    const Observation& seen = target.seen;
    // Its own shrink takes those same pods, or lands in place of the write that would. A drain may take others.
    const Replicas beside_shrink = is_no_drain_at_work() ? 0 : std::min(seen.leaving, target.desired);
    const Replicas risked = std::max<Replicas>(in_doubt(view, target, counts_leaving_) - beside_shrink, 0);
    const api::Worth worth = target.worth();
    const Units reserve = returns ? kept_for_cover_ : Units();
    Replicas spare = worth.within(spare_ready_ + worth.of(risked - spurred_by(seen, target.desired)) - reserve);
    // An ordered workload deletes one pod at a time, and meanwhile a budget lets a drain evict against the rest.
    if (returns && view.behaviour.ordered) {
      spare = std::min<Replicas>(spare, seen.stopping > 0 ? 0 : 1);
    }
    // The Ready pods that the target is to keep are never the price of dropping stuck ones.
    const Replicas surplus =
        target.desired == 0 ? seen.looking_ready() : std::max<Replicas>(seen.serving - target.desired, 0);
    Replicas size = std::max(target.desired, smallest_size(seen, std::min(spare, surplus)));
    target.wait = spare < surplus || seen.serving < seen.ready ? Wait::kReadyFloor : Wait::kUnsafeShrink;
    // Others wait for what a queue takes back.
    if (const Replicas allowed = std::min(view.size, view.grant.replicas); slowed && size < allowed) {
      size = allowed;
      target.wait = Wait::kBackOff;
    }
    if (const Replicas due = std::max(view.grant.due, target.desired); due < size) {
      size = due;
      target.reason = Reason::kReclaim;
    }
    const Replicas cost = cost_of_shrinking(seen, size);
    spare_ready_ -= worth.of(cost + (cost > 0 ? spurred_by(seen, size) : 0) - risked).at_least_none();
    return size;
  }

  Replicas growth(const TargetView& view, TargetDecision& target, const Range& range, bool slowed) {
    const api::Worth worth = target.worth();
    Replicas size = target.desired;
    const auto limit = [&](Replicas most, Wait wait) {
      if (const Replicas allowed = std::max(most, view.size); allowed < size) {
        size = allowed;
        target.wait = wait;
      }
    };
    const auto surge_at = [&](Replicas to) { return held_at(target, to) - held_at(target, view.most()); };
    const auto substitutes_at = [&](Replicas to) {
      return unready_substitutes(target, to) - unready_substitutes(view, target, view.most());
    };
    if (slowed) {
      limit(range.urgent, Wait::kBackOff);
    }
    // The count does not rise with probes, so one step back may not be enough.
    Replicas within_surge = size;
    // The room that a failed write keeps is its own, unless the bound has since fallen.
    const auto over_surge = [&] {
      const Replicas added = view.reset_to ? 0 : held_at(target, within_surge) - held_at(target, view.size);
      return std::min(added, worth.covering(worth.of(surge_at(within_surge)) - surge_room_));
    };
    for (Replicas over = over_surge(); over > 0; over = over_surge()) {
      within_surge = std::max(within_surge - over, view.size);
    }
    limit(std::max(within_surge, range.restored), Wait::kSurge);
    limit(size - std::max<Replicas>(substitutes_at(size) - worth.within(substitute_room_), 0),
          Wait::kUnreadySubstitutes);
    limit(view.grant.room, Wait::kQueueRoom);
    if (!view.reset_to) {
      surge_room_ -= worth.of(surge_at(size)).at_least_none();
      substitute_room_ -= worth.of(substitutes_at(size)).at_least_none();
    }
    return size;
  }

  Reason reason_for(std::size_t i, const Range& range) const {
    const api::Target& spec = situation_.spec.targets[i];
    const TargetView& view = situation_.targets[i];
    const TargetDecision& target = decision_.targets[i];
    const bool shrinking = target.desired < view.size;
    if (spec.is_emptying()) {
      return Reason::kDrain;
    }
    if (target.desired >= view.grant.replicas) {
      return Reason::kQueue;
    }
    if (range.giving_way && target.desired <= view.size) {
      return range.standing_back ? Reason::kStandBack : Reason::kGiveWay;
    }
    if (range.resting) {
      return Reason::kRest;
    }
    if (target.seen.displaced > 0 && target.desired > target.duty.needed && target.duty.wanted == target.duty.needed &&
        target.duty.substitutes() == 0) {
      return Reason::kReplace;
    }
    if (target.duty.wanted > target.duty.needed && target.duty.needed <= target.seen.ready) {
      const bool kept = target.desired > target.duty.most;
      return kept ? Reason::kKeep : (shrinking ? Reason::kTrim : Reason::kProbe);
    }
    if (shrinking && !shops() && memory_[i].substitutes > target.duty.substitutes()) {
      return Reason::kReturn;
    }
    if (spec.standby && target.duty.counted > target.duty.limits.min) {
      return Reason::kStandby;
    }
    return target.duty.substitutes() > 0 ? Reason::kCover : Reason::kShare;
  }

  const Situation& situation_;
  std::span<Memory> memory_;
  Clock& clock_;
  Decision& decision_;

  /// Serving pods above the floor.
  Units spare_ready_;
  /// Whether those include pods on leaving nodes.
  bool counts_leaving_ = false;
  /// How many of those substitutes may not use.
  Units kept_for_cover_;
  /// What the surge bound leaves.
  Units surge_room_;
  /// How many more substitutes may be unready at once.
  Units substitute_room_;
};

}  // namespace

void pace(const Situation& situation, std::span<Memory> memory, Clock& clock, Decision& decision) {
  Pacer(situation, memory, clock, decision).run();
}

}  // namespace ballast::policy
