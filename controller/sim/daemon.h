#pragma once

#include <deque>
#include <memory>
#include <set>
#include <unordered_map>

#include "controller/controller.h"
#include "controller/sim/balancers.h"
#include "controller/sim/copies.h"

namespace ballast::sim {

/// What lies between the controller and the cluster. Each delay is drawn anew, from zero up to its figure.
struct Network {
  /// Each kind has a stream of its own, which keeps its order. Nodes and budgets lag as pods do.
  Duration pod_delay{};
  Duration workload_delay{};
  Duration balancer_delay{};
  /// For a write to arrive, and again for its answer.
  Duration write_delay{};
  /// The percentage of writes that fail. Half of those are applied all the same, some after the failure is reported.
  int write_failures = 0;

  /// The longest that news of a pod or a workload can take.
  Duration cluster_delay() const { return std::max(pod_delay, workload_delay); }
  /// The longest from a decision to its landing. A write for any version reads the scale first.
  Duration landing_delay() const { return 3 * write_delay; }
};

/// The watches had delivered all that happened before these times.
struct Heard {
  Time cluster{};
  Time balancers{};
  Time pools{};
};

/// A scale write as the cluster applies it.
struct Scaling {
  const controller::ScaleWrite& write;
  const Workload& workload;
  Time sent{};
  /// As of then.
  Heard heard;
  /// The workload's size and `serving()` just before.
  Replicas size_before = 0;
  Replicas serving_before = 0;
};

struct Event {
  api::ObjectKey balancer;
  controller::EventType type = controller::EventType::kNormal;
  std::string reason;
  std::string message;
};

/// The real controller as a process in the simulation, with watches that lag and writes that fail.
class Daemon : private controller::Workloads, private controller::Handler, private controller::Copier {
 public:
  Daemon(Agenda& agenda, Random& random, Cluster& cluster, Balancers& balancers);

  /// Starts afresh from a list of everything. Writes that an earlier run sent may still land.
  void start();
  void stop();
  /// Null while it is stopped.
  controller::Controller* controller() { return controller_.get(); }
  /// The watches break, and the controller knows it. They catch up after `duration`.
  void disconnect(Duration duration);
  /// That watch's news from now on waits until `duration` has passed, and the controller does not know it.
  void stall_pods(Duration duration) { stall(pod_news_, duration); }
  void stall_workloads(Duration duration) { stall(workload_news_, duration); }
  void stall_nodes(Duration duration) { stall(node_news_, duration); }
  /// Creates or replaces a CapacityPool.
  void apply_pool(const std::string& name, api::PoolSpec spec);
  /// Creates or replaces an Evacuation, or deletes one. The news comes with that of pools.
  void apply_evacuation(const std::string& name, api::EvacuationSpec spec);
  void remove_evacuation(const std::string& name);
  const std::map<std::string, api::Evacuation>& evacuations() const { return evacuations_; }
  /// When it last started.
  Time started() const { return started_; }
  /// The latest that this run can have heard of a change to a pod at `time`.
  Time heard_by(Time time) const { return std::max(time + network.pod_delay, disconnected_until_); }

  Network network;
  /// Whether it may watch nodes and disruption budgets. Set this before it starts.
  bool watches_nodes = false;
  Copies copies;
  Listeners<const controller::Report&> on_reconciled;
  /// Just before a write is applied, and just after.
  Listeners<const Scaling&> on_scaling;
  Listeners<const Scaling&> on_scaled;
  /// The controller is told that a write to this workload has conflicted, failed or been refused.
  Listeners<const Workload&> on_not_scaled;
  Listeners<const api::CapacityPool&> on_pool;
  /// One has been applied or removed.
  Listeners<> on_evacuation;
  Listeners<const Event&> on_event;

 private:
  struct Cached {
    controller::Workload workload;
    bool unreadable = false;
    bool exists = true;
  };

  /// A watch, which keeps its order.
  struct Stream {
    Time last_arrival{};
    /// When each piece of news that is on its way happened.
    std::deque<Time> under_way;
  };

  void track(const WorkloadKey& key) override { watched_kinds_.insert(key.type); }
  void untrack(const WorkloadKey& /*key*/) override {}
  controller::Reading read(const WorkloadKey& key) const override;
  const controller::Workload* watched(const WorkloadKey& key) const override;

  void scale(const controller::ScaleWrite& write, controller::WriteDone done) override;
  void write_status(const api::Metadata& balancer, const api::BalancerStatus& status,
                    controller::WriteDone done) override;
  void adopt_replicas(const api::Metadata& balancer, Replicas replicas, controller::WriteDone done) override;
  void record_event(const api::Metadata& balancer, controller::EventType type, std::string_view reason,
                    std::string_view message, controller::EventSource /*source*/) override;

  void write(const controller::CopyWrite& write, controller::WriteDone done) override;

  /// Runs `task` at `time`, unless this run of the controller has ended by then.
  template <typename Task>
  void in_this_run(Time time, Task task);
  template <typename Task>
  void deliver(Stream& stream, Duration delay, Task task);
  void stall(Stream& stream, Duration duration);
  Heard heard() const;
  controller::WriteResult land(Workload& workload, const controller::ScaleWrite& write, Time sent, const Heard& heard);
  void send(std::function<controller::WriteResult()> apply, controller::WriteDone done);
  void run_at(Time time);
  void cache(const Workload& workload, const WorkloadState& state, std::uint64_t version);
  void index(const Pod& pod);
  void index(Id host, std::optional<policy::Footing> footing);
  void list_nodes();
  /// Does as the real daemon does about nodes that pods name and its watch has not shown.
  void inquire();

  Agenda& agenda_;
  Random& random_;
  Cluster& cluster_;
  Balancers& balancers_;
  std::unordered_map<WorkloadKey, Cached, WorkloadKey::Hash> cache_;
  std::set<controller::GroupKind> watched_kinds_;
  std::map<std::string, api::CapacityPool> pools_;
  std::map<std::string, api::Evacuation> evacuations_;
  std::unique_ptr<controller::Controller> controller_;
  /// Counts starts and stops.
  std::uint64_t run_ = 0;
  Time next_run_ = api::kNever;
  Time started_{};
  Stream pod_news_;
  Stream workload_news_;
  Stream balancer_news_;
  Stream pool_news_;
  Stream node_news_;
  Stream budget_news_;
  Time disconnected_until_{};
  /// News of pools counts only once their watch is known to have caught up.
  Time pools_stale_from_ = api::kNever;
  controller::PodRecord record_;
};

}  // namespace ballast::sim
