// CapacityPools on a real control plane, and the commands that read them.

#include <fmt/core.h>

#include "api/file.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

constexpr std::string_view kTree =
    "[{name: web, guaranteed: {spot: 60%}, namespaces: [NS]},"
    " {name: jobs, guaranteed: {spot: 2}, namespaces: [NS]}]";

/// The Balancers web and jobs prefer the Deployments a and c, which share a pool of 10, to b and d.
class Queues : public ClusterTest {
 protected:
  using ClusterTest::ClusterTest;
  void TearDown() override { try_kubectl({"delete", "capacitypool", name_space(), "--wait=false"}); }

  /// The pool is named for the namespace, which stands for NS in `queues`.
  std::string pool(std::string_view queues = kTree, std::string_view labels = "{}") const {
    std::string tree(queues);
    for (auto at = tree.find("NS"); at != std::string::npos; at = tree.find("NS")) {
      tree.replace(at, 2, name_space());
    }
    return fmt::format(
        "apiVersion: balancer.x-k8s.io/v1alpha1\nkind: CapacityPool\nmetadata: {{name: {}, labels: {}}}\n"
        "spec: {{partitions: {{spot: 10}}, queues: {}}}\n",
        name_space(), labels, tree);
  }

  Json claimant(const std::string& name, int replicas) const {
    const std::string claim = fmt::format("queue: {{pool: {}, path: {}, partition: spot}}", name_space(), name);
    return balancer({.name = name,
                     .app = name,
                     .replicas = replicas,
                     .targets = {{name == "web" ? "a" : "c", claim}, name == "web" ? "b" : "d"},
                     .priority = true});
  }

  void create_services(int web, int jobs) {
    create_deployments({"a", "b"});
    create(deployment("c", 0, "jobs"));
    create(deployment("d", 0, "jobs"));
    create(merged(claimant("web", web), "metadata: {labels: {shard: one}}"));
    create(merged(claimant("jobs", jobs), "metadata: {labels: {shard: two}}"));
  }

  Json pool_status() { return at(yaml(kubectl({"get", "capacitypool", name_space(), "-o", "json"})), "/status"); }
  std::string limit(const std::string& name) { return text_at(condition("QueueLimited", name), "/reason"); }
  Outcome ballast(const Strings& arguments, const std::string& input = {}) {
    return run(concat({ballast_binary()}, arguments),
               {.environment = {"KUBECONFIG=" + plane().kubeconfig()}, .input = input});
  }
  double requests(const Strings& labels = {}) {
    return daemon().metric("ballast_api_requests_total", labels).value_or(0);
  }
  bool falls_silent() {
    return eventually([&] { return holds([&, before = requests()] { return requests() == before; }, 5s); });
  }
};

TEST_F(Queues, ABorrowerGivesBackWithoutLosingAReadyPod) {
  apply(pool());
  create_services(1, 9);
  start_daemon();
  AWAIT_EQ(sizes(), "1/0/9/0");
  AWAIT_EQ(ready("app=jobs"), 9);
  AWAIT_EQ(number_at(pool_status(), "/queues/0/partitions/0/borrowed"), 7);

  Recorder recorder(*this, "app=jobs");
  set_zone("d", {.start_delay = 1h});
  patch(kBalancers, "web", "spec: {replicas: 6}");
  AWAIT_EQ(sizes(), "1/0/9/5");
  AWAIT_EQ(limit("web"), "WaitingForRoom");
  set_zone("d", {});
  AWAIT_EQ(sizes(), "6/0/4/5");
  EXPECT_EQ(recorder.lowest_ready(), 9);
  std::map<char, int> size{{'a', 1}, {'c', 9}};
  std::istringstream writes(recorder.writes());
  for (std::string write; writes >> write;) {
    size[write[0]] = std::stoi(write.substr(2));
    EXPECT_LE(size['a'] + size['c'], 10) << recorder.writes();
  }
  AWAIT_EQ(limit("jobs"), "GrantShort");
  AWAIT_EQ(condition("QueueLimited", "web"), Json());
}

