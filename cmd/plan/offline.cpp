#include "cmd/plan/offline.h"

#include <fmt/core.h>

#include <set>

#include "cmd/term/progress.h"
#include "controller/live/clock.h"
#include "controller/recorder.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using controller::WorkloadKey;

// The clock stands still, further from kLongAgo than any timeout reaches.
constexpr api::Time kLongAgo{1s};
constexpr api::Time kNow = kLongAgo + std::chrono::years(100);
/// A pod created now would already be stuck under a timeout of 0.
constexpr api::Time kSoon = kNow + 1min;

constexpr std::string_view kOwnerLabel = "workload";

AssumedPods assumed_for(const Assumptions& assumptions, const api::Target& target) {
  const auto found = assumptions.find(target.name);
  return found == assumptions.end() ? AssumedPods{} : found->second;
}

/// Workloads and pods made up from the assumed counts.
class AssumedCluster final : public controller::Workloads {
 public:
  explicit AssumedCluster(const Assumptions& assumptions) : assumptions_(assumptions) {}

  void add(const Inputs& inputs, controller::Controller& controller) {
    for (const auto& [pool, source] : inputs.pools) {
      controller.pools().put(pool);
    }
    for (auto [evacuation, source] : inputs.evacuations) {
      // The plan's clock is not the wall's.
      if (policy::is_in_force(evacuation.spec, live::wall_clock())) {
        evacuation.spec.expires.reset();
        controller.evacuations().put(std::move(evacuation));
      }
    }
    controller.pods().mark();
    for (const auto& [balancer, source] : inputs.balancers) {
      add(balancer, inputs, controller);
    }
    controller.pods().sweep();
  }

  void track(const WorkloadKey& /*key*/) override {}
  void untrack(const WorkloadKey& /*key*/) override {}
  controller::Reading read(const WorkloadKey& key) const override {
    return {.presence = controller::Presence::kPresent, .workload = &workloads_.at(key)};
  }

 private:
  void add(api::Balancer balancer, const Inputs& inputs, controller::Controller& controller) {
    balancer.status = {.observed_generation = -1};
    balancer.spec.selector = {};
    for (api::Target& target : balancer.spec.targets) {
      const auto given = inputs.workloads.find(controller::workload_key(balancer.metadata.key.ns, target.workload));
      // A copy is assumed to have been made.
      target.copy = {};
      // A group of its own keeps the workload apart from any other Balancer's, and shows nowhere.
      const std::string id = std::to_string(workloads_.size());
      target.workload.api_version = id + "/v1";
      const WorkloadKey key = controller::workload_key(balancer.metadata.key.ns, target.workload);
      const AssumedPods pods = assumed_for(assumptions_, target);
      workloads_[key] = {.size = pods.total(),
                         .selector = api::Selector{{{.key = std::string(kOwnerLabel), .values = {id}}}},
                         .node_labels = given != inputs.workloads.end() ? given->second.node_labels : nullptr};
      add_pods({.ns = key.object.ns, .workload = key.object.name, .kind = key.type.kind, .labels = {{kOwnerLabel, id}}},
               pods, controller.pods());
    }
    controller.put_balancer(std::move(balancer));
  }

  static void add_pods(controller::PodRecord record, const AssumedPods& pods, controller::PodIndex& index) {
    const auto put = [&](api::Replicas count, policy::Phase phase, api::Time created, policy::Trouble trouble = {}) {
      record.pod = {.created = created,
                    .since = created,
                    .phase = phase,
                    .trouble = trouble,
                    .in_replica_set = true,
                    .has_node = true};
      for (api::Replicas i = 0; i < count; ++i) {
        record.id = index.size();
        index.put(record, kSoon);
      }
    };
    put(pods.ready, policy::Phase::kReady, kLongAgo);
    put(pods.starting, policy::Phase::kPending, kSoon);
    put(pods.stuck, policy::Phase::kPending, kLongAgo, policy::Trouble::kCannotStart);
  }

  const Assumptions& assumptions_;
  std::map<WorkloadKey, controller::Workload> workloads_;
};

}  // namespace

std::vector<Finding> check_assumptions(const Inputs& inputs, const Assumptions& assumptions) {
  std::vector<Finding> findings;
  std::set<std::string_view> names;
  api::Replicas pods = 0;
  for (const auto& [balancer, source] : inputs.balancers) {
    bool any_assumed = false;
    bool any_stuck = false;
    for (const api::Target& target : balancer.spec.targets) {
      const AssumedPods assumed = assumed_for(assumptions, target);
      names.insert(target.name);
      pods += assumed.total();
      any_assumed |= assumptions.contains(target.name);
      any_stuck |= assumed.stuck > 0;
    }
    if (!balancer.spec.replicas && !any_assumed) {
      findings.push_back(source.locate(
          {"spec.replicas", "is not set; give --replicas N, or the targets' present pods with --ready TARGET=N"}));
    }
    if (any_stuck && !balancer.spec.policy.fallback) {
      findings.push_back(source.locate(
          {"spec.policy.fallback", "is not set, so stuck pods count as starting", api::Severity::kWarning}));
    }
  }
  for (const auto& [name, assumed] : assumptions) {
    if (!names.contains(name)) {
      const std::string hint = api::suggest(name, std::vector(names.begin(), names.end()));
      findings.push_back({.problem = {.message = "no target is named " + api::quote(name) +
                                                 (hint.empty() ? "; use a name from spec.targets" : hint)}});
    }
  }
  if (pods > kMaxAssumedPods) {
    findings.push_back(
        {.problem = {.message = fmt::format("{} pods are assumed, and the limit is {}", pods, kMaxAssumedPods)}});
  }
  return findings;
}

std::vector<Plan> plan_offline(const Inputs& inputs, const Assumptions& assumptions) {
  PlanBook book(inputs);
  AssumedCluster cluster(assumptions);
  controller::Recorder recorder;
  controller::Controller controller(
      cluster, recorder,
      {.clock = [] { return kNow; }, .on_reconciled = [&](const controller::Report& report) { book.note(report); }});
  cluster.add(inputs, controller);
  Progress progress;
  return book.settle(controller, kNow, progress);
}

std::vector<api::CapacityPool> pools_offline(const Inputs& inputs) {
  const Assumptions none;
  AssumedCluster cluster(none);
  controller::Recorder recorder;
  controller::Controller controller(cluster, recorder, {.clock = [] { return kNow; }});
  cluster.add(inputs, controller);
  while (controller.run() <= kNow) {
  }
  controller.pools().tally();
  std::vector<api::CapacityPool> pools;
  for (const auto& [name, record] : controller.pools().records()) {
    api::PoolStatus& status = pools.emplace_back(record.pool).status = *record.status;
    status.conditions.clear();
  }
  return pools;
}

}  // namespace ballast::cmd
