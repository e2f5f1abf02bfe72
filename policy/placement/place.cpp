#include "policy/placement/place.h"

#include <algorithm>
#include <iterator>

#include "policy/placement/apportion.h"
#include "policy/placement/cheapest.h"
#include "policy/placement/groups.h"
#include "policy/placement/spare.h"

namespace ballast::policy {
namespace {

/// FNV-1a with a final mix. It decides where replicas run, so it must never vary between builds or releases.
std::uint64_t tie_rank(const api::ObjectKey& key, std::string_view target) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string_view part : {std::string_view(key.ns), std::string_view(key.name), target}) {
    for (const unsigned char byte : part) {
      hash = (hash ^ byte) * 0x100000001b3;
    }
    hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  }
  return hash;
}

void order_by_weight(const api::BalancerSpec& spec, const api::ObjectKey& key, Rules& rules) {
  const api::Proportions& proportions = *spec.policy.proportions;
  rules.regular.method = proportions.method;
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const auto weight = proportions.weights.find(spec.targets[i].name);
    if (weight != proportions.weights.end() && weight->second > 0 && !spec.targets[i].standby) {
      rules.limits[i].weight = weight->second;
      rules.regular.order.push_back(i);
    }
  }
  const bool shuffled = proportions.tie_break == api::TieBreak::kPerBalancer;
  std::ranges::sort(rules.regular.order, {}, [&](std::size_t i) {
    const std::string_view name = spec.targets[i].name;
    return std::pair(shuffled ? tie_rank(key, name) : 0, name);
  });
}

void order_by_priority(const api::BalancerSpec& spec, Rules& rules) {
  for (const std::string& name : *spec.policy.target_order) {
    const auto target = std::ranges::find(spec.targets, name, &api::Target::name);
    if (!target->standby) {
      rules.regular.order.push_back(target - spec.targets.begin());
    }
  }
}

void order_by_price(const api::BalancerSpec& spec, Rules& rules) {
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    if (!spec.targets[i].standby) {
      rules.regular.order.push_back(i);
    }
  }
  std::ranges::stable_sort(rules.regular.order, {}, [&](std::size_t i) {
    return std::pair(unit_price_of(spec.targets[i]), spec.targets[i].interruptible);
  });
}

/// Takes the evacuated targets out of `tier`, as a tier like it.
Tier split_off_evacuated(const api::BalancerSpec& spec, Tier& tier) {
  const auto is_evacuated = [&](std::size_t i) { return spec.targets[i].is_evacuated(); };
  Tier evacuated{.policy = tier.policy, .method = tier.method};
  std::ranges::copy_if(tier.order, std::back_inserter(evacuated.order), is_evacuated);
  std::erase_if(tier.order, is_evacuated);
  return evacuated;
}

/// With nowhere to go, nothing moves: not even from one evacuated target to another.
void set_evacuated_aside(const api::BalancerSpec& spec, Rules& rules) {
  if (std::ranges::all_of(spec.targets, &api::Target::is_emptying)) {
    return;
  }
  rules.evacuated = split_off_evacuated(spec, rules.regular);
  rules.evacuated_standby = split_off_evacuated(spec, rules.standby);
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    if (!spec.targets[i].is_evacuated()) {
      continue;
    }
    // One that the policy gives only its minimum may still be needed for that.
    if (!spec.targets[i].standby && std::ranges::count(rules.evacuated.order, i) == 0) {
      rules.limits[i].cap(rules.limits[i].min);
      rules.evacuated_standby.order.push_back(i);
    }
    rules.limits[i].min = 0;
  }
}

/// Fills targets in order. What one with stuck pods owes moves down the list.
Units fill(const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes, Units count,
           std::span<const PodCounts> pods) {
  for (const std::size_t i : tier.order) {
    const Replicas taken = std::clamp<Replicas>(limits[i].max - sizes[i], 0, limits[i].worth.covering(count));
    sizes[i] += taken;
    count += limits[i].worth.of((pods.empty() ? 0 : pods[i].owes(sizes[i])) - taken);
  }
  return count;
}

/// Shares out what targets with stuck pods owe, on top of `owed`, among those with none.
Units substitute(const Rules& rules, std::span<Replicas> sizes, Units owed, std::span<const PodCounts> pods) {
  for (std::size_t i = 0; i < pods.size(); ++i) {
    owed += rules.limits[i].worth.of(pods[i].owes(sizes[i]));
  }
  if (!owed.any()) {
    return owed;
  }
  Tier healthy = rules.regular;
  std::erase_if(healthy.order, [&](std::size_t i) { return pods[i].stuck > 0; });
  return spread(healthy, rules.limits, sizes, owed);
}

