// From one Deployment to six copies, through releases good and bad, and back: with the real scheduler, HPA controller,
// kubectl and Helm, and with only the rights that the chart grants.

#include <fmt/core.h>

#include <csignal>

#include "test/integration/harness/nodes.h"
#include "test/integration/harness/release.h"

namespace ballast::test {
namespace {

const kube::Resource kAutoscalers{"autoscaling", "v2", "horizontalpodautoscalers"};

/// It sorts after `zone`, from which the played kubelet takes a pod's zone.
const std::string kCapacity = "zone.example.com/capacity";
/// Of the original, and then of on-demand and spot in each zone.
const std::string kSpread = "1/1/3/1/3/1/2";

constexpr std::string_view kApplication = R"(
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  progressDeadlineSeconds: 20
  strategy: {{ toJson .Values.strategy }}
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
      annotations: {{ toJson .Values.annotations }}
    spec:
      containers: [{name: main, image: v1}]
      topologySpreadConstraints:
      - {topologyKey: zone, maxSkew: 1, minDomains: 3, whenUnsatisfiable: DoNotSchedule,
         labelSelector: {matchLabels: {app: web}}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {selector: {matchLabels: {app: web}}, maxUnavailable: 25%}
)";

struct Variant {
  std::string name;
  /// 25% and 25%, in place of a surge of one pod.
  bool default_strategy = false;
  /// Whether the daemon is killed whenever it has written a Deployment.
  bool killed = false;
};

void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

class Journey : public NodeTest, public testing::WithParamInterface<Variant> {
 protected:
  Journey() : NodeTest({"--manager-flag", "--node-monitor-grace-period=20s"}) {}

  void SetUp() override {
    for (const std::string zone : {"a", "b", "c"}) {
      for (const std::string capacity : {"spot", "on-demand"}) {
        add_node(fmt::format("{}-{}", zone, capacity),
                 {.zone = zone, .labels = fmt::format("{{{}: {}}}", kCapacity, capacity)});
      }
    }
    Release{*this, "kube-system"}.install({"--set=crds.install=false,copies.enabled=true,replicas=1"});
    account_ = plane().login("kube-system", "ballast");
    start_daemon({.kubeconfig = account_});

    std::filesystem::create_directory(chart_.path() / "templates");
    chart_.write("Chart.yaml", "{apiVersion: v2, name: web, version: 1.0.0}");
    chart_.write("values.yaml", GetParam().default_strategy
                                    ? "{annotations: {}, strategy: {}}"
                                    : "{annotations: {}, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}");
    chart_.write("templates/web.yaml", std::string(kApplication));
    const Outcome installed = application_.helm("install", {chart_.path()});
    ASSERT_EQ(installed.exit_code, 0) << installed.err;
    kubectl({"autoscale", "deployment", "web", "--min=12", "--max=12"});
    AWAIT_EQ(ready(), 12);
  }

  void disturb() {
    if (GetParam().killed && (daemon().logged("Scaled ") || daemon().logged("Made ") || daemon().logged("Gave "))) {
      daemon().kill();
      start_daemon({.kubeconfig = account_});
      ++kills_;
    }
  }

  /// `interrupted_at` ends it once it has printed that.
  Outcome ballast(const Strings& arguments, std::string_view interrupted_at = "never") {
    Process command(concat(concat({ballast_binary()}, arguments),
                           {"--kubeconfig", plane().kubeconfig(), "--namespace", name_space(), "--timeout=4m"}));
    while (!command.wait(20ms)) {
      disturb();
      if (contains(command.out(), interrupted_at)) {
        command.signal(SIGKILL);
      }
    }
    return {*command.wait(), command.out(), command.err()};
  }
  void expect_success(const Strings& arguments) {
    const Outcome outcome = ballast(arguments);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  }
  void release(const std::string& image) {
    kubectl({"set", "image", "deployment/web", "main=" + image});
    expect_success({"rollout", "status", "web"});
  }

  /// Of each Deployment, by name.
  std::string images() {
    return kubectl({"get", "deployments", "-o=jsonpath={.items[*].spec.template.spec.containers[0].image}"});
  }
  int serving(const std::string& image) {
    return static_cast<int>(std::ranges::count_if(list(kPods, "app=web"), [&](const Json& pod) {
      return serves(pod) && text_at(pod, "/spec/containers/0/image") == image;
    }));
  }
  std::string autoscaled() { return text_at(get(kAutoscalers, "web"), "/spec/scaleTargetRef/kind"); }

