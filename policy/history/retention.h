#pragma once

#include <vector>

#include "api/turning_point.h"

// What a history drops first. Each kind of point has room of its own, so that no kind can push another out.
namespace ballast::policy {

inline constexpr std::size_t kScalingPoints = 4;
inline constexpr std::size_t kChangePoints = 8;
/// For one incident, and for all that have ended. A minor one is what a rollout or a scale-up makes.
inline constexpr std::size_t kPointsOfIncident = 12;
inline constexpr std::size_t kPointsOfEndedIncidents = 24;
/// Its first and last, and those that tell its cause, its fewest Ready replicas and its longest time short.
inline constexpr std::size_t kPointsOfSummary = 5;
inline constexpr std::size_t kPointsOfMinorIncidents = 10;

inline constexpr std::size_t kMostPoints =
    kScalingPoints + kChangePoints + kPointsOfIncident + kPointsOfEndedIncidents + kPointsOfMinorIncidents;

/// At most kMostPoints of `history`, with the tallies of its last. An incident goes whole or keeps its summary.
std::vector<api::TurningPoint> retained(std::vector<api::TurningPoint> history);

}  // namespace ballast::policy
