#include "controller/sim/cluster/objects.h"

#include <algorithm>

namespace ballast::sim {

Health Pod::fate() const { return std::max({health, workload->health, workload->revisions[revision].health}); }

Time Dependency::noticed_by(const Pod& pod) const {
  constexpr int kSteps = 4;
  const auto rank = std::ranges::find(workloads, pod.workload) - workloads.begin();
  return changed + rank * workload_stagger + static_cast<int>(pod.id % (kSteps + 1)) * pod_stagger / kSteps;
}

bool Dependency::serves(const Pod& pod, Time now) const {
  const bool noticed = pod.started >= changed || now >= noticed_by(pod);
  return up == noticed && running >= needs_running;
}

bool Budget::allows_evicting(const Pod& pod) const {
  if (pod.pending() || !pod.live()) {
    return true;
  }
  Replicas expected = 0;
  Replicas healthy = 0;
  for (const Workload* workload : workloads) {
    // Kubernetes finds the workloads through their pods.
    expected += workload->pods.empty() ? 0 : workload->state.size;
    healthy += workload->state.ready + workload->state.ghosts;
  }
  const Replicas amount = spec.amount.rounded_up(expected);
  const Replicas desired = spec.is_minimum ? amount : std::max<Replicas>(expected - amount, 0);
  return healthy > desired || (!pod.looks_ready() && healthy == desired && desired > 0);
}

Replicas Workload::serving() const {
  if (!spec.has_ordinals()) {
    return std::min(state.ready, state.ready_limit);
  }
  return std::ranges::count_if(pods, [&](const Pod* pod) { return pod->ready() && keeps(*pod); });
}

}  // namespace ballast::sim
