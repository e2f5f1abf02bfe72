// The simulator's results are only as good as its workloads. Each test does the same to a real workload and to a
// simulated one, and expects the same pods after every step.

#include <fmt/format.h>

#include <array>
#include <set>

#include "controller/sim/simulation.h"
#include "test/integration/harness/nodes.h"

namespace ballast::test {
namespace {

using sim::Health;
using sim::Kind;
/// A word for each live pod: its state, after its ordinal if it has one.
using Pods = std::multiset<std::string>;

constexpr std::size_t kHosts = 40;

class SimulatorFidelity : public ClusterTest {
 protected:
  void start(Kind kind, int replicas) {
    kind_ = kind;
    twin_ = &model_.cluster.add({.kind = kind, .size = replicas});
    if (kind == Kind::kDeployment) {
      create(deployment("a", replicas));
    } else {
      create(
          merged(stateful_set("a", replicas), kind == Kind::kStatefulSet ? "{}" : "spec: {podManagementPolicy: null}"));
    }
    agree("the start");
  }

  void scale(int replicas) {
    patch(resource(), "a", fmt::format("spec: {{replicas: {}}}", replicas));
    model_.cluster.scale(*twin_, replicas, "test");
    agree(fmt::format("scaling to {}", replicas));
  }

  void release_crash_loop() {
    patch(resource(), "a", "spec: {template: {metadata: {annotations: {played-kubelet/health: crash-loop}}}}");
    model_.cluster.release(*twin_, Health::kCrashLoop);
    agree("the release");
  }

  /// For a Deployment, any pod serves as the `index`th.
  void crash_pod(int index) {
    patch(kPods, text_at(list(kPods).at(index), "/metadata/name"),
          "metadata: {annotations: {played-kubelet/health: crash-loop}}");
    model_.cluster.set_health(*twin_->pods.at(index), Health::kCrashLoop);
    agree("a pod's crash");
  }

  /// No pod may run on the room that is taken away.
  void set_room(int room) {
    set_zone("a", {.capacity = room});
    const std::vector<sim::Id> hosts = model_.cluster.fleet().matching({});
    int spare = room - static_cast<int>(twin_ == nullptr ? 0 : twin_->state.ready);
    model_.cluster.restore_hosts(hosts);
    for (const sim::Id& host : hosts) {
      if (model_.cluster.fleet().host(host).free_slots > 0 && spare-- <= 0) {
        model_.cluster.reclaim_hosts({&host, 1}, api::kNever);
      }
    }
  }

  void agree(const std::string& step) {
    model_.agenda.run_for(1h);
    if (!HasFailure()) {
      AWAIT_EQ(real_pods(), simulated_pods()) << "After " << step;
      HOLDS_EQ(real_pods(), simulated_pods(), 1s) << "After " << step;
    }
  }

 private:
  const kube::Resource& resource() const { return kind_ == Kind::kDeployment ? kDeployments : kStatefulSets; }

  std::string word(const std::string& ordinal, bool pending, bool ready) const {
    return (kind_ == Kind::kDeployment ? "" : ordinal + " ") + (ready ? "ready" : (pending ? "pending" : "unready"));
  }

  Pods real_pods() {
    Pods pods;
    for (const Json& pod : list(kPods)) {
      if (at(pod, "/metadata/deletionTimestamp").is_null()) {
        pods.insert(
            word(text_at(pod, "/metadata/name").substr(2), text_at(pod, "/status/phase") == "Pending", serves(pod)));
      }
    }
    return pods;
  }

  Pods simulated_pods() const {
    Pods pods;
    model_.cluster.each_pod(
        [&](const sim::Pod& pod) { pods.insert(word(std::to_string(pod.ordinal), pod.pending(), pod.ready())); });
    return pods;
  }

