#include "policy/cost/shop.h"

#include <algorithm>
#include <utility>

#include "policy/cost/odds.h"

namespace ballast::policy {
namespace {

/// By default an hour short costs this many times as much as running the service on the dearest target.
constexpr double kDefaultShortfall = 20;
/// After one refusal, the chance of another from a target that has shown no room.
constexpr double kRefusedAgain = 0.5;
/// A target that had room for only a few would otherwise never be chosen for more.
constexpr std::chrono::hours kUntestedLimit{8};

bool is_out_of_room(const Estimate& target) {
  return target.state == State::kFull && (target.cause == Cause::kUnschedulable || target.cause == Cause::kNodeLost ||
                                          target.cause == Cause::kNodeLeaving);
}

/// Only that says more of a target than a want of room does.
bool is_trouble_on_a_node(Cause cause) {
  using enum Cause;
  return cause == kPending || cause == kCrashLooping || cause == kUnready || cause == kSlowStart || cause == kFailing;
}

/// One pass of one Balancer.
class Shopper {
 public:
  Shopper(const Situation& situation, Assessment& assessment)
      : situation_(situation),
        spec_(situation.spec),
        assessment_(assessment),
        rules_(assessment.demand.rules),
        needed_(*spec_.replicas),
        total_(rules_.replicas),
        is_regular_(spec_.targets.size()) {
    for (const std::size_t i : rules_.regular.order) {
      is_regular_[i] = true;
    }
    Units serving;
    for (std::size_t i = 0; i < spec_.targets.size(); ++i) {
      const Observation& seen = assessment.seen[i];
      serving += worth(i).of(seen.serving - std::min(seen.leaving, seen.serving));
    }
    is_short_ = serving < needed_;
  }

  void run(std::span<Memory> memory, Clock& clock) {
    recall(memory, clock.now());
    learn(spec_, situation_.targets, lessons_, clock);
    total_falls_ = total_.count() < std::ranges::max_element(lessons_, {}, &Lessons::needed)->needed;
    only_adds_ = !total_falls_ && is_under_way();
    Market market = market_now();
    set_odds(spec_, lessons_, clock.now(), market);
    if (refused_) {
      spare_the_search(market);
    }
    const std::vector<Replicas> chosen = choose_cheapest(market);
    Units bought;
    Units largest;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      bought += worth(i).of(chosen[i]);
      largest = std::max(largest, worth(i).of(chosen[i]));
      assessment_.loss_rates.push_back(market.offers[i].loss_rate);
      rules_.limits[i].weight = lessons_[i].experience.chosen = chosen[i];
      lessons_[i].needed = total_.count();
    }
    post_lookouts(market, chosen, /*lacking=*/bought < total_);
    bought += market.survives_largest ? call_up_standbys(needed_ - (bought - largest)) : Units{};
    rules_.replicas = std::clamp(bought, total_, Units(api::kMaxReplicas));
    hold_shares();
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      memory[i].lessons = std::move(lessons_[i]);
    }
  }

 private:
  api::Worth worth(std::size_t i) const { return spec_.targets[i].worth; }

  void recall(std::span<const Memory> memory, Time now) {
    lessons_.reserve(memory.size());
    for (std::size_t i = 0; i < memory.size(); ++i) {
      Lessons& own = lessons_.emplace_back(memory[i].lessons ? *memory[i].lessons : Lessons{});
      const bool full = is_out_of_room(memory[i].estimate);
      const bool was_full = std::exchange(own.out_of_room, full);
      if (was_full && !full && spec_.targets[i].interruptible) {
        note_trouble(own, now);
      }
      refused_ |= is_short_ && full && !was_full && own.watched && own.experience.chosen > own.chosen_when_whole;
    }
  }

  /// Whether the last choice is still being carried out, or some of it has begun to fail. It is then only added to, so
  /// that no start is wasted and no spare replica goes just before it is needed.
  bool is_under_way() const {
    for (std::size_t i = 0; i < lessons_.size(); ++i) {
      const Observation& seen = assessment_.seen[i];
      if (lessons_[i].experience.chosen > seen.ready && seen.starting + seen.failing > 0) {
        return true;
      }
    }
    return false;
  }

