// `ballast history`, the fleet in `ballast status`, and the metrics that go with them.

#include <boost/json/value.hpp>

#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

class History : public ClusterTest {
 protected:
  void SetUp() override {
    create_deployments({"a", "b"});
    create(balancer({.replicas = 4, .fallback = "{startupTimeoutSeconds: 3, recoverySeconds: 0}"}));
  }

  Strings command(const Strings& arguments) const {
    return concat({ballast_binary(), "--kubeconfig", plane().kubeconfig(), "-n", name_space()}, arguments);
  }
  Json history() const { return yaml(output_of(command({"history", "-o", "json"}))); }
  /// Each followed by a space.
  std::string turns() const {
    std::string words;
    for (const Json& point : items_at(history(), "/timeline")) {
      words += text_at(point, "/event") + " ";
    }
    return words;
  }
  Json incident() const { return at(history(), "/incidents/0"); }
};

TEST_F(History, AnOutageIsSummedUpAcrossARestartAndOutlastsScaling) {
  // Pods that are slow to start on a loaded machine must not make an incident before this one.
  for (const char* name : {"a", "b"}) {
    patch(kDeployments, name, "spec: {replicas: 2}");
  }
  AWAIT_EQ(ready(), 4);
  start_daemon();
  ASSERT_TRUE(balanced());
  set_zone("a", {.capacity = 0});
  AWAIT(contains(turns(), "Covered ")) << turns();
  const Json covered = incident();
  EXPECT_EQ(text_at(covered, "/target"), "a");
  EXPECT_EQ(text_at(covered, "/cause"), "Unschedulable");
  EXPECT_EQ(number_at(covered, "/lowestReady"), 2);
  EXPECT_TRUE(at(covered, "/ended").is_null());
  const int seconds = number_at(covered, "/secondsToCover");
  EXPECT_GE(seconds, 2);
  EXPECT_GE(number_at(covered, "/replicaSecondsShort"), seconds);
  EXPECT_LE(number_at(covered, "/replicaSecondsShort"), 2 * seconds);

  EXPECT_EQ(daemon().metric("ballast_target_cause", {R"(zone="a")", R"(cause="Unschedulable")"}), 1);
  EXPECT_EQ(daemon().metric("ballast_zone_failing_balancers", {R"(zone="a")"}), 1);
  EXPECT_EQ(daemon().metric("ballast_balancer_failing_zone", {R"(zone="a")"}), 1);
  EXPECT_GE(daemon().metric("ballast_time_to_cover_seconds_sum"), seconds);
  EXPECT_GE(daemon().metric("ballast_balancer_short_replica_seconds_total"), 4);
  EXPECT_GE(daemon().metric("ballast_turning_points_total", {R"(event="Covered")"}), 1);

  daemon().kill();
  start_daemon();
  set_zone("a", {});
  AWAIT(turns().ends_with("Recovered Returned ")) << turns();
  EXPECT_EQ(daemon().metric("ballast_target_cause"), std::nullopt);
  const Json ended = incident();
  EXPECT_EQ(merged(ended, "ended: null"), merged(covered, "ended: null"));

  ASSERT_TRUE(balanced());
  for (const int replicas : {3, 2, 1, 0}) {
    patch(kBalancers, "web", "spec: {replicas: " + std::to_string(replicas) + "}");
    ASSERT_TRUE(balanced());
  }
  EXPECT_TRUE(turns().ends_with("Returned Scaled Scaled Scaled Scaled ")) << turns();
  EXPECT_EQ(incident(), ended);

  const ScratchDir dir;
  const std::string table = output_of(command({"history", "web", "--report", dir.path() / "page.html"}));
  EXPECT_PRED2(contains, table, "a: Unschedulable");
  EXPECT_PRED2(contains, dir.read("page.html"), "<dt>Cause</dt><dd>a: Unschedulable</dd>");
  const std::string began = text_at(ended, "/began");
  EXPECT_PRED2(contains, output_of(command({"history", name_space() + "/web", "--since", began, "--until", began})),
               "1 incident in 1 Balancer");
  AWAIT_EQ(output_of(command({"history", "--since", "1s"})), "No incidents.");
}

