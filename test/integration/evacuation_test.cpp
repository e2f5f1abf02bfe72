// Evacuations and groups, with real kubectl and Helm.

#include <fmt/core.h>

#include "api/file.h"
#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/fault_proxy.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/release.h"

namespace ballast::test {
namespace {

class Evacuating : public ClusterTest {
 protected:
  using ClusterTest::ClusterTest;

  void TearDown() override { send({.verb = kube::Verb::kDelete, .path = kEvacuations.path({}, name_space())}); }

  static Json web(int replicas = 6) {
    return balancer({.replicas = replicas, .targets = {"a", "b", "c"}, .fallback = "startupTimeoutSeconds: 60"});
  }

  void begin(const DaemonOptions& options = {}) {
    create_deployments({"a", "b", "c"});
    create(web());
    start_daemon(options);
    ASSERT_TRUE(balanced());
  }

  Outcome ballast(const Strings& arguments) {
    return run(concat(concat({ballast_binary()}, arguments), {"--kubeconfig", plane().kubeconfig()}));
  }
  Outcome evacuate(const Strings& arguments) {
    return ballast(concat({"evacuate", "--name", name_space(), "-n", name_space()}, arguments));
  }

  /// The application as Git has it: no workload has replicas, and nothing is drained.
  static std::string manifests(int replicas, const std::string& version) {
    std::string text = text_at(web(replicas), "");
    for (const char* name : {"a", "b", "c"}) {
      const std::string release =
          "spec: {replicas: null, template: {metadata: {annotations: {version: " + version + "}}}}";
      text += "\n---\n" + text_at(merged(deployment(name), release), "");
    }
    return text;
  }

