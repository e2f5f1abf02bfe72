#include "policy/placement/groups.h"

#include <algorithm>
#include <map>

#include "api/labels.h"
#include "policy/placement/apportion.h"

namespace ballast::policy {
namespace {

/// A group has a seat for each unit.
std::vector<Party> parties_of(const Groups& groups, std::span<const Limits> limits, std::span<const Replicas> sizes) {
  std::vector<Party> parties(groups.weights.size());
  std::ranges::transform(groups.weights, parties.begin(), [](std::int64_t weight) { return Party{.weight = weight}; });
  for (std::size_t i = 0; i < groups.of.size(); ++i) {
    if (groups.of[i] != Groups::kNone) {
      parties[groups.of[i]].seats += limits[i].worth.of(sizes[i]).count();
    }
  }
  return parties;
}

/// Sums of weights may pass what a Party takes.
void scale_down(std::vector<std::int64_t>& weights) {
  const std::int64_t largest = weights.empty() ? 1 : std::ranges::max(weights);
  const std::int64_t divisor = (largest + api::kMaxReplicas - 1) / api::kMaxReplicas;
  for (std::int64_t& weight : weights) {
    weight = (weight + divisor - 1) / divisor;
  }
}

/// Shares `count` among the groups, and each one's part among its members. Every group may overshoot its part.
Units spread_once(const Groups& groups, std::span<const Tier> members, std::span<const Limits> limits,
                  std::span<Replicas> sizes, Units count, std::span<const Units> quotas) {
  const std::vector<Party> before = parties_of(groups, limits, sizes);
  std::vector<Party> after = before;
  for (std::size_t group = 0; group < after.size(); ++group) {
    Units most(before[group].seats);
    for (const std::size_t i : members[group].order) {
      most += limits[i].worth.of(limits[i].max - sizes[i]).at_least_none();
    }
    after[group].max = std::min(most, quotas.empty() ? Units(api::kMaxReplicas) : quotas[group]).count();
  }
  Units left = apportion(after, count, groups.method);
  for (std::size_t group = 0; group < after.size(); ++group) {
    left += spread(members[group], limits, sizes, Units(after[group].seats - before[group].seats));
  }
  return left;
}

}  // namespace

Groups groups_of(const api::BalancerSpec& spec, const Rules& rules) {
  if (spec.policy.group_by.empty()) {
    return {};
  }
  Groups groups{.of = std::vector(spec.targets.size(), Groups::kNone), .method = rules.regular.method};
  const auto value_of = [&](std::size_t i) { return api::value_of(spec.targets[i].labels, spec.policy.group_by); };
  std::map<std::string_view, std::size_t> by_value;
  for (const std::size_t i : rules.regular.order) {
    const std::optional<std::string_view> value = value_of(i);
    const std::size_t next = groups.weights.size();
    groups.of[i] = value ? by_value.try_emplace(*value, next).first->second : next;
    groups.weights.resize(std::max(next, groups.of[i] + 1));
    std::int64_t& weight = groups.weights[groups.of[i]];
    weight = rules.regular.policy == api::PolicyName::kPriority ? 1 : weight + rules.limits[i].weight;
  }
  for (std::size_t i = 0; i < groups.of.size(); ++i) {
    if (const std::optional<std::string_view> value = value_of(i); value && by_value.contains(*value)) {
      groups.of[i] = by_value.at(*value);
    }
  }
  scale_down(groups.weights);
  return groups;
}

std::vector<Units> quotas_of(const Rules& rules, std::span<const Replicas> sizes, Units count) {
  std::vector<Party> parties = parties_of(rules.groups, rules.limits, sizes);
  apportion(parties, count, rules.groups.method);
  std::vector<Units> quotas(parties.size());
  std::ranges::transform(parties, quotas.begin(), [](const Party& group) { return Units(group.seats); });
  return quotas;
}

Units spread(const Groups& groups, const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes,
             Units count, std::span<const Units> quotas) {
  if (groups.weights.empty()) {
    return spread(tier, limits, sizes, count);
  }
  std::vector<Tier> members(groups.weights.size(), {.policy = tier.policy, .method = tier.method});
  api::Worth largest;
  for (const std::size_t i : tier.order) {
    if (const std::size_t group = groups.of[i]; group != Groups::kNone) {
      members[group].order.push_back(i);
      largest = std::max(largest, limits[i].worth);
    }
  }
  // Only the last replica of all may overshoot, so each batch leaves room for the groups to round theirs up.
  const Units rounding(std::ssize(members) * largest.overshoot().count());
  for (Units placed(1); count.any() && placed.any(); count -= placed) {
    const Units batch = std::max({count - rounding, Units(largest.within(count)), Units(1)});
    placed = batch - spread_once(groups, members, limits, sizes, batch, quotas);
  }
  return quotas.empty() ? spread(tier, limits, sizes, count) : count;
}

}  // namespace ballast::policy
