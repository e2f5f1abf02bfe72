#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

class EvacuationTest : public ServiceTest {
 protected:
  void evacuate(const std::string& zones, std::optional<Time> expires = {}) {
    daemon.apply_evacuation(
        "inc", {.targets = api::parse_selector(std::string(kZoneLabel) + " in (" + zones + ")"), .expires = expires});
  }
  const api::EvacuationStatus& progress() {
    return daemon.controller()->evacuations().records().at("inc").status.value();
  }
  std::string verdict() { return progress().conditions.at(0).reason + ": " + progress().conditions.at(0).message; }
};

TEST_F(EvacuationTest, MakesBeforeBreakingWhateverTheMinimumAndEndsAtItsExpiry) {
  api::BalancerSpec spec = proportional(12, {"a", "b", "c"});
  spec.targets[0].min_replicas = 2;
  start(spec);
  evacuate("a", agenda.now() + 1h);
  run(2s);
  EXPECT_EQ(verdict(), "Moving: 0 of 1 targets are empty; replicas: 0 moved, 4 remaining");
  run(59min);
  EXPECT_EQ(web.sizes(), "0/6/6");
  EXPECT_EQ(verdict(), "Evacuated: 1 of 1 targets are empty; replicas: 4 moved, 0 remaining");
  run(2min);
  EXPECT_EQ(web.sizes(), "4/4/4");
  EXPECT_HAS(verdict(), "Expired");
  EXPECT_EQ(web.record().lowest_ready, 12);
}

TEST_F(EvacuationTest, OfEverythingMovesNothingAndTheServiceStillScales) {
  api::BalancerSpec spec = priority(6, {"a", "b"});
  spec.targets[1].min_replicas = 2;
  spec.strategy.max_unavailable = {.value = 100, .percent = true};
  start(spec);
  evacuate("a,b");
  EXPECT_EQ(later_writes(), "");
  EXPECT_HAS(verdict(), "no target that is not evacuated");
  set_replicas(9);
  EXPECT_EQ(later_writes(), "a=7");
}

TEST_F(EvacuationTest, OfTheLastZoneRefillsNoOther) {
  start(proportional(6, {"a", "b", "c"}));
  evacuate("a,b");
  run(10min);
  EXPECT_EQ(web.sizes(), "0/0/6");
  evacuate("a,b,c");
  EXPECT_EQ(later_writes(), "");
  set_replicas(4);
  EXPECT_EQ(later_writes(), "c=4");
}

TEST_F(EvacuationTest, KeepsWhatTheOthersHaveNoRoomForUntilTheyHave) {
  start(proportional(8, {"a", "b"}));
  web.edit([](api::BalancerSpec& spec) { spec.targets[1].max_replicas = 6; });
  evacuate("a");
  run(10min);
  EXPECT_EQ(web.sizes(), "2/6");
  EXPECT_HAS(verdict(), R"(such as a of default/web: "b" is at its maxReplicas)");
  web.edit([](api::BalancerSpec& spec) { spec.targets[1].max_replicas = 8; });
  run(1min);
  EXPECT_EQ(web.sizes(), "0/8");
  EXPECT_EQ(web.record().lowest_ready, 8);
}

TEST_F(EvacuationTest, AnEvacuatedTargetCoversAsTheLastResort) {
  start(proportional(6, {"a", "b", "c"}));
  evacuate("a");
  run(1min);
  web.set_room("b", 0);
  run(10min);
  EXPECT_EQ(size("a"), 0);
  web.set_room("c", 0);
  run(10min);
  EXPECT_EQ(web.ready(), 6);
  EXPECT_HAS(verdict(), R"("b" cannot run more (Unschedulable))");
  web.set_room("c", 1000);
  web.begin_record();
  run(30min);
  EXPECT_EQ(size("a"), 0);
  EXPECT_EQ(web.record().lowest_ready, 6);
}

