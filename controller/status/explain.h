#pragma once

#include <string>

#include "api/balancer.h"
#include "policy/decision.h"

// A decision in words, for Events, conditions and `ballast plan`.
namespace ballast::controller {

/// Why the target at `index` is heading for its size.
std::string explain_reason(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index);

/// Why `spec.spare` will not see the service through the loss that it names; empty if it will.
std::string explain_unmet_spare(const api::BalancerSpec& spec, const api::ObjectKey& key);

/// What is wrong with an autoscaler, named as `Kind/name`, that counts pods where the Balancer counts units.
std::string explain_pod_counting(std::string_view autoscaler);

/// What its totals count: "replicas" or "units".
std::string_view measure_of(const api::BalancerSpec& spec);

/// What a policy shares replicas by, such as `priority`.
std::string_view basis_of(api::PolicyName policy);

/// Why it cannot get there now; empty if it can.
std::string explain_wait(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index);

/// Why a drain could not finish however healthy the other targets were; empty if it could.
std::string explain_blocked_drain(const api::BalancerSpec& spec, const policy::Decision& decision);

/// Why the other targets cannot take all the replicas of the evacuated ones.
std::string explain_no_room(const api::BalancerSpec& spec, const policy::Decision& decision);

/// Such as `spot is 3 short (Unschedulable)`, for the first few short targets.
std::string explain_shortfalls(const api::BalancerSpec& spec, const policy::Decision& decision);

/// Such as `cancel 2, release 1`.
std::string explain_operations(const std::vector<policy::Operation>& operations);

/// Joins phrases with semicolons, and counts those past the first few instead of listing them.
std::string join_few(const std::vector<std::string>& phrases);

}  // namespace ballast::controller
