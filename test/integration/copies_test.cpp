// What copies are made of, how they live and go, and what bad input does to them. journey_test.cpp has releases.

#include <fmt/core.h>
#include <boost/json/serialize.hpp>

#include "test/integration/harness/nodes.h"
#include "test/integration/harness/release.h"

namespace ballast::test {
namespace {

const std::string kOriginal =
    "{name: original, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}, standby: true, minReplicas: "
    "1}";

/// `more` is added to its `copy`.
std::string copy_in(const std::string& zone, const std::string& more = "") {
  return fmt::format("{{name: {0}, maxReplicas: 2, copy: {{of: original, nodeSelector: {{zone: {0}}}, {1}}}}}", zone,
                     more);
}

/// The targets and the policy of a spec with a copy in zone a, and these others.
std::string with_copies(const std::string& a, const std::string& others = copy_in("b")) {
  const std::string order = contains(others, "name: c") ? "a, b, c" : others.empty() ? "a" : "a, b";
  return fmt::format(
      "spec: {{targets: [{}, {}, {}], policy: {{policyName: priority, priorities: {{targetOrder: [{}]}}}}}}", kOriginal,
      a, others, order);
}

Json balancer_of(const std::string& spec = with_copies(copy_in("a"))) {
  return merged(balancer({.replicas = 5, .priority = true}), spec);
}

Outcome run_ballast(const Cluster& cluster, const Strings& arguments, const std::string& input = {}) {
  return run(concat(concat({ballast_binary()}, arguments),
                    {"--kubeconfig", cluster.plane().kubeconfig(), "-n", cluster.name_space()}),
             {.input = input});
}

class Copies : public ClusterTest {
 protected:
  void create_original(std::string_view changes = "{}") { create(merged(deployment("web", 5), changes)); }
  Outcome adopt(const std::string& zones) {
    return ballast({"adopt", "deployment/web", "--by=zone=" + zones, "--apply", "--timeout=2m"});
  }
  void create_quota(const std::string& hard) {
    create(yaml("{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {" + hard + "}}}"));
    AWAIT(!at(get({"", "v1", "resourcequotas"}, "quota"), "/status/used").is_null());
  }
  void start(const std::string& spec = with_copies(copy_in("a"))) {
    create_original();
    create(balancer_of(spec));
    start_daemon();
    ASSERT_TRUE(balanced());
    ASSERT_EQ(sizes(), "1/2/2");
  }
  Outcome ballast(const Strings& arguments, const std::string& input = {}) {
    return run_ballast(*this, arguments, input);
  }
  std::string stalled() {
    const Json found = condition("Stalled");
    return text_at(found, "/reason") + ": " + text_at(found, "/message");
  }
  Json pod_spec(const std::string& name) { return at(get(kDeployments, name), "/spec/template/spec"); }
  std::string owner(const std::string& name) {
    return text_at(get(kDeployments, name), "/metadata/ownerReferences/0/uid");
  }
  std::string uid(const std::string& name) { return text_at(get(kDeployments, name), "/metadata/uid"); }
};

TEST_F(Copies, AreTheOriginalWithTheirTargetsChanges) {
  create_original(R"(
metadata:
  labels: {team: shop, app.kubernetes.io/instance: web, kustomize.toolkit.fluxcd.io/name: web}
  annotations: {meta.helm.sh/release-name: web}
spec:
  minReadySeconds: 1
  template:
    spec:
      tolerations: [{key: old, operator: Exists}]
      containers: [{name: main, image: v1, env: [{name: KEPT, value: "1"}]}]
      topologySpreadConstraints:
      - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
      - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
)");
  create(balancer_of(with_copies(copy_in("a",
                                         "tolerations: [{key: spot, operator: Exists}], patch: {spec: {containers: "
                                         "[{name: main, env: [{name: ADDED, value: '2'}]}]}}"))));
  start_daemon();
  ASSERT_TRUE(balanced());
  const Json copy = get(kDeployments, "web-a");
  EXPECT_EQ(at(copy, "/metadata/labels"), yaml("{team: shop, balancer.x-k8s.io/copy-of: web}"));
  EXPECT_FALSE(contains(text_at(copy, "/metadata/annotations"), "helm"));
  EXPECT_EQ(at(copy, "/spec/selector/matchLabels"), yaml("{app: web, target: web, balancer.x-k8s.io/copy: web-a}"));
  EXPECT_EQ(owner("web-a"), uid("web"));
  const Json pod = pod_spec("web-a");
  EXPECT_EQ(at(pod, "/nodeSelector"), yaml("zone: a"));
  EXPECT_EQ(at(pod, "/tolerations"), yaml("[{key: old, operator: Exists}, {key: spot, operator: Exists}]"));
  EXPECT_EQ(items_at(pod, "/containers/0/env").size(), 2U);
  EXPECT_EQ(at(pod, "/topologySpreadConstraints"),
            yaml("[{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]"));
  EXPECT_EQ(items_at(pod_spec("web"), "/containers/0/env").size(), 1U);

  // As a webhook might. It lasts until the next release, which carries more than the template.
  kubectl({"set", "env", "deployment/web-b", "INJECTED=1"});
  daemon().stop();
  start_daemon();
  AWAIT(daemon().metric("ballast_release_halted"));
  HOLDS_EQ(items_at(pod_spec("web-b"), "/containers/0/env").size(), 2U, 1s);
  patch(kDeployments, "web", "spec: {minReadySeconds: null}");
  EXPECT_EQ(ballast({"rollout", "status", "web"}).exit_code, 0);
  EXPECT_EQ(items_at(pod_spec("web-b"), "/containers/0/env").size(), 1U);
  EXPECT_EQ(number_at(get(kDeployments, "web-b"), "/spec/minReadySeconds"), 0);
  EXPECT_TRUE(contains(ballast({"status"}).out, text_at(get(kBalancers, "web"), "/status/release/version")));
}

TEST_F(Copies, BelongToTheOriginalThroughItsReplacements) {
  ASSERT_NO_FATAL_FAILURE(start());
  const std::string first = uid("web-a");
  kubectl({"delete", "deployment", "web", "--cascade=orphan"});
  create_original();
  AWAIT_EQ(owner("web-a"), uid("web"));
  AWAIT_EQ(owner("web-b"), uid("web"));
  EXPECT_EQ(uid("web-a"), first);

  // Nothing serves now, so the copies do not wait for the new original's pods.
  set_zone("web", {.capacity = 0});
  kubectl({"delete", "deployment", "web"});
  AWAIT(list(kDeployments).empty() && ready() == 0);
  create_original("spec: {template: {spec: {containers: [{name: main, image: v2}]}}}");
  AWAIT_EQ(ready(), 4);

  remove(kBalancers, "web");
  HOLDS_EQ(ready(), 4, 2s);
}

TEST_F(Copies, ThatLeaveTheSpecAreEmptiedAndThenDeleted) {
  ASSERT_NO_FATAL_FAILURE(start());
  const Json smaller = balancer_of(with_copies(copy_in("a"), ""));
  const Outcome plan = ballast({"plan", "--live", "-f", "-"}, boost::json::serialize(smaller));
  EXPECT_TRUE(contains(plan.out, "Deployment/web-b stops being a target, and is emptied")) << plan.out << plan.err;
  Recorder recorder(*this);
  patch(kBalancers, "web", with_copies(copy_in("a"), ""));
  AWAIT_EQ(sizes(), "3/2");
  EXPECT_EQ(recorder.lowest_ready(), 5);
  AWAIT_EQ(items_at(get(kBalancers, "web"), "/status/targets").size(), 2U);
}

TEST_F(Copies, ThatAreMadeDuringABadReleaseGetTheLastGoodTemplate) {
  ASSERT_NO_FATAL_FAILURE(start());
  set_zone("web", {.health = Stage::kPullBackOff});
  kubectl({"set", "image", "deployment/web", "main=bad"});
  AWAIT_EQ(text_at(condition("Ready"), "/reason"), "Releasing");
  const std::string added = copy_in("b") + ", " + copy_in("c", "patch: {spec: {hostname: patched}}");
  const Outcome plan =
      ballast({"plan", "--live", "-f", "-"}, boost::json::serialize(balancer_of(with_copies(copy_in("a"), added))));
  EXPECT_TRUE(contains(plan.out, "Deployment/web-c is made")) << plan.out << plan.err;
  patch(kBalancers, "web", with_copies(copy_in("a"), added));
  patch(kBalancers, "web", "spec: {replicas: 7}");
  AWAIT_EQ(ready("balancer.x-k8s.io/copy=web-c"), 2);
  EXPECT_EQ(text_at(pod_spec("web-c"), "/containers/0/image"), "main");
  EXPECT_EQ(text_at(pod_spec("web-c"), "/hostname"), "patched");
}

TEST_F(Copies, APatchThatTheServerRefusesChangesNothing) {
  ASSERT_NO_FATAL_FAILURE(start());
  Recorder recorder(*this);
  for (const auto& [bad, word] : {std::pair{"{spec: {restartPolicy: Never}}", "restartPolicy"},
                                  {"{spec: {hostnme: x}}", "hostnme"},
                                  {"{spec: {containers: [{env: []}]}}", "merge key"}}) {
    patch(kBalancers, "web", with_copies(copy_in("a", std::string("patch: ") + bad)));
    const Outcome halted = ballast({"rollout", "status", "web", "--timeout=2m"});
    EXPECT_EQ(halted.exit_code, 1);
    EXPECT_TRUE(contains(halted.err, "ReleaseHalted: a (Deployment/web-a)") && contains(halted.err, word))
        << halted.err;
  }
  patch(kBalancers, "web",
        with_copies(copy_in("a"), copy_in("b") + ", " + copy_in("c", "patch: {spec: {hostname: A}}")));
  AWAIT(stalled().starts_with("CopyRefused: c (Deployment/web-c)")) << stalled();
  patch(kBalancers, "web", with_copies(copy_in("a"), "{name: b, copy: {of: a}}"));
  AWAIT(contains(stalled(), "is itself a copy")) << stalled();
  patch(kBalancers, "web", with_copies(copy_in("a")));
  ASSERT_TRUE(balanced());
  EXPECT_EQ(recorder.pods_made(), 0);
  EXPECT_EQ(recorder.writes(), "");
}

TEST_F(Copies, ANamesakeIsNeverTouchedAndStaysWithItsOwnBalancer) {
  create_original();
  create(deployment("web-a", 3));
  create(balancer_of());
  start_daemon();
  AWAIT(stalled().starts_with("NameTaken: a (Deployment/web-a)")) << stalled();
  EXPECT_EQ(size("web-a"), 3);
  create(balancer({.name = "younger", .replicas = 4, .targets = {"web-a"}}));
  AWAIT_EQ(size("web-a"), 4);
  remove(kBalancers, "younger");
  patch(kBalancers, "web", "spec: {targets: [" + kOriginal + "], policy: {priorities: {targetOrder: [original]}}}");
  AWAIT_EQ(sizes(), "5/4");
  EXPECT_TRUE(at(get(kDeployments, "web-a"), "/metadata/labels").is_null());
}

TEST_F(Copies, AMissingPermissionAndARecreateStrategyAreNamed) {
  // Its pods are still starting, so no floor keeps them.
  set_zone("web", {.start_delay = 1h});
  create_original("spec: {strategy: {type: Recreate}}");
  Recorder recorder(*this);
  create(balancer_of());
  start_daemon({.kubeconfig = account("ballast", R"(
- {apiGroups: [balancer.x-k8s.io, ""], resources: ["*"], verbs: ["*"]}
- {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments/scale], verbs: [get, update]}
)")});
  AWAIT(contains(stalled(), "CopyRefused") && contains(stalled(), "its strategy is Recreate")) << stalled();
  patch(kDeployments, "web", "spec: {strategy: {type: RollingUpdate}}");
  AWAIT(contains(stalled(), "CopyRefused") && contains(stalled(), "copies.enabled=true")) << stalled();
  EXPECT_EQ(recorder.writes(), "");
  set_zone("web", {});
  EXPECT_EQ(ballast({"eject", "web", "--timeout=2m"}).exit_code, 0);
  EXPECT_EQ(sizes(), "5");
}

TEST_F(Copies, AnHpaOnATargetIsContested) {
  ASSERT_NO_FATAL_FAILURE(start());
  kubectl({"autoscale", "deployment", "web", "--min=1", "--max=9"});
  AWAIT_EQ(text_at(condition("Contested"), "/reason"), "Autoscaled");
  kubectl({"delete", "hpa", "web"});
  AWAIT(condition("Contested").is_null());
}

TEST_F(Copies, AdoptRefusesWhileAToolManagesTheReplicasOrTheHpa) {
  const Strings adopt{"adopt", "deployment/web", "--by=zone=a,b"};
  apply(boost::json::serialize(deployment("web", 5)));
  kubectl({"apply", "--server-side", "--field-manager=flux", "-f", "-"},
          "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, spec: {maxReplicas: 9,"
          " scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}");
  const Outcome refused = ballast(concat(adopt, {"--apply"}));
  EXPECT_EQ(refused.exit_code, 1);
  for (const char* part : {R"("flux" manages the HPA)", R"("kubectl apply" manages the Deployment's replicas)",
                           "kind: Balancer, name: web}", "remove spec.replicas"}) {
    EXPECT_TRUE(contains(refused.err, part)) << refused.err;
  }
  EXPECT_TRUE(list(kBalancers).empty());

  const std::string printed = ballast(adopt).out;
  EXPECT_EQ(run({ballast_binary(), "validate", "-f", "-"}, {.input = printed}).err, "");
  const Outcome plan = run({ballast_binary(), "plan", "-f", "-", "-o=json"}, {.input = printed});
  EXPECT_EQ(at(yaml(plan.out), "/0/placement"), yaml("{original: 1, a: 2, b: 2}")) << plan.err;
}

TEST_F(Copies, AdoptingAgainKeepsTheTotalAndRetiresWhatIsLeftOver) {
  create_original();
  start_daemon();
  const Outcome first = adopt("a,b");
  ASSERT_EQ(first.exit_code, 0) << first.err;
  remove(kBalancers, "web");
  Recorder recorder(*this);
  EXPECT_EQ(adopt("a,b").exit_code, 0);
  EXPECT_EQ(sizes(), "1/2/2");
  EXPECT_EQ(recorder.writes(), "");

  remove(kBalancers, "web");
  const Outcome other = adopt("a,c");
  ASSERT_EQ(other.exit_code, 0) << other.err;
  AWAIT(get(kDeployments, "web-b").is_null());
  EXPECT_EQ(sizes(), "1/2/2");
  // The last copies are known for its own, though an earlier Balancer made one of them.
  patch(kBalancers, "web",
        "spec: {targets: [" + kOriginal + "], policy: {policyName: priority, groupBy: null, proportions: null, " +
            "priorities: {targetOrder: [original]}}}");
  AWAIT_EQ(sizes(), "5");
  EXPECT_EQ(recorder.lowest_ready(), 5);
}

TEST_F(Copies, AnAdoptionThatStallsIsUndoneAndLeavesTheHpaAlone) {
  create_original();
  kubectl({"autoscale", "deployment", "web", "--min=5", "--max=5"});
  AWAIT_EQ(ready(), 5);
  ASSERT_NO_FATAL_FAILURE(create_quota("count/deployments.apps: 2"));
  Recorder recorder(*this);
  start_daemon();
  const Outcome stalled = adopt("nowhere,elsewhere");
  EXPECT_EQ(stalled.exit_code, 1);
  EXPECT_TRUE(contains(stalled.err, "CopyRefused") && contains(stalled.err, "quota")) << stalled.err;
  EXPECT_FALSE(contains(stalled.out, "now scales")) << stalled.out;
  EXPECT_EQ(kubectl({"get", "hpa", "web", "-o=jsonpath={.spec.scaleTargetRef.kind}"}), "Deployment");
  EXPECT_TRUE(list(kBalancers).empty());
  EXPECT_EQ(sizes(), "5");
  EXPECT_EQ(recorder.lowest_ready(), 5);
  EXPECT_TRUE(contains(stalled.err, R"(no node has the label "zone=nowhere")")) << stalled.err;
}

TEST_F(Copies, EjectNamesASpecThatOnlyTheControllerCanSeeIsBad) {
  create_original();
  start_daemon();
  ASSERT_EQ(adopt("a,b").exit_code, 0);
  patch(kBalancers, "web", "spec: {policy: {groupBy: rack}}");
  const Outcome refused = ballast({"eject", "web", "--timeout=30s"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_TRUE(contains(refused.err, "mend the Balancer first: InvalidSpec") && contains(refused.err, "rack"))
      << refused.err;
}

TEST_F(Copies, EjectCountsInUnitsAndHandsNoHpaATotalOfThem) {
  std::string spec = with_copies(copy_in("a"));
  spec.replace(spec.find("standby"), 0, "units: 2, ");
  create_original();
  create(balancer_of(spec));
  start_daemon();
  ASSERT_TRUE(balanced());
  kubectl({"autoscale", "balancer", "web", "--min=5", "--max=5"});
  EXPECT_TRUE(contains(ballast({"eject", "web", "--timeout=30s"}).err, "delete the HPA"));
  kubectl({"delete", "hpa", "web"});
  EXPECT_EQ(ballast({"eject", "web", "--timeout=1m"}).exit_code, 0);
  EXPECT_EQ(sizes(), "3");
}

TEST_F(Copies, HelmFailsOnABadReleaseThoughTheStrategyLetsAReplicaBeUnavailable) {
  const ScratchDir chart;
  std::filesystem::create_directory(chart.path() / "templates");
  chart.write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
  const auto render = [&](const std::string& health) {
    chart.write("templates/web.yaml",
                boost::json::serialize(merged(deployment("web"),
                                              "spec: {replicas: null, strategy: {rollingUpdate: {maxUnavailable: 1}}, "
                                              "template: {metadata: {annotations: {played-kubelet/health: " +
                                                  health + "}}}}")));
  };
  const Release application{*this, name_space(), "web"};
  render("ready");
  ASSERT_EQ(application.helm("install", {chart.path()}).exit_code, 0);
  kubectl({"scale", "deployment/web", "--replicas=6"});
  start_daemon();
  ASSERT_EQ(adopt("a,b").exit_code, 0);
  render("crash-loop");
  const Outcome upgraded = application.helm("upgrade", {chart.path(), "--wait", "--timeout=5s"});
  EXPECT_TRUE(contains(upgraded.err, "deadline exceeded")) << upgraded.out << upgraded.err;
  EXPECT_EQ(sizes(), "2/2/2");
  EXPECT_GE(ready(), 5);
}

TEST_F(Copies, RollUnderAFullQuotaWithinTheDefaultStrategy) {
  create_original("spec: {replicas: 1}");
  start_daemon();
  ASSERT_EQ(adopt("a,b,c,d,e,f").exit_code, 0);
  patch(kBalancers, "web", "spec: {replicas: 12}");
  ASSERT_TRUE(balanced());
  ASSERT_NO_FATAL_FAILURE(create_quota("pods: 12"));
  Recorder recorder(*this);
  patch(kDeployments, "web", "spec: {template: {metadata: {annotations: {played-kubelet/health: crash-loop}}}}");
  AWAIT_EQ(recorder.pods_made(), 1);
  HOLDS_EQ(recorder.pods_made(), 1, 2s);
  EXPECT_EQ(recorder.lowest_ready(), 11);

  patch(kDeployments, "web", "spec: {template: {metadata: {annotations: null}, spec: {hostname: v2}}}");
  const Outcome released = ballast({"rollout", "status", "web", "--timeout=4m"});
  ASSERT_EQ(released.exit_code, 0) << released.out << released.err;
  AWAIT_EQ(ready(), 12);
  EXPECT_TRUE(std::ranges::all_of(list(kPods), [](const Json& pod) { return text_at(pod, "/spec/hostname") == "v2"; }));
  EXPECT_GE(recorder.lowest_ready(), 9);
  EXPECT_EQ(sizes(), "1/2/2/2/2/2/1");
}

TEST_F(Copies, AStatusThatNamesAnothersCopyHasNothingDeleted) {
  ASSERT_NO_FATAL_FAILURE(start());
  // As a Balancer that has been deleted leaves it.
  create(merged(deployment("web-other-a", 0), "metadata: {labels: {balancer.x-k8s.io/copy-of: other}}"));
  daemon().stop();
  kubectl({"patch", "balancer", "web", "--subresource=status", "--type=json", "-p",
           R"([{"op": "add", "path": "/status/release/copies/-", "value": {"deployment": "web-other-a"}}])"});
  start_daemon();
  AWAIT_EQ(items_at(get(kBalancers, "web"), "/status/release/copies").size(), 2U);
  EXPECT_FALSE(get(kDeployments, "web-other-a").is_null());
}

TEST_F(Copies, WhoeverMayWriteOnlyBalancersCanStartNoPodOfTheirOwn) {
  const std::string user = account("user", "[{apiGroups: [balancer.x-k8s.io], resources: ['*'], verbs: ['*']}]");
  const auto as_user = [&](const Strings& arguments, const std::string& input = {}) {
    return run(
        concat({kubernetes_program("kubectl"), "--kubeconfig", user, "--cache-dir=", "-n", name_space()}, arguments),
        {.input = input});
  };
  const auto edit = [&](const std::string& changes) {
    return as_user({"patch", "balancer", "web", "--type=merge", "-p", boost::json::serialize(yaml(changes))});
  };
  const auto is_refused = [](const Outcome& outcome) { return contains(outcome.err, "Deployments in the namespace"); };
  const std::string privileged = with_copies(copy_in("a", "patch: {spec: {hostPID: true}}"));
  const Strings create_it{"create", "--validate=false", "-f", "-"};
  // A new API server takes a moment to load its policies.
  AWAIT(is_refused(as_user(concat(create_it, {"--dry-run=server"}), boost::json::serialize(balancer_of()))));
  EXPECT_TRUE(is_refused(as_user(create_it, boost::json::serialize(balancer_of(privileged)))));
  ASSERT_EQ(as_user(create_it, boost::json::serialize(balancer({.replicas = 0}))).exit_code, 0);
  EXPECT_TRUE(is_refused(edit(privileged)));
  remove(kBalancers, "web");

  ASSERT_NO_FATAL_FAILURE(start());
  create(deployment("other"));
  Recorder recorder(*this);
  std::string repointed = with_copies(copy_in("a"));
  repointed.replace(repointed.find("name: web"), 9, "name: other");
  for (const std::string& changes :
       {privileged, repointed,
        "spec: {targets: [" + kOriginal + "], policy: {priorities: {targetOrder: [original]}}}"}) {
    EXPECT_TRUE(is_refused(edit(changes))) << changes;
  }
  // Status names retired copies, but only a label makes a Deployment one.
  daemon().stop();
  EXPECT_EQ(as_user({"patch", "balancer", "web", "--subresource=status", "--type=json", "-p",
                     R"([{"op": "add", "path": "/status/release/copies/-", "value": {"deployment": "other"}}])"})
                .exit_code,
            0);
  start_daemon();
  EXPECT_EQ(as_user({"scale", "balancer", "web", "--replicas=6"}).exit_code, 0);
  EXPECT_EQ(edit("spec: {replicas: 7}").exit_code, 0);
  AWAIT_EQ(ready(), 7);
  EXPECT_EQ(sizes(), "0/3/2/2");
  EXPECT_EQ(recorder.pods_made(), 2);
}

TEST_F(Copies, AStalledRolloutShowsInTargetsThatAreNoCopies) {
  create_deployments({"a", "b"});
  create(balancer({.replicas = 4, .fallback = "startupTimeoutSeconds: 60"}));
  start_daemon();
  ASSERT_TRUE(balanced());
  for (const char* name : {"a", "b"}) {
    patch(
        kDeployments, name,
        "spec: {progressDeadlineSeconds: 2, template: {metadata: {annotations: {played-kubelet/health: crash-loop}}}}");
  }
  AWAIT(stalled().starts_with("RolloutStalled: a (Deployment/a)") && contains(stalled(), "b (Deployment/b)"))
      << stalled();
  EXPECT_EQ(text_at(condition("Ready"), "/status"), "False");
  EXPECT_EQ(ready(), 4);
  kubectl({"rollout", "undo", "deployment/a", "deployment/b"});
  EXPECT_TRUE(balanced());
}

using CopiesOnNodes = NodeTest;

TEST_F(CopiesOnNodes, ACordonDoesNotExcuseAFailingRelease) {
  add_nodes({"web", "a", "b"}, 1);
  create(merged(deployment("web", 5), "spec: {progressDeadlineSeconds: 20}"));
  start_daemon();
  ASSERT_EQ(run_ballast(*this, {"adopt", "web", "--by=zone=a,b", "--apply", "--timeout=2m"}).exit_code, 0);
  patch(kDeployments, "web", "spec: {template: {metadata: {annotations: {played-kubelet/health: crash-loop}}}}");
  AWAIT(contains(kubectl({"get", "pods"}), "CrashLoopBackOff"));
  kubectl({"cordon", "web-1"});
  const Outcome halted = run_ballast(*this, {"rollout", "status", "web", "--timeout=2m"});
  EXPECT_TRUE(contains(halted.err, "ReleaseHalted: original (Deployment/web)")) << halted.out << halted.err;
  EXPECT_FALSE(contains(events(), "Released")) << events();
}

}  // namespace
}  // namespace ballast::test
