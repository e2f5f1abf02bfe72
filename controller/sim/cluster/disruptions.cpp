#include "controller/sim/cluster/cluster.h"

// Hosts that fail, go or are drained, and the budgets that hold a drain up.
namespace ballast::sim {

void Cluster::apply_budget(controller::DisruptionBudget spec) {
  Budget& budget = budgets_[spec.key];
  for (Workload* workload : std::exchange(budget.workloads, {})) {
    workload->budget = nullptr;
  }
  budget.spec = std::move(spec);
  for (Workload& workload : workloads_) {
    cover(budget, workload);
  }
  on_budget.tell(budget);
}

void Cluster::cover(Budget& budget, Workload& workload) {
  const std::optional<api::Selector>& selector = budget.spec.selector;
  if (workload.budget == nullptr && workload.spec.key.object.ns == budget.spec.key.ns && selector &&
      selector->matches(workload.spec.labels)) {
    workload.budget = &budget;
    budget.workloads.push_back(&workload);
  }
}

std::optional<policy::Footing> Cluster::footing_of(Id id) const {
  const Host& host = fleet_.host(id);
  if (host.available_at > agenda_.now()) {
    return host.removed ? std::nullopt : std::optional(policy::Footing::kLost);
  }
  return host.maintenance >= Maintenance::kCordoned ? policy::Footing::kLeaving : policy::Footing::kSound;
}

void Cluster::take_down(Id id, Time until, bool removed) {
  Host& host = fleet_.host(id);
  host.removed = removed || !footing_of(id);
  host.available_at = std::max(host.available_at, until);
  if (removed && host.supply == Supply::kPresent && fleet_.group_of(id).supply_delay) {
    host.supply = Supply::kHeldBack;
  }
  agenda_.at(until, [this, id] { on_host_back(id); });
  on_host.tell(id);
}

void Cluster::on_host_back(Id host) {
  for (Pod* pod : std::vector(pods_by_host_[host])) {
    if (pod->stranded && !is_down(*pod)) {
      purge(*pod);
    } else {
      pod->terminating ? finish_deleting(pod->id) : refresh(*pod);
    }
  }
  offer_room(host);
  on_host.tell(host);
}

void Cluster::fail_hosts(std::span<const Id> hosts, Time until) {
  for (const Id host : hosts) {
    take_down(host, until, /*removed=*/false);
    for (Pod* pod : pods_by_host_[host]) {
      refresh_at(agenda_.now(), *pod);
      agenda_.after(kEvictionDelay, [this, id = pod->id] {
        if (const auto found = pods_.find(id); found != pods_.end() && is_down(found->second)) {
          delete_pod(found->second);
        }
      });
    }
  }
}

void Cluster::reclaim_hosts(std::span<const Id> hosts, Time until) {
  for (const Id host : hosts) {
    take_down(host, until, /*removed=*/true);
    std::ranges::for_each(std::vector(pods_by_host_[host]), [this](Pod* pod) { purge(*pod); });
  }
}

void Cluster::delete_hosts(std::span<const Id> hosts, Time until) {
  for (const Id host : hosts) {
    take_down(host, until, /*removed=*/true);
    std::ranges::for_each(pods_by_host_[host], [this](Pod* pod) { strand(*pod); });
  }
}

void Cluster::strand(Pod& pod) {
  const bool was_ready = pod.ready();
  pod.stranded = true;
  if (was_ready) {
    --pod.workload->state.ready;
    ++pod.workload->state.ghosts;
    pod.changed = agenda_.now();
    sync_soon(*pod.workload);
    on_pod.tell(pod, was_ready);
  }
  agenda_.after(kOrphanDelay, [this, id = pod.id] {
    if (const auto found = pods_.find(id); found != pods_.end()) {
      purge(found->second);
    }
  });
}

void Cluster::purge(Pod& pod) {
  vacate(pod);
  delete_pod(pod);
  finish_deleting(pod.id);
}

void Cluster::restore_hosts(std::span<const Id> hosts) {
  for (const Id host : hosts) {
    fleet_.host(host).available_at = {};
    on_host_back(host);
  }
}

void Cluster::set_maintenance(std::span<const Id> hosts, Maintenance mode) {
  for (const Id host : hosts) {
    const bool evicts = mode >= Maintenance::kDraining;
    fleet_.host(host).maintenance = evicts && pods_by_host_[host].empty() ? Maintenance::kDrained : mode;
    on_host.tell(host);
    evicts ? evict(host) : offer_room(host);
  }
}

void Cluster::evict(Id host) {
  bool held = false;
  for (Pod* pod : pods_by_host_[host]) {
    const Budget* budget = pod->workload->budget;
    if (budget == nullptr || budget->allows_evicting(*pod)) {
      delete_pod(*pod);
    } else {
      held = true;
    }
  }
  if (held && !std::exchange(fleet_.host(host).eviction_due, true)) {
    agenda_.after(kEvictionRetry, [this, host] {
      fleet_.host(host).eviction_due = false;
      if (fleet_.host(host).maintenance >= Maintenance::kDraining) {
        evict(host);
      }
    });
  }
}

}  // namespace ballast::sim
