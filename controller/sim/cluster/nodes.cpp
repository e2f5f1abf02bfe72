#include "controller/sim/cluster/cluster.h"

// The scheduler and the kubelets.
namespace ballast::sim {
namespace {

constexpr std::chrono::seconds kTimeToFail{1};

}  // namespace

Cluster::Line& Cluster::line_for(const api::Selector& selector) {
  const auto [entry, fresh] = lines_.try_emplace(selector.to_string());
  Line& line = entry->second;
  if (fresh) {
    line.hosts = fleet_.matching(selector);
    for (const Id host : line.hosts) {
      if (std::vector<Line*>& lines = lines_by_group_[fleet_.host(host).group];
          lines.empty() || lines.back() != &line) {
        lines.push_back(&line);
        line.autoscaled |= fleet_.group_of(host).supply_delay.has_value();
      }
    }
  }
  return line;
}

void Cluster::schedule_soon(Line& line) {
  if ((!line.full || line.autoscaled) && !line.waiting.empty() && !std::exchange(line.pass_due, true)) {
    agenda_.after({}, [this, &line] { schedule(line); });
  }
}

void Cluster::schedule(Line& line) {
  line.pass_due = false;
  const auto is_gone = [&](PodId id) { return !pods_.contains(id) || pods_.at(id).terminating; };
  // The line may be far longer than there is room for, so it is read in growing batches.
  for (std::size_t most = 16; !line.full && !line.waiting.empty(); most *= 2) {
    const auto end = line.waiting.begin() + static_cast<std::ptrdiff_t>(std::min(most, line.waiting.size()));
    const auto kept = std::remove_if(line.waiting.begin(), end, is_gone);
    const std::size_t wanted = kept - line.waiting.begin();
    line.waiting.erase(kept, end);
    const std::vector<Id> hosts = fleet_.reserve(random_, line.hosts, wanted, agenda_.now());
    line.full = hosts.size() < wanted;
    for (const Id host : hosts) {
      Pod& pod = pods_.at(line.waiting.front());
      line.waiting.pop_front();
      pod.host = host;
      pod.started = agenda_.now() + fleet_.group_of(host).start_delay + pod.workload->spec.pull;
      pods_by_host_[host].push_back(&pod);
      change(pod, Stage::kCreating, false);
      refresh_at(pod.started, pod);
    }
  }
  if (line.autoscaled) {
    std::erase_if(line.waiting, is_gone);
    order_hosts(line);
  }
}

void Cluster::order_hosts(const Line& line) {
  Replicas wanted = std::ssize(line.waiting);
  for (const Supply supply : {Supply::kOrdered, Supply::kHeldBack}) {
    for (auto id = line.hosts.begin(); id != line.hosts.end() && wanted > 0; ++id) {
      Host& host = fleet_.host(*id);
      if (host.supply != supply || host.available_at > agenda_.now() || host.maintenance != Maintenance::kNone) {
        continue;
      }
      wanted -= host.free_slots;
      if (std::exchange(host.supply, Supply::kOrdered) == Supply::kHeldBack) {
        agenda_.after(*fleet_.group_of(*id).supply_delay, [this, arrival = *id] {
          fleet_.host(arrival).supply = Supply::kPresent;
          offer_room(arrival);
        });
      }
    }
  }
}

void Cluster::offer_room(Id host) {
  for (Line* line : lines_by_group_[fleet_.host(host).group]) {
    line->full &= fleet_.host(host).available_at > agenda_.now();
    schedule_soon(*line);
  }
}

void Cluster::refresh_at(Time time, const Pod& pod) {
  agenda_.at(time, [this, id = pod.id] {
    if (const auto found = pods_.find(id); found != pods_.end()) {
      refresh(found->second);
    }
  });
}

Stage Cluster::stage_due(const Pod& pod) const {
  const Time now = agenda_.now();
  const Health health = pod.fate();
  if (pod.pending() && (is_down(pod) || now < pod.started)) {
    return pod.stage;
  }
  if (pod.pending() && health == Health::kNeverStarts) {
    return Stage::kCannotStart;
  }
  const Stage unready = pod.stage == Stage::kReady ? Stage::kUnready : std::max(pod.stage, Stage::kWarming);
  if (is_down(pod) || health == Health::kUnready) {
    return unready;
  }
  if (health == Health::kCrashLoop) {
    return Stage::kCrashLoop;
  }
  const Duration age = pod.pending() ? Duration{} : now - pod.started;
  if (health == Health::kFails) {
    return age >= kTimeToFail ? Stage::kFailed : unready;
  }
  const Dependency* dependency = pod.workload->dependency;
  const bool served = dependency == nullptr || dependency->serves(pod, now);
  return served && age >= pod.workload->spec.warm_up ? Stage::kReady : unready;
}

void Cluster::refresh(Pod& pod) {
  if (!pod.live() || !pod.host || pod.stranded) {
    return;
  }
  const Stage stage = stage_due(pod);
  if (stage == pod.stage) {
    if (pod.ready() && !pod.lasted && agenda_.now() >= pod.since + pod.workload->spec.min_ready) {
      pod.lasted = true;
      sync_soon(*pod.workload);
    }
    return;
  }
  if (pod.pending() && stage != Stage::kCannotStart) {
    pod.started = agenda_.now();
    stamp(pod);
    if (stage != Stage::kReady) {
      refresh_at(pod.started + pod.workload->spec.warm_up, pod);
      refresh_at(pod.started + kTimeToFail, pod);
    }
  }
  change(pod, stage, false);
  if (stage == Stage::kFailed) {
    retire(pod);
  }
}

void Cluster::refresh_dependents(const Dependency& dependency) {
  for (const Workload* workload : dependency.workloads) {
    for (const Pod* pod : workload->pods) {
      if (dependency.needs_running > 0) {
        refresh_at(agenda_.now(), *pod);
      }
      refresh_at(dependency.noticed_by(*pod), *pod);
    }
  }
}

void Cluster::stamp(Pod& pod) {
  pod.since = agenda_.now();
  // The control plane speaks for a host that is down.
  pod.skew = pod.host && !is_down(pod) ? fleet_.host(*pod.host).skew : Duration{};
}

void Cluster::change(Pod& pod, Stage stage, bool terminating) {
  Workload& workload = *pod.workload;
  const bool was_running = pod.running();
  const bool was_live = pod.live();
  const bool was_ready = pod.ready();
  workload.state.ghosts -= int{pod.stranded && pod.looks_ready()};
  pod.stage = stage;
  pod.terminating = terminating;
  pod.changed = agenda_.now();
  if (was_ready != pod.ready() || was_live != pod.live()) {
    stamp(pod);
    workload.state.ready += int{pod.ready()} - int{was_ready};
    workload.state.live += int{pod.live()} - int{was_live};
    sync_soon(workload);
  }
  if (!was_ready && pod.ready()) {
    pod.has_served = true;
    pod.lasted = workload.spec.min_ready == Duration{};
    if (!pod.lasted) {
      refresh_at(pod.since + workload.spec.min_ready, pod);
    }
  }
  if (Dependency* dependency = workload.dependency) {
    const bool had_enough = dependency->running >= dependency->needs_running;
    dependency->running += int{pod.running()} - int{was_running};
    if (had_enough != (dependency->running >= dependency->needs_running)) {
      refresh_dependents(*dependency);
    }
  }
  on_pod.tell(pod, was_ready);
}

void Cluster::vacate(Pod& pod) {
  if (const std::optional<Id> id = std::exchange(pod.host, std::nullopt)) {
    Host& host = fleet_.host(*id);
    std::erase(pods_by_host_[*id], &pod);
    ++host.free_slots;
    if (host.maintenance == Maintenance::kDraining && pods_by_host_[*id].empty()) {
      host.maintenance = Maintenance::kDrained;
    }
    offer_room(*id);
  }
}

void Cluster::unlist(Pod& pod) {
  Workload& workload = *pod.workload;
  workload.pods.back()->index = pod.index;
  workload.pods[pod.index] = workload.pods.back();
  workload.pods.pop_back();
  if (workload.quota != nullptr) {
    std::ranges::for_each(workload.quota->workloads, [this](Workload* member) { sync_soon(*member); });
  } else if (workload.spec.has_ordinals() || workload.spec.recreate) {
    sync_soon(workload);
  }
}

void Cluster::retire(Pod& pod) {
  Workload& workload = *pod.workload;
  vacate(pod);
  back_off(workload, workload.revisions[pod.revision]);
  if (workload.spec.has_ordinals()) {
    return;
  }
  unlist(pod);
  workload.failed.push_back(pod.id);
  if (workload.failed.size() > failed_pod_limit) {
    change(pods_.at(workload.failed.front()), Stage::kFailed, true);
    on_pod_gone.tell(pods_.at(workload.failed.front()));
    pods_.erase(workload.failed.front());
    workload.failed.pop_front();
  }
}

void Cluster::delete_pod(Pod& pod) {
  if (!pod.terminating) {
    change(pod, pod.stage, true);
    agenda_.after(pod.host ? pod.workload->spec.shutdown : Duration{}, [this, id = pod.id] { finish_deleting(id); });
  }
}

void Cluster::finish_deleting(PodId id) {
  if (const auto found = pods_.find(id); found != pods_.end() && !is_down(found->second)) {
    vacate(found->second);
    unlist(found->second);
    on_pod_gone.tell(found->second);
    pods_.erase(found);
  }
}

void Cluster::set_skew(std::span<const Id> hosts, Duration skew) {
  for (const Id host : hosts) {
    fleet_.host(host).skew = skew;
  }
}

}  // namespace ballast::sim
