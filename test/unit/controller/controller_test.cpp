#include "controller/controller.h"

#include <gtest/gtest.h>

#include "controller/recorder.h"
#include "test/unit/controller/hand_cluster.h"
#include "test/unit/policy/specs.h"

// The loop's own rules, driven by hand: what it waits for, and what it does when answers come late or not at all.
namespace ballast::controller {
namespace {

using namespace std::chrono_literals;

class ControllerTest : public testing::Test {
 protected:
  void show(const std::string& name, Replicas size, const std::string& version = "1") {
    cluster.workloads[name] = {
        .size = size, .uid = name, .resource_version = version, .selector = api::parse_selector("app=" + name)};
    controller.workload_changed({{"ns", name}, {"apps", "Deployment"}});
  }

  /// A Balancer over workloads NAMEa and NAMEb.
  static api::Balancer balancer(std::optional<Replicas> replicas, const std::string& name = "") {
    api::Balancer result{
        .metadata = {.key = {"ns", "web" + name}, .resource_version = "1", .generation = replicas.value_or(1)},
        .spec = test::proportional(0, {1, 1}),
        .status = {.observed_generation = -1}};
    result.spec.replicas = replicas;
    for (api::Target& target : result.spec.targets) {
      target.workload.name = name + target.name;
    }
    return result;
  }

  void pass(api::Duration duration = 100ms) {
    const Time end = now + duration;
    for (Time next = controller.run(); next <= end; next = controller.run()) {
      now = std::max(now, next);
    }
    now = end;
  }

  /// Answers the writes in flight, and returns them as "a=3 b=2 ".
  std::string answer(Outcome outcome = Outcome::kDone) {
    std::string sent;
    for (const auto& [write, done] : std::exchange(cluster.scales, {})) {
      sent += write.workload.object.name + "=" + std::to_string(write.to) + " ";
      done({.outcome = outcome, .resource_version = write.resource_version + "+", .error = "broken"});
    }
    return sent;
  }