  Market market_now() const {
    Market market{.needed = needed_,
                  .spare = total_ - needed_,
                  .survives_largest = spec_.spare.survives != api::Spare::Survives::kNothing};
    double dearest = 0;
    for (std::size_t i = 0; i < lessons_.size(); ++i) {
      const Estimate& estimate = assessment_.demand.estimates[i];
      const Replicas chosen = lessons_[i].experience.chosen;
      Limits limits = rules_.limits[i];
      limits.cap(is_regular_[i] ? api::kMaxReplicas : limits.min);
      limits.cap(is_out_of_room(estimate) ? estimate.capacity : api::kMaxReplicas);
      // One in other trouble keeps its share, and is relied on for no more than it has or is starting.
      const Observation& seen = assessment_.seen[i];
      const Replicas shown = std::max({chosen, limits.min, seen.ready, seen.keeps.hopeful});
      limits.cap(estimate.healthy() || is_out_of_room(estimate) ? api::kMaxReplicas : shown);
      market.offers.push_back({.price = spec_.targets[i].cost.value_or(0),
                               .worth = worth(i),
                               .min = only_adds_ ? std::min(chosen, limits.max) : limits.min,
                               .max = limits.max,
                               .held = chosen});
      dearest = std::max(dearest, market.offers.back().unit_price());
    }
    market.shortfall_cost =
        spec_.policy.shortfall_cost.value_or(kDefaultShortfall * dearest * static_cast<double>(needed_.count()));
    return market;
  }

  /// Each refusal leaves the service short for a timeout more. Where that is dearer than starting on safe targets and
  /// moving later, interruptible ones are asked for no more.
  void spare_the_search(Market& market) const {
    Units room;
    double dearest = 0;
    for (std::size_t i = 0; i < market.offers.size(); ++i) {
      const Offer& offer = market.offers[i];
      const bool is_safe = !spec_.targets[i].interruptible && offer.max > 0;
      room += offer.worth.of(is_safe ? offer.max : std::clamp(offer.held, offer.min, offer.max));
      dearest = std::max(dearest, is_safe ? offer.unit_price() : 0);
    }
    const std::chrono::duration<double, std::ratio<3600>> timeout = spec_.policy.fallback->startup_timeout;
    const double detour = 2 * market.start_hours * dearest * static_cast<double>(needed_.count());
    if (room < total_ || kRefusedAgain * timeout.count() * market.shortfall_cost <= detour) {
      return;
    }
    for (std::size_t i = 0; i < market.offers.size(); ++i) {
      Offer& offer = market.offers[i];
      offer.max = spec_.targets[i].interruptible ? std::clamp(offer.held, offer.min, offer.max) : offer.max;
    }
  }

