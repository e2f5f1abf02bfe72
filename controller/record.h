#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "api/balancer.h"
#include "controller/cache/pod_index.h"
#include "controller/cache/scale_state.h"
#include "controller/shelf/shelf.h"
#include "controller/work_queue.h"
#include "policy/decide.h"
#include "policy/history/edits.h"

namespace ballast::controller {

struct BalancerRecord;

/// A workload that some Balancer names.
struct WorkloadRecord {
  const WorkloadKey* key = nullptr;
  std::vector<BalancerRecord*> named_by;
  /// The one of those that may write it; none until one is fit to.
  BalancerRecord* owner = nullptr;
  /// By the last selector that it was known to have.
  PodIndex::Subscription pods;
  ScaleState scale;
  /// The last that it was known to have; null if none ever were.
  std::shared_ptr<const api::Labels> node_labels;
};

/// Replicas short, times how long, since the process began.
struct ShortTally {
  api::Duration earlier{};
  Time since{};
  Replicas short_by = 0;

  api::Duration until(Time now) const { return earlier + short_by * std::max(now - since, api::Duration{}); }
};

/// Everything that the controller keeps for a Balancer.
struct BalancerRecord {
  BalancerId id{};
  const api::ObjectKey* key = nullptr;
  /// As the cluster has it.
  Shelved<api::Balancer> balancer{api::Balancer{}};
  /// What its status should be; none before its first reconcile.
  Shelved<api::BalancerStatus> status;

  // These follow `spec.targets`.
  std::vector<WorkloadRecord*> workloads;
  Shelved<std::vector<policy::Memory>> memory{std::vector<policy::Memory>{}};
  /// Those that `spec.selector` matches, while some target's own selector is of no use.
  PodIndex::Subscription pods;
  /// Whether `memory` has been restored and used.
  bool recalled = false;
  /// The last `spec.replicas`, in case an edit removes it.
  std::optional<Replicas> last_replicas;
  /// How often the evacuation of a target has begun or ended.
  std::int64_t evacuation_changes = 0;
  /// Those that its history has yet to record.
  policy::Edits edits;
  ShortTally time_short;

  Time reconciled{};
  /// Scale writes, or the write of `spec.replicas`. It is not reconciled until they end.
  int writes_in_flight = 0;
  /// How urgent the reconcile after them is.
  Lane next_lane = Lane::kRoutine;
  Retry adoption;

  Superseded superseded;
  /// The version that our last status write made.
  std::string own_version;
  bool status_in_flight = false;
  Retry status_retry;

  bool valid() const { return !api::has_errors(balancer->problems); }
  /// False under upstream's CRD.
  bool stores_full_status() const { return balancer->status.observed_generation.has_value(); }
};

}  // namespace ballast::controller
