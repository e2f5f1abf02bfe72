#pragma once

#include <boost/json/fwd.hpp>

#include "api/evacuation.h"

namespace ballast::api {

/// Reads and validates an Evacuation. Everything that is wrong with it ends up in `problems`.
Evacuation read_evacuation(const boost::json::value& object);

/// A manifest to apply. The selectors must not compare numbers, which only their query form can.
boost::json::object write_evacuation(std::string_view name, const EvacuationSpec& spec);

boost::json::object write_status(const EvacuationStatus& status);

}  // namespace ballast::api
