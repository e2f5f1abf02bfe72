#pragma once

#include "test/unit/controller/sim/service.h"

// Random parts for histories and twins.
namespace ballast::sim::judge {

template <typename Value>
Value one_of(Random& random, std::initializer_list<Value> values) {
  return values.begin()[random.below(values.size())];
}

/// The most replicas that a service will ask for. Most are small, which is quicker and meets more edges.
Replicas draw_scale(Random& random);
Names draw_targets(Random& random);
/// With room for any service of that scale, in a rollout.
HostGroup draw_zone(Random& random, const std::string& name, Replicas scale);
/// No write fails.
Network draw_network(Random& random);
WorkloadSpec draw_workload(Random& random);
/// It has a fallback, and each target names a Deployment.
api::BalancerSpec draw_spec(Random& random, const std::string& app, const Names& targets, Replicas scale);
void shuffle_policy(Random& random, api::BalancerSpec& spec);
controller::DisruptionBudget draw_budget(Random& random, const api::ObjectKey& key, const api::BalancerSpec& spec);
/// One in which pods go on existing.
Health draw_illness(Random& random);

/// Seeds from here on play the cheapest policy.
inline constexpr std::uint64_t kCheapestSeeds = 1'000'000'000;

/// Turns to the cheapest policy. Prices are far enough apart that any move to a lower one pays.
void draw_prices(Random& random, api::BalancerSpec& spec);

}  // namespace ballast::sim::judge
