#include "cmd/simulate/labels.h"

#include <algorithm>
#include <map>
#include <set>

#include "api/labels.h"
#include "controller/cache/labels.h"

namespace ballast::cmd {

void check_labels(const api::Field& root, const sim::Scenario& scenario) {
  std::map<sim::WorkloadKey, api::Labels> of_workloads;
  for (const sim::WorkloadSpec& workload : scenario.workloads) {
    of_workloads[workload.key] = api::overlay(workload.node_labels, api::node_labels(workload.node_selector));
  }
  std::set<api::Labels> seen;
  const auto check = [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
    for (std::size_t i = 0; i < spec.targets.size(); ++i) {
      const api::Target& target = spec.targets[i];
      const api::Labels& labels =
          *seen.insert(api::overlay(target.labels, of_workloads[controller::workload_key(key.ns, target.workload)]))
               .first;
      if (!spec.policy.group_by.empty() && !target.standby && !api::value_of(labels, spec.policy.group_by)) {
        const api::Problem problem = controller::lacks_group(spec, i, /*workload_was_read=*/true);
        root.report("in " + key.to_string() + ", " + problem.field + ": " + problem.message);
      }
    }
  };
  for (const auto& [key, spec] : scenario.balancers) {
    check(key, spec);
  }
  for (const sim::Incident& incident : scenario.incidents) {
    if (const auto* change = std::get_if<sim::SpecChange>(&incident.action)) {
      std::ranges::for_each(change->specs, [&](const auto& edited) { check(edited.first, edited.second); });
    }
  }
  for (const sim::Incident& incident : scenario.incidents) {
    const auto* evacuation = std::get_if<api::EvacuationSpec>(&incident.action);
    if (evacuation != nullptr &&
        std::ranges::none_of(seen, [&](const api::Labels& labels) { return evacuation->targets.matches(labels); })) {
      root["events"].report("the " + incident.description + " matches no target");
    }
  }
}

}  // namespace ballast::cmd
