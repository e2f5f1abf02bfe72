#pragma once

#include <boost/json/value.hpp>

#include "controller/copies/copier.h"

// The JSON of a copy. `spec` is a Deployment's with the target's patch applied, and `kept` the pod template before
// that.
namespace ballast::live {

/// An empty copy. `original` supplies its labels.
boost::json::object new_copy(const controller::CopyWrite& write, const boost::json::value& original,
                             const boost::json::object& spec, const boost::json::value& kept);

/// The same with no version, and so of no use until it is updated.
boost::json::object blank_copy(const controller::CopyWrite& write, const boost::json::value& original,
                               const boost::json::value& kept);

/// A JSON patch that gives a copy this spec, and leaves it its size and its selector.
boost::json::array copy_update(const controller::CopyWrite& write, const boost::json::object& spec,
                               const boost::json::value& kept);

/// A merge patch that makes the original its owner, and names its Balancer.
boost::json::object copy_ownership(const controller::CopyWrite& write);

/// A merge patch of its `maxUnavailable`.
boost::json::object copy_easing(const controller::CopyWrite& write);

}  // namespace ballast::live
