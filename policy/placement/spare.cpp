#include "policy/placement/spare.h"

#include <algorithm>
#include <ranges>

#include "policy/placement/duties.h"

namespace ballast::policy {
namespace {

using Survives = api::Spare::Survives;

std::vector<Replicas> shares_outside_evacuated(Rules rules) {
  rules.evacuated = rules.evacuated_standby = {};
  return shares_of(rules);
}

/// What is left after the worst loss.
Units survivors(const Rules& rules, Survives loss) {
  const std::vector<Replicas> shares = shares_outside_evacuated(rules);
  std::vector<Units> groups(rules.groups.weights.size());
  Units largest;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const bool grouped = loss == Survives::kLargestGroup && !groups.empty() && rules.groups.of[i] != Groups::kNone;
    const Units share = rules.limits[i].worth.of(shares[i]);
    largest = std::max(largest, grouped ? groups[rules.groups.of[i]] += share : share);
  }
  return rules.worth_of(shares) - largest;
}

/// No split needs more than twice the replicas, once none of its parts holds more than the service needs.
void even_out(Rules& rules, Survives loss, Units needed) {
  for (Limits& limits : rules.limits) {
    limits.cap(std::max(limits.worth.covering(needed), limits.min));
  }
  if (loss == Survives::kLargestGroup) {
    std::ranges::fill(rules.groups.weights, 1);
  }
}

}  // namespace

Rules resolve_with_spare(const api::BalancerSpec& spec, const api::ObjectKey& key) {
  const Units needed = needed_by(spec);
  const Survives loss = spec.spare.survives;
  const auto with = [&](std::int64_t spare) {
    return resolve(spec, key, Units(std::min(needed.count() + spare, api::kMaxReplicas)));
  };
  // The cheapest policy sees to a loss itself.
  if (!needed.any() || (loss != Survives::kNothing && spec.policy.name == api::PolicyName::kCheapest)) {
    return with(0);
  }
  // The part that is lost may have overshot.
  const std::int64_t most = (needed + largest_worth(spec).overshoot()).count();
  Rules rules = with(loss == Survives::kNothing ? spec.spare.amount.rounded_up(needed.count()) : most);
  if (loss != Survives::kNothing) {
    if (survivors(rules, loss) >= needed) {
      const auto is_too_few = [&](std::int64_t spare) { return survivors(with(spare), loss) < needed; };
      const auto spares = std::views::iota(std::uint32_t{0}, static_cast<std::uint32_t>(most));
      return with(std::ranges::partition_point(spares, is_too_few) - spares.begin());
    }
    even_out(rules, loss, needed);
    if (!survivors(rules, loss).any()) {
      return with(0);
    }
  }
  const Units fit = rules.worth_of(shares_outside_evacuated(rules));
  if (fit <= needed) {
    return with(0);
  }
  rules.replicas = std::min(rules.replicas, fit);
  return rules;
}

std::optional<Units> left_after_worst_loss(const api::BalancerSpec& spec, const api::ObjectKey& key) {
  if (spec.spare.survives == Survives::kNothing || spec.policy.name == api::PolicyName::kCheapest) {
    return std::nullopt;
  }
  return survivors(resolve(spec, key), spec.spare.survives);
}

}  // namespace ballast::policy
