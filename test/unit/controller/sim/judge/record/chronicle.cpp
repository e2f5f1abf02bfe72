#include "test/unit/controller/sim/judge/record/chronicle.h"

#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {

Replicas PoolTerms::guarantee_within(const api::QueueRef& claim, Replicas room) const {
  std::vector<Replicas> promised(tree.size());
  for (const api::ResolvedQueue& queue : std::span(tree).subspan(1)) {
    promised[queue.parent] += queue.quotas.front().guaranteed;
  }
  std::vector<Replicas> parts{room};
  for (const api::ResolvedQueue& queue : std::span(tree).subspan(1)) {
    const Replicas whole = queue.quotas.front().guaranteed;
    parts.push_back(whole == 0 ? 0 : std::min(whole, whole * parts[queue.parent] / promised[queue.parent]));
  }
  return parts[&leaf(claim) - tree.data()];
}

Chronicle::Chronicle(Simulation& simulation) : simulation_(simulation) {
  const auto sample_now = [this](const Workload& workload) {
    if (!writing_) {
      sample(workload);
    }
  };
  simulation.cluster.on_pod.add([=](const Pod& pod, bool /*was_ready*/) { sample_now(*pod.workload); });
  simulation.cluster.on_pod_gone.add([=](const Pod& pod) { sample_now(*pod.workload); });
  simulation.cluster.on_workload.add(sample_now);
  simulation.cluster.on_constraint.add(sample_now);
  simulation.cluster.on_host.add([=, this](Id host) {
    for (const Workload& workload : simulation_.cluster.workloads()) {
      if (simulation_.daemon.watches_nodes && std::ranges::count(workload.pods, host, &Pod::host) > 0) {
        sample_now(workload);
      }
    }
  });
  simulation.daemon.on_not_scaled.add([this](const Workload& workload) { sample(workload, /*unwritten=*/true); });
  simulation.daemon.on_scaling.add([this](const Scaling& /*scaling*/) {
    for (const Workload& workload : simulation_.cluster.workloads()) {
      sample(workload);
    }
    writing_ = true;
  });
  simulation.daemon.on_scaled.add([this](const Scaling& scaling) {
    sample(scaling.workload, /*unwritten=*/false);
    writing_ = false;
  });
  simulation.balancers.on_change.add([this](const api::Balancer& balancer) {
    Specs& specs = balancers_[balancer.metadata.key];
    if (std::exchange(specs.generation, balancer.metadata.generation) != balancer.metadata.generation) {
      if (const std::string errors = api::describe(balancer.problems, api::Severity::kError); !errors.empty()) {
        throw std::invalid_argument("the judge was given a bad spec: " + errors);
      }
      specs.terms.add(Terms(simulation_.cluster, balancer, simulation_.agenda.now()));
    }
  });
  simulation.daemon.on_pool.add([this](const api::CapacityPool& pool) {
    pools_[pool.metadata.key.name].add(
        {.time = simulation_.agenda.now(), .grace = pool.spec.reclaim_grace, .tree = pool.tree});
  });
}

std::vector<const TargetTerms*> Chronicle::neighbours_of(const api::QueueRef& claim) const {
  std::vector<const TargetTerms*> claims;
  for (const auto& entry : balancers_) {
    for (const TargetTerms& target : entry.second.terms.now().targets) {
      if (target.queue && target.queue->pool == claim.pool) {
        claims.push_back(&target);
      }
    }
  }
  return claims;
}

void Chronicle::sample(const Workload& workload, std::optional<bool> unwritten) {
  workloads_.resize(std::max(workloads_.size(), workload.id + 1));
  Timeline<Sample>& timeline = workloads_[workload.id];
  const Sample last = timeline.empty() ? Sample{} : timeline.now();
  Sample next = last;
  next.size = workload.state.size;
  next.serving = workload.serving();
  const auto footing_of = [&](const Pod& pod) {
    return pod.host ? simulation_.cluster.footing_of(*pod.host).value_or(policy::Footing::kLost)
                    : policy::Footing::kSound;
  };
  if (simulation_.daemon.watches_nodes) {
    next.leaving =
        count_kept(workload, [&](const Pod& pod) { return pod.ready() && footing_of(pod) != policy::Footing::kSound; });
    next.displaced =
        std::ranges::any_of(workload.pods, [&](const Pod* pod) { return footing_of(*pod) != policy::Footing::kSound; });
  }
  next.live = workload.state.live;
  next.homeless = count_kept(workload, [](const Pod& pod) { return !pod.host; });
  next.housed = count_kept(workload, [&](const Pod& pod) {
    return pod.host && (!simulation_.daemon.watches_nodes || footing_of(pod) == policy::Footing::kSound);
  });
  next.outdated = count_kept(workload, [&](const Pod& pod) { return workload.is_outdated(pod); });
  next.tied = tied_replicas(workload);
  next.quota_headroom = quota_headroom(workload);
  next.obstructed = is_obstructed(workload);
  next.contested = workload.rival || (last.contested && next.size == last.size);
  next.unready_since = unready_since(workload);
  next.unreadable = workload.state.unreadable;
  next.unwritten = unwritten.value_or(last.unwritten);
  next.misdated = count_kept(workload, [&](const Pod& pod) {
                    return !pod.ready() && pod.skew < Duration{} && pod.since <= simulation_.daemon.started();
                  }) > 0;
  if (!writing_) {
    next.lost += std::max<Replicas>(last.serving - next.serving, 0);
    next.gained += std::max<Replicas>(next.serving - last.serving, 0);
    next.raised += std::max<Replicas>(next.size - last.size, 0);
  }
  if (timeline.empty() || next != last) {
    next.time = simulation_.agenda.now();
    timeline.add(next);
    on_sample.tell(workload, next);
  }
}

}  // namespace ballast::sim::judge
