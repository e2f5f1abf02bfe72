#include "cmd/inputs/copies.h"

#include <fmt/core.h>

#include "api/copies.h"
#include "api/labels.h"

namespace ballast::cmd {
namespace {

controller::Workload as_made(const api::Target& target, const std::string& original_name,
                             const controller::Workload* original) {
  controller::Workload copy{
      .selector = api::Selector{{{.key = std::string(api::kCopyLabel), .values = {target.workload.name}}}},
      .deployment =
          policy::Deployment{.stamp = policy::Stamp{.original = original_name, .version = policy::Version{}}}};
  copy.node_labels = api::shared(
      api::overlay(target.copy->node_selector, original != nullptr ? *original->node_labels : api::Labels{}));
  return copy;
}

}  // namespace

void add_copies(Inputs& inputs) {
  for (const auto& [balancer, source] : inputs.balancers) {
    const api::Target* of = api::has_errors(balancer.problems) ? nullptr : api::original_of(balancer.spec);
    if (of == nullptr) {
      continue;
    }
    const std::string& ns = balancer.metadata.key.ns;
    const auto given = inputs.workloads.find(controller::workload_key(ns, of->workload));
    const controller::Workload* original = given == inputs.workloads.end() ? nullptr : &given->second;
    for (std::size_t i = 0; i < balancer.spec.targets.size(); ++i) {
      const api::Target& target = balancer.spec.targets[i];
      if (!target.copy) {
        continue;
      }
      const auto [entry, fresh] = inputs.workloads.try_emplace(controller::workload_key(ns, target.workload),
                                                               as_made(target, of->workload.name, original));
      std::string why;
      if (original != nullptr && original->deployment->recreates) {
        why = fmt::format("the strategy of {} is Recreate", api::quote(of->workload.to_string()));
      } else if (!fresh && !entry->second.deployment->stamp) {
        why = fmt::format("the input has another {}", api::quote(target.workload.to_string()));
      }
      if (!why.empty()) {
        inputs.findings.push_back(source.locate(
            {fmt::format("spec.targets[{}].copy", i), "the copy will not be made: " + why, api::Severity::kWarning}));
      }
    }
  }
}

}  // namespace ballast::cmd
