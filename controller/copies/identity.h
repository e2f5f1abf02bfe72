#pragma once

#include "controller/cache/ownership.h"

// Which Deployments are a Balancer's copies.
namespace ballast::controller {

/// Whether the target is a copy, and a Deployment that is not that copy has its name.
bool is_namesake(const api::Balancer& balancer, const api::Target& target, const Workload& workload);

/// The cache's reading, except that what is not known to be the target's copy does not count as its workload.
Reading screen(const api::Balancer& balancer, const api::Target& target, Reading reading);

/// Adds a drained target for each copy in `status` that the spec no longer names.
void add_retired(api::BalancerSpec& spec, const api::BalancerStatus& status);

/// The same for each Deployment that is labelled as a copy of its original, and that no Balancer names. Returns whether
/// there were any.
bool add_leftovers(BalancerRecord& record, Ownership& ownership, const Workloads& workloads);

}  // namespace ballast::controller
