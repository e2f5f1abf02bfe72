#include "policy/cost/shop.h"

#include <algorithm>
#include <numeric>

#include "policy/cost/odds.h"

namespace ballast::policy {
namespace {

/// By default an hour short costs this many times as much as running the service on the dearest target.
constexpr double kDefaultShortfall = 50;

bool is_out_of_room(const Estimate& target) {
  return target.state == State::kFull && (target.cause == Cause::kUnschedulable || target.cause == Cause::kNodeLost ||
                                          target.cause == Cause::kNodeLeaving);
}

std::vector<Lessons> lessons_after(const Situation& situation, std::span<const Memory> memory, Clock& clock) {
  std::vector<Lessons> lessons;
  lessons.reserve(memory.size());
  for (std::size_t i = 0; i < memory.size(); ++i) {
    Lessons& own = lessons.emplace_back(memory[i].lessons ? *memory[i].lessons : Lessons{});
    const bool full = is_out_of_room(memory[i].estimate);
    if (std::exchange(own.out_of_room, full) && !full && situation.spec.targets[i].interruptible) {
      note_trouble(own, clock.now());
    }
  }
  learn(situation.spec, situation.targets, lessons, clock);
  return lessons;
}

/// Whether the last choice is still being carried out. Until then it is only added to, so that no start is wasted.
bool is_under_way(const Assessment& assessment, std::span<const Lessons> lessons) {
  Replicas unready = 0;
  bool starting = false;
  for (std::size_t i = 0; i < lessons.size(); ++i) {
    const Observation& seen = assessment.seen[i];
    const Replicas chosen = lessons[i].experience.chosen;
    unready += std::max<Replicas>(chosen - seen.ready, 0);
    starting |= chosen > seen.ready && seen.starting > 0;
  }
  return unready > 0 && starting;
}

Market market_of(const Situation& situation, const Assessment& assessment, std::span<const Lessons> lessons) {
  const api::BalancerSpec& spec = situation.spec;
  const Rules& rules = assessment.demand.rules;
  Market market{.needed = *spec.replicas,
                .spare = rules.replicas.count() - *spec.replicas,
                .survives_largest = spec.spare.survives != api::Spare::Survives::kNothing};
  const bool only_adds = is_under_way(assessment, lessons) &&
                         rules.replicas.count() >= std::ranges::max(lessons, {}, &Lessons::needed).needed;
  double dearest = 0;
  for (std::size_t i = 0; i < lessons.size(); ++i) {
    const Estimate& estimate = assessment.demand.estimates[i];
    const Replicas chosen = lessons[i].experience.chosen;
    Limits limits = rules.limits[i];
    limits.cap(std::ranges::count(rules.regular.order, i) > 0 ? api::kMaxReplicas : limits.min);
    limits.cap(is_out_of_room(estimate) ? estimate.capacity : api::kMaxReplicas);
    // One in other trouble keeps its share, and is not relied on for more.
    limits.cap(estimate.healthy() || is_out_of_room(estimate) ? api::kMaxReplicas : std::max(chosen, limits.min));
    market.offers.push_back({.price = spec.targets[i].cost.value_or(0),
                             .min = only_adds ? std::clamp(chosen, limits.min, limits.max) : limits.min,
                             .max = limits.max,
                             .held = chosen});
    dearest = std::max(dearest, market.offers.back().price);
  }
  market.shortfall_cost =
      spec.policy.shortfall_cost.value_or(kDefaultShortfall * dearest * static_cast<double>(market.needed));
  return market;
}

}  // namespace

Estimate with_room_recalled(Estimate next, const Estimate& last, const TargetView& target, const Observation& seen) {
  if (!is_out_of_room(last) || !(next.healthy() || is_out_of_room(next))) {
    return next;
  }
  const Replicas housed = std::min(pods_with_nodes(target, /*sound_only=*/true), seen.asked() - seen.stuck);
  if (housed > last.capacity && housed == seen.asked()) {
    return {};
  }
  if (next.healthy()) {
    next.state = last.state;
    next.cause = last.cause;
    next.since = last.since;
    next.capacity = last.capacity;
    next.running = next.base = seen.ready;
    // It has rested long enough, and need not be woken to do so again.
    next.rested_at = Time{};
  }
  next.capacity = std::max(next.capacity, housed);
  return next;
}

void shop(const Situation& situation, std::span<Memory> memory, Clock& clock, Assessment& assessment) {
  std::vector<Lessons> lessons = lessons_after(situation, memory, clock);
  Market market = market_of(situation, assessment, lessons);
  set_odds(situation.spec, lessons, clock.now(), market);
  const std::vector<Replicas> chosen = choose_cheapest(market);

  Rules& rules = assessment.demand.rules;
  const Replicas total = std::reduce(chosen.begin(), chosen.end());
  Replicas serving = 0;
  double dearest_used = 0;
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    serving += assessment.seen[i].serving - std::min(assessment.seen[i].leaving, assessment.seen[i].serving);
    dearest_used = std::max(dearest_used, chosen[i] > 0 ? market.offers[i].price : 0);
  }
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    const Offer& offer = market.offers[i];
    Lessons& own = lessons[i];
    const bool worth_a_probe = market.needed > 0 && (total < rules.replicas.count() || offer.price <= dearest_used);
    const bool is_regular = std::ranges::count(rules.regular.order, i) > 0;
    own.chosen_when_whole = serving >= market.needed ? chosen[i] : std::min(own.chosen_when_whole, market.needed);
    // A larger total makes the service short, and its new shares are owed all the same.
    own.chosen_when_whole = std::max(own.chosen_when_whole, rules.replicas.count() > own.needed ? chosen[i] : 0);
    assessment.demand.lookouts.push_back(
        {.probes = own.out_of_room && is_regular && worth_a_probe && chosen[i] >= offer.max,
         .share = is_regular && !assessment.demand.estimates[i].healthy() ? own.chosen_when_whole : 0});
    assessment.loss_rates.push_back(offer.loss_rate);
    rules.limits[i].weight = own.experience.chosen = chosen[i];
    own.needed = rules.replicas.count();
    memory[i].lessons = std::move(own);
  }
  rules.replicas = std::clamp(rules.worth_of(chosen), rules.replicas, Units(api::kMaxReplicas));
}

}  // namespace ballast::policy