  Time now{1'000'000s};
  HandCluster cluster;
  Controller controller{cluster, cluster, {.concurrency = 2, .clock = [this] { return now; }}};
};

TEST_F(ControllerTest, AnEvacuationThatExpiredWhileItStoodByMovesNothing) {
  show("a", 0);
  show("b", 0);
  api::Balancer web = balancer(4);
  web.spec.targets[0].labels = {{"zone", "a"}};
  controller.put_balancer(web);
  controller.evacuations().put({.metadata = {.key = {.name = "inc"}},
                                .spec = {.targets = api::parse_selector("zone=a"), .expires = now + 1min}});
  now += 1h;
  pass();
  EXPECT_EQ(answer(), "a=2 b=2 ");
}

TEST_F(ControllerTest, WritesNothingUntilEveryTargetHasBeenRead) {
  show("a", 0);
  controller.put_balancer(balancer(4));
  pass(1min);
  EXPECT_EQ(answer(), "");
  EXPECT_TRUE(cluster.statuses.empty());
  show("b", 2);
  pass();
  EXPECT_EQ(answer(), "a=2 ");
  EXPECT_EQ(cluster.events,
            std::vector<std::string>{
                "Scaled a (Deployment/a) from 0 to 2 (request 2): its share of 4 replicas by proportion is 2"});
}

TEST_F(ControllerTest, WarnsOnceOfATargetThatCannotBeRead) {
  cluster.absent = {.presence = Presence::kUnreadable, .error = "forbidden"};
  show("a", 2);
  controller.put_balancer(balancer(4));
  pass();
  show("a", 2, "2");
  pass();
  EXPECT_EQ(cluster.events, std::vector<std::string>{"b (Deployment/b): forbidden"});
}

TEST_F(ControllerTest, DoesNotWarnOfWorkloadsThatAreAppliedJustAfterTheirBalancer) {
  cluster.absent = {.presence = Presence::kMissing};
  api::Balancer applied = balancer(4);
  applied.metadata.created = now;
  controller.put_balancer(applied);
  controller.put_balancer(balancer(4, "old"));
  pass();
  ASSERT_EQ(cluster.events.size(), 1);
  EXPECT_TRUE(cluster.events[0].starts_with("a (Deployment/olda)"));
}

TEST_F(ControllerTest, TrustsItsOwnWritesOverACacheThatIsBehind) {
  show("a", 0);
  show("b", 0);
  controller.put_balancer(balancer(4));
  pass();
  EXPECT_EQ(answer(), "a=2 b=2 ");
  pass(1min);
  EXPECT_EQ(answer(), "");
  EXPECT_EQ(cluster.statuses.size(), 1);

  api::Balancer edited = balancer(5);
  edited.metadata.resource_version = "2";
  controller.put_balancer(edited);
  pass();
  ASSERT_EQ(cluster.scales.size(), 1);
  EXPECT_EQ(cluster.scales[0].first.resource_version, "1+");
  EXPECT_EQ(answer(), "a=3 ");
  show("a", 2, "1+");
  pass(1min);
  EXPECT_EQ(answer(), "");
}

TEST_F(ControllerTest, RetriesAConflictAsSoonAsTheCacheMoves) {
  show("a", 0);
  show("b", 1);
  controller.put_balancer(balancer(2));
  pass();
  answer(Outcome::kConflict);
  pass();
  EXPECT_EQ(answer(), "");
  show("a", 0, "2");
  pass();
  EXPECT_EQ(answer(), "a=1 ");
}

TEST_F(ControllerTest, GrowsOnAnyVersionOnceConflictsPersistAndThenWaitsForTheCache) {
  show("a", 0);
  show("b", 1);
  controller.put_balancer(balancer(2));
  for (const char* version : {"2", "3", "4"}) {
    pass();
    EXPECT_FALSE(cluster.scales.at(0).first.any_version);
    answer(Outcome::kConflict);
    show("a", 0, version);
  }
  pass();
  EXPECT_TRUE(cluster.scales.at(0).first.any_version);
  EXPECT_EQ(answer(), "a=1 ");
  show("a", 0, "5");
  pass(1min);
  EXPECT_EQ(answer(), "");
  pass(1min);
  EXPECT_EQ(answer(), "a=1 ");
}

TEST_F(ControllerTest, BacksOffFromAFailingWriteAndSaysSoOnce) {
  show("a", 0);
  show("b", 1);
  controller.put_balancer(balancer(2));
  int attempts = 0;
  for (int tick = 0; tick < 600; ++tick) {
    pass();
    attempts += answer(Outcome::kFailed).empty() ? 0 : 1;
  }
  EXPECT_EQ(attempts, 7);
  EXPECT_EQ(cluster.events.size(), 1);
  EXPECT_EQ(cluster.statuses.back().targets[0].obstacle, "WriteFailed");
}

TEST_F(ControllerTest, AnEditOvertakesABatchThatHasUsedUpTheConcurrency) {
  for (const std::string name : {"1", "2", "3", "4", "5"}) {
    show(name + "a", 0);
    show(name + "b", 0);
    controller.put_balancer(balancer(1, name));
  }
  pass();
  controller.put_balancer(balancer(2, "5"));
  pass();
  EXPECT_TRUE(cluster.statuses.empty());
  EXPECT_EQ(answer(), "1a=1 2a=1 5a=1 5b=1 ");
}

TEST_F(ControllerTest, AStaleViewGrowsButNeverShrinks) {
  show("a", 5);
  show("b", 0);
  controller.put_balancer(balancer(4));
  controller.set_fresh(false);
  pass();
  EXPECT_EQ(answer(), "b=2 ");
  controller.set_fresh(true);
  pass();
  EXPECT_EQ(answer(), "a=2 ");
}

TEST_F(ControllerTest, ScalesNothingUntilTheAdoptedTotalIsStored) {
  show("a", 12);
  show("b", 8);
  controller.put_balancer(balancer(std::nullopt));
  pass(1min);
  EXPECT_EQ(cluster.adopted, 20);
  EXPECT_EQ(answer(), "");
}

TEST_F(ControllerTest, AdoptsNoTotalFromAStaleViewOfTheWorkloads) {
  cluster.fresh = false;
  show("a", 1);
  show("b", 1);
  controller.put_balancer(balancer(std::nullopt));
  pass(1min);
  EXPECT_EQ(cluster.adopted, std::nullopt);
  cluster.fresh = true;
  show("a", 12, "2");
  pass();
  EXPECT_EQ(cluster.adopted, 13);
}

TEST_F(ControllerTest, GuessesNoTotal) {
  cluster.absent = {.presence = Presence::kMissing};
  const auto refusal = [&] {
    pass(1h);
    EXPECT_EQ(cluster.adopted, std::nullopt);
    const api::Condition* ready = api::find_condition(cluster.statuses.back().conditions, "Ready");
    return ready->reason == "ReplicasUnset" ? ready->message : "";
  };
  show("a", 0);
  api::Balancer draining = balancer(std::nullopt);
  draining.spec.targets[0].drain = true;
  controller.put_balancer(draining);
  EXPECT_NE(refusal().find("\"b\" is not known"), std::string::npos);
  show("b", 0);
  EXPECT_NE(refusal().find("would turn an HPA off"), std::string::npos);
  show("a", 12, "2");
  show("b", 1, "2");
  EXPECT_NE(refusal().find("drained"), std::string::npos);
  show("b", 0, "3");
  pass();
  EXPECT_EQ(cluster.adopted, 12);
}

TEST(ScaleState, AFailedWriteOnAnyVersionMayLandThoughTheCacheMovesOn) {
  ScaleState state;
  state.observe({.size = 1, .uid = "a", .resource_version = "1"}, true, Time{});
  state.on_result({.uid = "a", .resource_version = "1", .from = 1, .to = 9, .any_version = true},
                  {.outcome = Outcome::kFailed}, Time{});
  state.observe({.size = 1, .uid = "a", .resource_version = "2"}, true, Time{1s});
  EXPECT_EQ(state.unconfirmed().most, 9);
}

TEST_F(ControllerTest, SurvivesABalancerDeletedWhileItsWritesAreInFlight) {
  show("a", 0);
  show("b", 0);
  controller.put_balancer(balancer(4));
  pass();
  controller.erase_balancer({"ns", "web"});
  EXPECT_EQ(answer(), "a=2 b=2 ");
  pass(1min);
  EXPECT_FALSE(controller.has_writes_in_flight());
  EXPECT_TRUE(cluster.statuses.empty());
}

TEST_F(ControllerTest, TheRecorderCountsEachDistinctWriteOnce) {
  Recorder recorder;
  Controller dry(cluster, recorder, {.clock = [this] { return now; }});
  show("a", 6);
  show("b", 0);
  dry.put_balancer(balancer(4));
  for (int round = 0; round < 3; ++round, now += 1s) {
    dry.workload_changed({{"ns", "a"}, {"apps", "Deployment"}});
    dry.run();
  }
  EXPECT_EQ(recorder.count(policy::OperationKind::kCancel), 4);
  EXPECT_EQ(recorder.count(policy::OperationKind::kRequest), 2);
  EXPECT_EQ(recorder.count(policy::OperationKind::kRelease), 0);
}

}  // namespace
}  // namespace ballast::controller
