#pragma once

#include <optional>

#include "api/object.h"
#include "api/selector.h"
#include "api/units.h"

namespace ballast::controller {

/// A PodDisruptionBudget.
struct DisruptionBudget {
  api::ObjectKey key;
  /// None selects no pod.
  std::optional<api::Selector> selector;
  /// Its `minAvailable`, or else its `maxUnavailable`.
  api::Amount amount;
  bool is_minimum = false;

  bool operator==(const DisruptionBudget&) const = default;
};

}  // namespace ballast::controller
