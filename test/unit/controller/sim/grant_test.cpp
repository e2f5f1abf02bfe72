// What a queue grants to targets that are short, slow to start or slow to stop.

#include "test/unit/controller/sim/queue_fixture.h"

namespace ballast::sim {
namespace {

class Grants : public Queues {
 protected:
  Grants() {
    daemon.on_reconciled.add([this](const controller::Report& report) {
      if (report.decision != nullptr && report.record.balancer->metadata.key == web.key()) {
        grants.push_back(report.survey->views[0].grant.replicas);
      }
    });
  }

  void cap_web(Replicas most) {
    daemon.apply_pool("pool",
                      test::pool_spec(100, {queue("web", std::min<Replicas>(most, 60), most), queue("jobs", 20)}));
  }

  /// Web wants 20 in zone a, which runs 8. The claim of jobs takes what is left of the pool, in zone d.
  void start_short() {
    web.set_room("a", 8);
    WorkloadSpec elsewhere = for_target("jobs", "a", {});
    elsewhere.node_selector = zone_selector("d");
    jobs.add_as_is(elsewhere);
    start_both(priority(20, {"a", "b"}), priority(100, {"a", "c"}, "jobs"));
    ASSERT_EQ(sizes(), "10/12 90/10");
  }

  void expect_a_ready_probe_to_settle(Kind kind) {
    web.add_workload("a", {.kind = kind});
    start_short();
    web.set_room("a", 9);
    run(20min);
    EXPECT_EQ(web.workload("a").serving(), 9);
    EXPECT_EQ(web.record().lowest_ready, 20);
    EXPECT_EQ(web.record().released, 1) << "one substitute, in " << web.record().writes;
    expect_rest();
  }

  /// The partition and the zone both hold 20, and jobs has them all.
  void expect_the_guarantee_once_slow_pods_have_gone(Duration gone_after) {
    daemon.apply_pool("pool", test::pool_spec(20, {queue("web", 12), queue("jobs", 8)}));
    web.set_room("a", 20);
    const Workload& borrower = jobs.add_workload("a", {.shutdown = 150s});
    start_both(priority(0, {"a", "b"}), priority(20, {"a", "c"}, "jobs"));
    set_replicas(12);
    run(gone_after);
    ASSERT_EQ(borrower.pods.size(), 20);
    run(1s);
    ASSERT_EQ(borrower.pods.size(), 8);
    run(6s);
    EXPECT_EQ(web.workload("a").state.ready, 12) << web.record().writes;
    run(10min);
    EXPECT_EQ(web.sizes(), "12/0");
    EXPECT_EQ(jobs.record().released, 12) << jobs.record().writes;
    expect_rest();
  }

  /// Web's first target's, at each pass.
  std::vector<Replicas> grants;
};

TEST_F(Grants, AnOwnerHasItsGuaranteeOnceTheBorrowersSlowPodsHaveGone) {
  expect_the_guarantee_once_slow_pods_have_gone(5s + 150s);
}

TEST_F(Grants, AnOwnerHasItsGuaranteeFromABorrowerThatUsesAllItsGrace) {
  jobs.set_room("c", 0);
  expect_the_guarantee_once_slow_pods_have_gone(120s + 150s);
}

TEST_F(Grants, AShortStatefulSetWhoseProbeTurnsReadySettles) { expect_a_ready_probe_to_settle(Kind::kStatefulSet); }

TEST_F(Grants, AShortOrderedStatefulSetWhoseProbeTurnsReadySettles) {
  expect_a_ready_probe_to_settle(Kind::kOrderedStatefulSet);
}

TEST_F(Grants, ACapDoesNotChangeWhatIsKnownOfAShortTarget) {
  start_short();
  for (const Replicas cap : {12, 9, 100}) {
    cap_web(cap);
    run(10min);
    EXPECT_EQ(status().targets[0].state, "Full") << cap;
    EXPECT_EQ(status().targets[0].capacity, 8) << cap;
  }
  EXPECT_EQ(web.record().writes, "a=9 a=10");
}

TEST_F(Grants, AWaitForRoomDoesNotAskAFullTargetAgain) {
  web.set_room("b", 4);
  jobs.set_room("c", 0);
  start_both(proportional(30, {"a", "b", "d"}), priority(87, {"a", "c"}, "jobs"));
  ASSERT_EQ(sizes(), "13/5/13 87/0");
  Replicas most = 0;
  daemon.on_scaled.add([&](const Scaling&) { most = std::max(most, size("b")); });
  set_replicas(60);
  run(119s);
  ASSERT_EQ(size("a"), 13);
  EXPECT_EQ(web.ready(), 60);
  EXPECT_EQ(status().targets[1].capacity, 4);
  run(10min);
  EXPECT_LE(most, 20) << "its share, in " << web.record().writes;
  EXPECT_EQ(web.sizes(), "28/6/28");
}

TEST_F(Grants, DoNotFallWhenAProbeComes) {
  start_short();
  cap_web(8);
  run(20s);
  ASSERT_EQ(size("a"), 8);
  grants.clear();
  cap_web(100);
  run(1h);
  EXPECT_EQ(size("a"), 10);
  EXPECT_TRUE(std::ranges::is_sorted(grants)) << testing::PrintToString(grants);
}

TEST_F(Grants, DoNotFallWhenStartingReplicasCome) {
  web.add_workload("a", {.warm_up = 5min});
  start_both(priority(10, {"a", "b"}), priority(100, {"a", "c"}, "jobs"));
  grants.clear();
  set_replicas(80);
  run(1h);
  EXPECT_EQ(sizes(), "75/5 25/75");
  EXPECT_TRUE(std::ranges::is_sorted(grants)) << testing::PrintToString(grants);
}

TEST_F(Grants, ThePoolsStoredStatusAgreesWithTheCluster) {
  api::PoolStatus stored;
  daemon.controller()->pools().configure(
      {.write_status = [&](const api::Metadata&, const api::PoolStatus& written, const controller::WriteDone& done) {
        stored = written;
        done({});
      }});
  const auto expect_stored = [&](Replicas web_granted, Replicas jobs_granted) {
    ASSERT_EQ(stored.queues.size(), 2);
    for (const api::QueueStatus& row : stored.queues) {
      const bool is_web = row.path == "web";
      EXPECT_EQ(row.partitions[0].usage.used, (is_web ? web : jobs).workload("a").state.size) << row.path;
      EXPECT_EQ(row.partitions[0].usage.granted, is_web ? web_granted : jobs_granted) << row.path;
    }
    EXPECT_EQ(stored.partitions[0].usage.used, size("a") + jobs.workload("a").state.size);
    EXPECT_EQ(stored.partitions[0].usage.granted, web_granted + jobs_granted);
  };
  jobs.set_room("c", 0);
  start_both(priority(10, {"a", "b"}), priority(90, {"a", "c"}, "jobs"));
  expect_stored(10, 90);
  set_replicas(60);
  run(30s);
  ASSERT_EQ(size("a"), 10) << "the borrower has its grace";
  expect_stored(60, 40);
  run(10min);
  ASSERT_EQ(size("a"), 60);
  expect_stored(60, 40);
}

}  // namespace
}  // namespace ballast::sim
