// In an incident that substitutes cannot mend, the service is whole as soon as the same workloads left alone.

#include <fmt/core.h>

#include <algorithm>

#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

using Clock = std::chrono::steady_clock;

const Strings kTargets{"a", "b", "c"};
/// Several timeouts.
constexpr auto kSlowStart = 8s;
/// For a loaded machine. Starting any pod over again costs more.
constexpr auto kSlack = 3s;

/// The service `web` has a Balancer over a, b and c. The service `alone` has none, and zones that fare the same.
class NoHarm : public ClusterTest {
 protected:
  static std::string twin_of(const std::string& target) { return "alone-" + target; }

  /// Each service has a resource of its own, and so can have a quota of its own.
  static std::string takes_a_slot(std::string_view app) {
    return fmt::format(
        "spec: {{template: {{spec: {{containers: [{{name: main, image: main,"
        " resources: {{limits: {{example.com/{}: 1}}}}}}]}}}}}}",
        app);
  }

  void share_quota(int pods) {
    create(
        yaml(fmt::format("{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: slots}}, spec: {{hard:"
                         " {{requests.example.com/web: {0}, requests.example.com/alone: {0}}}}}}}",
                         pods)));
    AWAIT(!at(get({"", "v1", "resourcequotas"}, "slots"), "/status/used").is_null());
  }

  void start(int share, const std::string& fallback = "startupTimeoutSeconds: 2", std::string_view changes = "{}") {
    for (const std::string& target : kTargets) {
      create(merged(merged(deployment(target, share), takes_a_slot("web")), changes));
      create(merged(merged(deployment(twin_of(target), share, "alone"), takes_a_slot("alone")), changes));
    }
    AWAIT_EQ(ready("app"), 6 * share);
    create(balancer(
        {.replicas = 3 * share, .targets = {"a", "b", "c"}, .fallback = "{recoverySeconds: 2, " + fallback + "}"}));
    start_daemon();
    ASSERT_TRUE(balanced());
    Cluster& cluster = *this;
    web_.emplace(cluster);
    alone_.emplace(cluster, "app=alone");
  }

  void set_zones(const Zone& zone, const Strings& targets = kTargets) {
    for (const std::string& target : targets) {
      set_zone(target, zone);
      set_zone(twin_of(target), zone);
    }
  }

  void scale_up(int share) {
    patch(kBalancers, "web", fmt::format("spec: {{replicas: {}}}", 3 * share));
    for (const std::string& target : kTargets) {
      patch(kDeployments, twin_of(target), fmt::format("spec: {{replicas: {}}}", share));
    }
  }

  void release(const std::string& target) {
    for (const std::string& name : {target, twin_of(target)}) {
      patch(kDeployments, name, "spec: {template: {metadata: {annotations: {release: next}}}}");
    }
  }

  void expect_whole_as_soon_as_alone(int replicas) {
    AWAIT(ready("app=alone") >= replicas && ready() >= replicas);
    const auto later = web_->whole_since(replicas) - alone_->whole_since(replicas);
    EXPECT_LE(later / 1ms, kSlack / 1ms) << "milliseconds later than alone, after " << web_->writes();
  }

  void expect_no_cut_below(int share) {
    for (const std::string& target : kTargets) {
      const std::vector<int> sizes = web_->history(target);
      const auto reached = std::ranges::find_if(sizes, [&](int size) { return size >= share; });
      EXPECT_TRUE(std::all_of(reached, sizes.end(), [&](int size) { return size >= share; })) << web_->writes();
    }
  }

  std::string shares() { return fmt::format("{}/{}/{}", size("a"), size("b"), size("c")); }

  std::optional<Recorder> web_;
  std::optional<Recorder> alone_;
};

TEST_F(NoHarm, ASharedDependencysOutageCostsNoPod) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2, readinessTimeoutSeconds: 2"));
  set_zones({.warm_delay = kSlowStart, .health = Stage::kUnready});
  AWAIT_EQ(ready("app"), 0);
  EXPECT_TRUE(holds([&] { return shares() == "3/3/3"; }, 7s)) << web_->writes();
  set_zones({.warm_delay = kSlowStart});
  expect_whole_as_soon_as_alone(9);
  expect_no_cut_below(3);
  AWAIT_EQ(shares(), "3/3/3");
}

TEST_F(NoHarm, ASharedDependencysOutageUnderAFullQuotaCostsNoPod) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2, readinessTimeoutSeconds: 2"));
  ASSERT_NO_FATAL_FAILURE(share_quota(9));
  set_zones({.warm_delay = kSlowStart, .health = Stage::kUnready});
  AWAIT_EQ(ready("app"), 0);
  EXPECT_TRUE(holds([&] { return ready("app") == 0; }, 14s));
  set_zones({.warm_delay = kSlowStart});
  expect_whole_as_soon_as_alone(9);
  expect_no_cut_below(3);
}

