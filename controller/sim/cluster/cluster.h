#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "controller/sim/agenda.h"
#include "controller/sim/cluster/fleet.h"
#include "controller/sim/cluster/objects.h"

namespace ballast::sim {

/// Those who are to hear of something.
template <typename... Arguments>
class Listeners {
 public:
  void add(std::function<void(Arguments...)> listener) { listeners_.push_back(std::move(listener)); }
  void tell(Arguments... arguments) const {
    for (const auto& listener : listeners_) {
      listener(arguments...);
    }
  }

 private:
  std::vector<std::function<void(Arguments...)>> listeners_;
};

/// Kubernetes without Ballast: workload controllers, a scheduler and kubelets on a fleet. They act at once; the delays
/// that Ballast must live with are in the Daemon's watches and writes.
class Cluster : private PodControl {
 public:
  /// How long pods stay on a host that has stopped answering: the default toleration.
  static constexpr std::chrono::seconds kEvictionDelay{300};
  /// How long pods outlast their deleted Node, until they are collected as garbage.
  static constexpr std::chrono::seconds kOrphanDelay{60};
  /// How often a drain tries an eviction that a budget holds.
  static constexpr std::chrono::seconds kEvictionRetry{5};

  Cluster(Agenda& agenda, Random& random, FleetSpec fleet);

  const Fleet& fleet() const { return fleet_; }
  const std::deque<Workload>& workloads() const { return workloads_; }
  Workload* find(const WorkloadKey& key);

  Workload& add(WorkloadSpec spec);
  void scale(Workload& workload, Replicas size, std::string manager);
  /// Starts a rollout.
  void release(Workload& workload, Health health);
  /// Makes the revision with this id the newest again, and deletes the unready pods that would hold a StatefulSet up.
  void roll_back(Workload& workload, std::uint32_t id);
  /// With none, the copy is deleted.
  void stamp(Workload& copy, api::Boxed<policy::Stamp> stamp);
  /// These act on pods that already run too.
  void set_health(Workload& workload, Health health);
  void set_health(Pod& pod, Health health);
  void set_unreadable(Workload& workload, bool unreadable);
  void set_ready_limit(Workload& workload, Replicas limit);
  void set_admission(Workload& workload, Admission admission);
  void set_rival(Workload& workload, std::optional<Rival> rival);
  void delete_pod(Pod& pod) override;
  /// A workload is under one quota at most.
  Quota& add_quota(std::vector<Workload*> workloads, Replicas limit);
  void set_limit(Quota& quota, Replicas limit);
  /// Creates or replaces a PodDisruptionBudget. A workload is under the first that selects it.
  void apply_budget(controller::DisruptionBudget spec);
  const std::map<api::ObjectKey, Budget>& budgets() const { return budgets_; }
  /// A workload has one dependency at most.
  Dependency& add_dependency(Dependency dependency);
  void set_up(Dependency& dependency, bool up);

  /// The hosts stop answering: their pods turn unready, are evicted after kEvictionDelay, and stay Terminating until
  /// the hosts are back.
  void fail_hosts(std::span<const Id> hosts, Time until);
  /// The hosts are taken away, and their pods go at once.
  void reclaim_hosts(std::span<const Id> hosts, Time until);
  /// The hosts die and their Nodes are deleted. Their pods stop serving, but look as they did for kOrphanDelay.
  void delete_hosts(std::span<const Id> hosts, Time until);
  /// Ends any of those now.
  void restore_hosts(std::span<const Id> hosts);
  void set_maintenance(std::span<const Id> hosts, Maintenance mode);
  /// What a watch of nodes would make of the host; none while its Node is deleted.
  std::optional<policy::Footing> footing_of(Id host) const;
  void set_skew(std::span<const Id> hosts, Duration skew);
  bool is_down(const Pod& pod) const { return pod.host && fleet_.host(*pod.host).available_at > agenda_.now(); }

  /// Visits every pod, in a repeatable order.
  void each_pod(const std::function<void(const Pod&)>& visit) const;

  /// A pod, and whether it was Ready before. Its last news is that it is terminating.
  Listeners<const Pod&, bool> on_pod;
  /// A terminating pod has gone.
  Listeners<const Pod&> on_pod_gone;
  /// What `footing_of` says of a host may have changed.
  Listeners<Id> on_host;
  Listeners<const Budget&> on_budget;
  /// A workload has a new version.
  Listeners<const Workload&> on_workload;
  /// A workload's admission, rival or quota has changed, which no watch shows.
  Listeners<const Workload&> on_constraint;
  /// A Deployment keeps this many Failed pods.
  std::size_t failed_pod_limit = 2500;
  /// The wait before Failed pods are replaced doubles from a second up to this.
  Duration longest_backoff{};

 private:
  /// The hosts that a node selector allows, and the pods that wait for one.
  struct Line {
    std::vector<Id> hosts;
    std::deque<PodId> waiting;
    /// No host had room when last asked, and none has gained any since.
    bool full = false;
    bool pass_due = false;
    bool autoscaled = false;
  };

  bool create_pod(Workload& workload, std::size_t revision, std::int32_t ordinal) override;
  void sync(Workload& workload);
  void sync_soon(Workload& workload);
  void time_rollout(Workload& workload);
  void provoke_rival(Workload& workload);
  void back_off(Workload& workload, Revision& revision);

  // nodes.cpp
  Line& line_for(const api::Selector& selector);
  void schedule_soon(Line& line);
  void schedule(Line& line);
  void order_hosts(const Line& line);
  void offer_room(Id host);
  void refresh_at(Time time, const Pod& pod);
  void refresh(Pod& pod);
  void refresh_dependents(const Dependency& dependency);
  void stamp(Pod& pod);
  Stage stage_due(const Pod& pod) const;
  void change(Pod& pod, Stage stage, bool terminating);
  void vacate(Pod& pod);
  void unlist(Pod& pod);
  void retire(Pod& pod);
  void finish_deleting(PodId id);

  // disruptions.cpp
  static void cover(Budget& budget, Workload& workload);
  void take_down(Id host, Time until, bool removed);
  void on_host_back(Id host);
  void evict(Id host);
  void strand(Pod& pod);
  void purge(Pod& pod);

  Agenda& agenda_;
  Random& random_;
  Fleet fleet_;
  std::deque<Workload> workloads_;
  std::map<WorkloadKey, Workload*> by_key_;
  std::deque<Quota> quotas_;
  std::map<api::ObjectKey, Budget> budgets_;
  std::deque<Dependency> dependencies_;
  std::unordered_map<PodId, Pod> pods_;
  PodId next_pod_ = 1;
  std::vector<std::vector<Pod*>> pods_by_host_;
  std::map<std::string, Line> lines_;
  std::vector<Line*> line_by_workload_;
  std::vector<std::vector<Line*>> lines_by_group_;
};

}  // namespace ballast::sim
