#pragma once

#include "policy/health/observe.h"

namespace ballast::policy {

/// The room on nodes that a claim really takes, and that it waits for.
struct Footprint {
  /// Pods on nodes that are neither leaving nor lost, and those of them that are Ready and not between two crashes.
  Replicas placed = 0;
  Replicas steady = 0;
  /// Pods that it has given up and that may still hold room.
  Replicas stopping = 0;
  /// Pods for which the scheduler has found no node, and when the oldest was created.
  Replicas refused = 0;
  Time refused_since = api::kNever;
  /// The owner of its newest pod, which changes with a Deployment's template.
  std::optional<std::uint32_t> revision;
  /// Whether its pods turn Ready once they have a node, as far as those that have one show.
  bool starts_well = false;
  /// Whether a shrink to `placed` drops only pods with no node, and can be undone.
  bool can_yield = false;

  bool operator==(const Footprint&) const = default;
};

Footprint footprint_of(const TargetView& view, const Observation& seen);

}  // namespace ballast::policy