  void adopt() {
    Recorder recorder(*this);
    ASSERT_NO_FATAL_FAILURE(expect_success(
        {"adopt", "deployment/web", "--by=zone", "--by=" + kCapacity + "=spot:70,on-demand:30", "--apply"}));
    EXPECT_EQ(sizes(), kSpread);
    EXPECT_EQ(recorder.lowest_ready(), 12);
    EXPECT_EQ(serving_nodes("balancer.x-k8s.io/copy=web-b-spot"), Strings(3, "b-spot"));
    EXPECT_EQ(autoscaled(), "Balancer");
    for (const int total : {13, 12}) {
      patch(kAutoscalers, "web", fmt::format("spec: {{minReplicas: {0}, maxReplicas: {0}}}", total));
      AWAIT_EQ(ready(), total);
    }
    AWAIT_EQ(number_at(get(kBudgets, "web"), "/status/expectedPods"), 12);
    ASSERT_TRUE(balanced());
  }

  void helm_fails_on_a_bad_release() {
    Recorder recorder(*this);
    const Strings bad{chart_.path(), "--set=annotations.played-kubelet/health=crash-loop", "--wait", "--timeout=5s"};
    const Outcome upgraded = application_.helm("upgrade", bad);
    EXPECT_NE(upgraded.exit_code, 0);
    EXPECT_TRUE(contains(upgraded.err, "deadline exceeded")) << upgraded.err;
    AWAIT_EQ(recorder.pods_made(), 1);
    ASSERT_EQ(application_.helm("rollback").exit_code, 0);
    ASSERT_NO_FATAL_FAILURE(expect_success({"rollout", "status", "web"}));
    EXPECT_EQ(recorder.pods_made(), 1);
    EXPECT_EQ(recorder.lowest_ready(), 12);
  }

  void release_a_good_image() {
    Recorder recorder(*this);
    ASSERT_NO_FATAL_FAILURE(release("v2"));
    EXPECT_EQ(serving("v2"), 12);
    EXPECT_LE(recorder.most_pods(), GetParam().default_strategy ? 15 : 13);
    EXPECT_EQ(recorder.lowest_ready(), 12);
    EXPECT_EQ(recorder.writes(), "");
  }

  void release_a_bad_image() {
    Recorder recorder(*this);
    set_zone("default", {.health = Stage::kPullBackOff});
    kubectl({"set", "image", "deployment/web", "main=bad"});
    EXPECT_EQ(try_kubectl({"rollout", "status", "deployment/web"}).exit_code, 1);
    const Outcome halted = ballast({"rollout", "status", "web"});
    EXPECT_EQ(halted.exit_code, 1);
    EXPECT_TRUE(contains(halted.err, "ReleaseHalted: original (Deployment/web): its new pods cannot start"))
        << halted.err;
    kubectl({"rollout", "undo", "deployment/web"});
    ASSERT_NO_FATAL_FAILURE(expect_success({"rollout", "status", "web"}));
    set_zone("default", {});
    EXPECT_EQ(recorder.pods_made(), 1);
    EXPECT_EQ(recorder.lowest_ready(), 12);
  }

  void fail_in_the_second_zone() {
    Recorder recorder(*this);
    set_zone("b", {.health = Stage::kPullBackOff});
    kubectl({"set", "image", "deployment/web", "main=v3"});
    const Outcome halted = ballast({"rollout", "status", "web"});
    EXPECT_EQ(halted.exit_code, 1);
    // With a surge of three, a zone's copies roll together.
    const bool together = GetParam().default_strategy;
    EXPECT_TRUE(contains(halted.err, together ? "ReleaseHalted: b-" : "ReleaseHalted: b-spot (Deployment/web-b-spot)"))
        << halted.err;
    daemon().kill();
    start_daemon({.kubeconfig = account_});
    AWAIT_EQ(daemon().metric("ballast_release_halted"), 1);
    EXPECT_EQ(daemon().metric("ballast_release_outdated_copies"), 4);
    EXPECT_EQ(images(), together ? "v3 v3 v3 v3 v3 v2 v2" : "v3 v3 v3 v2 v3 v2 v2");
    EXPECT_TRUE(contains(ballast({"eject", "web"}).err, "roll it back first"));

    kubectl({"rollout", "undo", "deployment/web"});
    ASSERT_NO_FATAL_FAILURE(expect_success({"rollout", "status", "web"}));
    set_zone("b", {});
    EXPECT_EQ(serving("v2"), 12);
    EXPECT_EQ(recorder.lowest_ready(), 12);
  }

