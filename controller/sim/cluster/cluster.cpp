#include "controller/sim/cluster/cluster.h"

// Workloads, and what limits them. nodes.cpp has what happens to their pods, and disruptions.cpp to their hosts.
namespace ballast::sim {

Cluster::Cluster(Agenda& agenda, Random& random, FleetSpec fleet)
    : agenda_(agenda),
      random_(random),
      fleet_(std::move(fleet)),
      pods_by_host_(fleet_.size()),
      lines_by_group_(fleet_.group_count()) {}

Workload* Cluster::find(const WorkloadKey& key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

Workload& Cluster::add(WorkloadSpec spec) {
  std::ranges::sort(spec.labels);
  line_by_workload_.push_back(&line_for(spec.node_selector));
  const std::size_t id = workloads_.size();
  Workload& workload = workloads_.emplace_back(Workload{.spec = std::move(spec), .id = id});
  workload.state.size = workload.spec.size;
  by_key_.emplace(workload.spec.key, &workload);
  for (auto& entry : budgets_) {
    cover(entry.second, workload);
  }
  release(workload, Health::kHealthy);
  return workload;
}

void Cluster::scale(Workload& workload, Replicas size, std::string manager) {
  if (size != workload.state.size) {
    workload.state.size = size;
    workload.state.manager = std::move(manager);
    // A change of spec is acted on at once.
    for (Revision& revision : workload.revisions) {
      revision.held_until = {};
    }
    sync(workload);
    provoke_rival(workload);
  }
}

void Cluster::release(Workload& workload, Health health) {
  workload.revisions.push_back({.id = static_cast<std::uint32_t>(workload.revisions.size()), .health = health});
  ++workload.state.rollouts;
  sync(workload);
}

void Cluster::roll_back(Workload& workload, std::uint32_t id) {
  const std::size_t newest = workload.revisions.size() - 1;
  const std::size_t chosen = std::ranges::find(workload.revisions, id, &Revision::id) - workload.revisions.begin();
  if (chosen == newest) {
    return;
  }
  std::swap(workload.revisions[newest], workload.revisions.at(chosen));
  for (Pod* pod : workload.pods) {
    if (pod->revision == newest && !pod->looks_ready() && workload.spec.has_ordinals()) {
      delete_pod(*pod);
    }
    if (pod->revision == newest || pod->revision == chosen) {
      pod->revision = pod->revision == newest ? chosen : newest;
    }
  }
  ++workload.state.rollouts;
  sync(workload);
}

void Cluster::stamp(Workload& copy, api::Boxed<policy::Stamp> stamp) {
  copy.state.rollout.stamp = std::move(stamp);
  sync(copy);
}

void Cluster::set_health(Workload& workload, Health health) {
  workload.health = health;
  for (Revision& revision : workload.revisions) {
    revision.held_until = {};
    revision.backoff = {};
  }
  sync_soon(workload);
  for (const Pod* pod : workload.pods) {
    refresh_at(agenda_.now(), *pod);
  }
}

void Cluster::set_health(Pod& pod, Health health) {
  pod.health = health;
  refresh_at(agenda_.now(), pod);
}

void Cluster::set_unreadable(Workload& workload, bool unreadable) {
  workload.state.unreadable = unreadable;
  sync(workload);
}

void Cluster::set_ready_limit(Workload& workload, Replicas limit) {
  workload.state.ready_limit = limit;
  sync(workload);
}

void Cluster::set_admission(Workload& workload, Admission admission) {
  workload.admission = admission;
  on_constraint.tell(workload);
}

void Cluster::set_rival(Workload& workload, std::optional<Rival> rival) {
  workload.rival = std::move(rival);
  on_constraint.tell(workload);
  provoke_rival(workload);
}

void Cluster::provoke_rival(Workload& workload) {
  if (workload.rival && workload.rival->size != workload.state.size) {
    const Duration period = workload.rival->period;
    agenda_.after(period - (agenda_.now() - kEpoch) % period, [this, &workload] {
      if (workload.rival) {
        scale(workload, workload.rival->size, workload.rival->manager);
      }
    });
  }
}

void Cluster::back_off(Workload& workload, Revision& revision) {
  if (longest_backoff > Duration{} && revision.held_until <= agenda_.now()) {
    revision.backoff = std::min(std::max<Duration>(2 * revision.backoff, std::chrono::seconds(1)), longest_backoff);
    revision.held_until = agenda_.now() + revision.backoff;
    agenda_.at(revision.held_until, [this, &workload] { sync_soon(workload); });
  }
}

Dependency& Cluster::add_dependency(Dependency dependency) {
  Dependency& added = dependencies_.emplace_back(std::move(dependency));
  for (Workload* workload : added.workloads) {
    workload->dependency = &added;
    added.running += std::ranges::count_if(workload->pods, &Pod::running);
  }
  refresh_dependents(added);
  return added;
}

void Cluster::set_up(Dependency& dependency, bool up) {
  if (std::exchange(dependency.up, up) != up) {
    dependency.changed = agenda_.now();
    refresh_dependents(dependency);
  }
}

Quota& Cluster::add_quota(std::vector<Workload*> workloads, Replicas limit) {
  Quota& quota = quotas_.emplace_back(Quota{.limit = limit, .workloads = std::move(workloads)});
  for (Workload* workload : quota.workloads) {
    workload->quota = &quota;
  }
  return quota;
}

void Cluster::set_limit(Quota& quota, Replicas limit) {
  quota.limit = limit;
  for (Workload* workload : quota.workloads) {
    on_constraint.tell(*workload);
    sync_soon(*workload);
  }
}

void Cluster::each_pod(const std::function<void(const Pod&)>& visit) const {
  for (const Workload& workload : workloads_) {
    for (const Pod* pod : workload.pods) {
      visit(*pod);
    }
    for (const PodId id : workload.failed) {
      visit(pods_.at(id));
    }
  }
}

bool Cluster::create_pod(Workload& workload, std::size_t revision, std::int32_t ordinal) {
  if (workload.revisions[revision].held_until > agenda_.now()) {
    return false;
  }
  if (workload.quota != nullptr) {
    Replicas used = 0;
    for (const Workload* member : workload.quota->workloads) {
      used += std::ssize(member->pods);
    }
    if (used >= workload.quota->limit) {
      // Of the kinds here, only a Deployment has a condition for it.
      workload.state.over_quota = workload.spec.kind == Kind::kDeployment;
      return false;
    }
  }
  const PodId id = next_pod_++;
  Pod& pod = pods_[id] = {.id = id,
                          .workload = &workload,
                          .revision = revision,
                          .owner = workload.revisions[revision].id,
                          .ordinal = ordinal,
                          .created = agenda_.now(),
                          .since = agenda_.now(),
                          .changed = agenda_.now(),
                          .index = workload.pods.size()};
  workload.pods.push_back(&pod);
  ++workload.state.live;
  Line& line = *line_by_workload_[workload.id];
  line.waiting.push_back(id);
  schedule_soon(line);
  on_pod.tell(pod, false);
  return true;
}

void Cluster::sync(Workload& workload) {
  (workload.spec.has_ordinals() ? sync_stateful_set : sync_deployment)(workload, *this);
  workload.state.rolling =
      std::ranges::any_of(workload.pods, [&](const Pod* pod) { return pod->live() && workload.is_outdated(*pod); });
  if (workload.spec.in_releases) {
    time_rollout(workload);
  }
  if (workload.state != workload.published) {
    workload.published = workload.state;
    ++workload.version;
    on_workload.tell(workload);
  }
}

void Cluster::time_rollout(Workload& workload) {
  WorkloadState& state = workload.state;
  const WorkloadState& before = workload.published;
  state.rollout.revision = workload.revisions.back().id;
  state.rollout.available = std::ranges::count_if(workload.pods, &Pod::available);
  const bool progresses = state.ready > before.ready || state.live != before.live;
  if (!state.rolling && state.rollout.available >= state.size) {
    workload.stalls_at = api::kNever;
  } else if (state.rollouts != before.rollouts || (progresses && workload.stalls_at != api::kNever)) {
    workload.stalls_at = agenda_.now() + workload.spec.progress_deadline;
    agenda_.at(workload.stalls_at, [this, &workload] { sync_soon(workload); });
  }
  state.rollout.stalled = agenda_.now() >= workload.stalls_at;
}

void Cluster::sync_soon(Workload& workload) {
  if (!std::exchange(workload.sync_due, true)) {
    agenda_.after({}, [this, &workload] {
      workload.sync_due = false;
      sync(workload);
    });
  }
}

}  // namespace ballast::sim
