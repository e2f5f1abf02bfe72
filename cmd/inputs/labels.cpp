#include "cmd/inputs/labels.h"

#include "api/labels.h"
#include "controller/cache/labels.h"
#include "controller/live/clock.h"

namespace ballast::cmd {
namespace {

/// Reports the targets with no group, of those whose workload is in the input or of those whose workload is not.
void check_groups(Inputs& inputs, bool given) {
  for (const auto& [balancer, source] : inputs.balancers) {
    const api::BalancerSpec& spec = balancer.spec;
    if (spec.policy.group_by.empty() || api::has_errors(balancer.problems)) {
      continue;
    }
    for (std::size_t i = 0; i < spec.targets.size(); ++i) {
      const api::Target& target = spec.targets[i];
      const auto workload = inputs.workloads.find(controller::workload_key(balancer.metadata.key.ns, target.workload));
      if (target.standby || given != (workload != inputs.workloads.end()) ||
          api::value_of(target.labels, spec.policy.group_by) ||
          (given && api::value_of(*workload->second.node_labels, spec.policy.group_by))) {
        continue;
      }
      api::Problem problem = controller::lacks_group(spec, i, /*workload_was_read=*/true);
      problem.message += given ? "" : ", which is not in the input";
      inputs.findings.push_back(source.locate(std::move(problem)));
    }
  }
}

}  // namespace

void review_labels(Inputs& inputs) {
  check_groups(inputs, /*given=*/true);
  for (const auto& [evacuation, source] : inputs.evacuations) {
    if (!policy::is_in_force(evacuation.spec, live::wall_clock())) {
      inputs.findings.push_back(
          source.locate({"spec.expires", "has passed, so the Evacuation will move nothing", api::Severity::kWarning}));
    }
  }
}

void require_groups(Inputs& inputs) { check_groups(inputs, /*given=*/false); }

}  // namespace ballast::cmd
