#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "controller/cache/budget_index.h"
#include "controller/cache/ownership.h"
#include "controller/cache/survey.h"
#include "controller/evacuations/evacuations.h"
#include "controller/pools/pools.h"
#include "controller/status/writer.h"

namespace ballast::controller {

class Copier;
class Copies;

/// What one reconcile saw and decided. Good only during the call that it is passed to.
struct Report {
  const BalancerRecord& record;
  /// The record's spec, with `replicas` adopted if it has none, and its targets' labels and Evacuations where they
  /// matter.
  const api::BalancerSpec& spec;
  /// Both null for a bad spec.
  const Survey* survey = nullptr;
  const policy::Decision* decision = nullptr;
  std::chrono::nanoseconds took{};
  Pass pass = 0;
};

struct ControllerOptions {
  /// How many Balancers may have scale writes in flight. Edits may use as many again.
  std::size_t concurrency = 8;
  /// With none, no copy is written.
  Copier* copier = nullptr;
  std::function<Time()> clock;
  /// Asks for `run` to be called soon. It must not call it.
  std::function<void()> on_work = [] {};
  std::function<void(const Report&)> on_reconciled = [](const Report&) {};
  std::function<void(const ScaleWrite&, const WriteResult&)> on_scaled = [](const ScaleWrite&, const WriteResult&) {};
  std::function<void(const api::TurningPoint&)> on_turn = [](const api::TurningPoint&) {};
};

/// The reconcile loop, with no I/O and no clock of its own: the cluster and the simulator both drive it. Its owner
/// feeds it Balancers, pods and news of workloads, and calls `run` only once those caches are whole.
class Controller {
 public:
  Controller(Workloads& workloads, Handler& handler, ControllerOptions options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  void put_balancer(api::Balancer balancer);
  void erase_balancer(const api::ObjectKey& key);
  PodIndex& pods() { return pods_; }
  NodeIndex& nodes() { return pods_.nodes(); }
  BudgetIndex& budgets() { return budgets_; }
  Pools& pools() { return pools_; }
  const Pools& pools() const { return pools_; }
  Evacuations& evacuations() { return evacuations_; }
  const Evacuations& evacuations() const { return evacuations_; }
  /// Or the HPA of a workload or a Balancer has.
  void workload_changed(const WorkloadKey& key);
  /// While Balancers or pods are known to be out of date, nothing shrinks and no deadline passes.
  void set_fresh(bool fresh);

  /// Does a bounded amount of what is due. Returns when to call again, unless `on_work` asks sooner.
  Time run();

  using Records = std::map<api::ObjectKey, BalancerRecord>;
  const Records& balancers() const { return records_; }
  std::size_t queue_depth() const { return queue_.depth(); }
  /// Whether scale writes are in flight or may be about to be.
  bool is_scaling() const { return busy_ > 0 || queue_.has_work(); }
  bool has_writes_in_flight() const { return busy_ > 0; }

 private:
  BalancerRecord* find(BalancerId id);
  void wake(BalancerRecord& record, Lane lane);
  std::set<BalancerId> wake_all(Lane lane);
  void follow_nodes();
  void budget_changed(const DisruptionBudget& budget);
  /// Whether what nodes say of its pods can be trusted. If not, it is woken once that is so.
  bool is_sure_of_nodes(const BalancerRecord& record);
  /// The least urgent lane that there is room to serve.
  std::optional<Lane> open_lane() const;

  void reconcile(BalancerRecord& record, Lane lane);
  /// Ends a pass over a bad spec.
  void stall(BalancerRecord& record, const api::Problems& problems, std::chrono::steady_clock::time_point began);
  /// `whole` is the decision's, if there was one.
  void publish(BalancerRecord& record, api::BalancerStatus status, std::optional<Replicas> whole = {});
  void adopt(BalancerRecord& record, Replicas replicas);
  void scale(BalancerRecord& record, const api::BalancerSpec& spec, const Survey& survey,
             const policy::Decision& decision, Lane lane);
  void on_scaled(BalancerId id, const ScaleWrite& write, const WriteResult& result);
  /// Counts `count` writes as in flight; the result is to be called as each ends.
  std::function<void(Outcome)> begin_writes(BalancerRecord& record, int count);

  Workloads& workloads_;
  Handler& handler_;
  ControllerOptions options_;
  PodIndex pods_;
  BudgetIndex budgets_;
  /// How urgent a change to a pod or a workload is.
  Lane news_lane_ = Lane::kRoutine;
  std::set<BalancerId> waiting_for_nodes_;
  Ownership ownership_;
  Records records_;
  std::unordered_map<BalancerId, BalancerRecord*> by_id_;
  std::uint64_t next_id_ = 0;
  Pass pass_ = 0;
  WorkQueue queue_;
  StatusWriter statuses_;
  Pools pools_;
  Evacuations evacuations_;
  std::shared_ptr<Copies> copies_;
  /// Balancers with writes in flight.
  std::size_t busy_ = 0;
  std::optional<Time> stale_since_;
  bool started_ = false;
};

}  // namespace ballast::controller
