#include "test/unit/controller/sim/judge/record/terms.h"

#include "policy/placement/place.h"

namespace ballast::sim::judge {
namespace {

using namespace std::chrono_literals;

policy::Placement place_all(const policy::Rules& rules) {
  policy::Placement placement = policy::place(rules);
  policy::spread(rules.standby, rules.limits, placement.replicas, placement.overflow);
  return placement;
}

Replicas largest_share(const api::BalancerSpec& spec, policy::Rules rules, std::size_t target) {
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    if (i != target && spec.targets[i].queue) {
      rules.limits[i].cap(0);
    }
  }
  return place_all(rules).replicas[target];
}

Timeouts timeouts_of(const api::Fallback& fallback) {
  const std::chrono::seconds startup = fallback.startup_timeout;
  return {.shortest = std::min(startup, fallback.readiness_timeout.value_or(startup)),
          .longest = std::max(startup, fallback.readiness_timeout.value_or(600s)),
          .recovery = fallback.recovery.value_or(std::max(startup, 60s)),
          .vacancy = std::max(startup, 10s)};
}

}  // namespace

Terms::Terms(Cluster& cluster, const api::Balancer& balancer, Time from) : time(from) {
  const api::BalancerSpec& spec = balancer.spec;
  const policy::Rules rules = policy::resolve(spec, balancer.metadata.key);
  const policy::Placement placement = place_all(rules);
  const bool claims = std::ranges::any_of(spec.targets, [](const api::Target& one) { return one.queue.has_value(); });
  paused = spec.paused;
  replicas = rules.replicas.count();
  total = replicas + placement.missing.count();
  shops = spec.policy.name == api::PolicyName::kCheapest;
  weighs_risk =
      shops && spec.policy.shortfall_cost != 0 && std::ranges::any_of(spec.targets, &api::Target::interruptible);

  // A drain does not lower the floor.
  Replicas maxima = 0;
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const api::Target& target = spec.targets[i];
    maxima += policy::maximum_of(target, rules.replicas);
    targets.push_back({.workload = cluster.find(controller::workload_key(balancer.metadata.key.ns, target.workload)),
                       .queue = target.queue,
                       .minimum = rules.limits[i].min,
                       .maximum = rules.limits[i].max,
                       .share = placement.replicas[i],
                       .largest_share = claims ? largest_share(spec, rules, i) : placement.replicas[i]});
  }
  if (weighs_risk) {
    total = std::max(total, 2 * replicas);
    for (TargetTerms& target : targets) {
      target.share = target.minimum;
      target.largest_share = std::min(target.maximum, total);
    }
  }
  whole = std::min(replicas, maxima);
  surge = spec.strategy.max_surge.rounded_up(total);
  floor = whole - std::max<Replicas>(spec.strategy.max_unavailable.rounded_down(replicas), surge == 0 ? 1 : 0);
  if (spec.policy.fallback) {
    probes = spec.policy.fallback->probe_replicas;
    timeouts = timeouts_of(*spec.policy.fallback);
  }
}

const TargetTerms* Terms::find(const Workload& workload) const {
  const auto found = std::ranges::find(targets, &workload, &TargetTerms::workload);
  return found == targets.end() ? nullptr : &*found;
}

Replicas Terms::serving() const {
  Replicas count = 0;
  for (const TargetTerms& target : targets) {
    count += target.workload->serving();
  }
  return count;
}

bool Terms::has_claims() const {
  return std::ranges::any_of(targets, [](const TargetTerms& target) { return target.queue.has_value(); });
}

}  // namespace ballast::sim::judge
