#pragma once

#include <boost/json/fwd.hpp>

#include <string>
#include <vector>

#include "api/capacity_pool.h"

// A pool's status, for people and for programs.
namespace ballast::cmd {

/// What keeps its status from being whole or up to date.
std::vector<std::string> notes_on(const api::CapacityPool& pool);

/// A tree with bars for each partition.
std::string queues_table(const api::CapacityPool& pool, bool coloured);
/// What the bars' characters mean.
std::string queues_legend(bool coloured);

boost::json::value queues_json(const api::CapacityPool& pool);

}  // namespace ballast::cmd
