#pragma once

#include <span>
#include <vector>

#include "api/turning_point.h"

// A history, read as incidents.
namespace ballast::policy {

/// From the first sign of trouble until the service is whole and every target is back at its share.
struct Incident {
  /// Where its points are in the history. Scaling and edits may lie between them.
  std::vector<std::size_t> points;
  /// Those of them that tell its cause, its fewest Ready replicas and its longest time short.
  std::size_t cause = 0;
  std::size_t lowest = 0;
  std::size_t longest = 0;
  bool ended = false;
};

/// Oldest first. Only the last may not have ended.
std::vector<Incident> incidents_in(std::span<const api::TurningPoint> history);

/// The time and the tallies of `last`, carried on to `now`, with nothing of what happened.
api::TurningPoint carried_on(const api::TurningPoint& last, api::Time now);

}  // namespace ballast::policy