TEST_F(EvacuationTest, APodThatDiesMeanwhileIsReplacedWhereItWasEvenWithNoFallback) {
  api::BalancerSpec spec = priority(4, {"a", "b"});
  spec.policy.fallback.reset();
  start(spec);
  web.set_room("b", 0);
  evacuate("a");
  run(10s);
  cluster.delete_pod(*web.workload("a").pods.front());
  run(10s);
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(EvacuationTest, OfADeadZoneWaitsForNoTimeoutAndLeavesNoProbe) {
  start(proportional(6, {"a", "b", "c"}));
  web.set_room("a", 0);
  evacuate("a");
  run(10s);
  EXPECT_EQ(web.ready(), 6);
  EXPECT_EQ(web.sizes(), "0/3/3");
  EXPECT_EQ(later_writes(), "");
}

TEST_F(EvacuationTest, EmptiesAZoneThatIsCordonedTooWithNoDipEitherWay) {
  daemon.watches_nodes = true;
  daemon.start();
  start(proportional(6, {"a", "b", "c"}));
  const std::vector<Id> zone = cluster.fleet().in_zone("a");
  for (const Duration lead : {0s, 3s, 600s}) {
    cluster.set_maintenance(zone, Maintenance::kCordoned);
    run(lead);
    evacuate("a");
    run(30s);
    EXPECT_EQ(web.sizes(), "0/3/3") << lead.count();
    EXPECT_HAS(verdict(), "Evacuated");
    cluster.set_maintenance(zone, Maintenance::kNone);
    daemon.remove_evacuation("inc");
    run(10min);
    EXPECT_EQ(web.sizes(), "2/2/2");
  }
  EXPECT_EQ(web.record().lowest_ready, 6);
}

TEST_F(EvacuationTest, EachStartAndEndIsAnEditToTheBackOff) {
  start(proportional(6, {"a", "b"}));
  for (int round = 0; round < 6; ++round) {
    evacuate("a");
    run(10s);
    ASSERT_EQ(web.sizes(), "0/6") << round;
    daemon.remove_evacuation("inc");
    run(10s);
    ASSERT_EQ(web.sizes(), "3/3") << round;
  }
}

TEST_F(EvacuationTest, OutlastsARestartWithItsWorkloadUnreadableOrItselfUnlisted) {
  start(proportional(6, {"a", "b"}));
  evacuate("a");
  run(1min);
  web.begin_record();
  cluster.set_unreadable(web.workload("a"), true);
  run(1s);
  daemon.start();
  run(1min);
  EXPECT_EQ(status().targets[0].evacuation, "inc");
  cluster.set_unreadable(web.workload("a"), false);
  daemon.remove_evacuation("inc");
  daemon.start();
  daemon.controller()->evacuations().set_whole(false);
  run(1h);
  EXPECT_EQ(web.record().writes, "");
  daemon.controller()->evacuations().set_whole(true);
  run(1min);
  EXPECT_EQ(web.sizes(), "3/3");
}

TEST_F(EvacuationTest, ABadEditOfItNeitherEndsNorWidensIt) {
  start(proportional(6, {"a", "b", "c"}));
  evacuate("a");
  run(1min);
  daemon.controller()->evacuations().put({.metadata = {.key = {.name = "inc"}}, .problems = {{"spec.targets", "bad"}}});
  EXPECT_EQ(later_writes(), "");
  EXPECT_EQ(verdict(), "InvalidSpec: spec.targets: bad");
}

TEST_F(EvacuationTest, NamesAPausedOrBadBalancerAndATargetWhoseLabelsAreUnknown) {
  start(proportional(6, {"a", "b"}));
  web.edit([](api::BalancerSpec& spec) { spec.paused = true; });
  run(1s);
  evacuate("a");
  run(1min);
  EXPECT_EQ(progress().blocked,
            (std::vector<api::BlockedTarget>{{"default/web", "a", 3, "Paused", "its Balancer is paused"}}));
  cluster.set_unreadable(web.workload("b"), true);
  run(1s);
  daemon.start();
  run(1min);
  EXPECT_EQ(progress().blocked.at(1).reason, "LabelsUnknown");
  web.edit([](api::BalancerSpec& spec) { spec.targets[1].name = "a"; });
  run(1min);
  EXPECT_EQ(progress().blocked.at(0).reason, "InvalidSpec");
  EXPECT_EQ(web.record().writes, "");
}

TEST_F(EvacuationTest, ATargetsOwnLabelsLieOverItsWorkloads) {
  api::BalancerSpec spec = proportional(6, {"a", "b"});
  spec.targets[0].labels = {{std::string(kZoneLabel), "elsewhere"}};
  start(spec);
  evacuate("a");
  run(1min);
  EXPECT_HAS(verdict(), "NoMatch");
  evacuate("elsewhere");
  run(1min);
  EXPECT_EQ(web.sizes(), "0/6");
}

using GroupTest = ServiceTest;

TEST_F(GroupTest, AWorkloadThatHasNeverExistedIsCovered) {
  api::BalancerSpec spec = priority(6, {"a", "b", "c"});
  spec.policy.group_by = kZoneLabel;
  web.add_workload("a");
  web.add_workload("b");
  web.apply(spec);
  run(10min);
  EXPECT_EQ(web.sizes(), "3/3");
  web.add_workload("c");
  run(30min);
  EXPECT_EQ(web.sizes(), "2/2/2");
}

}  // namespace
}  // namespace ballast::sim
