// Whatever goes wrong between the daemon and the cluster, it ends converged and makes no wrong write on the way.

#include <csignal>

#include "api/file.h"
#include "test/integration/harness/fault_proxy.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

/// Two targets of two replicas each, and a proxy that works until it is told not to.
class Faults : public ClusterTest {
 protected:
  Faults() = default;
  explicit Faults(const Strings& plane_options) : ClusterTest(plane_options) {}

  void TearDown() override {
    const std::string process = "/proc/" + std::to_string(daemon().pid());
    // A sanitizer keeps freed memory on purpose.
    if (daemon().running() && !contains(api::read_file(process + "/maps"), "libasan")) {
      const std::string status = api::read_file(process + "/status");
      EXPECT_LT(std::stoi(status.substr(status.find("VmHWM:") + 6)), 80 << 10) << "KiB at the peak";
    }
    daemon().stop();
  }

  void begin(const DaemonOptions& options) {
    create_deployments({"a", "b"});
    create(balancer({.replicas = 4}));
    start_daemon(options);
    AWAIT_EQ(sizes(), "2/2");
    AWAIT(daemon().ready());
  }
  void begin() {
    begin({.kubeconfig = proxy_.kubeconfig()});
    ASSERT_TRUE(balanced());
  }

  void ask_for(int replicas) { patch(kBalancers, "web", fmt::format("spec: {{replicas: {}}}", replicas)); }
  bool stale(const std::string& resource) {
    return daemon().metric("ballast_watch_stale", {"resource=\"" + resource}) == 1;
  }
  double restarts(const std::string& reason, const std::string& resource = "") {
    return daemon()
        .metric("ballast_watch_restarts_total", {"reason=\"" + reason, "resource=\"" + resource})
        .value_or(0);
  }
  double answers(int code) {
    return daemon().metric("ballast_api_requests_total", {fmt::format("code=\"{}\"", code)}).value_or(0);
  }

  void weather_storm_of(int code) {
    begin();
    Recorder recorder(*this);
    proxy_.refuse("", code);
    proxy_.cut("");
    ask_for(6);
    AWAIT(answers(code) >= 4);
    EXPECT_FALSE(daemon().ready());

    proxy_.refuse("PUT ", code);
    AWAIT(proxy_.count("PUT ") > 0 && daemon().ready());
    const auto since = std::chrono::steady_clock::now();
    const int before = proxy_.count("");
    HOLDS_EQ(sizes(), "2/2", 3s);
    EXPECT_LE(proxy_.count("") - before, 10 * ((std::chrono::steady_clock::now() - since) / 1s))
        << "it does not back off";

    proxy_.heal();
    expect_growth_alone(recorder);
  }

  void expect_growth_alone(Recorder& recorder) {
    AWAIT_EQ(sizes(), "3/3");
    AWAIT(daemon().ready());
    EXPECT_EQ(recorder.history("a"), (std::vector{2, 3}));
    EXPECT_EQ(recorder.history("b"), (std::vector{2, 3}));
  }

  FaultProxy proxy_{plane()};
};

TEST_F(Faults, AStormOf429) { weather_storm_of(429); }
TEST_F(Faults, AStormOf500) { weather_storm_of(500); }

TEST_F(Faults, AStaleViewShrinksNothingAndShows) {
  begin();
  Recorder recorder(*this);
  proxy_.refuse("/pods", 503);
  proxy_.cut("/pods");
  AWAIT(stale("pods"));
  EXPECT_TRUE(contains(http_get(daemon().metrics_port(), "/readyz").body, "pods is stale"));
  EXPECT_TRUE(http_get(daemon().metrics_port(), "/healthz").ok());

  ask_for(2);
  HOLDS_EQ(sizes(), "2/2", 2s);
  proxy_.heal();
  AWAIT_EQ(sizes(), "1/1");
  EXPECT_FALSE(stale("pods"));
  AWAIT_EQ(ready(), 2);
  EXPECT_EQ(recorder.lowest_ready(), 2);
}

TEST_F(Faults, AShrinkThatWasToldToWaitIsWithheldOnceTheViewIsStale) {
  begin();
  proxy_.set_rule([](const WireRequest& request) {
    return request.has("/scale") ? std::optional(http_response(429, "", "Retry-After: 4\r\n")) : std::nullopt;
  });
  ask_for(2);
  AWAIT(answers(429) >= 2);
  proxy_.set_rule([refusals = 0](const WireRequest& request) mutable {
    refusals += request.has("/pods") ? 1 : 0;
    // Writes get through only once the daemon has surely seen its watch fail.
    return request.has("/pods") || refusals == 0 ? std::optional(http_response(503)) : std::nullopt;
  });
  proxy_.cut("/pods");
  HOLDS_EQ(sizes(), "2/2", 6s);
  proxy_.heal();
  AWAIT_EQ(sizes(), "1/1");
}

