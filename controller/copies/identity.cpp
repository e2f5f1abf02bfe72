#include "controller/copies/identity.h"

#include "api/copies.h"

namespace ballast::controller {
namespace {

/// A standby needs no weight and no group.
api::Target retired(const std::string& deployment) {
  return {.name = deployment + " (retired)",
          .workload = api::deployment_ref(deployment),
          .drain = true,
          .standby = true,
          .copy = api::Copy{.retired = true}};
}

}  // namespace

bool is_namesake(const api::Balancer& balancer, const api::Target& target, const Workload& workload) {
  if (!target.copy || !workload.deployment) {
    return false;
  }
  const api::Boxed<policy::Stamp>& stamp = workload.deployment->stamp;
  if (!stamp) {
    return true;
  }
  // Status is no evidence, since the admission policy does not guard it.
  const api::Target* original = api::original_of(balancer.spec);
  const bool of_original = original != nullptr && stamp->original == original->workload.name;
  const bool in_its_care = !stamp->balancer.empty() && stamp->balancer == balancer.metadata.uid;
  return !of_original && !(target.copy->retired && in_its_care);
}

Reading screen(const api::Balancer& balancer, const api::Target& target, Reading reading) {
  if (!target.copy || reading.workload == nullptr) {
    return reading;
  }
  const Workload& workload = *reading.workload;
  if (!workload.deployment) {
    return {.presence = Presence::kUnreadable,
            .error = "a copy is known by its label, and the controller cannot list and watch Deployments",
            .fresh = reading.fresh};
  }
  if (is_namesake(balancer, target, workload) || (!workload.deployment->stamp->version && workload.size == 0)) {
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
      spec.targets.push_back(retired(copy.deployment));
    }
  }
}

bool add_leftovers(BalancerRecord& record, Ownership& ownership, const Workloads& workloads) {
  std::vector<api::Target>& targets = record.balancer->spec.targets;
  const api::Target* original = api::original_of(record.balancer->spec);
  if (original == nullptr) {
    return false;
  }
  const WorkloadRecord& held = *record.workloads[original - targets.data()];
  if (held.owner != &record && held.named_by.size() > 1) {
    return false;
  }
  const std::size_t count = targets.size();
  for (const std::string& name : workloads.copies_of(*held.key)) {
    if (ownership.find(workload_key(held.key->object.ns, api::deployment_ref(name))) == nullptr) {
      targets.push_back(retired(name));
    }
  }
  return targets.size() != count;
}

}  // namespace ballast::controller
