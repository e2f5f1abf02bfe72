#pragma once

#include <map>
#include <string_view>

#include "api/balancer.h"

// What counts as trouble, and when a zone is to blame for it.
namespace ballast::policy {

/// Whether it cannot run what it is needed for, or has yet to show that it can again. A pool that is known to be dry,
/// and that is asked for no more than it has, is in no trouble.
bool is_in_trouble(const api::TargetStatus& target);

/// Whether its counts are the present ones. Under a bad spec they stand as they last were.
bool is_counted(const api::BalancerStatus& status);

/// Its label `zone`, under any prefix; empty if it has none.
std::string_view zone_of(const api::TargetStatus& target);

/// Each zone that the Balancer uses, and whether it is failing there by what may be the zone's fault.
std::map<std::string_view, bool> zones_failing(const api::BalancerSpec& spec, const api::BalancerStatus& status);

/// The one failing zone that holds all of the Balancer's trouble; empty if there is none.
std::string_view zone_to_blame(const api::BalancerSpec& spec, const api::BalancerStatus& status);

}  // namespace ballast::policy
