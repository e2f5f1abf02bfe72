// The chart and deploy/install.yaml, installed with real helm and kubectl.

#include "api/file.h"
#include "controller/kube/yaml/yaml.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/release.h"
#include "test/integration/harness/roomy_pool.h"

namespace ballast::test {
namespace {

const kube::Resource kLeases{"coordination.k8s.io", "v1", "leases"};
const kube::Resource kReplicaSets{"apps", "v1", "replicasets"};
const kube::Resource kReplicationControllers{"", "v1", "replicationcontrollers"};
const std::string kBalancerCrd = "crd/balancers.balancer.x-k8s.io";

std::string install_file() { return source_dir() / "deploy/install.yaml"; }

TEST(Chart, InstallYamlIsRenderedFromIt) {
  EXPECT_EQ(output_of({source_dir() / "deploy/local/render-install.sh"}) + "\n", api::read_file(install_file()))
      << "run `make manifests`";
}

TEST(Chart, PassesLintAndNamesTheImageOfThisVersion) {
  const Outcome lint = helm({"lint", "--strict", chart_dir(), "--set",
                             "serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true"});
  EXPECT_EQ(lint.exit_code, 0) << lint.out;
  const std::string version = output_of({ballast_binary(), "--version"});
  EXPECT_EQ(text_at(rendered("Deployment", {}), "/spec/template/spec/containers/0/image"),
            "ballast:" + version.substr(version.find(' ') + 1));
}

TEST(Chart, ForOneNamespaceHasNoClusterRole) {
  EXPECT_TRUE(rendered("ClusterRole", {"--set=watchNamespace=shop"}).is_null());
  EXPECT_FALSE(rendered("ClusterRole", {}).is_null());
}

TEST(Chart, RefusesBadValuesByName) {
  for (const std::string value : {"watchNamespce=shop", "watchNamespace=Shop", "logLevel=loud", "replicas=two",
                                  "extraTargets[0].resource=*,extraTargets[0].apiGroup=apps"}) {
    const Outcome outcome = helm({"template", chart_dir(), "--set", value});
    EXPECT_NE(outcome.exit_code, 0) << value;
    EXPECT_TRUE(contains(outcome.err, value.substr(0, value.find_first_of("=[")))) << outcome.err;
  }
}

TEST(Chart, CarriesEveryCrdWhenFetchedAsFluxDoesWithNoLinks) {
  using enum std::filesystem::copy_options;
  const ScratchDir scratch;
  std::filesystem::copy(chart_dir(), scratch.path() / "chart", recursive | skip_symlinks);
  ASSERT_EQ(helm({"package", scratch.path() / "chart", "--version=1.0.0", "--destination", scratch.path()}).exit_code,
            0);
  const Outcome crds = helm({"template", scratch.path() / "ballast-1.0.0.tgz", "--show-only=templates/crds.yaml"});
  ASSERT_EQ(crds.exit_code, 0) << crds.err;

  std::vector<Json> carried;
  for (const kube::Document& document : kube::read_yaml(crds.out)) {
    carried.push_back(at(document.value, "/spec"));
  }
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(source_dir() / "deploy/crds")) {
    EXPECT_EQ(std::erase(carried, at(yaml(api::read_file(file)), "/spec")), 1U) << file << ": run `make manifests`";
  }
  EXPECT_TRUE(carried.empty()) << "run `make manifests`";
}

class Install : public ClusterTest {
 protected:
  using ClusterTest::ClusterTest;

  /// A Balancer over one workload of each built-in kind, which claims a queue and leaves out `spec.replicas`.
  void create_service() {
    create(deployment("a", 3));
    create(stateful_set("b"));
    create(merged(deployment("c"), "kind: ReplicaSet"));
    create(balancer({.targets = {{"a", pool_.emplace(static_cast<Cluster&>(*this)).claim()},
                                 {"b", "scaleTargetRef: {kind: StatefulSet}"},
                                 {"c", "scaleTargetRef: {kind: ReplicaSet}"}}}));
  }

  void expect_spread(int each) {
    AWAIT_EQ(number_at(get(kReplicaSets, "c"), "/spec/replicas"), each);
    AWAIT_EQ(sizes(), std::to_string(each) + "/" + std::to_string(each));
    ASSERT_TRUE(balanced());
  }

  static void expect_probes_to_pass(const Release& release, const Daemon& daemon) {
    for (const char* probe : {"/livenessProbe/httpGet/path", "/readinessProbe/httpGet/path"}) {
      AWAIT(http_get(daemon.metrics_port(), text_at(release.container(), probe)).ok());
    }
  }

  /// Takes two replicas through every kind of request that the daemon makes.
  void expect_to_serve(const Release& release) {
    AWAIT_EQ(pods_of(release), 2U);
    Daemon leader = release.run();
    ASSERT_NO_FATAL_FAILURE(expect_spread(1));
    AWAIT(contains(events(), "Scaled"));
    AWAIT(pool_->served());
    Daemon standby = release.run();
    expect_probes_to_pass(release, leader);
    expect_probes_to_pass(release, standby);
    EXPECT_EQ(standby.metric("ballast_leader"), 0);
    expect_no_refusal(leader);

    leader.stop();
    patch(kBalancers, "web", "spec: {replicas: 6}");
    ASSERT_NO_FATAL_FAILURE(expect_spread(2));
    expect_no_refusal(standby);
  }

  static void expect_no_refusal(const Daemon& daemon) {
    EXPECT_GT(daemon.metric("ballast_api_requests_total", {R"(code="200")"}), 0);
    EXPECT_EQ(daemon.metric("ballast_api_requests_total", {R"(code="403")"}), std::nullopt);
    EXPECT_FALSE(daemon.logged("Polling"));
  }

