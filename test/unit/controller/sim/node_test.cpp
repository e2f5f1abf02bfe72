#include "controller/cache/node_index.h"
#include "test/unit/controller/sim/fixture.h"

// Drains and lost nodes, as a controller that watches nodes and budgets meets them.
namespace ballast::sim {
namespace {

class WithNodes : public ServiceTest {
 protected:
  WithNodes() : ServiceTest(zones({"a", "b", "c"}, 20, 5s)) {
    daemon.watches_nodes = true;
    daemon.start();
    daemon.on_reconciled.add([this](const controller::Report& report) {
      reconciled_ += report.record.balancer->metadata.key.name + " ";
      budgets_.clear();
      for (const policy::TargetView& view : report.survey->views) {
        budgets_ += view.budget ? view.budget->amount.to_string() + " " : "- ";
      }
    });
  }

  void set_budget(api::Amount amount, bool is_minimum, const std::string& selector = "app=web") {
    cluster.apply_budget(
        {.key = web.key(), .selector = api::parse_selector(selector), .amount = amount, .is_minimum = is_minimum});
  }
  std::vector<Id> hosts_of(const std::string& target) const {
    std::vector<Id> hosts;
    for (const Pod* pod : web.workload(target).pods) {
      if (pod->host) {
        hosts.push_back(*pod->host);
      }
    }
    return hosts;
  }

