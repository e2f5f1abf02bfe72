#pragma once

#include "policy/health/estimate.h"

namespace ballast::policy {

/// What a target's pods say about its part in a release.
struct Fitness {
  Replicas size = 0;
  bool drained = false;
  /// The scheduler or a quota has no room for it.
  bool out_of_room = false;
  bool over_quota = false;
  /// That may yet pass, as the pods that wait still have time.
  bool awaits_room = false;
  /// A third of its pods, or more, are on nodes that are leaving or lost.
  bool nodes_going = false;
  /// More than a tenth of its pods are failing; and they have been for longer than their timeout.
  bool failing = false;
  bool stuck = false;
  /// A pod has a node and cannot start, as when its ConfigMap has been deleted.
  bool cannot_start = false;

  /// Whether a rollout might stall here through no fault of the template.
  /// In a rollout, a lack of room may be the template's doing.
  bool hampered(bool in_rollout) const { return drained || nodes_going || (out_of_room && !in_rollout); }
};

Fitness fitness_of(const TargetView& target, const Observation& seen, const Estimate& estimate, bool drained,
                   bool has_timeouts);

}  // namespace ballast::policy
