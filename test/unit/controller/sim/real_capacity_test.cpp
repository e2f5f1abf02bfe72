// Guarantees in a partition that has less room than its size.

#include <fmt/core.h>

#include "test/unit/controller/sim/fixture.h"
#include "test/unit/policy/pools.h"

namespace ballast::sim {
namespace {

using test::claiming;
using test::queue;

/// web, guaranteed 14, and jobs, guaranteed 6, share a partition of 20 in zone a, which has room for 10. jobs came
/// first.
struct Scarcity : Site {
  Scarcity() : Site(zones({"a", "b", "c", "d"}, 60, 5s)), jobs(*this, "jobs") {
    daemon.apply_pool("pool", test::pool_spec(20, {queue("web", 14), queue("jobs", 6)}));
    web.set_room("a", 10);
  }

  void start_jobs(const api::BalancerSpec& spec, const WorkloadSpec& like = {}) {
    for (const api::Target& target : spec.targets) {
      jobs.add_workload(target.name, like);
    }
    jobs.apply(claiming(spec, 0, "jobs"));
    run(10min);
    jobs.begin_record();
  }
  /// Its first target asks for the zone d, which has no room.
  void start_misplaced_web() {
    WorkloadSpec misplaced = for_target("web", "a", {});
    misplaced.node_selector = zone_selector("d");
    web.add_as_is(misplaced);
    web.set_room("d", 0);
    start(claiming(priority(14, {"a", "b"}), 0, "web"));
  }

  /// jobs is told to give up a pod for web, and has nowhere to replace it.
  void begin_step() {
    start_jobs(priority(6, {"a"}, "jobs"));
    web.add_workload("a");
    web.apply(claiming(priority(14, {"a"}), 0, "web"));
    run(70s);
    EXPECT_HAS(jobs.condition("QueueLimited"), "MakingRoom");
  }

  std::string on_spot() const {
    return fmt::format("{} and {}", web.workload("a").state.ready, jobs.workload("a").state.ready);
  }
  api::PartitionStatus partition() {
    return daemon.controller()->pools().records().at("pool").status->partitions.at(0);
  }
  void expect_rest() {
    jobs.begin_record();
    EXPECT_EQ(later_writes(), "");
    const api::PartitionStatus before = partition();
    daemon.start();
    EXPECT_EQ(later_writes(), "") << "after a restart";
    EXPECT_EQ(jobs.record().writes, "");
    EXPECT_EQ(partition(), before);
  }