  void expect_no_more_than_it_needs(const Release& release) {
    EXPECT_TRUE(release.may({"update", "deployments", "--subresource=scale"}));
    EXPECT_FALSE(release.may({"patch", "deployments"}));
    EXPECT_FALSE(release.may({"delete", "pods"}));
    EXPECT_FALSE(release.may({"patch", "nodes"}));
    EXPECT_FALSE(release.may({"list", "secrets"}));
    EXPECT_FALSE(release.may({"update", "leases/kube-scheduler", "--namespace", release.name_space}));
  }

  void expect_service_to_outlive(const Release& release) {
    AWAIT_EQ(pods_of(release), 0U);
    EXPECT_EQ(kubectl({"get", kBalancerCrd, "-o=jsonpath={.metadata.deletionTimestamp}"}), "");
    EXPECT_EQ(number_at(get(kBalancers, "web"), "/spec/replicas"), 6);
    EXPECT_EQ(ready(), 6);
  }

  /// Those that admission has let in.
  std::size_t pods_of(const Release& release) {
    const kube::Response pods = send({.path = kPods.path(release.name_space),
                                      .query = {{"labelSelector", "app.kubernetes.io/instance=" + release.name}}});
    return items_at(yaml(pods.body), "/items").size();
  }

  std::optional<RoomyPool> pool_;
};

class InstallClusterWide : public Install {
 protected:
  InstallClusterWide() : Install({"--no-crds"}) {}

  void await_crds() { kubectl({"wait", "--for=condition=Established", "--timeout=2m", "crd", "--all"}); }

  const Release release_{*this, "kube-system"};
};

TEST_F(InstallClusterWide, WithHelm) {
  release_.install();
  await_crds();
  create_service();
  ASSERT_NO_FATAL_FAILURE(expect_to_serve(release_));
  expect_no_more_than_it_needs(release_);

  // Neither an upgrade that drops the CRDs from the release nor an uninstall may delete them.
  release_.install({"--set=crds.install=false"});
  release_.install({"--set=crds.install=true"});
  ASSERT_EQ(release_.helm("uninstall").exit_code, 0);
  expect_service_to_outlive(release_);
  EXPECT_EQ(release_.helm("install", {chart_dir()}).exit_code, 0);
}

TEST_F(InstallClusterWide, WithKubectl) {
  kubectl({"apply", "--server-side", "--force-conflicts", "-f", source_dir() / "deploy/crds"});
  kubectl({"apply", "-f", install_file()});
  await_crds();
  create_service();
  ASSERT_NO_FATAL_FAILURE(expect_to_serve(release_));

  kubectl({"delete", "-f", install_file()});
  expect_service_to_outlive(release_);
}

TEST_F(Install, ForOneNamespaceFromAnotherThatAllowsOnlyRestrictedPods) {
  Cluster home(ControlPlane::shared());
  kubectl({"label", "namespace", home.name_space(), "pod-security.kubernetes.io/enforce=restricted"});
  const Release release{*this, home.name_space()};
  release.install({"--set=crds.install=false,poolAccess=true,evacuationAccess=true,nodeAccess=true,watchNamespace=" +
                   name_space()});
  create_service();
  ASSERT_NO_FATAL_FAILURE(expect_to_serve(release));
  expect_no_more_than_it_needs(release);
  EXPECT_FALSE(release.may({"list", "pods", "--namespace=default"}));
}

TEST_F(Install, AnExtraKindIsScaledOnceItIsListed) {
  const Release release{*this, name_space()};
  release.install({"--set=crds.install=false,watchNamespace=" + name_space()});
  create(deployment("a"));
  create(merged(deployment("b"), "{apiVersion: v1, kind: ReplicationController, spec: {selector: null}}"));
  create(balancer(
      {.replicas = 4, .targets = {"a", {"b", "scaleTargetRef: {apiVersion: v1, kind: ReplicationController}"}}}));
  const Daemon controller = release.run();
  AWAIT_EQ(text_at(target_status("b"), "/obstacle"), "Unreadable");
  // One tenant's choice of kind must not hold up a rollout of the controller.
  expect_probes_to_pass(release, controller);

  release.install({"--reset-then-reuse-values",
                   R"(--set-json=extraTargets=[{"apiGroup":"","resource":"replicationcontrollers"}])"});
  ASSERT_TRUE(balanced());
  EXPECT_EQ(number_at(get(kReplicationControllers, "b"), "/spec/replicas"), 2);
  EXPECT_TRUE(release.may({"watch", "replicationcontrollers"}));
}

TEST_F(Install, ReleasesWithSelectorsEachLeadTheirOwnBalancers) {
  const Release canary{*this, name_space(), "ballast-canary"};
  const Release rest{*this, name_space()};
  const std::string values = "--set=crds.install=false,watchNamespace=" + name_space();
  canary.install({values, "--set-literal=selector=track in (canary, beta)"});
  rest.install({values, "--set-literal=selector=track notin (canary, beta)"});
  create_deployments({"a", "b"});
  create(merged(balancer({.replicas = 2}), "metadata: {labels: {track: canary}}"));

  const Daemon rest_leader = rest.run();
  AWAIT(rest_leader.ready() && rest_leader.metric("ballast_leader") == 1);
  EXPECT_EQ(rest_leader.metric("ballast_balancers"), 0);
  const Daemon canary_leader = canary.run();
  ASSERT_TRUE(balanced());
  EXPECT_EQ(list(kLeases).size(), 2U);
}

}  // namespace
}  // namespace ballast::test
