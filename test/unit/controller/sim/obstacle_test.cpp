// Admission policies, quotas and clocks that stand in the way of cover.

#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

class Obstacle : public ServiceTest {
 protected:
  void share_quota(Replicas limit) { cluster.add_quota({&web.add_workload("a"), &web.add_workload("b")}, limit); }

  void expect_whole_for_good() {
    web.begin_record();
    run(2h);
    EXPECT_EQ(web.record().lowest_ready, web.spec().replicas) << web.record().writes;
  }
};

TEST_F(Obstacle, GrowthThatAdmissionRefusesIsCovered) {
  cluster.set_admission(web.add_workload("a"), {.most = 4});
  start(priority(4, {"a", "b"}));
  set_replicas(10);
  run(67s);
  EXPECT_EQ(web.sizes(), "4/6");
  expect_whole_for_good();
}

TEST_F(Obstacle, AFirstSizeThatAdmissionRefusesIsCovered) {
  cluster.set_admission(web.add_workload("a"), {.most = 4});
  start(priority(0, {"a", "b"}));
  set_replicas(10);
  run(67s);
  expect_whole_for_good();
  EXPECT_EQ(web.sizes(), "4/6");
}

TEST_F(Obstacle, AProbeDoesNotHoldAQuotaOfOnePod) {
  share_quota(1);
  start(priority(1, {"a", "b"}));
  web.set_room("a", 0);
  run(90s);
  expect_whole_for_good();
  EXPECT_EQ(web.workload("b").state.ready, 1);
}

TEST_F(Obstacle, CrashLoopersGiveUpTheQuotaThatTheirSubstitutesNeed) {
  share_quota(12);
  start(proportional(10, {"a", "b"}));
  cluster.set_health(web.workload("a"), Health::kCrashLoop);
  run(3min);
  expect_whole_for_good();
  EXPECT_EQ(later_writes(), "");
}

TEST_F(Obstacle, SubstitutesDoNotTakeTheQuotaThatARollbackNeeds) {
  cluster.add_quota({&web.add_workload("a"), &web.add_workload("b", {.shutdown = 2s})}, 5);
  start(priority(5, {"b", "a"}));
  for (Workload* workload : web.workloads()) {
    cluster.release(*workload, Health::kCrashLoop);
  }
  run(10min);
  cluster.roll_back(web.workload("b"), 0);
  run(15s);
  EXPECT_EQ(web.workload("b").state.ready, 5) << web.record().writes;
}

TEST_F(Obstacle, SubstitutesThatStandBackKeepTheirPodsAndAreAskedAgain) {
  cluster.add_quota({&web.add_workload("a", {.max_surge = {.value = 1}, .max_unavailable = {}})}, 10);
  Quota& own = cluster.add_quota({&web.add_workload("b")}, 3);
  start(priority(10, {"a", "b"}));
  set_replicas(15);
  run(2min);
  cluster.release(web.workload("a"), Health::kHealthy);
  run(3min);
  ASSERT_EQ(size("b"), 3);
  cluster.delete_pod(*web.workload("b").pods.front());
  run(1min);
  EXPECT_EQ(web.workload("b").state.ready, 3);
  cluster.set_limit(own, 100);
  run(25min);
  EXPECT_EQ(web.ready(), 15);
}

TEST_F(Obstacle, ARolloutWithNothingReadyGivesUpQuota) {
  share_quota(5);
  start(priority(5, {"a", "b"}));
  web.set_room("a", 0);
  run(1s);
  cluster.release(web.workload("a"), Health::kHealthy);
  run(20min);
  EXPECT_EQ(web.ready(), 5) << web.record().writes;
}

TEST_F(Obstacle, AnOrderedStatefulSetsReplicasShareTheCauseOfThePodThatTheyWaitFor) {
  api::BalancerSpec spec = priority(0, {"a"});
  spec.targets[0].workload = reference_to(web.add_workload("a", {.kind = Kind::kOrderedStatefulSet}));
  web.set_room("a", 0);
  start(spec);
  set_replicas(5);
  run(5min);
  EXPECT_EQ(status().targets.at(0).cause, "Unschedulable");
}

TEST_F(Obstacle, AnOrderedStatefulSetThatWouldFreeNoQuotaGivesUpNothing) {
  Workload& ordered = web.add_workload("a", {.kind = Kind::kOrderedStatefulSet});
  cluster.add_quota({&ordered, &web.add_workload("b")}, 6);
  start(priority(6, {"a", "b"}));
  cluster.set_health(ordered, Health::kUnready);
  run(4min);
  EXPECT_EQ(size("a"), 6);
  cluster.set_health(ordered, Health::kHealthy);
  run(1s);
  EXPECT_EQ(web.ready(), 6);
}

TEST_F(Obstacle, NothingGivesUpQuotaForPodsThatFail) {
  Workload& first = web.add_workload("a");
  Workload& second = web.add_workload("b");
  cluster.add_quota({&first, &second}, 7);
  api::BalancerSpec spec = priority(6, {"a", "b"});
  spec.policy.fallback->readiness_timeout = 90s;
  start(spec);
  cluster.set_health(first, Health::kCrashLoop);
  cluster.set_health(second, Health::kCrashLoop);
  run(10min);
  EXPECT_EQ(web.record().writes, "b=6 b=1");
}

TEST(SkewedClocks, DoNotMoveTheTimeout) {
  for (const Duration skew : {5min, -5min}) {
    Site site;
    site.cluster.set_skew(site.cluster.fleet().in_zone("a"), skew);
    site.start(proportional(30, {"a", "b", "c"}));
    site.cluster.set_health(site.web.workload("a"), Health::kUnready);
    site.run(59s);
    EXPECT_EQ(site.web.sizes(), "10/10/10") << skew.count();
    site.run(2s);
    EXPECT_EQ(site.web.sizes(), "10/15/15") << skew.count();
  }
}

}  // namespace
}  // namespace ballast::sim