  Service jobs;
};

class RealCapacity : public testing::Test, public Scarcity {};

TEST_F(RealCapacity, GuaranteesShareTheRoomThatIsThereAndGrowWithIt) {
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  start(claiming(priority(14, {"a", "b"}), 0, "web"));
  EXPECT_EQ(on_spot(), "7 and 3");
  EXPECT_EQ(partition().real_size, 10);
  EXPECT_EQ(jobs.record().lowest_ready, 6);
  EXPECT_EQ(jobs.record().released, 3);
  EXPECT_GT(size("a"), 7) << "a node autoscaler still has pods to answer";
  EXPECT_GT(jobs.workload("a").state.size, 3);
  expect_rest();

  web.set_room("a", 30);
  run(20min);
  EXPECT_EQ(web.sizes() + " " + jobs.sizes(), "14/0 6/0");
  EXPECT_EQ(partition().real_size, std::nullopt);
}

TEST_F(RealCapacity, WithNowhereElseToGoAllDemandStaysPending) {
  api::BalancerSpec web_spec = priority(20, {"a"});
  web_spec.policy.fallback.reset();
  start_jobs(priority(20, {"a"}, "jobs"));
  start(claiming(web_spec, 0, "web"));
  EXPECT_EQ(on_spot(), "7 and 3");
  EXPECT_EQ(size("a") + jobs.workload("a").state.size, 20);
  expect_rest();
}

TEST_F(RealCapacity, PodsThatFitNowhereCostTheOtherQueueOnePodOnce) {
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  Replicas lowest = jobs.workload("a").state.ready;
  cluster.on_pod.add(
      [&](const Pod& /*pod*/, bool /*was_ready*/) { lowest = std::min(lowest, jobs.workload("a").state.ready); });
  start_misplaced_web();
  EXPECT_EQ(on_spot(), "0 and 6");
  EXPECT_EQ(lowest, 5);
  EXPECT_EQ(jobs.record().lowest_ready, 6);
  EXPECT_EQ(partition().passed_over, (std::vector<api::PassedOverClaim>{{"default/Deployment/web-a", 0}}));
  expect_rest();
}

TEST_F(RealCapacity, AnEditOfThePoolOrANewTemplateEarnsAnotherTry) {
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  start_misplaced_web();
  EXPECT_EQ(partition().real_size, std::nullopt) << "nothing shows that the partition is small";
  const auto tries_in_an_hour = [&] {
    jobs.begin_record();
    run(1h);
    return jobs.record().writes;
  };
  EXPECT_EQ(tries_in_an_hour(), "");
  daemon.apply_pool("pool", test::pool_spec(20, {queue("web", 15), queue("jobs", 5)}));
  EXPECT_HAS(tries_in_an_hour(), "a=5 a=6");
  cluster.release(web.workload("a"), Health::kHealthy);
  EXPECT_HAS(tries_in_an_hour(), "a=5 a=6");
  EXPECT_EQ(tries_in_an_hour(), "");
}

TEST_F(RealCapacity, AnEditOfThePoolEndsAStepThatItNoLongerJustifies) {
  begin_step();
  daemon.apply_pool("pool", test::pool_spec(20, {queue("web", 4), queue("jobs", 16)}));
  run(10min);
  EXPECT_EQ(jobs.record().lowest_ready, 6);
}

TEST_F(RealCapacity, AGiverThatCannotBeWrittenIsAskedTwiceAndAgainAfterSixHours) {
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  cluster.set_admission(jobs.workload("a"), {.read_only = true});
  start(claiming(priority(14, {"a", "b"}), 0, "web"));
  EXPECT_EQ(jobs.record().writes, "c=1 c=0 c=1 c=0");
  cluster.set_admission(jobs.workload("a"), {});
  run(6h);
  EXPECT_EQ(on_spot(), "7 and 3");
}

TEST_F(RealCapacity, PodsThatCrashOnceTheyHaveANodeAreGivenNoMore) {
  web.set_room("a", 6);
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  cluster.set_health(web.add_workload("a"), Health::kCrashLoop);
  start(claiming(priority(14, {"a", "b"}), 0, "web"));
  EXPECT_EQ(on_spot(), "0 and 5");
  expect_rest();
}

TEST_F(RealCapacity, PodsThatDieOnceTheyHaveANodeCostTheOtherQueueOnePodAtMost) {
  web.set_room("a", 6);
  start_jobs(priority(6, {"a", "c"}, "jobs"));
  Replicas lowest = 6;
  cluster.on_pod.add(
      [&](const Pod& /*pod*/, bool /*was_ready*/) { lowest = std::min(lowest, jobs.workload("a").state.ready); });
  cluster.set_health(web.add_workload("a"), Health::kFails);
  start(claiming(priority(14, {"a", "b"}), 0, "web"));
  EXPECT_GE(lowest, 5);
}

TEST(RealCapacityAtRandom, EachQueueEndsWithItsPartOfTheRoomWhateverIsRestarted) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Scarcity site;
    const Replicas guarantee = random.between(1, 19);
    const Replicas room = random.between(1, 19);
    site.daemon.apply_pool("pool", test::pool_spec(20, {queue("web", guarantee), queue("jobs", 20 - guarantee)}));
    site.web.set_room("a", room);
    const auto draw = [&] {
      return WorkloadSpec{.kind = random.percent(30) ? Kind::kStatefulSet : Kind::kDeployment,
                          .warm_up = random.up_to(40s),
                          .shutdown = random.up_to(90s)};
    };
    site.start_jobs(priority(20, random.percent(70) ? Names{"a", "c"} : Names{"a"}, "jobs"), draw());
    site.agenda.after(random.up_to(10min), [&] { site.daemon.start(); });
    site.start(claiming(priority(20, random.percent(70) ? Names{"a", "b"} : Names{"a"}), 0, "web"), draw());
    const Replicas web = site.web.workload("a").state.ready;
    const Replicas jobs = site.jobs.workload("a").state.ready;
    EXPECT_GE(web, room * guarantee / 20);
    EXPECT_GE(jobs, room * (20 - guarantee) / 20);
    EXPECT_EQ(web + jobs, room);
    site.expect_rest();
  }
}

}  // namespace
}  // namespace ballast::sim