TEST_F(Faults, HalfOpenConnectionsAreGivenUp) {
  begin({.flags = {"--watch-timeout-sec=2"}, .kubeconfig = proxy_.tls_kubeconfig()});
  Recorder recorder(*this);
  proxy_.go_silent();
  ask_for(6);
  expect_growth_alone(recorder);
  EXPECT_GE(restarts("resume"), 1);
}

TEST_F(Faults, ATruncatedFrameIsNotApplied) {
  begin();
  Recorder recorder(*this);
  const Json emptied = merged(get(kBalancers, "web"), "spec: {replicas: 0}");
  ASSERT_EQ(proxy_.inject("balancers", R"({"type":"MODIFIED","object":)" + text_at(emptied, "")), 1);
  ASSERT_EQ(proxy_.inject("pods", std::string("\0\0\1\0\n\7DELETED", 13)), 1);
  proxy_.cut("watch=true");
  ask_for(6);
  expect_growth_alone(recorder);
  EXPECT_GE(restarts("resume"), 3);
}

TEST_F(Faults, MalformedFramesCauseANewList) {
  begin();
  Recorder recorder(*this);
  for (const auto& [resource, bytes] : kube::StringPairs{
           {"pods", std::string("\0\0\0\3\xFF\xFF\xFF", 7)},
           {"deployments", "<html>Bad gateway</html>"},
           {"balancers", "{\"type\":\"DELETED\",\"object\":{\"metadata\":{\"resourceVersion\":\"1\"},\"spec\":[}]}\n"},
           {"balancers", std::string(20 << 20, 'x')}}) {
    const double before = restarts("relist", resource);
    ASSERT_EQ(proxy_.inject(resource, bytes), 1);
    AWAIT(restarts("relist", resource) > before && daemon().ready());
  }
  ask_for(6);
  expect_growth_alone(recorder);
}

TEST_F(Faults, AListThatIsCutShortDeletesNothing) {
  begin();
  Recorder recorder(*this);
  proxy_.set_rule([](const WireRequest& request) {
    const auto partial = http_response(200, R"({"metadata":{"resourceVersion":"1"},"items":[)");
    return request.has("limit=") ? std::optional(partial) : std::nullopt;
  });
  const int lists = proxy_.count("/pods?limit=");
  proxy_.inject("pods", "garbage");
  AWAIT(proxy_.count("/pods?limit=") >= lists + 2);
  EXPECT_TRUE(stale("pods"));
  EXPECT_EQ(daemon().metric("ballast_pods"), 4);
  proxy_.heal();
  ask_for(6);
  expect_growth_alone(recorder);
}

TEST_F(Faults, ConflictingWritesAreMadeAgain) {
  begin();
  Recorder recorder(*this);
  // With an old resource version, it is the real server that refuses.
  proxy_.set_rule([](WireRequest& request) {
    const std::string field = R"("resourceVersion":")";
    if (const auto found = request.body.find(field); found != std::string::npos) {
      const auto start = found + field.size();
      const auto digits = request.body.find('"', start) - start;
      request.body.replace(start, digits, std::string(digits - 1, '0') + '1');
    }
    return std::nullopt;
  });
  ask_for(6);
  AWAIT(answers(409) >= 6);
  EXPECT_EQ(sizes(), "2/2");
  proxy_.heal();
  expect_growth_alone(recorder);
  EXPECT_TRUE(balanced());
}

TEST_F(Faults, ATargetGrowsThoughItsWatchIsAlwaysBehind) {
  // A watch that selects nothing stays open and brings no new version.
  proxy_.set_rule([](WireRequest& request) {
    if (request.has("/deployments?") && request.has("watch=true")) {
      request.head.insert(request.head.find('?') + 1, "labelSelector=nothing&");
    }
    return std::nullopt;
  });
  begin();
  Recorder recorder(*this);
  ask_for(6);
  expect_growth_alone(recorder);
  EXPECT_GE(answers(409), 3);
}

TEST_F(Faults, APermissionIsRevokedAndRestored) {
  const kube::Resource roles{"rbac.authorization.k8s.io", "v1", "roles"};
  const std::string all = "[{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]";
  begin({.flags = {"--watch-timeout-sec=1"}, .kubeconfig = account("ballast", all)});
  Recorder recorder(*this);

  patch(roles, "ballast", "rules: [{apiGroups: [apps, balancer.x-k8s.io], resources: ['*'], verbs: ['*']}]");
  AWAIT(stale("pods") && daemon().logged("cannot watch resource \"pods\""));
  EXPECT_TRUE(daemon().logged("grant it"));

  patch(roles, "ballast", "rules: [{apiGroups: ['*'], resources: ['*'], verbs: [get, list, watch]}]");
  AWAIT(daemon().ready());
  ask_for(6);
  AWAIT(daemon().logged("cannot update resource \"deployments/scale\""));

  patch(roles, "ballast", "rules: " + all);
  expect_growth_alone(recorder);
}