  void expect_to_outlast_a_deploy(const std::function<void(const std::string& manifests)>& deploy) {
    deploy(manifests(6, "one"));
    start_daemon();
    ASSERT_TRUE(balanced());
    const Outcome out = evacuate({"zone=a", "--wait"});
    ASSERT_EQ(out.exit_code, 0) << out.err;
    Recorder recorder(*this);
    deploy(manifests(8, "two"));
    AWAIT_EQ(sizes(), "0/4/4");
    ASSERT_TRUE(balanced());
    EXPECT_EQ(recorder.history("a"), std::vector{0});
    EXPECT_EQ(text_at(get(kDeployments, "a"), "/spec/template/metadata/annotations/version"), "two");
  }
};

TEST_F(Evacuating, TheCommandPreviewsMovesAndUndoesWithNoDip) {
  ASSERT_NO_FATAL_FAILURE(begin());
  set_zone("b", {.start_delay = 1s});
  Recorder recorder(*this);
  const Outcome preview = evacuate({"zone=a", "--dry-run"});
  EXPECT_PRED2(contains, preview.out, name_space() + " moves 2 replicas out of a") << preview.err;
  EXPECT_TRUE(evacuation_status(*this, name_space()).is_null());

  const Outcome out = evacuate({"zone=a", "--reason", "packet loss", "--wait"});
  ASSERT_EQ(out.exit_code, 0) << out.err;
  EXPECT_PRED2(contains, out.out, "Evacuated: 1 of 1 targets are empty; replicas: 2 moved, 0 remaining");
  EXPECT_EQ(sizes(), "0/3/3");
  EXPECT_PRED2(contains, kubectl({"get", "evacuation", name_space()}), "packet loss");
  AWAIT(contains(ballast({"status", "-n", name_space()}).out, "  evacuated by " + name_space()));
  AWAIT(contains(events(), "it is evacuated by " + name_space()));
  EXPECT_EQ(daemon().metric("ballast_evacuation_moved_replicas", {"evacuation=\"" + name_space() + '"'}), 2);

  EXPECT_PRED2(contains, evacuate({"zone=a", "--for", "1h"}).out, "is in force, until");
  EXPECT_PRED2(contains, evacuate({"zone=b"}).err, "choose another --name");
  EXPECT_EQ(ballast({"evacuate", "--undo", name_space()}).exit_code, 0);
  AWAIT_EQ(sizes(), "2/2/2");
  EXPECT_EQ(recorder.lowest_ready(), 6);
  EXPECT_PRED2(contains, ballast({"evacuate", "--undo", name_space()}).err, "no Evacuation");
}

TEST_F(Evacuating, ASlipThatMatchesNothingLeavesItsNameFree) {
  ASSERT_NO_FATAL_FAILURE(begin());
  const Outcome slip = evacuate({"zoen=a", "--wait"});
  EXPECT_EQ(slip.exit_code, 1);
  EXPECT_PRED2(contains, slip.err, "No target matches zoen=a, so the Evacuation is deleted again");
  EXPECT_EQ(evacuate({"zone=a", "--wait"}).exit_code, 0);
}

TEST_F(Evacuating, OneThatWasThereBeforeIsKeptThoughItMatchesNothing) {
  ASSERT_NO_FATAL_FAILURE(begin());
  const LocalEvacuation evacuation(*this, "zone: z");
  EXPECT_PRED2(contains, evacuate({"zone=z", "--wait"}).err, "NoMatch");
  EXPECT_EQ(evacuation.reason(), "NoMatch");
}

TEST_F(Evacuating, ADryRunWaitsForASlowWatchOfNodesAndCallsNothingStale) {
  set_zone("a", {.capacity = 0});
  create(deployment("a", 2));
  create(deployment("b", 3));
  create(deployment("c", 3));
  create(web());
  AWAIT_EQ(ready(), 6);
  FaultProxy proxy(plane());
  proxy.set_rule([refusals = 2](const WireRequest& request) mutable {
    const bool refused = request.has("/nodes?") && request.has("watch=") && refusals-- > 0;
    return refused ? std::optional(http_response(429, "{}", "Retry-After: 1\r\n")) : std::nullopt;
  });
  const std::string plan = output_of(
      {ballast_binary(), "evacuate", "zone=a", "--dry-run", "-n", name_space(), "--kubeconfig", proxy.kubeconfig()});
  EXPECT_PRED2(contains, plan, "cancel 2");
  EXPECT_FALSE(contains(plan, "stale")) << plan;
}

TEST_F(Evacuating, OutlastsKubectlApply) {
  expect_to_outlast_a_deploy([this](const std::string& text) { kubectl({"apply", "-f", "-"}, text); });
}

TEST_F(Evacuating, OutlastsServerSideApplyWithNoConflict) {
  expect_to_outlast_a_deploy([this](const std::string& text) { kubectl({"apply", "--server-side", "-f", "-"}, text); });
}

TEST_F(Evacuating, OutlastsAHelmUpgrade) {
  const ScratchDir chart;
  chart.write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
  std::filesystem::create_directory(chart.path() / "templates");
  expect_to_outlast_a_deploy([&](const std::string& text) {
    chart.write("all.yaml", text);
    chart.write("templates/all.yaml", R"({{ .Files.Get "all.yaml" }})");
    const Outcome outcome =
        helm({"upgrade", "--install", "web", chart.path(), "-n", name_space()}, plane().kubeconfig());
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  });
}

TEST_F(Evacuating, ARestartUndoesNothingWhileEvacuationsCannotBeListed) {
  FaultProxy proxy(plane());
  ASSERT_NO_FATAL_FAILURE(begin());
  set_zone("c", {.capacity = 2});
  Recorder recorder(*this);
  const LocalEvacuation evacuation(*this, "zone: a");
  AWAIT_EQ(number_at(target_status("a"), "/ready"), 1);
  daemon().kill();

  proxy.refuse("/evacuations", 500);
  start_daemon({.kubeconfig = proxy.kubeconfig()});
  set_zone("c", {});
  AWAIT_EQ(sizes(), "0/3/3");
  proxy.heal();
  AWAIT_EQ(evacuation.reason(), "Evacuated");
  EXPECT_EQ(recorder.history("a"), (std::vector{2, 1, 0}));
  EXPECT_EQ(recorder.lowest_ready(), 6);
  daemon().stop();
}

TEST_F(Evacuating, AStartWaitsForTheListSinceAStatusMayLagBehindIt) {
  for (const auto& [name, size] : {std::pair{"a", 0}, {"b", 3}, {"c", 3}}) {
    create(deployment(name, size));
  }
  create(web());
  const LocalEvacuation evacuation(*this, "zone: a");
  Recorder recorder(*this);
  FaultProxy proxy(plane());
  proxy.refuse("/evacuations", 500);
  start_daemon({.kubeconfig = proxy.kubeconfig()});
  AWAIT(proxy.count("/evacuations") > 0);
  proxy.heal();
  AWAIT_EQ(evacuation.reason(), "Evacuated");
  EXPECT_EQ(recorder.writes(), "");
  daemon().stop();
}

TEST_F(Evacuating, ExpiresByItself) {
  ASSERT_NO_FATAL_FAILURE(begin());
  ASSERT_EQ(evacuate({"zone=a", "--wait"}).exit_code, 0);
  evacuate({"zone=a", "--for", "2s"});
  AWAIT_EQ(sizes(), "2/2/2");
  AWAIT_EQ(text_at(evacuation_status(*this, name_space()), "/conditions/0/reason"), "Expired");
  ASSERT_EQ(evacuate({"zone=a", "--wait"}).exit_code, 0);
  EXPECT_EQ(sizes(), "0/3/3");
}

TEST_F(Evacuating, SaysWhatMatchesNothingAndWhatCannotMove) {
  ASSERT_NO_FATAL_FAILURE(begin());
  const Outcome slip = evacuate({"zone=z", "--wait"});
  EXPECT_EQ(slip.exit_code, 1);
  EXPECT_PRED2(contains, slip.err, "No target matches zone=z");
  ballast({"evacuate", "--undo", name_space()});

  Recorder recorder(*this);
  evacuate({"zone in (a,b,c)"});
  AWAIT_EQ(number_at(evacuation_status(*this, name_space()), "/blockedTargets"), 3);
  const Outcome everything = evacuate({"zone in (a,b,c)", "--wait", "--timeout=1s"});
  EXPECT_EQ(everything.exit_code, 1);
  EXPECT_PRED2(contains, everything.out, "NoRoom  its Balancer has no target that is not evacuated");
  EXPECT_EQ(recorder.writes(), "");
}

TEST_F(Evacuating, TheServerAndValidateRefuseTheSameSpecs) {
  for (const std::string spec : {"{}", "{targets: {}}", "{targets: {matchLabels: {}, matchExpressions: []}}",
                                 "{targets: {matchExpressions: [{key: zone, operator: In}]}}",
                                 "{targets: {matchLabels: {zone: a}}, namespaces: []}",
                                 "{targets: {matchLabels: {zone: a}}, namespaces: [Shop]}",
                                 "{targets: {matchLabels: {zone: a}}, expires: tomorrow}"}) {
    const std::string text =
        "apiVersion: balancer.x-k8s.io/v1alpha1\nkind: Evacuation\nmetadata: {name: x}\nspec: " + spec;
    EXPECT_PRED2(contains, try_kubectl({"create", "--dry-run=server", "-f", "-"}, text).err, "is invalid") << spec;
    EXPECT_PRED2(contains, run({ballast_binary(), "validate", "-f", "-"}, {.input = text}).err, ":4: spec.") << spec;
  }
}

TEST_F(Evacuating, ReadsNodeAffinityAndPicksBalancersByLabel) {
  create(merged(deployment("a"), R"(spec: {template: {spec: {affinity: {nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [
      {key: rack, operator: In, values: [r1]}]}]}}}}}})"));
  create(deployment("b"));
  create(balancer({.replicas = 4}));
  start_daemon();
  const LocalEvacuation evacuation(*this, "rack: r1", "{balancers: {matchLabels: {tier: front}}}");
  AWAIT_EQ(evacuation.reason(), "NoMatch");
  ASSERT_TRUE(balanced());
  patch(kBalancers, "web", "metadata: {labels: {tier: front}}");
  AWAIT_EQ(sizes(), "0/4");
}

