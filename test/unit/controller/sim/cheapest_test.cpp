#include <numeric>

#include "test/unit/controller/sim/fixture.h"

// Spare replicas and the cheapest policy, through losses, stock-outs and restarts.
namespace ballast::sim {
namespace {

/// The last target is safe and costs 3, and the others are interruptible and cost 1.
api::BalancerSpec cheapest(Replicas replicas, const Names& targets, std::optional<double> shortfall_cost = {}) {
  api::BalancerSpec spec = priority(replicas, targets);
  spec.policy = {
      .name = api::PolicyName::kCheapest, .fallback = spec.policy.fallback, .shortfall_cost = shortfall_cost};
  for (api::Target& target : spec.targets) {
    target.interruptible = &target != &spec.targets.back();
    target.cost = target.interruptible ? 1 : 3;
  }
  return spec;
}

class Spot : public ServiceTest {
 protected:
  Spot() : ServiceTest(zones({"a", "b", "c", "d"}, 20, 5s)) {}

  const api::Experience& experience(std::size_t target) const { return *status().targets.at(target).experience; }
  double losses(std::size_t target) const {
    return std::reduce(experience(target).losses.begin(), experience(target).losses.end());
  }
  void interrupt(const Names& zones) {
    std::ranges::for_each(zones, [&](const std::string& zone) { web.set_room(zone, 0); });
    run(10min);
    std::ranges::for_each(zones, [&](const std::string& zone) { web.set_room(zone, 20); });
    run(10min);
  }
};

TEST_F(Spot, SpareReplicasKeepTheServiceWholeThroughAZonesLossAndNoAutoscalerSeesThem) {
  api::BalancerSpec spec = proportional(9, {"a", "b", "c"});
  spec.spare.survives = api::Spare::Survives::kLargestTarget;
  start(spec);
  EXPECT_EQ(web.sizes(), "5/5/4");
  EXPECT_EQ(status().replicas, 9);
  EXPECT_EQ(status().spare, 5);
  interrupt({"a"});
  EXPECT_EQ(web.record().lowest_ready, 9);
  EXPECT_EQ(web.sizes(), "5/5/4");
}

TEST_F(Spot, AMoveKeepsTheSpareReplicasReadyButDoesNotWaitForThoseThatFitNowhere) {
  api::BalancerSpec spec = priority(4, {"a", "b", "c"});
  spec.spare.amount.value = 2;
  start(spec);
  prefer({"b", "a"});
  run(10min);
  EXPECT_EQ(web.sizes(), "0/6/0");
  EXPECT_EQ(web.record().lowest_ready, 6);

  web.set_room("a", 4);
  web.edit([](api::BalancerSpec& edited) { edited.targets[1].drain = true; });
  run(10min);
  EXPECT_EQ(size("b"), 0);
  EXPECT_EQ(status().overflow, 0);
  EXPECT_HAS(web.condition("Ready"), "True");
}

TEST_F(Spot, AZoneWhoseNodesAreLostStaysFullThoughItsProbeIsOneOfTheLostPods) {
  daemon.watches_nodes = true;
  daemon.start();
  api::BalancerSpec spec = cheapest(9, {"a", "b", "c"});
  spec.spare.survives = api::Spare::Survives::kLargestTarget;
  for (api::Target& target : spec.targets) {
    target.interruptible = false;
    target.cost = 1;
  }
  start(spec);
  cluster.fail_hosts(cluster.fleet().in_zone("a"), api::kNever);
  run(1min);
  EXPECT_EQ(web.sizes(), "1/9/9");
  EXPECT_EQ(later_writes(), "");
}

TEST_F(Spot, StatusShowsThePriceAndWhatTheFallbackAdds) {
  api::BalancerSpec spec = cheapest(4, {"a", "b"});
  spec.policy = priority(4, {"a", "b"}).policy;
  start(spec);
  EXPECT_EQ(status().cost, 4);
  EXPECT_EQ(status().fallback_cost, 0);
  web.set_room("a", 0);
  run(10min);
  EXPECT_EQ(status().cost, 12);
  EXPECT_EQ(status().fallback_cost, 8);
}

TEST_F(Spot, ATargetWithNoRoomKeepsOneProbeWithoutAlarmAndIsUsedOnceThatGetsANode) {
  start(cheapest(4, {"a", "b"}, 0));
  EXPECT_EQ(web.sizes(), "4/0");
  web.set_room("a", 0);
  run(10min);
  EXPECT_EQ(web.sizes(), "1/4");
  EXPECT_HAS(web.condition("Fallback"), "absent");
  EXPECT_EQ(later_writes(), "");
  web.set_room("a", 20);
  run(1min);
  EXPECT_EQ(web.sizes(), "4/0");
  EXPECT_EQ(web.record().lowest_ready, 4);
}

TEST_F(Spot, AStockOutIsRememberedThroughAScaleToZeroAndARestart) {
  web.set_room("a", 0);
  start(cheapest(4, {"a", "b"}, 0));
  set_replicas(0);
  run(3h);
  EXPECT_EQ(web.sizes(), "0/0");
  daemon.start();
  run(3h);
  set_replicas(4);
  run(10s);
  EXPECT_EQ(web.sizes(), "1/4");
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(Spot, ItLeavesATargetThatKeepsLosingItsPodsAndARestartForgetsNothing) {
  start(cheapest(4, {"a", "b"}, 0));
  for (int time = 0; time < 12; ++time) {
    interrupt({"a"});
  }
  EXPECT_NEAR(losses(0), 12, 0.2);
  const api::Experience learned = experience(0);
  daemon.start();
  run(10s);
  EXPECT_EQ(experience(0), learned);

  // At the rate that is assumed after a loss, a's risk would be worth 6 an hour, against a saving of 8.
  web.edit([](api::BalancerSpec& spec) { spec.policy.shortfall_cost = 4400; });
  run(5min);
  EXPECT_EQ(web.sizes(), "0/4");
}

TEST_F(Spot, ItLearnsWhichTargetsFailTogether) {
  api::BalancerSpec spec = cheapest(6, {"a", "b", "c", "d"}, 0);
  for (std::size_t i = 0; i < 3; ++i) {
    spec.targets[i].max_replicas = 2;
  }
  start(spec);
  interrupt({"a", "b"});
  interrupt({"a", "b"});
  EXPECT_NEAR(experience(0).company.at("b").shared, 2, 0.01);
  EXPECT_NEAR(experience(1).company.at("a").shared, 2, 0.01);
  EXPECT_NEAR(experience(0).company.at("c").losses, 2, 0.01);
  EXPECT_EQ(experience(0).company.at("c").shared, 0);
}

TEST_F(Spot, ShrinksAndRolloutsAreNoLosses) {
  start(cheapest(8, {"a", "b"}, 0));
  set_replicas(5);
  run(10min);
  cluster.release(web.workload("a"), Health::kHealthy);
  run(10min);
  EXPECT_EQ(web.sizes(), "5/0");
  EXPECT_EQ(losses(0), 0);
}

TEST_F(Spot, AFaultEverywhereCostsNoTimeOnceItIsOver) {
  start(cheapest(4, {"a", "b", "c"}, 0));
  for (const auto* zone : {"a", "b", "c"}) {
    web.set_room(zone, 0);
  }
  run(20min);
  web.set_room("a", 20);
  run(7s);
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(Spot, PodsThatGetTheirNodesLateAreNotCancelledWhileTheServiceIsShort) {
  web.add_workload("a", {.warm_up = 20s});
  start(cheapest(4, {"a", "b"}, 0), {.warm_up = 300s});
  web.set_room("a", 0);
  run(90s);
  EXPECT_EQ(web.sizes(), "4/4");
  web.set_room("a", 20);
  run(26s);
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(Spot, TheStuckReplicasOfAScaleUpStayUntilSubstitutesServe) {
  web.add_workload("a");
  web.set_room("a", 4);
  start(cheapest(4, {"a", "b"}, 0), {.warm_up = 300s});
  set_replicas(8);
  run(90s);
  EXPECT_EQ(web.sizes(), "8/4");
  web.set_room("a", 20);
  run(6s);
  EXPECT_EQ(web.ready(), 8);
}

TEST_F(Spot, AProbeThatGetsANodeAndPullsSlowlyBringsItsTargetBack) {
  web.set_room("a", 0);
  start(cheapest(4, {"a", "b"}, 0), {.pull = 130s});
  web.set_room("a", 20);
  run(4min);
  EXPECT_EQ(web.record().writes.find("a=0"), std::string::npos) << web.record().writes;
  run(20min);
  EXPECT_EQ(web.sizes(), "4/0");
}

TEST_F(Spot, ItsOwnMovesDoNotUseMaxUnavailable) {
  api::BalancerSpec spec = cheapest(4, {"a", "b"}, 0);
  spec.strategy.max_unavailable.value = 2;
  web.set_room("a", 0);
  start(spec);
  web.set_room("a", 20);
  run(5min);
  EXPECT_EQ(web.sizes(), "4/0");
  EXPECT_EQ(web.record().lowest_ready, 4);
}

TEST_F(Spot, ItReturnsToASafeTargetThatOnceHadNoRoom) {
  start(cheapest(4, {"a", "b"}, 1e9));
  EXPECT_EQ(web.sizes(), "0/4");
  interrupt({"b"});
  EXPECT_EQ(web.sizes(), "0/4");
}

TEST_F(Spot, AfterOneRefusalAShortServiceGoesToTheSafeTarget) {
  start(cheapest(4, {"a", "b", "c", "d"}));
  EXPECT_EQ(web.sizes(), "4/0/0/0");
  for (const auto* zone : {"a", "b", "c"}) {
    web.set_room(zone, 0);
  }
  run(130s);
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(Spot, AStandbyHoldsWhatSurvivesTheOnlyOtherTargetsLoss) {
  api::BalancerSpec spec = cheapest(4, {"a", "b"}, 0);
  spec.spare.survives = api::Spare::Survives::kLargestTarget;
  spec.targets[1].standby = true;
  start(spec);
  EXPECT_EQ(web.sizes(), "4/4");
  interrupt({"a"});
  EXPECT_EQ(web.record().lowest_ready, 4);
}

TEST_F(Spot, AReadinessBlipIsNoStart) {
  start(cheapest(4, {"a", "b"}, 0));
  set_replicas(8);
  run(20min);
  cluster.set_health(web.workload("a"), Health::kUnready);
  run(20s);
  cluster.set_health(web.workload("a"), Health::kHealthy);
  run(5min);
  EXPECT_NEAR(experience(0).start_seconds, 5, 1.5);
}

TEST_F(Spot, TheLossesOfATargetWithNoPodsFadeToo) {
  start(cheapest(4, {"a", "b"}, 0));
  interrupt({"a"});
  web.edit([](api::BalancerSpec& spec) { spec.targets[0].max_replicas = 0; });
  run(15 * 24h);
  EXPECT_NEAR(losses(0), 0.5, 0.03);
}

TEST_F(Spot, ItLearnsHowManyPodsALossTakes) {
  start(cheapest(6, {"a", "b"}, 0));
  web.set_room("a", 6);
  run(20min);
  const api::Experience::Company before = experience(0).contagion;
  web.set_room("a", 4);
  run(1min);
  // The first pod was followed by another, and the second was not.
  EXPECT_NEAR(experience(0).contagion.losses - before.losses, 2, 0.02);
  EXPECT_NEAR(experience(0).contagion.shared - before.shared, 1, 0.02);
}

TEST_F(Spot, OneModelOnThreeKindsOfGpuIsBoughtByThePriceOfAUnit) {
  api::BalancerSpec spec = cheapest(12, {"a", "b", "c"}, 0);
  spec.targets[0].cost = 1.5;
  spec.targets[1].cost = 2.5;
  spec.targets[1].worth.units = 2;
  spec.targets[2].cost = 4;
  spec.targets[2].worth.units = 4;
  start(spec);
  EXPECT_EQ(web.sizes(), "0/0/3");
  EXPECT_EQ(status().cost, 12);
  EXPECT_EQ(status().fallback_cost, 0);

  web.set_room("c", 0);
  run(10min);
  EXPECT_EQ(web.sizes(), "0/6/1");
  EXPECT_EQ(status().replicas, 12);
  EXPECT_EQ(status().fallback_cost, 3);
}

TEST_F(Spot, TheDefaultPriceOfAShortfallIsTheSameForTheSameServiceInOtherUnits) {
  api::BalancerSpec spec = cheapest(400, {"a", "b"});
  spec.targets[0].worth.units = spec.targets[1].worth.units = 100;
  start(spec);
  EXPECT_EQ(web.sizes(), "4/0");
}

TEST_F(Spot, AStandbyThatOnceHadNoRoomIsAskedAgain) {
  api::BalancerSpec spec = cheapest(4, {"a", "b"}, 0);
  spec.targets[1].standby = true;
  start(spec);
  web.set_room("b", 0);
  interrupt({"a"});
  ASSERT_EQ(web.sizes(), "4/0");
  web.set_room("b", 20);
  web.set_room("a", 0);
  run(10min);
  EXPECT_EQ(web.ready(), 4);
}

TEST_F(Spot, AnOrderedStatefulSetWithRoomForOneIsNotTriedForMoreAgainAndAgain) {
  api::BalancerSpec spec = cheapest(8, {"a", "b"}, 100'000);
  spec.targets[1].interruptible = true;
  spec.targets[0].workload = reference_to(web.add_workload("a", {.kind = Kind::kOrderedStatefulSet}));
  web.set_room("a", 1);
  start(spec);
  EXPECT_EQ(later_writes(), "");
}

TEST_F(Spot, AShortServiceKeepsThePodsThatAreStartingOnATargetThatItIsLeaving) {
  web.add_workload("a", {.warm_up = 300s});
  api::BalancerSpec spec = cheapest(4, {"a", "b"}, 0);
  spec.targets[0].max_replicas = 0;
  start(spec);
  web.edit([](api::BalancerSpec& edited) { edited.targets[0].max_replicas = 4; });
  run(1min);
  for (Pod* pod : std::vector(web.workload("b").pods)) {
    cluster.delete_pod(*pod);
  }
  run(10s);
  EXPECT_EQ(web.ready(), 4) << web.record().writes;
}

TEST(SpotOnManyTargets, StatusKeepsCountOfOnlySomeOfEachOnesCompany) {
  Names names;
  for (char name = 'a'; name <= 't'; ++name) {
    names.emplace_back(1, name);
  }
  Site site(zones(names, 2, 5s));
  api::BalancerSpec spec = cheapest(19, names, 0);
  std::ranges::for_each(spec.targets, [](api::Target& target) { target.max_replicas = 1; });
  site.start(spec);
  site.web.set_room("s", 0);
  site.run(10s);
  site.web.set_room("a", 0);
  site.run(10s);
  for (const std::size_t lost : {0, 18}) {
    EXPECT_EQ(site.status().targets.at(lost).experience->company.size(), 16);
  }
  EXPECT_EQ(site.status().targets.at(0).experience->company.at("s").shared, 1);
}

}  // namespace
}  // namespace ballast::sim
