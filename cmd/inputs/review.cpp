#include "cmd/inputs/review.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cmd/inputs/labels.h"
#include "cmd/inputs/near_misses.h"
#include "controller/status/explain.h"
#include "policy/decide.h"

namespace ballast::cmd {
namespace {

std::string target_field(std::size_t index, std::string_view key) {
  return fmt::format("spec.targets[{}].{}", index, key);
}

/// An empty message is no warning.
void warn(Inputs& inputs, const Source& source, std::string field, std::string message) {
  if (!message.empty()) {
    inputs.findings.push_back(source.locate({std::move(field), std::move(message), api::Severity::kWarning}));
  }
}

/// Calls `visit` for each target that claims a queue, with the pool if the input has it. What it returns is a warning.
void review_claims(
    Inputs& inputs,
    const std::function<std::string(const api::Balancer&, api::Target&, const api::CapacityPool*)>& visit) {
  std::map<std::string_view, const api::CapacityPool*> pools;
  for (const auto& [pool, source] : inputs.pools) {
    pools.emplace(pool.metadata.key.name, &pool);
  }
  for (auto& [balancer, source] : inputs.balancers) {
    for (std::size_t i = 0; i < balancer.spec.targets.size(); ++i) {
      api::Target& target = balancer.spec.targets[i];
      if (!target.queue) {
        continue;
      }
      const auto pool = pools.find(target.queue->pool);
      warn(inputs, source, target_field(i, "queue"),
           visit(balancer, target, pool == pools.end() ? nullptr : pool->second));
    }
  }
}

std::string warn_if_refused(const api::Balancer& balancer, const api::Target& target, const api::CapacityPool& pool) {
  if (api::has_errors(pool.problems)) {
    return {};
  }
  const std::string refusal = api::why_refused(pool, *target.queue, balancer.metadata.key.ns);
  return refusal.empty() ? "" : "the target will not grow: " + refusal;
}

/// Why a target would never be scaled, as far as the input shows; empty if nothing is seen against it.
std::string why_never_scaled(const Inputs& inputs, const api::Balancer& balancer, const api::WorkloadRef& ref) {
  const auto workload = inputs.workloads.find(controller::workload_key(balancer.metadata.key.ns, ref));
  if (workload != inputs.workloads.end()) {
    const api::Labels labels = workload->second.pod_labels.value_or(api::Labels{});
    return labels.empty() || balancer.spec.selector.matches(labels)
               ? ""
               : fmt::format("the pods of {} do not match spec.selector", api::quote(ref.to_string()));
  }
  // A custom resource's group has a dot, and its kind may be anything.
  if (ref.group().find('.') != std::string_view::npos) {
    return {};
  }
  if (std::ranges::find(kWorkloadKinds, ref.kind) != kWorkloadKinds.end()) {
    return ref.group() == "apps" ? "" : fmt::format("a {} needs apiVersion apps/v1", ref.kind);
  }
  const std::string hint = api::suggest(ref.kind, kWorkloadKinds);
  return hint.empty() ? "" : "there is no kind " + api::quote(ref.kind) + hint;
}

void review_workloads(Inputs& inputs, NearMisses& near_misses) {
  for (const auto& [balancer, source] : inputs.balancers) {
    for (std::size_t i = 0; i < balancer.spec.targets.size() && !api::has_errors(balancer.problems); ++i) {
      const api::WorkloadRef& ref = balancer.spec.targets[i].workload;
      const std::string why = why_never_scaled(inputs, balancer, ref);
      warn(inputs, source, target_field(i, "scaleTargetRef"),
           why.empty() ? near_misses.of_workload(balancer.metadata.key.ns, ref)
                       : "the target will not be scaled: " + why);
    }
  }
}

/// What the controller would say before any target had a pod.
std::string why_drain_is_blocked(const api::Balancer& balancer) {
  api::BalancerSpec spec = balancer.spec;
  spec.replicas = spec.replicas.value_or(0);
  const std::vector<policy::TargetView> targets(spec.targets.size());
  std::vector<policy::Memory> memory(targets.size());
  const policy::Situation situation{.spec = spec, .key = balancer.metadata.key, .targets = targets};
  policy::Clock clock(api::Time{});
  return controller::explain_blocked_drain(
      spec, policy::decide(situation, policy::assess(situation, memory, clock), memory, clock));
}

void review_drains(Inputs& inputs) {
  for (const auto& [balancer, source] : inputs.balancers) {
    const std::vector<api::Target>& targets = balancer.spec.targets;
    const auto drained = std::ranges::find_if(targets, &api::Target::drain);
    if (drained == targets.end() || api::has_errors(balancer.problems)) {
      continue;
    }
    const bool all = std::ranges::all_of(targets, &api::Target::drain);
    warn(inputs, source, all ? "spec.targets" : target_field(drained - targets.begin(), "drain"),
         why_drain_is_blocked(balancer));
  }
}

void review_totals(Inputs& inputs) {
  for (const auto& [balancer, source] : inputs.balancers) {
    if (api::has_errors(balancer.problems)) {
      continue;
    }
    warn(inputs, source, "spec.spare", controller::explain_unmet_spare(balancer.spec, balancer.metadata.key));
    const auto counter = inputs.pod_counters.find(controller::as_workload(balancer.metadata.key));
    if (counter != inputs.pod_counters.end() && policy::counts_units(balancer.spec)) {
      warn(inputs, source, "spec.targets", controller::explain_pod_counting(counter->second));
    }
  }
}

}  // namespace

void review(Inputs& inputs) {
  NearMisses near_misses(inputs);
  review_workloads(inputs, near_misses);
  review_claims(inputs, [&](const api::Balancer& balancer, api::Target& target, const api::CapacityPool* pool) {
    return pool != nullptr ? warn_if_refused(balancer, target, *pool) : near_misses.of_pool(target.queue->pool);
  });
  review_drains(inputs);
  review_totals(inputs);
  review_labels(inputs);
}

void drop_claims_on_absent_pools(Inputs& inputs) {
  review_claims(inputs, [](const api::Balancer& /*balancer*/, api::Target& target, const api::CapacityPool* pool) {
    if (pool != nullptr) {
      return std::string();
    }
    return fmt::format("CapacityPool {} is not in the input, so it is taken to grant everything",
                       api::quote(std::exchange(target.queue, std::nullopt)->pool));
  });
}

}  // namespace ballast::cmd
