#pragma once

#include <boost/json/value.hpp>
#include <span>
#include <string>
#include <vector>

#include "api/selector.h"

// The Balancer that `ballast adopt` writes.
namespace ballast::cmd {

/// One --by.
struct Axis {
  struct Value {
    std::string text;
    std::int64_t weight = 1;
  };

  std::string key;
  std::vector<Value> values;
};

/// Each is `KEY`, `KEY=V1,V2` or `KEY=V1:70,V2:30`. Throws UsageError.
std::vector<Axis> parse_axes(const std::vector<std::string>& flags);

/// Gives each axis that has no values those of the nodes which the Deployment may use. Throws std::runtime_error if
/// there are none.
void fill_from_nodes(std::vector<Axis>& axes, const boost::json::value& deployment, std::span<const api::Labels> nodes);

/// Each `KEY=VALUE` of the axes that no node has.
std::vector<std::string> unknown_values(const std::vector<Axis>& axes, std::span<const api::Labels> nodes);

/// With a copy for each combination of values. Throws std::runtime_error if the Deployment cannot be adopted so.
boost::json::value balancer_over(const boost::json::value& deployment, const std::vector<Axis>& axes);

}  // namespace ballast::cmd
