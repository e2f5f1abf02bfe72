#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/cache/ownership.h"

namespace ballast::controller {

/// What status needs to know of a target, beyond the decision.
struct TargetNote {
  Obstacle obstacle = Obstacle::kNone;
  /// Explains the obstacle, or else why the workload cannot create pods.
  std::string message;
  /// Names another writer that keeps resetting its replicas.
  std::string rival;
  /// Names an HPA that scales it.
  std::string autoscaler;
  /// Its rollout has stalled, and is no part of a release.
  bool rollout_stalled = false;
  /// Why its queue holds it back, as a word and in a sentence; empty if it does not.
  std::string_view queue_reason;
  std::string queue_message;
};

/// A Balancer's targets as the caches show them. Good until the caches next change.
struct Survey {
  std::vector<policy::TargetView> views;
  std::vector<TargetNote> notes;
  bool fresh = true;
  /// Why `spec.replicas`, which is not set, cannot be adopted; empty if it can, or is set.
  std::string no_total;
  /// Names an HPA that gives a number of pods, where `spec.replicas` counts units.
  std::string pod_counting_autoscaler;
  /// When a back-off ends, or a rival is forgotten.
  Time wake = api::kNever;
  api::Boxed<api::ReleaseStatus> release;
};

/// None while a target has yet to be read.
std::optional<Survey> survey(BalancerRecord& record, Ownership& ownership, const Workloads& workloads, Time now);

}  // namespace ballast::controller
