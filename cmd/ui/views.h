#pragma once

#include <boost/json/fwd.hpp>

#include "api/capacity_pool.h"
#include "api/evacuation.h"
#include "cmd/status/fleet.h"

// What each view of the page shows. The words and the order are those of the commands, so the page only lays them out.
namespace ballast::cmd {

boost::json::object fleet_view(const BalancerMap& balancers, std::string_view label, api::Time now);
boost::json::object balancer_view(const api::Balancer& balancer, api::Time now);
boost::json::object history_view(const BalancerMap& balancers, api::Time now);
boost::json::object evacuations_view(const std::map<api::ObjectKey, api::Evacuation>& evacuations, api::Time now);
boost::json::object queues_view(const std::map<api::ObjectKey, api::CapacityPool>& pools);

}  // namespace ballast::cmd