  void release_around_an_evacuated_zone() {
    apply(
        "{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Evacuation, metadata: {name: a}, spec: {targets: {matchLabels: "
        "{zone: a}}}}");
    AWAIT_EQ(size("web-a-spot") + size("web-a-on-demand"), 0);
    ASSERT_NO_FATAL_FAILURE(release("v4"));
    // The spread constraint would put the original's new pod in the zone that is empty.
    AWAIT(serving_nodes().front().starts_with("b-") && ready() == 12);
    kubectl({"delete", "evacuation", "a"});
    AWAIT_EQ(sizes(), kSpread);
    AWAIT_EQ(serving("v4"), 12);
  }

  void silence_zone(char zone, bool silent) {
    for (const char* capacity : {"spot", "on-demand"}) {
      silence(fmt::format("{}-{}", zone, capacity), silent);
    }
  }

  /// The same application with no Balancer.
  void create_plain_twin() {
    Json twin = merged(deployment("plain", 12, "plain"), "spec: {progressDeadlineSeconds: 20}");
    const Json spec = at(get(kDeployments, "web"), "/spec");
    twin.at("spec").as_object()["strategy"] = spec.at("strategy");
    Json& pod = twin.at("spec").at("template").at("spec");
    pod = at(spec, "/template/spec");
    pod.at("topologySpreadConstraints").at(0).at("labelSelector") = yaml("matchLabels: {app: plain}");
    create(twin);
    AWAIT_EQ(ready("app=plain"), 12);
  }

  /// The original's spread constraint then admits only the dead zone. Its old pod dies too, or else serves on.
  void release_around_a_dead_zone() {
    patch(kBalancers, "web", "spec: {policy: {fallback: {recoverySeconds: 1}}}");
    ASSERT_NO_FATAL_FAILURE(create_plain_twin());
    const char own = serving_nodes("app=web,!balancer.x-k8s.io/copy").at(0).front();
    const char other = own == 'a' ? 'b' : 'a';
    const char dead = GetParam().default_strategy ? own : other;
    silence_zone(dead, true);
    AWAIT_EQ(text_at(condition("Ready"), "/reason"), "Covered");
    AWAIT_EQ(ready("app=plain"), 8);
    kubectl({"set", "image", "deployment/plain", "main=plain"});
    ASSERT_NO_FATAL_FAILURE(release("v5"));
    AWAIT_EQ(serving("v4"), 0);
    AWAIT_EQ(serving("v5"), 12);
    EXPECT_EQ(try_kubectl({"rollout", "status", "deployment/plain"}).exit_code, 1);
    remove(kDeployments, "plain");
    EXPECT_EQ(images(), "v5 v5 v5 v5 v5 v5 v5");
    silence_zone(dead, false);
    AWAIT_EQ(sizes(), kSpread);
    AWAIT(serving("v5") == 12 && ready() == 12);
  }

  void eject() {
    Recorder recorder(*this);
    EXPECT_NE(ballast({"eject", "web"}, /*interrupted_at=*/"drained").exit_code, 0);
    ASSERT_NO_FATAL_FAILURE(expect_success({"eject", "web"}));
    EXPECT_EQ(sizes(), "12");
    EXPECT_TRUE(list(kBalancers).empty());
    EXPECT_EQ(autoscaled(), "Deployment");
    EXPECT_EQ(recorder.lowest_ready(), 12);
  }

  ScratchDir chart_;
  Release application_{*this, name_space(), "web"};
  std::string account_;
  int kills_ = 0;
};

TEST_P(Journey, FromOneDeploymentToSixCopiesAndBack) {
  const Json before = get(kDeployments, "web");
  ASSERT_NO_FATAL_FAILURE(adopt());
  ASSERT_NO_FATAL_FAILURE(helm_fails_on_a_bad_release());
  ASSERT_NO_FATAL_FAILURE(release_a_good_image());
  ASSERT_NO_FATAL_FAILURE(release_a_bad_image());
  ASSERT_NO_FATAL_FAILURE(fail_in_the_second_zone());
  ASSERT_NO_FATAL_FAILURE(release_around_an_evacuated_zone());
  ASSERT_NO_FATAL_FAILURE(release_around_a_dead_zone());
  ASSERT_NO_FATAL_FAILURE(eject());

  kubectl({"set", "image", "deployment/web", "main=v1"});
  const Json after = get(kDeployments, "web");
  for (const char* part : {"/spec", "/metadata/uid", "/metadata/labels", "/metadata/ownerReferences"}) {
    EXPECT_EQ(at(after, part), at(before, part)) << part;
  }
  EXPECT_EQ(kills_ >= 8, GetParam().killed) << kills_;
}

INSTANTIATE_TEST_SUITE_P(Daemon, Journey,
                         testing::Values(Variant{.name = "LeftAlone"},
                                         Variant{.name = "KilledAtEachStep", .killed = true},
                                         Variant{.name = "WithTheDefaultStrategy", .default_strategy = true}),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ballast::test