TEST_F(Faults, AKillInTheMiddleOfAMoveLosesNoCapacity) {
  create_deployments({"a", "b"});
  create(balancer({.replicas = 4, .priority = true}));
  start_daemon();
  ASSERT_TRUE(balanced());
  Recorder recorder(*this);
  set_zone("b", {.capacity = 1});
  patch(kBalancers, "web", "spec: {policy: {priorities: {targetOrder: [b, a]}}}");
  AWAIT_EQ(sizes(), "3/4");

  daemon().kill();
  start_daemon();
  AWAIT(daemon().ready());
  HOLDS_EQ(sizes(), "3/4", 1s);
  set_zone("b", {});
  AWAIT_EQ(sizes(), "0/4");
  EXPECT_EQ(recorder.lowest_ready(), 4);
  EXPECT_EQ(recorder.history("b"), (std::vector{0, 4}));
}

TEST_F(Faults, TheMetricsPortOutlastsSlowOversizedAndNumerousClients) {
  begin();
  kube::Loop loop;
  std::list<HttpPeer> crowd;
  const Strings requests{"", "GET /metr", "GET /" + std::string(100'000, 'a'), "GET /metrics HTTP/1.1\r\n\r\n"};
  for (std::size_t client = 0; client < 600; ++client) {
    HttpPeer& peer = crowd.emplace_back(loop, kube::Endpoint{"127.0.0.1", std::to_string(daemon().metrics_port())});
    ASSERT_TRUE(loop.run_until([&] { return peer.connected; }, kPatience));
    peer.send(requests[client % requests.size()]);
  }
  EXPECT_TRUE(daemon().ready());
  EXPECT_EQ(daemon().metric("ballast_balancers"), 1);
  ask_for(6);
  AWAIT_EQ(sizes(), "3/3");
}

/// With no controller manager, a Deployment's generation counts the writes to it.
class ServerFaults : public Faults {
 protected:
  ServerFaults() : Faults({"--no-controller-manager"}) {}

  void expect_one_more_write_each() {
    AWAIT_EQ(sizes(), "3/3");
    AWAIT(daemon().ready());
    for (const Json& workload : list(kDeployments)) {
      EXPECT_EQ(number_at(workload, "/metadata/generation"), 3);
    }
  }
};

TEST_F(ServerFaults, TheApiServerIsKilledAndRestarted) {
  begin({});
  plane().kill_apiserver();
  AWAIT(stale("pods") && stale("balancers"));
  EXPECT_FALSE(daemon().ready());
  plane().start_apiserver();
  ask_for(6);
  expect_one_more_write_each();
}

TEST_F(ServerFaults, DeletesMissedBeforeACompactionAreFoundByANewList) {
  begin({.kubeconfig = proxy_.kubeconfig()});
  create(balancer({.name = "doomed", .app = "doomed", .replicas = 0, .targets = {"c", "d"}}));
  create(yaml("{apiVersion: v1, kind: Pod, metadata: {name: doomed}, spec: {containers: [{name: c, image: c}]}}"));
  AWAIT(daemon().metric("ballast_balancers") == 2 && daemon().metric("ballast_pods") == 1);

  daemon().signal(SIGSTOP);
  proxy_.cut("");
  remove(kBalancers, "doomed");
  remove(kPods, "doomed");
  AWAIT(list(kPods).empty());
  ask_for(6);
  plane().compact();
  plane().kill_apiserver();
  plane().start_apiserver();
  daemon().signal(SIGCONT);

  expect_one_more_write_each();
  AWAIT(daemon().metric("ballast_balancers") == 1 && daemon().metric("ballast_pods") == 0);
  EXPECT_GE(restarts("relist", "pods"), 1);
  EXPECT_FALSE(contains(daemon().scrape(), "doomed"));
}

class CrdFaults : public Faults {
 protected:
  CrdFaults() : Faults({"--no-controller-manager", "--no-crds"}) {}
};

TEST_F(CrdFaults, TheCrdIsInstalledLateAndThenDeleted) {
  create_deployments({"a", "b"});
  start_daemon();
  AWAIT(answers(404) >= 6);
  const std::string logs = daemon().logs();
  EXPECT_TRUE(contains(logs, "no CRD balancers.balancer.x-k8s.io. Install it"));
  EXPECT_EQ(logs.find("no CRD"), logs.rfind("no CRD"));
  EXPECT_FALSE(daemon().ready());

  install_crds(balancer_crd());
  create(balancer({.replicas = 4}));
  AWAIT_EQ(sizes(), "2/2");

  kubectl({"delete", "crd", "balancers.balancer.x-k8s.io"});
  AWAIT(stale("balancers"));
  EXPECT_EQ(daemon().metric("ballast_balancers"), 0);
  EXPECT_EQ(sizes(), "2/2");

  install_crds(balancer_crd());
  create(balancer({.replicas = 6}));
  AWAIT_EQ(sizes(), "3/3");
  AWAIT(daemon().ready());
}

}  // namespace
}  // namespace ballast::test