TEST_F(Queues, AGuaranteeIsNotLentOutAgainWhileTheBorrowersPodsStop) {
  constexpr auto kStop = 10s;
  apply(text_at(merged(yaml(pool()), "spec: {reclaimGraceSeconds: 1}"), ""));
  set_zone("spot", {.capacity = 10, .stop_delay = kStop, .stopping_holds_room = true});
  create_services(0, 0);
  for (const char* name : {"a", "c"}) {
    patch(kDeployments, name,
          "spec: {template: {spec: {nodeSelector: {zone: spot}, terminationGracePeriodSeconds: 15}}}");
  }
  patch(kBalancers, "jobs", "spec: {replicas: 10}");
  start_daemon();
  AWAIT_EQ(ready("target=c"), 10);

  Recorder recorder(*this, "target=a");
  patch(kBalancers, "web", "spec: {replicas: 6, policy: {fallback: {startupTimeoutSeconds: 2, recoverySeconds: 2}}}");
  AWAIT_EQ(list(kPods, "target=c").size(), 4U) << recorder.writes();
  const auto gone = std::chrono::steady_clock::now();
  AWAIT_EQ(ready("target=a"), 6) << recorder.writes();
  EXPECT_LT((recorder.whole_since(6) - gone) / 1ms, kStop / 2ms) << recorder.writes();
  AWAIT_EQ(sizes(), "6/0/4/6");
  EXPECT_TRUE(std::ranges::is_sorted(recorder.history("c"), std::greater())) << recorder.writes();
}

TEST_F(Queues, AShortStatefulSetKeepsAProbeThatTurnsReady) {
  apply(pool());
  set_zone("a", {.capacity = 2});
  create(stateful_set("a", 2));
  create(deployment("b"));
  create(deployment("c", 0, "jobs"));
  create(deployment("d", 0, "jobs"));
  AWAIT_EQ(ready(), 2);
  Json web = merged(claimant("web", 6), "spec: {policy: {fallback: {startupTimeoutSeconds: 2, recoverySeconds: 2}}}");
  web.at_pointer("/spec/targets/0/scaleTargetRef/kind") = "StatefulSet";
  create(web);
  create(claimant("jobs", 9));
  start_daemon();
  AWAIT(ready() == 6 && size("a", kStatefulSets) == 3);

  set_zone("a", {.capacity = 3});
  AWAIT_EQ(ready("target=a"), 3);
  Recorder recorder(*this, "target=a");
  ASSERT_TRUE(settled(8s)) << recorder.writes();
  EXPECT_EQ(recorder.lowest_ready(), 3) << recorder.writes();
}

TEST_F(Queues, ShowInStatusMetricsAndTheCommandsAndThenRest) {
  apply(pool());
  start_daemon();
  AWAIT_EQ(text_at(pool_status(), "/conditions/0/reason"), "Granting");
  create_services(3, 9);
  AWAIT_EQ(sizes(), "3/0/7/2");
  AWAIT_EQ(number_at(pool_status(), "/partitions/0/used"), 10);
  EXPECT_EQ(at(pool_status(), "/queues/0/partitions/0"), yaml(fmt::format(R"({{
    name: spot, guaranteed: 2, max: 10, demand: 9, granted: 7, used: 7, borrowed: 5, activeClaims: 1, waitingClaims: 1,
    percentOfParent: {{guaranteed: 20, max: 100, used: 70}}, percentOfPartition: {{guaranteed: 20, max: 100, used: 70}},
    namespaces: [{{name: {}, used: 7}}]}})",
                                                                          name_space())));
  EXPECT_EQ(daemon().metric("ballast_queue_borrowed_replicas", {R"(queue="jobs")"}), 5);
  EXPECT_EQ(run({"promtool", "check", "metrics"}, {.input = daemon().scrape()}).exit_code, 0);

  EXPECT_PRED2(contains, ballast({"queues", name_space()}).out, "jobs   ██▒▒▒▒▒···");
  EXPECT_EQ(at(yaml(ballast({"queues", name_space(), "-o", "json"}).out), "/0/queues"), at(pool_status(), "/queues"));
  const Outcome plan =
      ballast({"plan", "--live", "-n", name_space(), "-f", "-", "-o", "json"}, text_at(claimant("web", 8), ""));
  EXPECT_EQ(at(yaml(plan.out), "/0/placement"), yaml("{a: 8, b: 0}")) << plan.err;
  EXPECT_PRED2(contains, text_at(yaml(plan.out), "/0/targets/0/waiting"), "yet to free");
  const Outcome edit = ballast({"plan", "--live", "-f", "-", "-o", "json"},
                               pool("[{name: web, namespaces: [NS]}, {name: jobs, max: {spot: 4}, namespaces: [NS]}]"));
  EXPECT_EQ(text_at(yaml(edit.out), "/0/name"), "jobs") << edit.err;
  EXPECT_EQ(at(yaml(edit.out), "/0/placement"), yaml("{c: 4, d: 5}"));

  AWAIT_EQ(ready("app"), 12);
  ASSERT_TRUE(falls_silent());
  daemon().stop();
  start_daemon();
  AWAIT_EQ(daemon().metric("ballast_pool_used_replicas"), 10);
  HOLDS_EQ(requests({R"(verb="PATCH")"}) + requests({R"(verb="PUT")"}), 0, 2s);
}