// Law 1's exception, to be measured: a stuck pod gives up its place, and its zone then recovers.
TEST_F(NoHarm, DISABLED_AZonesOutageUnderAFullQuotaCostsOneStart) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2, readinessTimeoutSeconds: 2"));
  ASSERT_NO_FATAL_FAILURE(share_quota(9));
  set_zones({.warm_delay = kSlowStart});
  const auto began = Clock::now();
  set_zones({.warm_delay = kSlowStart, .health = Stage::kUnready}, {"a"});
  AWAIT_EQ(ready("app=alone"), 6);
  EXPECT_TRUE(holds([&] { return ready("app=alone") == 6; }, 14s));
  set_zones({.warm_delay = kSlowStart});
  AWAIT(ready("app=alone") >= 9 && ready() >= 9);
  fmt::print("whole after {} ms, and after {} ms alone: {}\n", (web_->whole_since(9) - began) / 1ms,
             (alone_->whole_since(9) - began) / 1ms, web_->writes());
  EXPECT_LE(web_->whole_since(9), alone_->whole_since(9) + kSlowStart + kSlack);
}

TEST_F(NoHarm, ZonesThatNoticeAnOutageSecondsApartDoNotGrow) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2, readinessTimeoutSeconds: 5"));
  for (const std::string& target : kTargets) {
    set_zones({.warm_delay = kSlowStart, .health = Stage::kUnready}, {target});
    HOLDS_EQ(shares(), "3/3/3", 1s);
  }
  HOLDS_EQ(shares(), "3/3/3", 7s);
  EXPECT_EQ(web_->writes(), "");
  set_zones({.warm_delay = kSlowStart});
  expect_whole_as_soon_as_alone(9);
}

TEST_F(NoHarm, PodsThatPullAnImageForLongAreNotStartedOver) {
  ASSERT_NO_FATAL_FAILURE(start(1));
  set_zones({.start_delay = kSlowStart});
  scale_up(4);
  expect_whole_as_soon_as_alone(12);
  expect_no_cut_below(4);
  AWAIT_EQ(shares(), "4/4/4");
  EXPECT_LE(web_->pods_made(), 9 + 12) << "at most one substitute for each replica, after " << web_->writes();
}

TEST_F(NoHarm, SubstitutesThatPullAnImageForLongAreNotStartedOver) {
  ASSERT_NO_FATAL_FAILURE(start(4));
  set_zones({.start_delay = kSlowStart}, {"b", "c"});
  set_zone("a", {.capacity = 0});
  AWAIT(list(kPods, "target in (b, c)").size() >= 12);
  const Clock::time_point asked = Clock::now();
  AWAIT(ready() >= 12);
  EXPECT_LE((web_->whole_since(12) - asked) / 1ms, (kSlowStart + kSlack) / 1ms) << web_->writes();
}

TEST_F(NoHarm, ANodeAutoscalerSeesTheWholeDemand) {
  ASSERT_NO_FATAL_FAILURE(start(1));
  set_zones({.capacity = 1, .node_delay = kSlowStart, .warm_delay = 1s});
  scale_up(4);
  expect_whole_as_soon_as_alone(12);
  expect_no_cut_below(4);
  AWAIT_EQ(shares(), "4/4/4");
  EXPECT_LE(web_->pods_made(), 9 + 12) << web_->writes();
}

// A replica that is never created has ten seconds, so these pods take longer than that to stop.
TEST_F(NoHarm, ARecreateReleaseWithSlowStopsIsNotCut) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2", "spec: {strategy: {type: Recreate}}"));
  set_zones({.warm_delay = 4s, .stop_delay = 14s});
  for (const std::string& target : kTargets) {
    release(target);
  }
  AWAIT_EQ(ready("app"), 0);
  expect_whole_as_soon_as_alone(9);
  expect_no_cut_below(3);
}

TEST_F(NoHarm, NothingGrowsOnceAStaggeredRecreateReleaseIsReady) {
  ASSERT_NO_FATAL_FAILURE(start(3, "startupTimeoutSeconds: 2", "spec: {strategy: {type: Recreate}}"));
  set_zones({.warm_delay = 4s, .stop_delay = 11s});
  for (const std::string& target : kTargets) {
    release(target);
    HOLDS_EQ(shares(), "3/3/3", 200ms);
  }
  AWAIT_EQ(ready("app"), 0);
  expect_whole_as_soon_as_alone(9);

  Recorder afterwards(*this);
  AWAIT_EQ(shares(), "3/3/3");
  ASSERT_TRUE(settled(3s));
  for (const std::string& target : kTargets) {
    EXPECT_TRUE(std::ranges::is_sorted(afterwards.history(target), std::greater())) << web_->writes();
  }
  EXPECT_GE(afterwards.lowest_ready(), 9);
}

}  // namespace
}  // namespace ballast::test
