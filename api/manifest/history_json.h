#pragma once

#include "api/history.h"
#include "api/manifest/field.h"

namespace ballast::api {

/// Skips a point that has no time, or an event that this version does not know.
History read_history(const Field& field);

boost::json::object write_turning_point(const TurningPoint& point);
boost::json::array write_history(const History& history);

}  // namespace ballast::api
