#include "policy/placement/duties.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <tuple>

#include "policy/placement/groups.h"

namespace ballast::policy {
namespace {

/// The most that a target is given: as a matter of course, once the healthy ones are full, and as a last resort.
using Bounds = std::array<Replicas, 3>;

constexpr Bounds kUnbounded{api::kMaxReplicas, api::kMaxReplicas, api::kMaxReplicas};

/// `share` is from before any grant, so that one target's cap does not lift another's bound.
Bounds bounds_of(const Estimate& target, Replicas capacity, Replicas share, Replicas max) {
  const Replicas more = std::min(target.ceiling, max - target.bystanders);
  const Replicas beside_bystanders = std::max(max - target.bystanders, target.running);
  capacity = std::min(target.state == State::kImpaired ? std::max(capacity, share - target.written_off) : capacity,
                      beside_bystanders);
  switch (target.state) {
    case State::kHealthy:
      capacity = std::min(std::max(share, more), target.displaced > 0 ? beside_bystanders : api::kMaxReplicas);
      return {capacity, capacity, capacity};
    case State::kImpaired:
      return {capacity, std::max(capacity, more), std::max(capacity, more)};
    case State::kLimited:
    case State::kProbing:
      return {capacity, capacity, std::max(capacity, more)};
    case State::kFull:
      break;
  }
  return {capacity, capacity, capacity};
}

/// One spread, tier by tier. With no bounds it gives the shares.
std::vector<Replicas> spread_all(const Rules& rules, std::span<const Bounds> bounds = {}) {
  std::vector<Limits> limits = rules.limits;
  const auto apply = [&](std::size_t level) {
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      limits[i] = rules.limits[i];
      limits[i].cap(bounds[i].at(level));
    }
  };
  apply(0);
  std::vector<Replicas> sizes(limits.size());
  std::ranges::transform(limits, sizes.begin(), &Limits::min);
  Units rest = rules.total() - rules.worth_of(sizes);
  const auto offer = [&](const Tier& tier, std::initializer_list<std::size_t> levels,
                         std::span<const Units> quotas = {}) {
    for (const std::size_t level : levels) {
      if (rest.any() && !tier.order.empty()) {
        apply(level);
        rest = spread(rules.groups, tier, limits, sizes, rest, quotas);
      }
    }
  };
  // Cover stays in its group while it can.
  if (!rules.groups.weights.empty()) {
    const std::vector<Units> quotas = quotas_of(rules, sizes, rest);
    offer(rules.regular, {0, 1}, quotas);
    offer(rules.standby, {0, 1}, quotas);
  }
  for (const auto& [regular, standby] :
       {std::tie(rules.regular, rules.standby), std::tie(rules.evacuated, rules.evacuated_standby)}) {
    offer(regular, {0, 1});
    offer(standby, {0, 1});
    offer(regular, {2});
    offer(standby, {2});
  }
  return sizes;
}

Lookout lookout_of(const Demand& demand, std::size_t i) {
  return demand.lookouts.empty() ? Lookout{} : demand.lookouts[i];
}

/// The shares that the cheapest policy holds, with what grants have moved onto each. Empty if it holds none.
std::vector<Replicas> held_shares(const Demand& demand, const Rules& granted, std::span<const Replicas> shares) {
  if (std::ranges::none_of(demand.lookouts, [](const Lookout& one) { return one.share > 0; })) {
    return {};
  }
  std::vector<Replicas> held = spread_all(demand.rules);
  for (std::size_t i = 0; i < held.size(); ++i) {
    const Replicas moved = std::max<Replicas>(shares[i] - held[i], 0);
    held[i] = std::clamp(demand.lookouts[i].share + moved, granted.limits[i].min, granted.limits[i].max);
  }
  return held;
}

Replicas allowance_of(const Demand& demand, Replicas placed, Replicas share) {
  return placed < share ? probes_for(demand.probes, share) : 1;
}

/// What a target is to run, and the size that takes once its bystanders and probes are added.
struct Part {
  Replicas replicas = 0;
  Replicas wanted = 0;
  Replicas without_probes = 0;
  Replicas size = 0;
  /// The same, with bystanders that it is about to drop.
  Replicas bid = 0;
};

Part with_extras(const Estimate& target, Replicas replicas, Replicas wanted, Replicas allowance, bool unplaced) {
  const Replicas lack = wanted - replicas;
  const Replicas tried =
      std::max(allowance, target.window()) -
      std::min(target.blipping, std::max<Replicas>(replicas - std::max(target.capacity, target.base), 0));
  const Replicas trial = target.state == State::kImpaired ? 0 : std::clamp<Replicas>(tried, 0, lack);
  // A workload drops its newest pods first, so new ones stand only on top of its bystanders. Many of those are not
  // worth a probe's sake, and those of a limited target are its probes.
  const bool probes_on_top =
      target.state != State::kLimited && (unplaced || target.bystanders - target.blocked <= target.running);
  const bool stacked = replicas > target.running || (lack > 0 && probes_on_top);
  const Replicas base = replicas + (stacked ? target.bystanders : 0);
  const Replicas size = target.state == State::kLimited ? std::max(base, replicas + trial) : base + trial;
  return {.replicas = replicas,
          .wanted = wanted,
          .without_probes = base,
          .size = size,
          .bid = std::max(size, replicas + (probes_on_top ? target.bystanders : 0))};
}

/// With `recovered`, replicas that have yet to last the recovery time count as capacity.
std::vector<Part> parts_of(const Demand& demand, const Rules& rules, std::span<const Replicas> shares, bool recovered) {
  const std::vector<Replicas> uncapped = spread_all(demand.rules);
  std::vector<Bounds> bounds;
  bounds.reserve(shares.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const Estimate& target = demand.estimates[i];
    // Replicas that may not last put off a request only while they complete a share.
    const Replicas running = target.running - (target.running < uncapped[i] ? target.blipping : 0);
    bounds.push_back(
        bounds_of(target, std::max(target.capacity, recovered ? running : 0), uncapped[i], rules.limits[i].max));
  }
  const std::vector<Replicas> placed = spread_all(rules, bounds);
  const bool unplaced = rules.worth_of(placed) < rules.total();
  std::vector<Part> parts;
  parts.reserve(shares.size());
  for (std::size_t i = 0; i < shares.size(); ++i) {
    if (demand.estimates[i].healthy()) {
      parts.push_back(with_extras(demand.estimates[i], placed[i], placed[i], 0, /*unplaced=*/false));
      continue;
    }
    const Bounds own = std::exchange(bounds[i], kUnbounded);
    const Replicas wanted = std::max(spread_all(rules, bounds)[i], placed[i] + (lookout_of(demand, i).probes ? 1 : 0));
    bounds[i] = own;
    const Replicas allowance = allowance_of(demand, placed[i], shares[i]);
    parts.push_back(with_extras(demand.estimates[i], placed[i], wanted, allowance, unplaced));
  }
  return parts;
}

}  // namespace

