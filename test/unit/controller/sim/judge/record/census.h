#pragma once

#include "controller/sim/cluster/cluster.h"

// Counts of a workload's pods as they truly are.
namespace ballast::sim::judge {

/// It has a node, has never been Ready, and shows no failure.
inline bool looks_progressing(const Pod& pod) {
  return pod.live() && !pod.stranded && (pod.stage == Stage::kCreating || pod.stage == Stage::kWarming);
}

template <typename Test>
Replicas count_kept(const Workload& workload, Test test) {
  return std::ranges::count_if(workload.pods, [&](const Pod* pod) { return workload.keeps(*pod) && test(*pod); });
}

/// The replicas that are Ready, and those unready ones that a shrink could only drop along with a pod that is Ready or
/// looks progressing.
Replicas tied_replicas(const Workload& workload);

/// The smallest size that surely costs no pod that is Ready or looks progressing.
Replicas harmless_size(const Workload& workload);

/// When the pod that has kept a replica unready for longest was created, was last Ready or was deleted; never if there
/// is none.
Time unready_since(const Workload& workload);

/// A StatefulSet's replicas that can have no pod, as a terminating one holds their ordinal. Any more stand on top of
/// them.
Replicas blocked_ordinals(const Workload& workload);

/// How many more replicas its quota would admit once all that are asked for have pods; negative if those do not fit.
Replicas quota_headroom(const Workload& workload);

/// Whether each of its unready replicas uses up a disruption budget.
bool is_under_relative_budget(const Workload& workload);

/// Whether a write to it may fail, be refused or be undone.
bool is_obstructed(const Workload& workload);

/// The first of the groups that it may run on, which is the slowest.
const HostGroup& zone_of(const Fleet& fleet, const WorkloadSpec& spec);

/// From a write until its pods are Ready, when old ones must make way first.
Duration turnover_of(const HostGroup& zone, const WorkloadSpec& spec);

}  // namespace ballast::sim::judge
