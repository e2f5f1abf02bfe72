// Many services out of a zone and back, with the real scheduler. docs/reference/performance.md has the figures.

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "test/integration/harness/nodes.h"

namespace ballast::test {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kServices = 50;
constexpr int kReplicas = 3;
constexpr auto kStartTime = 5s;
const Strings kZones{"a", "b", "c"};

/// Follows every service's serving pods through one watch.
class Census {
 public:
  struct Figures {
    int serving = 0;
    int in_zone_a = 0;
    /// For each service that has been short, for how long.
    std::map<std::string, Seconds> shortfalls;
  };

  explicit Census(const Cluster& cluster) : background_(cluster.plane().kubeconfig()) {
    background_.call([&](kube::Client& client) {
      pods_ = std::make_unique<local::Mirror>(client, kube::WatchOptions{.path = kPods.path(cluster.name_space())},
                                              std::bind_front(&Census::count, this));
    });
  }
  ~Census() {
    background_.call([this](kube::Client&) { pods_.reset(); });
  }

  Figures read() {
    Figures copy;
    background_.call([&](kube::Client&) { copy = figures_; });
    return copy;
  }
  void forget_shortfalls() {
    background_.call([this](kube::Client&) { figures_.shortfalls.clear(); });
  }

 private:
  void count(const local::Mirror::Objects& pods) {
    const Seconds elapsed = Clock::now() - std::exchange(counted_at_, Clock::now());
    for (auto& [service, serving] : by_service_) {
      if (std::exchange(serving, 0) < kReplicas) {
        figures_.shortfalls[service] += elapsed;
      }
    }
    figures_.serving = figures_.in_zone_a = 0;
    for (const auto& [uid, pod] : pods) {
      if (serves(pod)) {
        ++by_service_[text_at(pod, "/metadata/labels/app")];
        ++figures_.serving;
        figures_.in_zone_a += text_at(pod, "/spec/nodeName").starts_with('a') ? 1 : 0;
      }
    }
  }

  std::map<std::string, int> by_service_;
  Clock::time_point counted_at_;
  Figures figures_;
  std::unique_ptr<local::Mirror> pods_;
  Background background_;
};

class FiftyServices : public NodeTest {
 protected:
  FiftyServices() {
    add_nodes(kZones, 1);
    for (const std::string& zone : concat(kZones, {"default"})) {
      set_zone(zone, {.start_delay = kStartTime});
    }
  }

  bool has_settled(int in_zone_a) {
    const Census::Figures now = census_.read();
    return now.serving == kServices * kReplicas && now.in_zone_a == in_zone_a;
  }

  /// Prints how the services fared from the start of `act` until they settled. Returns how many were short.
  std::size_t measure(std::string_view phase, int in_zone_a, const std::function<void()>& act) {
    census_.forget_shortfalls();
    const Clock::time_point began = Clock::now();
    act();
    EXPECT_TRUE(eventually([&] { return has_settled(in_zone_a); }, 3 * kPatience)) << census_.read().in_zone_a;
    const Seconds took = Clock::now() - began;
    const Census::Figures figures = census_.read();
    Seconds longest{};
    for (const auto& [service, shortfall] : figures.shortfalls) {
      longest = std::max(longest, shortfall);
    }
    fmt::print("{}: {:.0f} s; {} services were short, for up to {:.0f} s\n", phase, took.count(),
               figures.shortfalls.size(), longest.count());
    return figures.shortfalls.size();
  }

  Census census_{*this};
};

TEST_F(FiftyServices, LeaveAZoneAndReturnWithNoDip) {
  for (int number = 0; number < kServices; ++number) {
    const std::string app = fmt::format("s{}", number);
    BalancerPlan plan{
        .name = app, .app = app, .replicas = kReplicas, .targets = {}, .fallback = "startupTimeoutSeconds: 300"};
    for (const std::string& zone : kZones) {
      create(merged(deployment(zone, 1, app), fmt::format("metadata: {{name: {}-{}}}", app, zone)));
      plan.targets.emplace_back(zone.c_str(), fmt::format("scaleTargetRef: {{name: {}-{}}}", app, zone));
    }
    create(balancer(plan));
  }
  start_daemon({.all_namespaces = true});
  AWAIT(has_settled(kServices));
  const Strings evacuate{ballast_binary(), "evacuate", "--kubeconfig", plane().kubeconfig()};
  EXPECT_EQ(measure("Out", 0, [&] { output_of(concat(evacuate, {"zone=a"})); }), 0U);
  EXPECT_EQ(measure("Back", kServices, [&] { output_of(concat(evacuate, {"--undo", "a"})); }), 0U);
}

// This measures Kubernetes and not Ballast, so it runs only when asked for.
TEST_F(FiftyServices, DISABLED_AsPlainDeploymentsAreShortThroughADrain) {
  for (int number = 0; number < kServices; ++number) {
    const std::string app = fmt::format("s{}", number);
    create(merged(deployment(app, kReplicas, app), fmt::format(R"(spec: {{template: {{spec: {{nodeSelector: null,
      topologySpreadConstraints: [{{topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule,
        nodeTaintsPolicy: Honor, matchLabelKeys: [pod-template-hash], labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}}}})",
                                                               app)));
    create(budget("maxUnavailable: 1", app));
  }
  AWAIT(has_settled(kServices));
  EXPECT_GT(measure("Out, by drain", 0, [&] { EXPECT_TRUE(drain("a-1")); }), 0U);
  kubectl({"uncordon", "a-1"});
  HOLDS_EQ(census_.read().in_zone_a, 0, 3 * kStartTime);
  const auto restart = [&] {
    kubectl({"rollout", "restart", "deployment"});
    kubectl({"rollout", "status", "deployment"});
  };
  measure("Back, by uncordon and restart", kServices, restart);
  kubectl({"cordon", "a-1"});
  measure("Out, by cordon and restart", 0, restart);
}

}  // namespace
}  // namespace ballast::test
