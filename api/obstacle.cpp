#include "api/obstacle.h"

#include <array>

#include "api/names.h"

namespace ballast::api {
namespace {

constexpr auto kObstacleNames =
    std::to_array<std::string_view>({"", "Unreadable", "WorkloadMissing", "NoSelector", "SelectorMismatch",
                                     "OwnedByAnotherBalancer", "WriteFailed", "NameTaken", "CopyRefused"});

}  // namespace

std::string_view to_string(Obstacle obstacle) { return kObstacleNames.at(static_cast<std::size_t>(obstacle)); }

Obstacle obstacle_named(std::string_view name) { return named<Obstacle>(kObstacleNames, name); }

}  // namespace ballast::api
