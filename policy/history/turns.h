#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "api/turning_point.h"
#include "policy/history/edits.h"

// What counts as a turning point.
namespace ballast::policy {

/// What one pass has changed.
struct Change {
  const api::BalancerStatus& before;
  const api::BalancerStatus& after;
  /// How many Ready replicas make the service whole.
  api::Replicas wanted = 0;
  Edits edits;
  /// The spec changed while no controller watched, so `edits` cannot say how.
  bool edited_unseen = false;
  /// The reason for which it has just stalled, if it has.
  std::string_view stalled;
  api::Time now{};
};

/// The points that `change` adds to `history`.
std::vector<api::TurningPoint> turning_points(std::span<const api::TurningPoint> history, const Change& change);

/// The cause of a `Recovered` that shows nothing of the target's health, since it was only asked for less.
inline constexpr std::string_view kSpared = "Spared";

}  // namespace ballast::policy