TEST_F(Evacuating, WithoutThePermissionTheRestWorksAndTheLogSaysSoOnce) {
  FaultProxy proxy(plane());
  proxy.refuse("/evacuations", 403);
  ASSERT_NO_FATAL_FAILURE(begin({.kubeconfig = proxy.kubeconfig()}));
  AWAIT(proxy.count("/evacuations") >= 3);
  const std::string logs = daemon().logs();
  EXPECT_PRED2(contains, logs, "No Evacuation will begin or end");
  EXPECT_EQ(logs.find("No Evacuation"), logs.rfind("No Evacuation"));
  EXPECT_TRUE(daemon().ready());
  daemon().stop();
}

class EvacuatingWithoutCrd : public Evacuating {
 protected:
  EvacuatingWithoutCrd() : Evacuating({"--no-crds"}) { install_crds(balancer_crd()); }
};

TEST_F(EvacuatingWithoutCrd, WorksOnceItIsInstalledAndEndsWhenItIsDeleted) {
  ASSERT_NO_FATAL_FAILURE(begin());
  EXPECT_TRUE(daemon().logged("`ballast evacuate` will not work"));
  EXPECT_PRED2(contains, evacuate({"zone=a"}).err, "no CRD for Evacuations");
  install_crds(api::read_file(source_dir() / "deploy/crds/evacuations.yaml"));
  EXPECT_EQ(evacuate({"zone=a", "--wait"}).exit_code, 0);
  kubectl({"delete", "crd", "evacuations.balancer.x-k8s.io"});
  AWAIT_EQ(sizes(), "2/2/2");
}