  sim::Simulation model_{{.groups = {{.count = kHosts}}}, /*seed=*/1};
  Kind kind_ = Kind::kDeployment;
  sim::Workload* twin_ = nullptr;
};

TEST_F(SimulatorFidelity, ADeploymentDropsPendingThenUnreadyThenReadyPods) {
  set_room(5);
  start(Kind::kDeployment, 5);
  crash_pod(0);
  crash_pod(1);
  for (const int replicas : {7, 6, 4, 3, 1}) {
    scale(replicas);
  }
  EXPECT_EQ(ready(), 1);
}

TEST_F(SimulatorFidelity, ADeploymentInABadRolloutLosesReadyPodsAsItShrinks) {
  start(Kind::kDeployment, 20);
  release_crash_loop();
  EXPECT_EQ(ready(), 15);
  for (const int replicas : {17, 12, 6}) {
    scale(replicas);
  }
  EXPECT_LT(ready(), 6);
  scale(16);
}

TEST_F(SimulatorFidelity, AParallelStatefulSetDropsItsHighestOrdinalsThoughLowerOnesAreUnready) {
  start(Kind::kStatefulSet, 5);
  crash_pod(0);
  crash_pod(1);
  scale(3);
  EXPECT_EQ(ready(), 1);
  scale(6);
}

TEST_F(SimulatorFidelity, AStatefulSetsBadRolloutStopsAtItsFirstPod) {
  start(Kind::kStatefulSet, 4);
  release_crash_loop();
  EXPECT_EQ(ready(), 3);
  scale(3);
  EXPECT_EQ(ready(), 2);
  scale(5);
}

TEST_F(SimulatorFidelity, AnOrderedStatefulSetWaitsForEachPodBeforeItGrowsOrShrinks) {
  set_room(2);
  start(Kind::kOrderedStatefulSet, 5);
  EXPECT_EQ(list(kPods).size(), 3U);
  set_room(kHosts);
  agree("making room");
  scale(4);
  crash_pod(0);
  scale(2);
  EXPECT_EQ(ready(), 3);
}

/// Four replicas on one node, which is then disturbed while a second has room for two.
class NodeFidelity : public NodeTest {
 protected:
  NodeFidelity() {
    add_node("first", {.zone = "a", .room = 4});
    create(deployment("a", 4));
    model_.cluster.set_maintenance(kSecond, sim::Maintenance::kCordoned);
    twin_ = &model_.cluster.add({.size = 4, .labels = {{"app", "web"}}});
    agree(1min, "the start");
    add_node("second", {.zone = "a", .room = 2});
    model_.cluster.set_maintenance(kSecond, sim::Maintenance::kNone);
  }

  void set_budget(api::Amount amount, bool is_minimum) {
    const std::string limit = fmt::format("{}: {}", is_minimum ? "minAvailable" : "maxUnavailable", amount.to_string());
    apply(text_at(budget(limit), ""));
    model_.cluster.apply_budget(
        {.selector = api::parse_selector("app=web"), .amount = amount, .is_minimum = is_minimum});
  }

  /// The pods must agree once `passes` in the simulation, and stay so for `hold`.
  void agree(api::Duration passes, const std::string& step, std::chrono::seconds hold = 1s) {
    model_.agenda.run_for(passes);
    if (!HasFailure()) {
      AWAIT_EQ(real_pods(), simulated_pods()) << "After " << step;
      HOLDS_EQ(real_pods(), simulated_pods(), hold) << "After " << step;
    }
  }

  /// A word for each pod: its node, if it looks Ready.
  Pods real_pods() {
    Pods pods;
    for (const Json& pod : list(kPods)) {
      pods.insert(serves(pod) ? text_at(pod, "/spec/nodeName") : "unready");
    }
    return pods;
  }

  Pods simulated_pods() const {
    Pods pods;
    model_.cluster.each_pod([&](const sim::Pod& pod) {
      pods.insert(pod.looks_ready() ? (pod.host == kFirst[0] ? "first" : "second") : "unready");
    });
    return pods;
  }

  static constexpr std::array<sim::Id, 1> kFirst{0};
  static constexpr std::array<sim::Id, 1> kSecond{1};
  sim::Simulation model_{{.groups = {{.count = 1, .slots = 4}, {.count = 1, .slots = 2}}}, /*seed=*/1};
  sim::Workload* twin_ = nullptr;
};

TEST_F(NodeFidelity, ADrainGoesAsFarAsItsBudgetAllows) {
  const auto past_a_retry = sim::Cluster::kEvictionRetry + 1s;
  set_budget({.value = 4}, true);
  const auto draining = start_drain("first");
  model_.cluster.set_maintenance(kFirst, sim::Maintenance::kDraining);
  agree(1h, "a drain that is held", past_a_retry);
  set_budget({.value = 60, .percent = true}, true);
  agree(1h, "a percentage, which rounds up", past_a_retry);
  EXPECT_EQ(serving_nodes(), (Strings{"first", "second", "second"}));
  set_budget({.value = 2}, false);
  agree(1h, "a budget that lets it end");
  EXPECT_EQ(draining->wait(kPatience), 0);
  EXPECT_EQ(model_.cluster.fleet().host(kFirst[0]).maintenance, sim::Maintenance::kDrained);
}

TEST_F(NodeFidelity, ADeletedNodesPodsLookReadyUntilTheyAreCollected) {
  delete_node("first");
  model_.cluster.delete_hosts(kFirst, api::kNever);
  agree(10s, "the deletion", 10s);
  EXPECT_EQ(ready(), 4);
  EXPECT_EQ(twin_->serving(), 0);
  agree(sim::Cluster::kOrphanDelay, "the collection");
  EXPECT_EQ(ready(), 2);
}

}  // namespace
}  // namespace ballast::test
