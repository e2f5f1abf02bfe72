#pragma once

#include <span>
#include <vector>

#include "controller/cache/ownership.h"
#include "policy/evacuation.h"

// Targets' labels, as far as the caches show them.
namespace ballast::controller {

/// Each target's `labels`, over the last that its workload was known to have. The spec need not be valid.
std::vector<policy::TargetLabels> labels_of(const api::Balancer& balancer, Ownership& ownership);

/// What `status` has of the target's workload; null if nothing.
const api::TargetStatus* status_of(const api::Target& target, const api::BalancerStatus& status);

/// Gives each target of `spec` its `labels`. Where they are incomplete, `previous` supplies its group. Returns an error
/// for each that needs a group and has none, unless its workload is out of reach and may yet show one.
api::Problems apply_labels(api::BalancerSpec& spec, std::span<const policy::TargetLabels> labels,
                           std::span<const policy::TargetView> views, const api::BalancerStatus& previous);

/// Gives each target of `status` its labels. One whose workload is unread keeps those of `previous` under its own.
void label_targets(const BalancerRecord& record, const api::BalancerStatus& previous, api::BalancerStatus& status);

/// `KEY=VALUE`; empty if it is in no group.
std::string group_of(const api::BalancerSpec& spec, const api::Target& target);

/// The error of a target that lacks the label of `groupBy`.
api::Problem lacks_group(const api::BalancerSpec& spec, std::size_t index, bool workload_was_read);

}  // namespace ballast::controller
