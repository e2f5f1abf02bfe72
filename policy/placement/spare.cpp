#include "policy/placement/spare.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "policy/placement/duties.h"

namespace ballast::policy {
namespace {

using Survives = api::Spare::Survives;

std::vector<Replicas> shares_outside_evacuated(Rules rules) {
  rules.evacuated = rules.evacuated_standby = {};
  return shares_of(rules);
}

/// How many replicas are left after the worst loss.
Replicas survivors(const Rules& rules, Survives loss) {
  const std::vector<Replicas> shares = shares_outside_evacuated(rules);
  std::vector<Replicas> groups(rules.groups.weights.size());
  Replicas largest = 0;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const bool grouped = loss == Survives::kLargestGroup && !groups.empty() && rules.groups.of[i] != Groups::kNone;
    largest = std::max(largest, grouped ? groups[rules.groups.of[i]] += shares[i] : shares[i]);
  }
  return std::reduce(shares.begin(), shares.end()) - largest;
}

/// No split needs more than twice the replicas, once none of its parts holds more than the service needs.
void even_out(Rules& rules, Survives loss, Replicas needed) {
  for (Limits& limits : rules.limits) {
    limits.cap(std::max(needed, limits.min));
  }
  if (loss == Survives::kLargestGroup) {
    std::ranges::fill(rules.groups.weights, 1);
  }
}

}  // namespace

Rules resolve_with_spare(const api::BalancerSpec& spec, const api::ObjectKey& key) {
  const Replicas needed = spec.replicas.value_or(0);
  const Survives loss = spec.spare.survives;
  const auto with = [&](Replicas spare) { return resolve(spec, key, std::min(needed + spare, api::kMaxReplicas)); };
  // The cheapest policy sees to a loss itself.
  if (needed == 0 || (loss != Survives::kNothing && spec.policy.name == api::PolicyName::kCheapest)) {
    return with(0);
  }
  Rules rules = with(loss == Survives::kNothing ? spec.spare.amount.rounded_up(needed) : needed);
  if (loss != Survives::kNothing) {
    if (survivors(rules, loss) >= needed) {
      const auto is_too_few = [&](Replicas spare) { return survivors(with(spare), loss) < needed; };
      const auto spares = std::views::iota(std::int32_t{0}, static_cast<std::int32_t>(needed));
      return with(std::ranges::partition_point(spares, is_too_few) - spares.begin());
    }
    even_out(rules, loss, needed);
    if (survivors(rules, loss) == 0) {
      return with(0);
    }
  }
  const std::vector<Replicas> shares = shares_outside_evacuated(rules);
  const Replicas fit = std::reduce(shares.begin(), shares.end());
  if (fit <= needed) {
    return with(0);
  }
  rules.replicas = std::min(rules.replicas, fit);
  return rules;
}

}  // namespace ballast::policy