std::vector<Replicas> shares_of(const Rules& rules) { return spread_all(rules); }

Duties assign_duties(const Demand& demand, std::span<const Replicas> caps) {
  const std::size_t count = caps.size();
  Rules rules = demand.rules;
  for (std::size_t i = 0; i < count; ++i) {
    rules.limits[i].cap(caps[i]);
  }
  const std::vector<Replicas> shares = spread_all(rules);
  const auto is_bounded = [](const Estimate& one) {
    return !one.healthy() || one.displaced > 0 || one.ceiling < api::kMaxReplicas;
  };
  const auto is_recovering = [](const Estimate& one) { return one.running > one.capacity; };
  std::vector<Part> lasting(count);
  std::ranges::transform(shares, lasting.begin(),
                         [](Replicas share) { return Part{share, share, share, share, share}; });
  if (std::ranges::any_of(demand.estimates, is_bounded)) {
    lasting = parts_of(demand, rules, shares, /*recovered=*/false);
  }
  const std::vector<Part> present = std::ranges::any_of(demand.estimates, is_recovering)
                                        ? parts_of(demand, rules, shares, /*recovered=*/true)
                                        : lasting;

  const std::vector<Replicas> held = held_shares(demand, rules, shares);
  Duties duties{.unplaced = rules.total()};
  duties.targets.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    const Estimate& target = demand.estimates[i];
    const Limits& limits = rules.limits[i];
    const Part& now = present[i];
    const Lookout lookout = lookout_of(demand, i);
    const Replicas share = held.empty() ? shares[i] : held[i];
    // Above its share a stuck target keeps the probes that it has, and needs no new ones. The cheapest policy may have
    // dropped them, and forgets no limit by itself.
    const bool asks = target.state == State::kProbing || target.unwritten || !demand.lookouts.empty();
    const Replicas asked =
        asks ? now.size : std::min(now.size, std::max(now.without_probes, shares[i] + target.displaced));
    const Replicas runs = target.displaced > 0 ? std::max(now.replicas, lasting[i].replicas) : now.replicas;
    const bool keeps_tied = now.wanted > now.replicas || (target.displaced > 0 && runs > 0);
    const Replicas with_tied = std::min(runs, target.running) + target.tied;
    const Replicas uncuttable = keeps_tied ? with_tied : 0;
    const Replicas bare = now.replicas + (now.replicas > target.running ? target.bystanders : 0);
    duties.targets.push_back(
        {.share = share,
         .counted = lasting[i].replicas,
         .needed = now.replicas,
         .wanted = now.wanted,
         .least = std::clamp(asked, limits.min, limits.max),
         .most = std::clamp(std::max({now.size, lasting[i].size, uncuttable}), limits.min, limits.max),
         .bare = std::clamp(std::max({bare, uncuttable, std::min(lasting[i].replicas, target.running),
                                      std::min(now.size, target.running)}),
                            limits.min, limits.max),
         .bid = std::clamp(std::max({now.bid, lasting[i].bid, keeps_tied || runs > 0 ? with_tied : 0}), limits.min,
                           limits.max),
         .probes = allowance_of(demand, lasting[i].replicas, shares[i]),
         .limits = limits,
         .looks_out = lookout.probes && share <= now.replicas});
    duties.unplaced -= limits.worth.of(now.replicas);
  }
  assert(-duties.unplaced <= std::ranges::max(rules.limits, {}, &Limits::worth).worth.overshoot());
  duties.unplaced = duties.unplaced.at_least_none();
  return duties;
}

}  // namespace ballast::policy