TEST_F(History, SaysWhatDrainedOrEvacuatedATargetAndWhatWasEdited) {
  start_daemon();
  ASSERT_TRUE(balanced());
  const auto told = [&](const std::string& phrase) { return contains(output_of(command({"history"})), phrase); };
  {
    const LocalEvacuation evacuation(*this, "zone: a");
    AWAIT(told("a is evacuated by " + name_space()));
    AWAIT_EQ(daemon().metric("ballast_target_draining_replicas", {"evacuation=\"" + name_space()}), 0);
  }
  AWAIT(told("a is no longer evacuated"));
  patch(kBalancers, "web", text_at(balancer({.targets = {"a", {"b", "drain: true"}}}), ""));
  AWAIT(told("b is drained by the spec"));
  EXPECT_TRUE(told("the spec changed: targets\n"));
}

TEST_F(History, IsWorthNoWriteOfItsOwn) {
  EXPECT_PRED2(contains, run(command({"history"})).err, "no history is stored for 1 Balancer");
  patch(kBalancers, "web", "spec: {policy: {fallback: null}}");
  start_daemon();
  ASSERT_TRUE(balanced());
  daemon().stop();
  const Json erased = patch(kBalancers, "web", "status: {history: null}", "status");

  start_daemon();
  AWAIT(daemon().metric("ballast_turning_points_total", {R"(event="Seen")"}) == 1);
  HOLDS_EQ(get(kBalancers, "web"), erased, 2s);
  patch(kBalancers, "web", "spec: {replicas: 2}");
  AWAIT_EQ(turns(), "Seen Scaled ");
}

TEST_F(History, ADipWithNoCauseIsNoTimeToCover) {
  patch(kBalancers, "web", "spec: {policy: {fallback: null}}");
  start_daemon();
  ASSERT_TRUE(balanced());
  set_zone("a", {.capacity = 0});
  AWAIT(contains(output_of(command({"status", "--by", "zone"})), "PodsLost in 1 target"));
  set_zone("a", {});
  AWAIT(turns().ends_with("Whole ")) << turns();
  EXPECT_EQ(daemon().metric("ballast_time_to_cover_seconds_count"), 0);
}

TEST_F(History, ADrySpotPoolIsNoLastingTroubleUnderTheCheapestPolicy) {
  patch(kBalancers, "web",
        text_at(balancer({.replicas = 4, .targets = {{"a", "{cost: 1, interruptible: true}"}, {"b", "cost: 3"}}}), ""));
  patch(kBalancers, "web", "spec: {policy: {policyName: cheapest, proportions: null, cheapest: {shortfallCost: 0}}}");
  set_zone("a", {.capacity = 0});
  start_daemon();
  AWAIT(!at(incident(), "/ended").is_null()) << turns();
  AWAIT(output_of(command({"status", "--problems"})).starts_with("1 Balancer: 1 healthy."));
  EXPECT_EQ(text_at(target_status("a"), "/state"), "Full");
  EXPECT_PRED2(contains, output_of(command({"status"})), "counted on for 0: Unschedulable");
}

TEST_F(History, NoCountIsExportedUnderABadSpec) {
  start_daemon();
  AWAIT_EQ(daemon().metric("ballast_balancer_ready_replicas"), 4);
  patch(kBalancers, "web", "spec: {policy: {groupBy: rack}}");
  AWAIT_EQ(text_at(condition("Stalled"), "/reason"), "InvalidSpec");
  EXPECT_EQ(daemon().metric("ballast_balancer_ready_replicas"), std::nullopt);
}

TEST_F(History, CommandsSayWhenNoControllerKeepsTheStatusUpToDate) {
  start_daemon({.flags = {"--leader-elect", "--leader-elect-resource-namespace", name_space()}});
  ASSERT_TRUE(balanced());
  const auto of_lease = [&](const Strings& arguments) {
    return command(concat(arguments, {"--lease", name_space() + "/ballast"}));
  };
  const Process watch(of_lease({"status", "--watch"}));
  EXPECT_EQ(run(of_lease({"status"})).err, "");

  daemon().stop();
  patch({"coordination.k8s.io", "v1", "leases"}, "ballast", "spec: {renewTime: '2020-01-01T00:00:00.000000Z'}");
  const std::string warning = "No controller has renewed the Lease " + name_space() + "/ballast for ";
  AWAIT(contains(watch.err(), warning));
  // On a loaded machine they may not wait for the Lease.
  AWAIT(contains(run(of_lease({"status", "-o", "json"})).err, warning));
  AWAIT(contains(run(of_lease({"history"})).err, warning));
}

