// Drains and lost nodes, with the real scheduler. Timeouts are an hour unless a test is about them, so whatever is
// covered was covered for its node.

#include "test/integration/harness/nodes.h"

#include <fmt/core.h>

#include "test/integration/harness/fault_proxy.h"

namespace ballast::test {
namespace {

constexpr const char* kNoTimeout = "startupTimeoutSeconds: 3600";

class Nodes : public NodeTest {
 protected:
  using NodeTest::NodeTest;

  void start(BalancerPlan plan, const DaemonOptions& options = {}) {
    plan.fallback = plan.fallback.empty() ? kNoTimeout : plan.fallback;
    create(balancer(plan));
    start_daemon(options);
    ASSERT_TRUE(balanced());
  }
  /// A node for each of the targets a and b, with two of the four replicas.
  void start_two_zones(const DaemonOptions& options = {}) {
    add_nodes({"a", "b"}, 1);
    create_deployments({"a", "b"});
    start({.replicas = 4}, options);
  }
  void cordon(const std::string& node, bool on = true) {
    patch_node(node, fmt::format("spec: {{unschedulable: {}}}", on));
  }
  void taint(const std::string& node, const std::string& key) {
    patch_node(node, fmt::format("spec: {{taints: [{{key: {}, effect: NoSchedule}}]}}", key));
  }
  int count(const std::string& target, const std::string& field) {
    return number_at(target_status(target), "/" + field);
  }
  std::string ballast(const Strings& arguments, const std::string& input = {}) {
    return output_of(
        concat(concat({ballast_binary()}, arguments), {"--kubeconfig", plane().kubeconfig(), "-n", name_space()}),
        {.input = input});
  }
};

TEST_F(Nodes, AProbeGivesWayToADrainThatItWouldBlock) {
  add_nodes({"b", "c"}, 2);
  create_deployments({"a", "b", "c"});
  create(balancer({.replicas = 6, .targets = {"a", "b", "c"}, .fallback = "startupTimeoutSeconds: 5"}));
  start_daemon();
  AWAIT_EQ(sizes(), "1/3/3");
  AWAIT_EQ(ready(), 6);
  // Only now, since under a budget a probe rests at certain times of day.
  create(budget("maxUnavailable: 1"));

  Recorder recorder(*this);
  EXPECT_TRUE(drain(serving_nodes().front()));
  EXPECT_GE(recorder.lowest_ready(), 5);
  AWAIT_EQ(ready(), 6);
  remove(kBudgets, "web");
  AWAIT_EQ(size("a"), 1) << "the probe is back";
}

TEST_F(Nodes, ABudgetIsCountedAgainAfterAShrinkThatDropsNoPod) {
  create(budget("maxUnavailable: 1"));
  start_two_zones();
  create(yaml("{apiVersion: v1, kind: ResourceQuota, metadata: {name: pods}, spec: {hard: {pods: 4}}}"));
  AWAIT(!at(get({"", "v1", "resourcequotas"}, "pods"), "/status/used").is_null());
  const auto figure = [&](const std::string& name) { return number_at(get(kBudgets, "web"), "/status/" + name); };
  patch(kBalancers, "web", "spec: {replicas: 6}");
  AWAIT_EQ(sizes(), "3/3");
  kubectl({"annotate", "pods", "--all", "example.com/touched=yes"});
  AWAIT_EQ(figure("expectedPods"), 6);

  patch(kBalancers, "web", "spec: {replicas: 4}");
  AWAIT_EQ(figure("expectedPods"), 4);
  EXPECT_EQ(figure("disruptionsAllowed"), 1);
}

TEST_F(Nodes, ADrainedSpotPoolIsCoveredWithNoTimeout) {
  add_nodes({"spot", "demand"}, 1);
  create_deployments({"spot", "demand"});
  start({.replicas = 4, .targets = {"spot", "demand"}, .priority = true});

  ASSERT_TRUE(drain("spot-1"));
  AWAIT_EQ(serving_nodes(), Strings(4, "demand-1"));
}

TEST_F(Nodes, ADrainedSpotPoolUnderAFullBudgetIsNeverShort) {
  add_nodes({"spot", "demand"}, 1);
  create_deployments({"spot", "demand"});
  create(budget("minAvailable: 4"));
  start({.replicas = 4, .targets = {"spot", "demand"}, .priority = true});

  Recorder recorder(*this);
  ASSERT_TRUE(drain("spot-1"));
  AWAIT_EQ(serving_nodes(), Strings(4, "demand-1"));
  ASSERT_TRUE(settled(2s));
  EXPECT_EQ(recorder.lowest_ready(), 4) << recorder.writes();
}

TEST_F(Nodes, AReplacementThatCannotStartDoesNotBlockItsDrain) {
  add_nodes({"a"}, 3);
  create(merged(deployment("a"), R"(
spec:
  template:
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
)"));
  create(budget("maxUnavailable: 1"));
  start({.replicas = 3, .targets = {"a"}});

  Recorder recorder(*this);
  cordon("a-1");
  AWAIT(recorder.pods_made() > 0);
  EXPECT_TRUE(drain("a-1")) << recorder.writes();
  cordon("a-1", false);
  AWAIT_EQ(serving_nodes(), (Strings{"a-1", "a-2", "a-3"}));
  AWAIT_EQ(sizes(), "3");
  EXPECT_EQ(recorder.lowest_ready(), 2);
}

TEST_F(Nodes, ALoneReplicaIsDrainedWithNoDowntime) {
  add_nodes({"a"}, 2);
  set_zone("a", {.start_delay = 1s});
  create_deployments({"a"});
  create(budget("minAvailable: 1"));
  start({.replicas = 1, .targets = {"a"}});

  Recorder recorder(*this);
  ASSERT_TRUE(drain(serving_nodes().front()));
  AWAIT_EQ(sizes(), "1");
  ASSERT_TRUE(balanced());
  EXPECT_EQ(recorder.lowest_ready(), 1);
  EXPECT_EQ(recorder.writes(), "a=2 a=1");
}

TEST_F(Nodes, AZonalShiftIsCoveredForAsLongAsItLasts) {
  add_nodes({"a", "b"}, 1);
  create_deployments({"a", "b"});
  const BalancerPlan plan{.replicas = 4, .fallback = "{startupTimeoutSeconds: 3600, recoverySeconds: 1}"};
  start(plan);

  Recorder recorder(*this);
  cordon("a-1");
  AWAIT_EQ(ready("target=b"), 4);
  HOLDS_EQ(ready(), 6, 3s);
  EXPECT_EQ(count("a", "leaving"), 2);
  EXPECT_EQ(daemon().metric("ballast_target_leaving_replicas"), 2);
  EXPECT_EQ(daemon().metric("ballast_nodes", {R"(state="leaving")"}), 1);
  EXPECT_TRUE(contains(ballast({"status"}), "2 on leaving nodes"));
  const Json planned = yaml(ballast({"plan", "--live", "-f", "-", "-o", "json"}, text_at(balancer(plan), "")));
  EXPECT_EQ(number_at(planned, "/0/targets/1/desired"), 4) << planned;

  cordon("a-1", false);
  AWAIT_EQ(sizes(), "2/2");
  EXPECT_EQ(recorder.lowest_ready(), 4);
}

TEST_F(Nodes, ReplaceLeavingCanBeTurnedOff) {
  add_nodes({"a", "b"}, 1);
  create_deployments({"a", "b"});
  start({.replicas = 4, .fallback = "{startupTimeoutSeconds: 3600, replaceLeaving: false}"});

  cordon("a-1");
  AWAIT_EQ(daemon().metric("ballast_nodes", {R"(state="leaving")"}), 1);
  HOLDS_EQ(sizes(), "2/2", 2s);
  delete_node("a-1");
  AWAIT_EQ(ready("target=b"), 4);
}

TEST_F(Nodes, MarksAreReadFromRealNodesAndHeartbeatsWakeNothing) {
  start_two_zones({.flags = {"--leaving-taint", "example.com/retiring"}});
  ASSERT_TRUE(settled(2s));
  const auto reconciles = daemon().metric("ballast_reconciles_total");
  taint("a-1", "DeletionCandidateOfClusterAutoscaler");
  HOLDS_EQ(daemon().metric("ballast_reconciles_total"), reconciles, 4s);

  for (const auto& [key, field] : {std::pair{"ToBeDeletedByClusterAutoscaler", "leaving"},
                                   {"node.kubernetes.io/out-of-service", "lost"},
                                   {"example.com/retiring", "leaving"}}) {
    taint("a-1", key);
    AWAIT_EQ(count("a", field), 2) << key;
  }
  patch_node("b-1", "metadata: {finalizers: [example.com/termination]}");
  delete_node("b-1");
  AWAIT(count("b", "leaving") >= 2);
}

TEST_F(Nodes, ANodeThatWasDeletedBeforeTheDaemonStartedIsLost) {
  start_two_zones();
  daemon().stop();
  delete_node("a-1");
  start_daemon();
  AWAIT_EQ(count("a", "lost"), 2);
  AWAIT_EQ(ready("target=b"), 4);

  daemon().stop();
  Recorder recorder(*this, "target=b");
  start_daemon();
  AWAIT(daemon().logged("Caches are whole"));
  ASSERT_TRUE(settled(2s));
  EXPECT_EQ(recorder.lowest_ready(), 4);
}

TEST_F(Nodes, WithoutThePermissionEverythingElseWorksAndTheLogSaysSoOnce) {
  const std::string login = account("ballast", R"(
- {apiGroups: [balancer.x-k8s.io, apps], resources: ["*"], verbs: ["*"]}
- {apiGroups: [""], resources: [pods, events], verbs: ["*"]}
)");
  add_nodes({"a", "b"}, 1);
  create_deployments({"a", "b"});
  start({.replicas = 4, .fallback = "startupTimeoutSeconds: 3"},
        {.flags = {"--watch-timeout-sec=2"}, .kubeconfig = login});

  cordon("a-1");
  HOLDS_EQ(sizes(), "2/2", 3s);
  ASSERT_TRUE(drain("a-1"));
  AWAIT_EQ(sizes(), "1/4");
  EXPECT_TRUE(daemon().ready());
  const std::string logs = daemon().logs();
  for (const std::string line : {"Not watching nodes", "Not watching poddisruptionbudgets"}) {
    EXPECT_TRUE(contains(logs, line));
    EXPECT_EQ(logs.find(line), logs.rfind(line));
  }
  EXPECT_FALSE(contains(logs, "Cannot watch"));

  kubectl({"create", "clusterrole", "nodes", "--verb=list,watch", "--resource=nodes"});
  kubectl({"create", "clusterrolebinding", "nodes", "--clusterrole=nodes",
           "--serviceaccount=" + name_space() + ":ballast"});
  AWAIT_EQ(daemon().metric("ballast_nodes", {R"(state="leaving")"}), 1);
}

TEST_F(Nodes, ABrokenWatchOfNodesLosesNoPodAndShrinksNothingUntilItHasListedAgain) {
  FaultProxy proxy(plane());
  start_two_zones({.kubeconfig = proxy.kubeconfig()});
  // This answer makes it list again.
  proxy.refuse("/nodes", 504);
  proxy.cut("/nodes");
  AWAIT_EQ(daemon().metric("ballast_watch_stale", {R"(resource="nodes")"}), 1);
  delete_node("a-1");
  patch(kBalancers, "web", "spec: {replicas: 2}");
  HOLDS_EQ(sizes(), "2/2", 2s);
  EXPECT_EQ(count("a", "lost"), 0);

  proxy.heal();
  AWAIT(count("a", "lost") > 0);
  AWAIT_EQ(count("a", "ready"), 0);
  AWAIT_EQ(ready("target=b"), 2);
}

TEST_F(Nodes, ARefusalReleasesNoReplacementUntilItHasLasted) {
  FaultProxy proxy(plane());
  add_nodes({"a"}, 2);
  create_deployments({"a"});
  start({.replicas = 1, .targets = {"a"}}, {.flags = {"--watch-timeout-sec=15"}, .kubeconfig = proxy.kubeconfig()});
  cordon(serving_nodes().front());
  AWAIT_EQ(ready(), 2);

  proxy.refuse("/nodes", 403);
  proxy.cut("/nodes");
  AWAIT(daemon().metric("ballast_api_requests_total", {R"(code="403")"}));
  HOLDS_EQ(sizes(), "2", 2s);
  AWAIT(daemon().logged("Not watching nodes"));
  AWAIT_EQ(sizes(), "1");
}

class QuickToNotice : public Nodes {
 protected:
  QuickToNotice() : Nodes({"--manager-flag", "--node-monitor-grace-period=15s"}) {}
};

TEST_F(QuickToNotice, AnUnreachableNodeIsCoveredUntilItIsBack) {
  add_nodes({"a", "b"}, 1);
  create_deployments({"a", "b"});
  start({.replicas = 4, .fallback = "{startupTimeoutSeconds: 3600, recoverySeconds: 1}"});

  silence("a-1");
  AWAIT_EQ(ready("target=b"), 4);
  Recorder recorder(*this);
  silence("a-1", false);
  AWAIT_EQ(serving_nodes(), (Strings{"a-1", "a-1", "b-1", "b-1"}));
  EXPECT_GE(recorder.lowest_ready(), 4);
}

}  // namespace
}  // namespace ballast::test
