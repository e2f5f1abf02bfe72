#pragma once

#include "api/balancer.h"
#include "api/manifest/field.h"

// The parts of a Balancer that are about prices and spare replicas.
namespace ballast::api {

inline constexpr double kMaxPrice = 1e9;

Spare read_spare(const Field& field);
/// Absent if the field is.
Boxed<Experience> read_experience(const Field& field);
boost::json::object write_experience(const Experience& experience);

}  // namespace ballast::api