  /// A target with no room is probed if it might be used: for its price, for want of others, or against a risk.
  void post_lookouts(const Market& market, std::span<const Replicas> chosen, bool lacking) {
    const bool at_risk =
        needed_.any() && market.shortfall_cost > 0 && std::ranges::any_of(spec_.targets, &api::Target::interruptible);
    const auto could_relieve = [&](std::size_t i) {
      for (std::size_t j = 0; j < chosen.size(); ++j) {
        if (j != i && chosen[j] > rules_.limits[j].min &&
            market.offers[j].unit_price() >= market.offers[i].unit_price()) {
          return true;
        }
      }
      return false;
    };
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const bool is_used_up = lessons_[i].out_of_room && chosen[i] >= assessment_.demand.estimates[i].capacity;
      assessment_.demand.lookouts.push_back(
          {.probes = is_regular_[i] && is_used_up && (at_risk || lacking || could_relieve(i))});
    }
  }

  /// While the service is short the shares stay as they were, so the laws hold of a new choice as of any cover.
  void hold_shares() {
    const std::vector<Replicas> shares = shares_of(rules_);
    Units unshared = rules_.replicas;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      Replicas& held = lessons_[i].chosen_when_whole;
      held = std::min({held, worth(i).covering(total_), rules_.limits[i].max});
      // Pods that got their nodes late keep their share until they have started.
      held = is_short_ ? held : std::max(shares[i], total_falls_ ? 0 : std::min(held, keeping_starts(i)));
      unshared -= worth(i).of(held);
    }
    // A larger total makes the service short, and its new shares are owed all the same.
    std::vector<Lookout>& lookouts = assessment_.demand.lookouts;
    for (std::size_t i = 0; i < shares.size(); ++i) {
      Replicas& held = lessons_[i].chosen_when_whole;
      const Replicas more = std::clamp<Replicas>(shares[i] - held, 0, worth(i).covering(unshared));
      held += more;
      unshared -= worth(i).of(more);
      // A probe that has found room waits for the next choice.
      const bool waits = only_adds_ && !is_short_ && keeping_starts(i) > held;
      lookouts[i].share = held + (waits ? 1 : 0);
    }
    if (std::ranges::equal(lookouts, shares, {}, &Lookout::share)) {
      std::ranges::for_each(lookouts, [](Lookout& one) { one.share = 0; });
    }
  }

  /// The size that keeps its pods that are on their way; 0 if it has none.
  Replicas keeping_starts(std::size_t i) const {
    const Observation& seen = assessment_.seen[i];
    return seen.keeps.hopeful > seen.ready ? seen.keeps.hopeful : 0;
  }

  /// Standbys hold what the others cannot of the replicas that survive a loss. Returns what that adds.
  Units call_up_standbys(Units exposed) {
    Units added;
    for (const std::size_t i : rules_.standby.order) {
      Limits& limits = rules_.limits[i];
      const Replicas more = std::min(limits.max - limits.min, worth(i).covering(exposed - added));
      limits.min += more;
      added += worth(i).of(more);
    }
    return added;
  }

  const Situation& situation_;
  const api::BalancerSpec& spec_;
  Assessment& assessment_;
  Rules& rules_;
  /// `spec.replicas`, and the same with the spare replicas that the spec asks for.
  Units needed_;
  Units total_;
  std::vector<bool> is_regular_;
  std::vector<Lessons> lessons_;
  bool is_short_ = false;
  bool total_falls_ = false;
  bool only_adds_ = false;
  /// Whether a target has just turned out to have no room for what a short service asked of it.
  bool refused_ = false;
};

}  // namespace

Estimate with_room_recalled(Estimate next, const Estimate& last, const TargetView& target, const Observation& seen,
                            Time now) {
  const Replicas housed = std::min({pods_with_nodes(target, /*sound_only=*/true), seen.left_by_rival,
                                    seen.asked() - seen.stuck + seen.lately_placed});
  const bool all_housed = housed == seen.asked();
  if (last.healthy() && is_out_of_room(next) && all_housed) {
    return {.cause = seen.cause};
  }
  const bool untested = !is_out_of_room(next) && (next.healthy() || !is_trouble_on_a_node(next.cause));
  if (!is_out_of_room(last) || !(untested || is_out_of_room(next))) {
    return next;
  }
  // No probe tests the limit of a target that is asked for less.
  const bool stale = untested && seen.asked() < last.capacity && now - last.since > kUntestedLimit;
  if ((housed > last.capacity && all_housed) || stale) {
    return {.cause = seen.cause};
  }
  if (untested) {
    next.state = last.state;
    next.cause = last.cause;
    next.since = last.since;
    next.capacity = seen.stuck > seen.displaced ? std::min(last.capacity, next.capacity) : last.capacity;
    next.running = next.base = seen.ready;
    // It has rested long enough, and need not be woken to do so again.
    next.rested_at = Time{};
  }
  next.capacity = std::max(next.capacity, housed);
  return next;
}

void shop(const Situation& situation, std::span<Memory> memory, Clock& clock, Assessment& assessment) {
  Shopper(situation, assessment).run(memory, clock);
}

}  // namespace ballast::policy
