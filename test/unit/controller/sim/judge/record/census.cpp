#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

bool is_precious(const Pod& pod) { return pod.looks_ready() || looks_progressing(pod); }

}  // namespace

Replicas harmless_size(const Workload& workload) {
  Replicas precious = 0;
  Replicas ordinals = 0;
  bool pulling = false;
  bool warming = false;
  for (const Pod* pod : workload.pods) {
    if (workload.keeps(*pod) && is_precious(*pod)) {
      ++precious;
      ordinals = std::max<Replicas>(ordinals, pod->ordinal + 1);
      pulling |= pod->stage == Stage::kCreating;
      warming |= pod->stage == Stage::kWarming;
    }
  }
  if (precious == 0) {
    return 0;
  }
  if (workload.state.rolling || workload.spec.kind == Kind::kCustom) {
    return workload.state.size;
  }
  if (workload.spec.has_ordinals()) {
    return ordinals;
  }
  // A ReplicaSet drops Pending pods before running ones, and cannot be relied on to choose among those of a kind.
  return count_kept(workload, [&](const Pod& pod) {
    return pod.looks_ready() || (pod.host && (pulling || (warming && !pod.pending())));
  });
}

Replicas tied_replicas(const Workload& workload) {
  const Replicas size = harmless_size(workload);
  const bool chooses = workload.spec.kind == Kind::kDeployment && !workload.state.rolling;
  return size - (chooses ? count_kept(workload, looks_progressing) : 0);
}

Time unready_since(const Workload& workload) {
  Time since = api::kNever;
  for (const Pod* pod : workload.pods) {
    if (workload.keeps(*pod) && !pod->ready()) {
      since = std::min(since, pod->has_served ? pod->since : pod->created);
    } else if (workload.spec.has_ordinals() && pod->terminating && pod->ordinal < workload.state.size) {
      since = std::min(since, pod->changed);
    }
  }
  return since;
}

Replicas blocked_ordinals(const Workload& workload) {
  return std::ranges::count_if(workload.pods, [&](const Pod* pod) {
    return workload.spec.has_ordinals() && pod->terminating && pod->ordinal < workload.state.size;
  });
}

Replicas quota_headroom(const Workload& workload) {
  if (workload.quota == nullptr) {
    return api::kMaxReplicas;
  }
  Replicas headroom = workload.quota->limit;
  for (const Workload* member : workload.quota->workloads) {
    const Replicas terminating = std::ssize(member->pods) - member->state.live;
    headroom -= terminating + std::max(member->state.size, member->state.live);
  }
  return headroom;
}

bool is_under_relative_budget(const Workload& workload) {
  return workload.budget != nullptr && (!workload.budget->spec.is_minimum || workload.budget->spec.amount.percent);
}

bool is_obstructed(const Workload& workload) {
  return workload.state.unreadable || workload.rival || workload.admission != Admission{};
}

const HostGroup& zone_of(const Fleet& fleet, const WorkloadSpec& spec) {
  return fleet.group_of(fleet.matching(spec.node_selector).front());
}

Duration turnover_of(const HostGroup& zone, const WorkloadSpec& spec) {
  return spec.shutdown + zone.supply_delay.value_or(Duration{}) + zone.start_delay + spec.pull + spec.warm_up;
}

}  // namespace ballast::sim::judge