TEST_F(History, BadFlagsAreRefused) {
  for (const auto& [arguments, complaint] :
       {std::pair<Strings, std::string>{{"history", "--since", "1"}, "such as 90s"},
        {{"history", "--since", "1m", "--until", "2020-01-01T00:00:00Z"}, "must not be before"},
        {{"history", "--report", "-"}, "a file's name"},
        {{"history", "other/web"}, "not in the namespace"},
        {{"status", "--lease", "ballast"}, "a namespace and a name"},
        {{"status", "-l", "x=y", "web"}, "with the labels x=y"},
        {{"history", "wbe"}, R"(did you mean "web"?)"},
        {{"history", "--report", "/dev/null/x"}, "cannot write"},
        {{"status", "--by", "zone=a"}, "a label's key"},
        {{"status", "--by", "zone", "--wide"}, "one of the two"},
        {{"ui", "--port", "65536"}, "at most 65535"}}) {
    const Outcome outcome = run(command(arguments));
    EXPECT_NE(outcome.exit_code, 0);
    EXPECT_PRED2(contains, outcome.err, complaint);
  }
}

using FleetStatus = History;

TEST_F(FleetStatus, PutsTheWorstFirstAndSumsByAWorkloadsNodeLabel) {
  for (const char* name : {"c", "d"}) {
    create(deployment(name, 0, "api"));
  }
  create(balancer({.name = "api", .app = "api", .replicas = 2, .targets = {"c", "d"}}));
  for (const char* name : {"api", "web"}) {
    patch(kBalancers, name, "metadata: {labels: {test: " + name_space() + "}}");
  }
  const auto status = [&](const Strings& flags) {
    return command(concat({"status", "-A", "-l", "test=" + name_space()}, flags));
  };
  set_zone("a", {.capacity = 0});
  start_daemon();
  AWAIT(output_of(status({})).starts_with("2 Balancers: 1 covered, 1 healthy. 6 of 6 replicas Ready.\n"));

  const std::string lines = output_of(status({}));
  EXPECT_EQ(std::ranges::count(lines, '\n'), 4) << lines;
  EXPECT_LT(lines.find("/web  Covered  4/4"), lines.find("/api  Healthy  2/2")) << lines;
  EXPECT_PRED2(contains, lines, "a: Unschedulable");
  EXPECT_PRED2(contains, output_of(status({"--wide"})), "Deployment/c");
  EXPECT_PRED2(contains, output_of(status({"api"})), "Deployment/c");
  EXPECT_FALSE(contains(output_of(status({"--problems"})), "/api"));
  EXPECT_EQ(text_at(yaml(output_of(status({"-o", "json"}))), "/0/name"), "api");
  EXPECT_EQ(items_at(yaml(output_of(status({"--problems", "-o", "json"}))), "").size(), 1U);

  const Json zones = yaml(output_of(status({"--by", "zone", "-o", "json"})));
  EXPECT_EQ(text_at(zones, "/0/value"), "a");
  EXPECT_EQ(number_at(zones, "/0/troubled"), 1);
  EXPECT_EQ(number_at(zones, "/1/replicas/ready"), 4);
  EXPECT_PRED2(contains, run(status({"--by", "rack"})).err, R"(no target has the label "rack"; they have zone)");

  const Process watch(status({"--problems", "--watch"}));
  AWAIT(contains(watch.out(), "/web: Covered, 4/4 Ready"));
  set_zone("a", {});
  AWAIT(contains(watch.out(), "/web: Healthy") || contains(watch.out(), "/web: Moving")) << watch.out();
  EXPECT_FALSE(contains(watch.out(), "/api"));
}

}  // namespace
}  // namespace ballast::test
