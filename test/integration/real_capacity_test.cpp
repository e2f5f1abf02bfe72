// Guarantees in a partition that has less room than its size, with the real scheduler.

#include <fmt/core.h>

#include "test/integration/harness/nodes.h"

namespace ballast::test {
namespace {

std::string pool_for(const std::string& ns) {
  return fmt::format(R"(
apiVersion: balancer.x-k8s.io/v1alpha1
kind: CapacityPool
metadata: {{name: shared}}
spec:
  partitions: {{default: 20}}
  queues:
  - {{name: prod, guaranteed: {{default: 14}}, namespaces: [{0}]}}
  - {{name: batch, guaranteed: {{default: 6}}, namespaces: [{0}]}})",
                     ns);
}

/// It prefers APP-spot, which claims the queue APP, to APP-other.
Json service(const std::string& app, int replicas) {
  const std::string spot = app + "-spot";
  const std::string other = app + "-other";
  return balancer({.name = app,
                   .app = app,
                   .replicas = replicas,
                   .targets = {{spot.c_str(), "queue: {pool: shared, path: " + app + "}"}, other.c_str()},
                   .priority = true,
                   .fallback = "{startupTimeoutSeconds: 5, recoverySeconds: 2}"});
}

TEST(SimulateRealCapacity, ShowsRoomMovingToTheGuarantee) {
  const ScratchDir dir;
  const std::string scenario = dir.write("s.yaml", R"(
duration: 30m
fleet: {hosts: [{zone: spot, count: 10, slots: 1, startDelay: 1s}, {zone: other, count: 20, slots: 1, startDelay: 1s}]}
targets:
  prod-spot: &spot {nodeSelector: {topology.kubernetes.io/zone: spot}}
  batch-spot: *spot
  prod-other: &other {nodeSelector: {topology.kubernetes.io/zone: other}}
  batch-other: *other
events: [{at: 1m, demand: {balancer: prod, replicas: 14}}])");
  const Outcome outcome =
      run({ballast_binary(), "simulate", "-f", "-", "-s", scenario, "-o", "json"},
          {.input = fmt::format("{}\n---\n{}\n---\n{}", pool_for("default"), text_at(service("batch", 6), ""),
                                text_at(service("prod", 4), ""))});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  // Each keeps one probe beside the pods that run.
  EXPECT_EQ(at(yaml(outcome.out), "/balancers/0/finalSizes"), yaml("{batch-spot: 4, batch-other: 3}"));
  EXPECT_EQ(at(yaml(outcome.out), "/balancers/1/finalSizes"), yaml("{prod-spot: 8, prod-other: 7}"));
}

/// prod, guaranteed 14, and batch, guaranteed 6, share a partition of 20 that has room for 10. batch came first.
class RealCapacity : public NodeTest {
 protected:
  RealCapacity() {
    add_node("spot-1", {.zone = "spot", .room = 10});
    add_nodes({"on-demand"}, 1);
    apply(pool_for(name_space()));
    start_daemon();
  }

  void add_service(const std::string& app, int replicas, const std::string& spot_zone = "spot") {
    for (const auto& [name, zone] : {std::pair(app + "-spot", spot_zone), {app + "-other", "on-demand"}}) {
      create(merged(deployment(name, 0, app), "spec: {template: {spec: {nodeSelector: {zone: " + zone + "}}}}"));
    }
    create(service(app, replicas));
  }

  std::string on_spot() { return fmt::format("{} and {}", ready("target=prod-spot"), ready("target=batch-spot")); }
  std::string queues() {
    return run({ballast_binary(), "queues"}, {.environment = {"KUBECONFIG=" + plane().kubeconfig()}}).out;
  }
};

TEST_F(RealCapacity, GuaranteesShareTheRoomThatIsThereAndGrowWithIt) {
  add_service("batch", 6);
  AWAIT_EQ(on_spot(), "0 and 6");
  Recorder batch(*this, "app=batch");
  add_service("prod", 14);
  for (const int gained : {5, 6, 7}) {
    AWAIT(ready("target=prod-spot") >= gained) << batch.writes();
  }
  AWAIT(size("prod-spot") > 7 && size("batch-spot") > 3) << "a node autoscaler still has pods to answer";
  AWAIT(contains(queues(), "real size 10")) << queues();
  EXPECT_EQ(daemon().metric("ballast_pool_real_size_replicas"), 10);
  daemon().stop();
  start_daemon();
  HOLDS_EQ(on_spot(), "7 and 3", 15s);
  EXPECT_EQ(batch.lowest_ready(), 6) << batch.writes();

  add_node("spot-2", {.zone = "spot", .room = 10});
  AWAIT_EQ(on_spot(), "14 and 6") << batch.writes();
  AWAIT(!contains(queues(), "real size")) << queues();
}

TEST_F(RealCapacity, PodsThatFitNowhereCostTheOtherQueueOnePodOnce) {
  add_service("batch", 6);
  AWAIT_EQ(on_spot(), "0 and 6");
  Recorder batch(*this, "app=batch");
  add_service("prod", 14, "nowhere");
  AWAIT_EQ(on_spot(), "0 and 5");
  AWAIT(contains(queues(), "prod-spot is passed over")) << queues();
  AWAIT_EQ(on_spot(), "0 and 6");
  daemon().stop();
  start_daemon();
  HOLDS_EQ(on_spot(), "0 and 6", 20s);
  EXPECT_EQ(batch.history("batch-spot"), (std::vector{6, 5, 6}));
  EXPECT_EQ(batch.lowest_ready(), 6);
}

}  // namespace
}  // namespace ballast::test