class Groups : public ClusterTest {
 protected:
  /// The played kubelet goes by the first label, and so tells the pools apart.
  void create_pool(const std::string& name) {
    create(merged(
        deployment(name),
        fmt::format("spec: {{template: {{spec: {{nodeSelector: {{pool: {}, zone: {}}}}}}}}}", name, name.front())));
  }

  void begin() {
    for (const char* name : {"a-spot", "a-steady", "b-spot", "b-steady"}) {
      create_pool(name);
    }
    create(balancer({.replicas = 8,
                     .targets = {"a-spot", "a-steady", "b-spot", "b-steady"},
                     .fallback = "{startupTimeoutSeconds: 3, recoverySeconds: 1}",
                     .spec = "policy: {groupBy: zone, proportions: {targetProportions: {a-spot: 3, b-spot: 3}}}"}));
    start_daemon();
    AWAIT_EQ(sizes(), "3/1/3/1");
    ASSERT_TRUE(balanced());
  }
};

TEST_F(Groups, ALostSpotPoolIsCoveredInItsOwnZone) {
  ASSERT_NO_FATAL_FAILURE(begin());
  EXPECT_EQ(text_at(target_status("a-steady"), "/group"), "zone=a");
  Recorder recorder(*this);
  set_zone("a-spot", {.capacity = 0});
  AWAIT_EQ(sizes(), "1/4/3/1");
  set_zone("a-spot", {});
  AWAIT_EQ(sizes(), "3/1/3/1");
  EXPECT_EQ(recorder.history("b-spot"), std::vector{3});
  EXPECT_EQ(recorder.history("b-steady"), std::vector{1});
}

TEST_F(Groups, AMissingLabelStallsTheBalancerAndChangesNothing) {
  ASSERT_NO_FATAL_FAILURE(begin());
  Recorder recorder(*this);
  patch(kDeployments, "b-spot", "spec: {template: {spec: {nodeSelector: {zone: null}}}}");
  AWAIT(contains(text_at(condition("Stalled"), "/message"), R"(target "b-spot" needs the label "zone")"));
  patch(kBalancers, "web", "spec: {replicas: 16}");
  AWAIT_EQ(number_at(condition("Stalled"), "/observedGeneration"), 2);
  EXPECT_EQ(recorder.writes(), "");
  patch(kDeployments, "b-spot", "spec: {template: {spec: {nodeSelector: {zone: b}}}}");
  AWAIT_EQ(sizes(), "6/2/6/2");
}

TEST_F(Groups, AWorkloadThatIsDeletedKeepsItsGroupThroughARestart) {
  ASSERT_NO_FATAL_FAILURE(begin());
  daemon().stop();
  remove(kDeployments, "a-spot");
  start_daemon();
  AWAIT_EQ(sizes(), "4/3/1");
}

}  // namespace
}  // namespace ballast::test
