#include "test/bench/spot/setting.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "controller/sim/rehearsal.h"

namespace ballast::bench {

Result run_ballast(const sim::Trace& trace, Replicas replicas, std::optional<double> shortfall) {
  const double on_demand = kOnDemandPrice * static_cast<double>(replicas);
  sim::Scenario scenario{.fleet = {.groups = trace.hosts({})}, .duration = trace.length(), .trace = trace};
  scenario.fleet.groups.push_back({.zone = "on-demand", .count = static_cast<std::size_t>(4 * replicas)});
  api::BalancerSpec spec{.replicas = replicas,
                         .selector = api::parse_selector("app=model"),
                         .policy = {.name = api::PolicyName::kCheapest,
                                    .fallback = api::Fallback{.startup_timeout = std::chrono::seconds(5)}}};
  if (shortfall) {
    spec.policy.shortfall_cost = *shortfall * on_demand;
  }
  for (const sim::HostGroup& group : scenario.fleet.groups) {
    const bool spot = trace.zones.contains(group.zone);
    spec.targets.push_back({.name = group.zone,
                            .workload = {.api_version = "apps/v1", .kind = "Deployment", .name = group.zone},
                            .interruptible = spot,
                            .cost = spot ? kSpotPrice : kOnDemandPrice});
    scenario.workloads.push_back({.key = controller::workload_key("default", spec.targets.back().workload),
                                  .labels = {{"app", "model"}, {"zone", group.zone}},
                                  .node_selector = sim::zone_selector(group.zone),
                                  .warm_up = kStart});
  }
  scenario.balancers.emplace_back(api::ObjectKey{"default", "model"}, spec);
  const sim::Score score = sim::rehearse(scenario, /*seed=*/1, [](Duration /*at*/) {}).scores.front();
  return {.share_short = score.share_short, .cost = score.cost.value_or(0) / on_demand};
}

Result run_oracle(const sim::Trace& trace, Replicas replicas) {
  std::map<Duration, Replicas> gains;
  for (const auto& [name, steps] : trace.zones) {
    Replicas before = 0;
    for (const auto& [at, slots] : steps) {
      gains[at] += slots - std::exchange(before, slots);
    }
  }
  Replicas room = 0;
  Duration from{};
  std::chrono::duration<double> on_spot{};
  for (const auto& [at, gain] : gains) {
    on_spot += (at - std::exchange(from, at)) * std::min(room, replicas);
    room += gain;
  }
  return {.cost = std::lerp(1.0, kSpotPrice / kOnDemandPrice, on_spot / (trace.length() * replicas))};
}

}  // namespace ballast::bench
