#include "controller/sim/daemon.h"

#include "api/labels.h"
#include "controller/cache/node_index.h"

namespace ballast::sim {
namespace {

using controller::NodeView;
using controller::Outcome;
using controller::WriteDone;
using controller::WriteResult;

constexpr std::chrono::seconds kDefaultGrace{30};
/// Each workload's ReplicaSets get a range of owner numbers.
constexpr int kRevisionBits = 16;

/// The API server keeps times in whole seconds.
Time as_stored(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

/// A new pod is news before the scheduler has tried it, and one that then found a host was never refused.
bool has_since_found_a_host(const Pod& news) {
  const std::vector<Pod*>& pods = news.workload->pods;
  return news.index < pods.size() && pods[news.index]->id == news.id && pods[news.index]->host;
}

policy::Pod as_watched(const Pod& pod) {
  using policy::Phase;
  using policy::Trouble;
  constexpr auto kByStage = std::to_array<std::pair<Phase, Trouble>>({{Phase::kPending, Trouble::kUnschedulable},
                                                                      {Phase::kPending, Trouble::kCannotStart},
                                                                      {Phase::kPending, Trouble::kNone},
                                                                      {Phase::kRunning, Trouble::kNone},
                                                                      {Phase::kRunning, Trouble::kWasReady},
                                                                      {Phase::kRunning, Trouble::kRestarted},
                                                                      {Phase::kReady, Trouble::kNone},
                                                                      {Phase::kFinished, Trouble::kNone}});
  const auto [phase, trouble] = kByStage.at(static_cast<std::size_t>(pod.stage));
  const bool in_replica_set = pod.workload->spec.kind == Kind::kDeployment;
  return {.created = as_stored(pod.created),
          .since = pod.pending() ? Time{} : as_stored(pod.since + pod.skew),
          .owner = static_cast<std::uint32_t>(pod.workload->id << kRevisionBits) + (in_replica_set ? pod.owner : 0),
          .ordinal = pod.ordinal,
          .phase = phase,
          .trouble = trouble == Trouble::kUnschedulable && has_since_found_a_host(pod) ? Trouble::kNone : trouble,
          .in_replica_set = in_replica_set,
          .has_node = pod.stage != Stage::kUnscheduled};
}

/// A pod with no running container goes at once.
std::chrono::seconds grace_of(const Pod& pod) {
  const auto shutdown = std::chrono::ceil<std::chrono::seconds>(pod.workload->spec.shutdown);
  return pod.host ? std::max(shutdown, kDefaultGrace) : std::chrono::seconds{};
}

policy::Victims victims_of(const WorkloadSpec& spec) {
  if (spec.has_ordinals()) {
    return policy::Victims::kHighestOrdinals;
  }
  return spec.kind == Kind::kDeployment ? policy::Victims::kUnreadyFirst : policy::Victims::kAny;
}

controller::Workload as_first_read(const Workload& workload) {
  const WorkloadSpec& spec = workload.spec;
  controller::Workload read{.uid = std::to_string(workload.id)};
  if (spec.kind != Kind::kCustom) {
    read.pod_labels = spec.labels;
  }
  read.node_labels = api::shared(api::overlay(spec.node_labels, api::node_labels(spec.node_selector)));
  if (spec.has_selector) {
    read.selector.emplace();
    for (const auto& [key, value] : spec.labels) {
      read.selector->requirements.push_back({.key = key, .values = {value}});
    }
  }
  read.behaviour = {
      .victims = victims_of(spec), .ordered = spec.kind == Kind::kOrderedStatefulSet, .min_ready = spec.min_ready};
  return read;
}

WriteResult failure() { return {.outcome = Outcome::kFailed, .error = "the server is unable to handle the request"}; }

}  // namespace

template <typename Task>
void Daemon::in_this_run(Time time, Task task) {
  agenda_.at(time, [this, run = run_, task = std::move(task)]() mutable {
    if (run == run_) {
      task();
    }
  });
}

template <typename Task>
void Daemon::deliver(Stream& stream, Duration delay, Task task) {
  if (controller_) {
    stream.last_arrival = std::max({stream.last_arrival, disconnected_until_, agenda_.now() + random_.up_to(delay)});
    stream.under_way.push_back(agenda_.now());
    in_this_run(stream.last_arrival, [&stream, task = std::move(task)]() mutable {
      stream.under_way.pop_front();
      task();
    });
  }
}

void Daemon::stall(Stream& stream, Duration duration) {
  stream.last_arrival = std::max(stream.last_arrival, agenda_.now() + duration);
}

Heard Daemon::heard() const {
  const auto until = [this](const Stream& stream) {
    return stream.under_way.empty() ? agenda_.now() : stream.under_way.front();
  };
  return {.cluster = std::min({until(pod_news_), until(workload_news_), until(node_news_), until(budget_news_)}),
          .balancers = until(balancer_news_),
          .pools = std::min(until(pool_news_), pools_stale_from_)};
}

Daemon::Daemon(Agenda& agenda, Random& random, Cluster& cluster, Balancers& balancers)
    : copies(cluster), agenda_(agenda), random_(random), cluster_(cluster), balancers_(balancers) {
  cluster.on_pod.add([this](const Pod& pod, bool /*was_ready*/) {
    deliver(pod_news_, network.pod_delay, [this, pod] { index(pod); });
  });
  cluster.on_pod_gone.add([this](const Pod& pod) {
    deliver(pod_news_, network.pod_delay, [this, id = pod.id] { controller_->pods().erase(id); });
  });
  cluster.on_workload.add([this](const Workload& workload) {
    deliver(workload_news_, network.workload_delay,
            [this, &workload, state = workload.published, version = workload.version] {
              cache(workload, state, version);
              controller_->workload_changed(workload.spec.key);
            });
  });
  cluster.on_host.add([this](Id host) {
    if (watches_nodes) {
      deliver(node_news_, network.pod_delay,
              [this, host, footing = cluster_.footing_of(host)] { index(host, footing); });
    }
  });
  cluster.on_budget.add([this](const Budget& budget) {
    if (watches_nodes) {
      deliver(budget_news_, network.pod_delay, [this, spec = budget.spec] { controller_->budgets().put(spec); });
    }
  });
  balancers.on_change.add([this](const api::Balancer& balancer) {
    deliver(balancer_news_, network.balancer_delay,
            [this, copy = balancer]() mutable { controller_->put_balancer(std::move(copy)); });
  });
}

void Daemon::start() {
  stop();
  started_ = agenda_.now();
  controller_ = std::make_unique<controller::Controller>(
      static_cast<Workloads&>(*this), static_cast<Handler&>(*this),
      controller::ControllerOptions{
          .copier = this,
          .clock = [this] { return agenda_.now(); },
          .on_work = [this] { run_at(agenda_.now()); },
          .on_reconciled = [this](const controller::Report& report) { on_reconciled.tell(report); }});
  for (const Workload& workload : cluster_.workloads()) {
    cache(workload, workload.published, workload.version);
  }
  controller_->pods().mark();
  cluster_.each_pod([this](const Pod& pod) { index(pod); });
  controller_->pods().sweep();
  if (watches_nodes) {
    list_nodes();
  }
  for (const auto& entry : pools_) {
    controller_->pools().put(entry.second);
  }
  for (const auto& entry : evacuations_) {
    controller_->evacuations().put(entry.second);
  }
  for (const auto& entry : balancers_.all()) {
    controller_->put_balancer(entry.second);
  }
  run_at(agenda_.now());
}

void Daemon::stop() {
  ++run_;
  // A pool's status is taken to have been stored as soon as it was worked out.
  for (auto& [name, pool] : pools_) {
    if (controller_ && controller_->pools().records().contains(name)) {
      pool.status = controller_->pools().records().at(name).status.value_or(pool.status);
    }
  }
  controller_.reset();
  cache_.clear();
  next_run_ = api::kNever;
  watched_kinds_.clear();
  disconnected_until_ = {};
  pools_stale_from_ = api::kNever;
  for (Stream* stream : {&pod_news_, &workload_news_, &balancer_news_, &pool_news_, &node_news_, &budget_news_}) {
    stream->last_arrival = {};
    stream->under_way.clear();
  }
}

void Daemon::disconnect(Duration duration) {
  if (!controller_) {
    return;
  }
  pools_stale_from_ = heard().pools;
  controller_->set_fresh(false);
  controller_->nodes().set_view(watches_nodes ? NodeView::kStale : NodeView::kNone);
  controller_->pools().set_stale("the watch is broken");
  disconnected_until_ = std::max(disconnected_until_, agenda_.now() + duration);
  // Just after the news that was held up.
  in_this_run(disconnected_until_ + Duration(1), [this] {
    if (disconnected_until_ < agenda_.now()) {
      controller_->set_fresh(true);
      controller_->nodes().set_view(watches_nodes ? NodeView::kFresh : NodeView::kNone);
      controller_->pools().set_fresh();
      pools_stale_from_ = api::kNever;
    }
  });
}

void Daemon::apply_pool(const std::string& name, api::PoolSpec spec) {
  api::CapacityPool& pool = pools_[name];
  pool = {.metadata = {.key = {.name = name}, .generation = pool.metadata.generation + 1}, .spec = std::move(spec)};
  pool.tree = api::resolve_queues(pool.spec, pool.problems);
  on_pool.tell(pool);
  deliver(pool_news_, network.balancer_delay,
          [this, copy = pool]() mutable { controller_->pools().put(std::move(copy)); });
}

void Daemon::apply_evacuation(const std::string& name, api::EvacuationSpec spec) {
  api::Evacuation& stored = evacuations_[name];
  stored = {.metadata = {.key = {.name = name}, .generation = stored.metadata.generation + 1}, .spec = std::move(spec)};
  on_evacuation.tell();
  deliver(pool_news_, network.balancer_delay,
          [this, copy = stored]() mutable { controller_->evacuations().put(std::move(copy)); });
}

void Daemon::remove_evacuation(const std::string& name) {
  evacuations_.erase(name);
  on_evacuation.tell();
  deliver(pool_news_, network.balancer_delay, [this, name] { controller_->evacuations().erase(name); });
}

void Daemon::run_at(Time time) {
  if (time >= next_run_) {
    return;
  }
  next_run_ = time;
  in_this_run(time, [this] {
    if (next_run_ <= agenda_.now()) {
      next_run_ = api::kNever;
      run_at(controller_->run());
    }
  });
}

void Daemon::cache(const Workload& workload, const WorkloadState& state, std::uint64_t version) {
  const auto [entry, fresh] = cache_.try_emplace(workload.spec.key);
  controller::Workload& cached = entry->second.workload;
  if (fresh) {
    cached = as_first_read(workload);
  }
  entry->second.unreadable = state.unreadable;
  entry->second.exists = workload.exists(state);
  if (workload.spec.in_releases) {
    cached.deployment = as_deployment(workload.spec, state);
  }
  cached.size = state.size;
  cached.resource_version = std::to_string(version);
  if (workload.spec.kind == Kind::kCustom) {
    cached.behaviour.ready = std::min(state.ready + state.ghosts, state.ready_limit);
  } else {
    cached.behaviour.rolling = state.rolling;
  }
  if (workload.spec.kind == Kind::kDeployment) {
    cached.behaviour.over_quota = state.over_quota;
  }
  cached.failure = state.over_quota ? "pods are forbidden: exceeded quota" : "";
  cached.manager = state.manager;
}

void Daemon::index(const Pod& pod) {
  const WorkloadSpec& spec = pod.workload->spec;
  const std::string node = watches_nodes && pod.host ? std::to_string(*pod.host) : std::string();
  record_.id = pod.id;
  record_.node = node;
  record_.ns = spec.key.object.ns;
  record_.workload = spec.kind == Kind::kBare ? std::string_view() : spec.key.object.name;
  record_.kind = spec.kind == Kind::kBare ? std::string_view() : spec.key.type.kind;
  record_.labels.assign(spec.labels.begin(), spec.labels.end());
  record_.pod = as_watched(pod);
  record_.terminating = pod.terminating;
  record_.grace = pod.terminating ? grace_of(pod) : std::chrono::seconds{};
  record_.deleted = pod.terminating ? as_stored(pod.changed) + record_.grace : Time{};
  controller_->pods().put(record_, agenda_.now());
}

void Daemon::index(Id host, std::optional<policy::Footing> footing) {
  const std::string name = std::to_string(host);
  footing ? controller_->nodes().put(name, *footing) : controller_->nodes().erase(name);
}

void Daemon::list_nodes() {
  for (Id host = 0; host < cluster_.fleet().size(); ++host) {
    index(host, cluster_.footing_of(host));
  }
  for (const auto& entry : cluster_.budgets()) {
    controller_->budgets().put(entry.second.spec);
  }
  controller_->nodes().set_view(NodeView::kFresh);
  controller_->nodes().on_unseen = [this] { deliver(node_news_, network.write_delay, [this] { inquire(); }); };
}

void Daemon::inquire() {
  for (const std::string& name : controller_->nodes().unseen()) {
    // If it exists, the news of that is on its way.
    if (!cluster_.footing_of(static_cast<Id>(std::stoul(name)))) {
      controller_->nodes().confirm_gone(name);
    }
  }
}

controller::Reading Daemon::read(const WorkloadKey& key) const {
  const auto found = cache_.find(key);
  if (found == cache_.end() || !found->second.exists) {
    return {.presence = controller::Presence::kMissing};
  }
  if (found->second.unreadable) {
    return {.presence = controller::Presence::kUnreadable, .error = "its scale subresource answers with errors"};
  }
  return {.presence = controller::Presence::kPresent, .workload = &found->second.workload};
}

const controller::Workload* Daemon::watched(const WorkloadKey& key) const {
  const auto found = cache_.find(key);
  return watched_kinds_.contains(key.type) && found != cache_.end() ? &found->second.workload : nullptr;
}

void Daemon::send(std::function<WriteResult()> apply, WriteDone done) {
  const Time arrival = agenda_.now() + random_.up_to(network.write_delay);
  if (random_.percent(network.write_failures)) {
    if (random_.percent(50)) {
      agenda_.at(arrival, std::move(apply));
    }
    in_this_run(agenda_.now() + random_.up_to(network.write_delay), [done = std::move(done)] { done(failure()); });
    return;
  }
  agenda_.at(arrival, [this, run = run_, apply = std::move(apply), done = std::move(done)]() mutable {
    if (WriteResult result = apply(); run == run_) {
      in_this_run(agenda_.now() + random_.up_to(network.write_delay),
                  [done = std::move(done), result = std::move(result)] { done(result); });
    }
  });
}

WriteResult Daemon::land(Workload& workload, const controller::ScaleWrite& write, Time sent, const Heard& heard) {
  if (workload.state.unreadable) {
    return failure();
  }
  if (write.resource_version != std::to_string(workload.version)) {
    return {.outcome = Outcome::kConflict};
  }
  if (workload.admission.refuses(workload.state.size, write.to)) {
    return {.outcome = Outcome::kRefused, .error = "an admission policy denied the request"};
  }
  const Scaling scaling{.write = write,
                        .workload = workload,
                        .sent = sent,
                        .heard = heard,
                        .size_before = workload.state.size,
                        .serving_before = workload.serving()};
  on_scaling.tell(scaling);
  cluster_.scale(workload, write.to, "ballast");
  on_scaled.tell(scaling);
  return {.resource_version = std::to_string(workload.version)};
}

void Daemon::scale(const controller::ScaleWrite& write, WriteDone done) {
  Workload& workload = *cluster_.find(write.workload);
  WriteDone answer = [this, &workload, done = std::move(done)](const WriteResult& result) {
    if (result.outcome != Outcome::kDone) {
      on_not_scaled.tell(workload);
    }
    done(result);
  };
  auto put = [this, &workload, sent = agenda_.now(), known = heard(),
              answer = std::move(answer)](controller::ScaleWrite request) mutable {
    send([this, &workload, sent, known, request = std::move(request)] { return land(workload, request, sent, known); },
         std::move(answer));
  };
  if (!write.any_version) {
    return put(write);
  }
  // It reads the scale, and writes to the version that it finds if the size is as expected.
  const Time read_at = agenda_.now() + random_.up_to(network.write_delay);
  in_this_run(read_at, [this, &workload, again = write, put = std::move(put)]() mutable {
    if (!workload.state.unreadable && workload.state.size == again.from) {
      again.resource_version = std::to_string(workload.version);
    }
    in_this_run(agenda_.now() + random_.up_to(network.write_delay),
                [again = std::move(again), put = std::move(put)]() mutable { put(std::move(again)); });
  });
}

void Daemon::write(const controller::CopyWrite& write, WriteDone done) {
  send([this, write] { return copies.apply(write); }, std::move(done));
}

void Daemon::write_status(const api::Metadata& balancer, const api::BalancerStatus& status, WriteDone done) {
  send([this, balancer, status] { return balancers_.write_status(balancer, status); }, std::move(done));
}

void Daemon::adopt_replicas(const api::Metadata& balancer, Replicas replicas, WriteDone done) {
  send([this, balancer, replicas] { return balancers_.write_replicas(balancer, replicas); }, std::move(done));
}

void Daemon::record_event(const api::Metadata& balancer, controller::EventType type, std::string_view reason,
                          std::string_view message, controller::EventSource /*source*/) {
  on_event.tell(
      {.balancer = balancer.key, .type = type, .reason = std::string(reason), .message = std::string(message)});
}

}  // namespace ballast::sim