TEST_F(Queues, AnInvalidTreeMovesNothingEvenAcrossARestart) {
  apply(pool());
  create_services(6, 9);
  start_daemon();
  AWAIT_EQ(sizes(), "6/0/4/5");
  Recorder recorder(*this);
  apply(pool("[{name: web, guaranteed: {spot: 100%}, namespaces: [NS]}, {name: jobs, guaranteed: {spot: 50%}}]"));
  AWAIT_EQ(text_at(pool_status(), "/conditions/1/type"), "Stalled");
  daemon().stop();
  start_daemon();
  AWAIT_EQ(limit("jobs"), "PoolInvalid");
  EXPECT_EQ(recorder.writes(), "");
}

TEST_F(Queues, InstancesThatSplitByLabelGrantAPoolOnce) {
  apply(pool(kTree, "{shard: one}"));
  create_services(12, 8);
  Daemon& one = start_daemon({.flags = {"--selector=shard=one"}});
  Daemon& two = start_daemon({.flags = {"--selector=shard=two"}});
  AWAIT_EQ(sizes(), "10/2/0/8");
  AWAIT_EQ(limit("jobs"), "PoolOutOfScope");
  AWAIT_EQ(one.metric("ballast_pool_used_replicas"), 10);
  EXPECT_EQ(two.metric("ballast_pool_used_replicas"), std::nullopt);
  EXPECT_EQ(two.metric("ballast_api_requests_total", {R"(verb="PATCH")"}), std::nullopt);
}

TEST_F(Queues, AnInstanceForOneNamespaceLeavesAPoolThatAdmitsOthers) {
  apply(pool("[{name: web, namespaces: [NS]}, {name: jobs, namespaces: ['*']}]"));
  create_services(2, 3);
  start_daemon();
  AWAIT_EQ(sizes(), "0/2/0/3");
  AWAIT_EQ(limit("web"), "PoolOutOfScope");
  EXPECT_EQ(number_at(pool_status(), "/observedGeneration"), -1);
  apply(pool());
  AWAIT_EQ(sizes(), "2/0/3/0");
}

TEST_F(Queues, WithoutThePermissionOnlyClaimantsNotice) {
  apply(pool());
  kubectl({"create", "clusterrole", name_space(), "--verb=list,watch", "--resource=evacuations,nodes"});
  kubectl({"create", "clusterrolebinding", name_space(), "--clusterrole", name_space(), "--serviceaccount",
           name_space() + ":no-pools"});
  start_daemon({.kubeconfig = account("no-pools", R"([{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}])")});
  AWAIT(daemon().ready());
  ASSERT_TRUE(falls_silent());
  EXPECT_EQ(requests({R"(code="403")"}), 1);
  EXPECT_FALSE(daemon().logged("apacity")) << daemon().logs();

  create(deployment("a", 2));
  create(deployment("b"));
  create(claimant("web", 5));
  AWAIT_EQ(sizes(), "2/3");
  AWAIT_EQ(limit("web"), "PoolUnreadable");
  EXPECT_TRUE(daemon().ready());
}

TEST_F(Queues, TheSchemaAndValidateRefuseTheSameFaults) {
  std::string deep = "[{name: q}]";
  for (int level = 1; level < 6; ++level) {
    deep.insert(0, "[{name: q, queues: ").append("}]");
  }
  EXPECT_EQ(try_kubectl({"create", "--dry-run=server", "-f", "-"}, pool(deep)).exit_code, 0);
  EXPECT_EQ(ballast({"validate", "-f", "-"}, pool(deep)).out, "Valid: 1 CapacityPool\n");
  for (const std::string& queues : Strings{
           "[{name: q, queues: " + deep + "}]", "[]", "[{name: a.b}]", "[{name: a}, {name: a}]",
           "[{name: a, queues: [{name: b}, {name: b}]}]", "[{name: a, max: {spot: -1}}]",
           "[{name: a, max: {spot: 101%}}]", "[{name: a, max: {gpu: 1}}]",
           "[{name: a, guaranteed: {spot: 3}, max: {spot: 2}}]",
           "[{name: a, guaranteed: {spot: 6}}, {name: b, guaranteed: {spot: 5}}]", "[{name: a, namespaces: [Shop]}]",
           "[{name: a, queues: [{name: b, namespaces: [x], queues: [{name: c}]}]}]"}) {
    EXPECT_PRED2(contains, try_kubectl({"create", "--dry-run=server", "-f", "-"}, pool(queues)).err, "is invalid")
        << queues;
    EXPECT_EQ(ballast({"validate", "-f", "-"}, pool(queues)).exit_code, 1) << queues;
  }
}

