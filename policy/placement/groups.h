#pragma once

#include <span>
#include <vector>

#include "policy/placement/place.h"

// The upper level of a split under `groupBy`.
namespace ballast::policy {

/// `rules` has its regular tier, evacuated targets included, so that a group keeps its weight while one member is
/// emptied. A regular target with no label, as when its workload has never been seen, is a group of its own.
Groups groups_of(const api::BalancerSpec& spec, const Rules& rules);

/// What each group would hold with `count` more replicas, if none had a limit.
std::vector<Units> quotas_of(const Rules& rules, std::span<const Replicas> sizes, Units count);

/// As `spread`, but to the groups first and then within each. With `quotas`, no group is taken above its own, and
/// targets in no group get nothing; without, those get what is left.
Units spread(const Groups& groups, const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes,
             Units count, std::span<const Units> quotas = {});

}  // namespace ballast::policy