/// Adds `count` by group, and then the substitutes for what targets with stuck pods owe.
Units place_in_groups(const Rules& rules, std::span<Replicas> sizes, Units count, std::span<const PodCounts> pods) {
  std::vector<Replicas> covered(sizes.begin(), sizes.end());
  const Units overflow = spread(rules.groups, rules.regular, rules.limits, sizes, count);
  if (pods.empty()) {
    return overflow;
  }
  std::vector<Limits> limits = rules.limits;
  for (std::size_t i = 0; i < pods.size(); ++i) {
    limits[i].cap(pods[i].stuck > 0 ? pods[i].total - pods[i].stuck : api::kMaxReplicas);
    count += limits[i].worth.of(covered[i] - limits[i].min);
    covered[i] = limits[i].min;
  }
  const Units uncovered = spread(rules.groups, rules.regular, limits, covered, count);
  std::ranges::transform(sizes, covered, sizes.begin(), std::ranges::max);
  return uncovered;
}

}  // namespace

Units Rules::total() const {
  Units minima;
  for (const Limits& one : limits) {
    minima += one.worth.of(one.min);
  }
  return std::max(replicas, minima);
}

Units Rules::worth_of(std::span<const Replicas> sizes) const {
  Units sum;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sum += limits[i].worth.of(sizes[i]);
  }
  return sum;
}

api::Worth largest_worth(const api::BalancerSpec& spec) {
  const auto largest = std::ranges::max_element(spec.targets, {}, &api::Target::worth);
  return largest == spec.targets.end() ? api::Worth{} : largest->worth;
}

Replicas maximum_of(const api::Target& target, Units replicas) {
  if (!target.max_percent) {
    return target.max_replicas;
  }
  // A percentage of a small service must not undercut a minimum that was given as a count.
  const Units share(api::Amount{.value = *target.max_percent, .percent = true}.rounded_up(replicas.count()));
  return std::clamp(target.worth.covering(share), target.min_replicas, target.max_replicas);
}

Rules resolve(const api::BalancerSpec& spec, const api::ObjectKey& key) {
  return spec.spare == api::Spare{} ? resolve(spec, key, needed_by(spec)) : resolve_with_spare(spec, key);
}

Rules resolve(const api::BalancerSpec& spec, const api::ObjectKey& key, Units replicas) {
  Rules rules{.replicas = replicas, .regular = {.policy = spec.policy.name}};
  rules.limits.reserve(spec.targets.size());
  rules.regular.order.reserve(spec.targets.size());
  for (const api::Target& target : spec.targets) {
    const Units least(api::Amount{.value = target.min_percent, .percent = true}.rounded_down(replicas.count()));
    Limits limits{.min = std::max(target.min_replicas, target.worth.within(least)), .worth = target.worth};
    limits.cap(target.drain ? 0 : maximum_of(target, replicas));
    // No total is larger, and apportioning relies on that.
    limits.cap(target.worth.covering(Units(api::kMaxReplicas)));
    if (target.standby) {
      rules.standby.order.push_back(rules.limits.size());
    }
    rules.limits.push_back(limits);
  }
  if (spec.policy.name == api::PolicyName::kProportional) {
    order_by_weight(spec, key, rules);
  } else if (spec.policy.name == api::PolicyName::kPriority) {
    order_by_priority(spec, rules);
  } else {
    order_by_price(spec, rules);
  }
  rules.groups = groups_of(spec, rules);
  set_evacuated_aside(spec, rules);
  return rules;
}

Units spread(const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes, Units count) {
  if (tier.policy == api::PolicyName::kCheapest) {
    std::vector<Limits> chosen(limits.begin(), limits.end());
    std::ranges::for_each(chosen, [](Limits& one) { one.cap(one.weight); });
    count = fill(tier, chosen, sizes, count, {});
  }
  if (tier.policy != api::PolicyName::kProportional) {
    return fill(tier, limits, sizes, count, {});
  }
  std::vector<Party> parties;
  parties.reserve(tier.order.size());
  for (const std::size_t i : tier.order) {
    parties.push_back({.weight = limits[i].weight, .seats = sizes[i], .max = limits[i].max, .worth = limits[i].worth});
  }
  const Units left = apportion(parties, count, tier.method);
  for (std::size_t rank = 0; rank < parties.size(); ++rank) {
    sizes[tier.order[rank]] = parties[rank].seats;
  }
  return left;
}

Placement place(const Rules& rules, std::span<const PodCounts> pods) {
  Placement placement;
  placement.replicas.reserve(rules.limits.size());
  std::ranges::transform(rules.limits, std::back_inserter(placement.replicas), &Limits::min);
  Units rest = rules.replicas - rules.worth_of(placement.replicas);
  placement.missing = (-rest).at_least_none();
  rest += placement.missing;

  if (!rules.groups.weights.empty()) {
    rest = place_in_groups(rules, placement.replicas, rest, pods);
  } else if (rules.regular.policy == api::PolicyName::kPriority) {
    rest = fill(rules.regular, rules.limits, placement.replicas, rest, pods);
  } else {
    rest = spread(rules.regular, rules.limits, placement.replicas, rest);
    rest = rest.any() ? rest : substitute(rules, placement.replicas, rest, pods);
  }
  placement.overflow = rest.at_least_none();
  return placement;
}

}  // namespace ballast::policy
