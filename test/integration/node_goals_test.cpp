// Balancers beside plain Deployments on the same nodes. These print the figures in docs/reference/performance.md.

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "test/integration/harness/nodes.h"

namespace ballast::test {
namespace {

using Stopwatch = std::chrono::steady_clock;

const Strings kZones{"a", "b", "c"};
constexpr auto kPodStart = 3s;

double seconds(std::chrono::duration<double> duration) { return duration.count(); }

class NodeGoals : public NodeTest {
 protected:
  NodeGoals() {
    add_nodes(kZones, 2);
    for (const std::string& zone : concat(kZones, {"default"})) {
      set_zone(zone, {.start_delay = kPodStart, .stop_delay = 2s});
    }
  }

  /// One workload, which may run anywhere.
  static Json anywhere(const Json& workload) {
    return merged(workload, "spec: {template: {spec: {nodeSelector: null}}}");
  }

  /// A lone replica has one target, and any more have one in each zone. `changes` apply to each workload.
  void add_balanced(const std::string& app, int replicas, const std::string& kind, std::string_view changes = "{}") {
    BalancerPlan plan{
        .name = app, .app = app, .replicas = replicas, .targets = {}, .fallback = "startupTimeoutSeconds: 60"};
    for (const std::string& zone : replicas == 1 ? Strings{"any"} : kZones) {
      const std::string name = fmt::format("{}-{}", app, zone);
      const Json workload =
          merged(merged(deployment(name, 0, app), changes),
                 fmt::format("{{kind: {}, spec: {{template: {{spec: {{nodeSelector: {{zone: {}}}}}}}}}}}", kind, zone));
      create(replicas == 1 ? anywhere(workload) : workload);
      plan.targets.emplace_back(name.c_str(), "scaleTargetRef: {kind: " + kind + "}");
    }
    create(balancer(plan));
  }
};

TEST_F(NodeGoals, ARollingDrainOfEveryNodeLeavesNoBalancerShortForAMoment) {
  std::vector<std::pair<std::string, int>> services;
  for (const int replicas : {1, 12}) {
    const auto add = [&](std::string_view name, const std::string& limit) {
      const std::string app = fmt::format("{}-{}", name, replicas);
      services.emplace_back(app, replicas);
      create(budget(limit, app));
      return app;
    };
    const std::string all = fmt::format("minAvailable: {}", replicas);
    add_balanced(add("deployment", all), replicas, "Deployment");
    add_balanced(add("parallel-set", all), replicas, "StatefulSet", "spec: {podManagementPolicy: Parallel}");
    add_balanced(add("ordered-set", all), replicas, "StatefulSet");
    // Under the same budget as the others, it would hold the first drain up for ever.
    const std::string plain = add("plain", "maxUnavailable: 1");
    create(anywhere(deployment(plain, replicas, plain)));
  }
  start_daemon();
  std::list<Recorder> recorders;
  for (const auto& service : services) {
    AWAIT_EQ(ready("app=" + service.first), service.second) << service.first;
    recorders.emplace_back(static_cast<Cluster&>(*this), "app=" + service.first);
  }

  for (const char* node : {"a-1", "a-2", "b-1", "b-2", "c-1", "c-2"}) {
    // A budget goes by names. If its controller misses a StatefulSet's pod stopping, it discounts the next of that name
    // for two minutes.
    ASSERT_EQ(start_drain(node)->wait(2min + kPatience), 0) << node;
    patch_node(node, "spec: {unschedulable: false}");
  }

  auto recorder = recorders.begin();
  for (const auto& service : services) {
    const auto& [app, replicas] = service;
    AWAIT_EQ(ready("app=" + service.first), service.second) << app;
    const int lowest = recorder->lowest_ready();
    fmt::print("{}: lowest Ready {}, short for {:.1f} s, {} pods made\n", app, lowest,
               seconds(recorder->time_short(replicas)), recorder->pods_made());
    EXPECT_EQ(lowest, app.starts_with("plain") ? replicas - 1 : replicas) << app;
    ++recorder;
  }
}

TEST_F(NodeGoals, DeletedNodesAreCoveredWhileTheirPodsStillLookReady) {
  add_balanced("web", 12, "Deployment");
  create(anywhere(deployment("plain", 12, "plain")));
  start_daemon();
  ASSERT_TRUE(balanced());
  AWAIT_EQ(ready("app=plain"), 12);
  const auto serving = [this](const std::string& selector) {
    return std::ranges::count_if(serving_nodes(selector), [](const std::string& node) { return node[0] != 'a'; });
  };
  ASSERT_LT(serving("app=plain"), 12);

  Recorder survivors(*this, "app=web,target!=web-a");
  const auto began = Stopwatch::now();
  delete_node("a-1");
  delete_node("a-2");
  AWAIT_EQ(number_at(target_status("web-a"), "/lost"), 4);
  EXPECT_EQ(number_at(target_status("web-a"), "/ready"), 0);
  AWAIT_EQ(serving("app=web"), 12);
  EXPECT_LT(serving("app=plain"), 12);
  const auto covered = survivors.whole_since(12);
  AWAIT_EQ(serving("app=plain"), 12);
  fmt::print("Short for {:.1f} s with a Balancer, and for {:.1f} s without; a pod starts in {} s\n",
             seconds(covered - began), seconds(Stopwatch::now() - began), kPodStart.count());
  EXPECT_EQ(survivors.whole_since(12), covered) << "the cover outlasts the pods of the deleted nodes";
}

}  // namespace
}  // namespace ballast::test