  /// The Balancer of each pass.
  std::string reconciled_;
  /// Those of the last pass, by target.
  std::string budgets_;
};

TEST_F(WithNodes, ANodeWakesOnlyTheBalancersWithPodsOnItAndOnlyIfItHasChanged) {
  Service other(*this, "other");
  other.add_workload("c");
  other.apply(proportional(2, {"c"}, "other"));
  start(proportional(4, {"a", "b"}));
  const std::vector<Id> hosts = hosts_of("a");
  reconciled_.clear();
  cluster.set_maintenance(hosts, Maintenance::kNone);
  run(1min);
  EXPECT_EQ(reconciled_, "");

  std::vector<bool> urgent;
  daemon.on_scaled.add([&](const Scaling& scaling) { urgent.push_back(scaling.write.urgent); });
  cluster.set_maintenance({hosts.data(), 1}, Maintenance::kCordoned);
  run(1min);
  EXPECT_EQ(urgent, std::vector{true});
  EXPECT_EQ(reconciled_.find("other"), std::string::npos);
}

TEST_F(WithNodes, ATargetKnowsOnlyTheBudgetsThatItsUnreadyReplicasUseUp) {
  start(proportional(4, {"a", "b"}));
  const auto after = [&](api::Amount amount, bool is_minimum, const std::string& selector) {
    set_budget(amount, is_minimum, selector);
    run(1s);
    return budgets_;
  };
  EXPECT_EQ(after({.value = 1}, false, "app=web"), "1 1 ");
  EXPECT_EQ(after({.value = 3}, true, "app=web"), "- - ");
  EXPECT_EQ(after({.value = 75, .percent = true}, true, "target=b"), "- 75% ");
  EXPECT_EQ(after({.value = 2}, false, ""), "2 2 ");
  EXPECT_EQ(after({.value = 2}, false, "app=other"), "- - ");
}

TEST_F(WithNodes, ACustomKindsBudgetIsFoundByItsPods) {
  start(proportional(4, {"a", "b"}), {.kind = Kind::kCustom});
  set_budget({.value = 1}, false, "target=a");
  run(1s);
  EXPECT_EQ(budgets_, "1 - ");
}

TEST_F(WithNodes, ADrainUnderAFullBudgetWaitsForReplacementsAndCostsNothing) {
  set_budget({.value = 6}, true);
  start(proportional(6, {"a", "b"}));
  const std::vector<Id> hosts = hosts_of("a");
  cluster.set_maintenance(hosts, Maintenance::kDraining);
  run(10min);
  for (const Id host : hosts) {
    EXPECT_EQ(cluster.fleet().host(host).maintenance, Maintenance::kDrained);
  }
  EXPECT_EQ(web.record().lowest_ready, 6);
  EXPECT_EQ(web.sizes(), "3/3");
}

TEST_F(WithNodes, AReplacementWithNoRoomBlocksNoDrainWhileTheSurgeBoundHoldsCoverBack) {
  set_budget({.value = 60, .percent = true}, true);
  api::BalancerSpec spec = priority(2, {"a", "b"});
  spec.strategy.max_surge = {.value = 1};
  start(spec);
  cluster.set_maintenance(cluster.fleet().in_zone("a"), Maintenance::kDraining);
  run(2min);
  EXPECT_EQ(web.workload("a").state.ready, 0) << web.record().writes;
  EXPECT_EQ(web.ready(), 2);
}

TEST_F(WithNodes, AnOrdinalWithNoRoomIsJudgedAlikeAfterARestart) {
  start(priority(4, {"a"}), {.kind = Kind::kStatefulSet});
  const Id first = hosts_of("a").front();
  cluster.set_maintenance(cluster.fleet().in_zone("a"), Maintenance::kCordoned);
  cluster.reclaim_hosts({&first, 1}, api::kNever);
  run(1s);
  cluster.set_maintenance(hosts_of("a"), Maintenance::kNone);
  run(1h);
  daemon.start();
  EXPECT_EQ(later_writes(), "");
}

TEST_F(WithNodes, ADrainThatFollowsAnotherTakesNothingAgainstAnOrderedSetsCondemnedPods) {
  set_budget({.value = 8}, true);
  start(proportional(8, {"a", "b"}), {.kind = Kind::kOrderedStatefulSet, .shutdown = 10s});
  const std::vector<Id> first = hosts_of("a");
  cluster.set_maintenance(first, Maintenance::kCordoned);
  run(5min);
  ASSERT_EQ(web.sizes(), "8/4");
  cluster.set_maintenance(first, Maintenance::kNone);
  run(2s);
  cluster.set_maintenance(hosts_of("b"), Maintenance::kDraining);
  run(10min);
  EXPECT_EQ(web.record().lowest_ready, 8) << web.record().writes;
}

TEST_F(WithNodes, PodsOfDeletedNodesLookReadyAndAreCoveredAtOnce) {
  start(proportional(6, {"a", "b"}));
  cluster.delete_hosts(cluster.fleet().in_zone("a"), api::kNever);
  EXPECT_EQ(web.ready(), 3);
  run(7s);
  EXPECT_EQ(web.workload("a").state.ghosts, 3);
  EXPECT_EQ(web.ready(), 6);
  run(Cluster::kOrphanDelay);
  EXPECT_EQ(web.workload("a").state.ghosts, 0);
  EXPECT_EQ(web.ready(), 6);
}

TEST_F(WithNodes, CoverOutlastsThePodsThatANodeHadBeforeItCameBack) {
  api::BalancerSpec spec = proportional(6, {"a", "b"});
  spec.targets[0].max_replicas = 3;
  start(spec);
  cluster.delete_hosts(cluster.fleet().in_zone("a"), agenda.now() + 20s);
  run(19s);
  web.begin_record();
  daemon.network.pod_delay = 4s;
  run(5min);
  EXPECT_EQ(web.record().lowest_ready, 6) << web.record().writes;
  EXPECT_EQ(web.sizes(), "3/3");
}

TEST_F(WithNodes, ACustomKindsProbeRestsOnceForItsBudget) {
  set_budget({.value = 1}, false);
  start(proportional(4, {"a", "b"}), {.kind = Kind::kCustom});
  web.set_room("a", 0);
  run(65min);
  EXPECT_EQ(later_writes(), "a=0 a=1 a=0 a=1 a=0 a=1");
}

TEST_F(WithNodes, ARestartKeepsTheCoverForNodesThatWereDeletedBeforeIt) {
  start(proportional(6, {"a", "b"}));
  cluster.delete_hosts(cluster.fleet().in_zone("a"), api::kNever);
  run(10s);
  web.begin_record();
  daemon.start();
  run(5min);
  EXPECT_EQ(web.record().lowest_ready, 6) << web.record().writes;
}

TEST_F(WithNodes, NothingShrinksWhileOnlyTheViewOfNodesIsStale) {
  start(proportional(6, {"a", "b"}));
  daemon.controller()->nodes().set_view(controller::NodeView::kStale);
  set_replicas(2);
  EXPECT_EQ(later_writes(), "");
  daemon.controller()->nodes().set_view(controller::NodeView::kFresh);
  run(1s);
  EXPECT_EQ(web.sizes(), "1/1");
}

TEST_F(WithNodes, AReplacementThatIsSlowToStartIsNotCancelledForABudget) {
  set_budget({.value = 1}, false);
  start(priority(4, {"a"}), {.pull = 150s});
  cluster.set_maintenance(hosts_of("a"), Maintenance::kCordoned);
  run(3min);
  EXPECT_EQ(web.ready(), 8) << web.record().writes;
}

TEST_F(WithNodes, ACordonThatLastsDoesNotKeepAZoneFromReturning) {
  set_budget({.value = 1}, false);
  start(proportional(6, {"a", "b"}));
  cluster.set_maintenance(std::vector{hosts_of("b").front()}, Maintenance::kCordoned);
  web.set_room("a", 0);
  run(10min);
  ASSERT_EQ(size("a"), 0);
  web.set_room("a", 20);
  run(30min);
  EXPECT_EQ(web.workload("a").state.ready, 3);
}

TEST_F(WithNodes, ARefusedProbeBesideACordonComesToRest) {
  set_budget({.value = 2}, false);
  cluster.add_quota({&web.add_workload("a")}, 6);
  start(priority(6, {"a"}));
  cluster.set_maintenance(std::vector{hosts_of("a").front()}, Maintenance::kCordoned);
  cluster.set_health(*web.workload("a").pods.back(), Health::kCrashLoop);
  cluster.set_health(*web.workload("a").pods[4], Health::kCrashLoop);
  run(1h);
  const std::string before = web.record().writes;
  run(5min);
  EXPECT_EQ(web.record().writes.substr(before.size()), "");
}

TEST_F(WithNodes, SubstitutesWithNoRoomDoNotKeepTheQuotaFromAZoneThatReturns) {
  cluster.add_quota({&web.add_workload("a"), &web.add_workload("b"), &web.add_workload("c")}, 9);
  web.set_room("b", 3);
  web.set_room("c", 3);
  start(proportional(9, {"a", "b", "c"}));
  for (const auto outage : {30s, 70s, 130s, 200s, 400s}) {
    web.set_room("a", 0);
    run(outage);
    web.set_room("a", 20);
    run(80s);
    EXPECT_EQ(web.ready(), 9) << outage.count() << " s: " << web.record().writes;
    run(1h);
    web.begin_record();
  }
}

TEST_F(WithNodes, ReplacementsThatAQuotaRefusesDoNotHoldUpADrain) {
  cluster.add_quota({&web.add_workload("a"), &web.add_workload("b"), &web.add_workload("c")}, 6);
  set_budget({.value = 1}, false);
  start(proportional(6, {"a", "b", "c"}));
  const std::vector<Id> hosts = hosts_of("a");
  cluster.set_maintenance(hosts, Maintenance::kDraining);
  run(30s);
  for (const Id host : hosts) {
    EXPECT_EQ(cluster.fleet().host(host).maintenance, Maintenance::kDrained) << web.record().writes;
  }
}

TEST_F(WithNodes, ACustomKindWithACordonedPodStillCoversForAnOutage) {
  web.add_workload("a", {.kind = Kind::kCustom});
  set_budget({.value = 1}, false);
  api::BalancerSpec spec = proportional(6, {"a", "b"});
  spec.targets[0].workload = reference_to(web.workload("a"));
  start(spec);
  cluster.set_maintenance(std::vector{hosts_of("a").front()}, Maintenance::kCordoned);
  web.set_room("b", 0);
  run(10min);
  EXPECT_GE(web.ready(), 6) << web.record().writes;
}

TEST_F(WithNodes, APodThatAShrinkHasDroppedIsNotReplacedForItsNode) {
  start(priority(4, {"a", "b"}));
  daemon.stall_pods(10s);
  set_replicas(1);
  const std::vector<Id> hosts = hosts_of("a");
  run(2s);
  std::vector<Id> emptied;
  std::ranges::remove_copy(hosts, std::back_inserter(emptied), hosts_of("a").at(0));
  cluster.set_maintenance(emptied, Maintenance::kCordoned);
  run(1min);
  EXPECT_EQ(web.record().writes, "a=1");
}

}  // namespace
}  // namespace ballast::sim
