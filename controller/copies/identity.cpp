#include "controller/copies/identity.h"

#include "api/copies.h"

namespace ballast::controller {

bool is_namesake(const api::BalancerSpec& spec, const api::Target& target, const Workload& workload) {
  if (!target.copy || !workload.deployment) {
    return false;
  }
  const api::Boxed<policy::Stamp>& stamp = workload.deployment->stamp;
  return !stamp || (!target.copy->retired && stamp->original != api::original_of(spec)->workload.name);
}

Reading screen(const api::BalancerSpec& spec, const api::Target& target, Reading reading) {
  if (!target.copy || reading.workload == nullptr) {
    return reading;
  }
  const Workload& workload = *reading.workload;
  if (!workload.deployment) {
    return {.presence = Presence::kUnreadable,
            .error = "a copy is known by its label, and the controller cannot list and watch Deployments",
            .fresh = reading.fresh};
  }
  if (is_namesake(spec, target, workload) || (!workload.deployment->stamp->version && workload.size == 0)) {
    return {.presence = Presence::kMissing, .fresh = reading.fresh};
  }
  return reading;
}

void add_retired(api::BalancerSpec& spec, const api::BalancerStatus& status) {
  if (!status.release) {
    return;
  }
  for (const api::ReleaseTarget& copy : status.release->copies) {
    const api::WorkloadRef workload = api::deployment_ref(copy.deployment);
    const auto names_it = [&](const api::Target& target) {
      return workload_key({}, target.workload) == workload_key({}, workload);
    };
    if (api::is_dns_subdomain(copy.deployment) && std::ranges::none_of(spec.targets, names_it)) {
      // A standby needs no weight and no group.
      spec.targets.push_back({.name = copy.deployment + " (retired)",
                              .workload = workload,
                              .drain = true,
                              .standby = true,
                              .copy = api::Copy{.retired = true}});
    }
  }
}

}  // namespace ballast::controller