TEST_F(Queues, AnImportedTreeIsAcceptedAndABadReplyRefused) {
  const Strings command{"queues", "import", "--yarn", "-", "--size", "50", "--name", name_space()};
  const Outcome imported = ballast(command, R"({"scheduler": {"schedulerInfo": {"type": "capacityScheduler",
    "queues": {"queue": [{"queueName": "ETL_1", "absoluteCapacity": 40}, {"queueName": "no", "state": "STOPPED"}]}}}})");
  kubectl({"create", "-f", "-"}, imported.out);
  EXPECT_EQ(kubectl({"get", "capacitypool", name_space(), "-o", "jsonpath={..guaranteed.default} {.spec..state}"}),
            "20 Stopped");
  for (const char* reply :
       {R"({"scheduler": {"schedulerInfo": {"type": "fairScheduler"}}})", "{", "<scheduler/>", ""}) {
    const Outcome refused = ballast(command, reply);
    EXPECT_EQ(refused.exit_code, 1) << reply;
    EXPECT_EQ(refused.out, "");
  }
  EXPECT_EQ(ballast({"queues", "import", "--yarn", "-"}).exit_code, 2);
}

TEST_F(Queues, AnOfflinePlanHonoursThePoolsInItsInput) {
  const std::string web = text_at(claimant("web", 14), "");
  const auto placement = [&](const std::string& input) {
    return at(yaml(ballast({"plan", "-n", name_space(), "-f", "-", "-o", "json"}, input).out), "/0/placement");
  };
  EXPECT_EQ(placement(pool() + "---\n" + web), yaml("{a: 10, b: 4}"));
  EXPECT_EQ(placement(web), yaml("{a: 14, b: 0}"));
  EXPECT_PRED2(contains, ballast({"validate", "-f", "-"}, pool() + "---\n" + web).err, "does not list namespace");
  EXPECT_PRED2(contains, ballast({"queues", "-f", "-"}, web).err, "taken to grant everything");
}

class ClusterWideQueues : public Queues {
 protected:
  ClusterWideQueues() : Queues({"--no-controller-manager"}) {}
};

TEST_F(ClusterWideQueues, ANamespaceThatLosesItsAccessStillCountsAfterARestart) {
  apply(pool());
  create_services(3, 4);
  start_daemon({.all_namespaces = true});
  AWAIT_EQ(number_at(pool_status(), "/partitions/0/used"), 7);
  apply(pool("[{name: web, namespaces: [other]}]"));
  AWAIT_EQ(at(pool_status(), "/partitions/0/unqueuedNamespaces"), yaml("[{name: " + name_space() + ", used: 7}]"));
  daemon().stop();
  start_daemon({.all_namespaces = true});
  AWAIT_EQ(daemon().metric("ballast_pool_unqueued_replicas"), 7);
  EXPECT_PRED2(contains, ballast({"queues", name_space()}).out, "no queue admits (" + name_space() + " 7)");
}

class QueuesWithoutCrd : public Queues {
 protected:
  QueuesWithoutCrd() : Queues({"--no-crds", "--no-controller-manager"}) {
    install_crds(balancer_crd());
    install_crds(api::read_file(source_dir() / "deploy/crds/evacuations.yaml"));
  }
};

TEST_F(QueuesWithoutCrd, AreQuietUntilClaimedAndWorkOnceItIsInstalled) {
  start_daemon({.all_namespaces = true});
  AWAIT(daemon().ready());
  ASSERT_TRUE(falls_silent());
  EXPECT_EQ(requests({R"(code="404")"}), 1);
  EXPECT_FALSE(daemon().logged("apacity")) << daemon().logs();
  EXPECT_PRED2(contains, ballast({"queues"}).err, "no CRD");

  create_services(2, 3);
  AWAIT_EQ(sizes(), "0/2/0/3");
  AWAIT(contains(text_at(condition("QueueLimited"), "/message"), "no CRD"));
  install_crds(api::read_file(source_dir() / "deploy/crds/capacitypools.yaml"));
  apply(pool("[{name: web, namespaces: ['*']}, {name: jobs, namespaces: ['*']}]"));
  AWAIT_EQ(sizes(), "2/0/3/0");
}

}  // namespace
}  // namespace ballast::test
