#include "policy/placement/groups.h"

#include <algorithm>
#include <map>

#include "api/labels.h"
#include "policy/placement/apportion.h"

namespace ballast::policy {
namespace {

std::vector<Party> parties_of(const Groups& groups, std::span<const Replicas> sizes) {
  std::vector<Party> parties(groups.weights.size());
  std::ranges::transform(groups.weights, parties.begin(), [](std::int64_t weight) { return Party{.weight = weight}; });
  for (std::size_t i = 0; i < groups.of.size(); ++i) {
    if (groups.of[i] != Groups::kNone) {
      parties[groups.of[i]].seats += sizes[i];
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

std::vector<Replicas> quotas_of(const Groups& groups, std::span<const Replicas> sizes, Replicas count) {
  std::vector<Party> parties = parties_of(groups, sizes);
  apportion(parties, count, groups.method);
  std::vector<Replicas> quotas(parties.size());
  std::ranges::transform(parties, quotas.begin(), &Party::seats);
  return quotas;
}

Replicas spread(const Groups& groups, const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes,
                Replicas count, std::span<const Replicas> quotas) {
  if (groups.weights.empty()) {
    return spread(tier, limits, sizes, count);
  }
  const std::vector<Party> before = parties_of(groups, sizes);
  std::vector<Tier> members(before.size(), {.policy = tier.policy, .method = tier.method});
  std::vector<Replicas> room(before.size());
  for (const std::size_t i : tier.order) {
    if (const std::size_t group = groups.of[i]; group != Groups::kNone) {
      members[group].order.push_back(i);
      room[group] += std::max<Replicas>(limits[i].max - sizes[i], 0);
    }
  }
  std::vector<Party> after = before;
  for (std::size_t group = 0; group < after.size(); ++group) {
    after[group].max = std::min(before[group].seats + room[group], quotas.empty() ? api::kMaxReplicas : quotas[group]);
  }
  const Replicas left = apportion(after, count, groups.method);
  for (std::size_t group = 0; group < after.size(); ++group) {
    spread(members[group], limits, sizes, after[group].seats - before[group].seats);
  }
  return quotas.empty() ? spread(tier, limits, sizes, left) : left;
}

}  // namespace ballast::policy
