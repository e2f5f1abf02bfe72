#include "test/unit/controller/sim/judge/plays/draws.h"

namespace ballast::sim::judge {

Replicas draw_scale(Random& random) {
  const std::int64_t roll = random.between(1, 100);
  return roll <= 60 ? 6 : (roll <= 95 ? 12 : 32);
}

Names draw_targets(Random& random) {
  Names targets{"a", "b", "c", "d"};
  targets.resize(one_of(random, {2, 2, 2, 3, 3, 4}));
  return targets;
}

HostGroup draw_zone(Random& random, const std::string& name, Replicas scale) {
  return {.zone = name, .count = static_cast<std::size_t>(2 * scale + 8), .start_delay = 1s + random.up_to(7s)};
}

Network draw_network(Random& random) {
  const auto delay = [&] { return random.percent(35) ? 0ms : random.up_to(random.percent(70) ? 500ms : 5s); };
  return {
      .pod_delay = delay(), .workload_delay = delay(), .balancer_delay = delay(), .write_delay = random.up_to(500ms)};
}

WorkloadSpec draw_workload(Random& random) {
  WorkloadSpec spec;
  if (random.percent(30)) {
    spec.kind = one_of(random, {Kind::kStatefulSet, Kind::kStatefulSet, Kind::kOrderedStatefulSet,
                                Kind::kOrderedStatefulSet, Kind::kCustom});
  }
  spec.pull = random.percent(8) ? one_of(random, {40s, 130s}) : 0s;
  spec.warm_up = random.percent(6) ? 100s : one_of(random, {0s, 0s, 3s, 20s});
  spec.shutdown = random.percent(12) ? one_of(random, {30s, 70s, 150s}) : one_of(random, {0s, 2s, 8s});
  spec.min_ready = random.percent(12) && spec.kind != Kind::kCustom ? one_of(random, {10s, 120s}) : 0s;
  spec.recreate = random.percent(10) && spec.kind == Kind::kDeployment;
  return spec;
}

api::BalancerSpec draw_spec(Random& random, const std::string& app, const Names& targets, Replicas scale) {
  const Replicas replicas = random.between(1, scale);
  api::BalancerSpec spec = (random.percent(50) ? priority : proportional)(replicas, targets, app);
  api::Fallback& fallback = *spec.policy.fallback;
  fallback.startup_timeout = one_of(random, {15s, 30s, 60s});
  fallback.readiness_timeout = random.percent(60) ? std::optional(one_of(random, {30s, 90s})) : std::nullopt;
  fallback.recovery = random.percent(40) ? std::optional(one_of(random, {0s, 20s, 120s})) : std::nullopt;
  fallback.probe_replicas = one_of<api::Amount>(random, {{10, true}, {10, true}, {100, true}, {2, false}});
  if (random.percent(30)) {
    spec.strategy = one_of<api::Strategy>(random, {{.max_surge = {25, true}},
                                                   {.max_surge = {1, false}},
                                                   {.max_unavailable = {2, false}},
                                                   {.max_unavailable = {20, true}, .max_surge = {0, false}}});
  }
  for (api::Target& target : spec.targets) {
    target.min_replicas = random.percent(15) ? random.between(1, 3) : 0;
    target.max_replicas = random.percent(20) ? random.between(3, scale) : api::kMaxReplicas;
    target.max_percent = random.percent(8) ? std::optional<Replicas>(random.between(30, 80)) : std::nullopt;
  }
  spec.targets.back().standby = random.percent(20) && targets.size() > 1;
  shuffle_policy(random, spec);
  return spec;
}

void shuffle_policy(Random& random, api::BalancerSpec& spec) {
  if (spec.policy.name == api::PolicyName::kCheapest) {
    std::swap(spec.targets.front().cost, spec.targets[random.below(spec.targets.size())].cost);
    return;
  }
  if (auto& order = spec.policy.target_order) {
    std::swap(order->front(), order->at(random.below(order->size())));
    return;
  }
  for (auto& entry : spec.policy.proportions->weights) {
    entry.second = random.between(1, 4);
  }
}

void draw_prices(Random& random, api::BalancerSpec& spec) {
  spec.policy = {.name = api::PolicyName::kCheapest,
                 .fallback = spec.policy.fallback,
                 .shortfall_cost = one_of<std::optional<double>>(random, {0, 0, std::nullopt, 100'000})};
  double price = 1;
  for (api::Target& target : spec.targets) {
    target.cost = std::exchange(price, 2 * price);
    target.interruptible = random.percent(70);
  }
  shuffle_policy(random, spec);
}

controller::DisruptionBudget draw_budget(Random& random, const api::ObjectKey& key, const api::BalancerSpec& spec) {
  const auto [amount, is_minimum] = one_of<std::pair<api::Amount, bool>>(random, {{{1, false}, false},
                                                                                  {{1, false}, false},
                                                                                  {{25, true}, false},
                                                                                  {{60, true}, true},
                                                                                  {{*spec.replicas, false}, true}});
  return {.key = key, .selector = spec.selector, .amount = amount, .is_minimum = is_minimum};
}

Health draw_illness(Random& random) {
  return one_of(random, {Health::kNeverStarts, Health::kUnready, Health::kCrashLoop});
}

}  // namespace ballast::sim::judge
