#pragma once

#include <boost/json/fwd.hpp>

#include "api/balancer.h"
#include "api/manifest/field.h"

// The parts of a Balancer that concern copies.
namespace ballast::api {

Boxed<Copy> read_copy(const Field& field);
Rollout read_rollout(const Field& field);

Boxed<ReleaseStatus> read_release(const Field& field);
boost::json::object write_release(const ReleaseStatus& release);

}  // namespace ballast::api
