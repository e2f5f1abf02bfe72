#include <gtest/gtest.h>
#include <boost/json/serialize.hpp>

#include "api/manifest/capacity_pool_json.h"
#include "controller/controller.h"
#include "controller/pools/status.h"
#include "test/unit/controller/hand_cluster.h"
#include "test/unit/policy/pools.h"
#include "test/unit/policy/specs.h"

// Queues, driven by hand. No pod is ever Ready here, so nothing waits to make before it breaks.
namespace ballast::controller {
namespace {

using namespace std::chrono_literals;
using test::queue;

api::PoolSpec halves() { return test::pool_spec(10, {queue("x", 5), queue("y", 5)}); }

class PoolsTest : public testing::Test {
 protected:
  PoolsTest() { configure({}); }

  void configure(PoolScope scope) {
    pools.configure(
        {.scope = std::move(scope),
         .write_status = [this](const api::Metadata&, const api::PoolStatus& status, const WriteDone& done) {
           stored.push_back(status);
           done({.outcome = status_outcome});
         }});
  }

  void show(const std::string& name, Replicas size, const std::string& ns = "ns") {
    cluster.workloads[name] = {.size = size,
                               .uid = name,
                               .resource_version = std::to_string(++version),
                               .selector = api::parse_selector("app=" + name)};
    controller.workload_changed({{ns, name}, {"apps", "Deployment"}});
  }

  /// Prefers the workload NAMEa, in the queue NAME, to NAMEb, in none.
  api::Balancer balancer(const std::string& name, Replicas replicas) {
    api::Balancer result{.metadata = {.key = {"ns", name}, .resource_version = std::to_string(++version)},
                         .spec = test::claiming(test::priority(replicas, {"a", "b"}), 0, name),
                         .status = {.observed_generation = -1}};
    for (api::Target& target : result.spec.targets) {
      target.workload.name = name + target.name;
    }
    return result;
  }

  void add(const std::string& name, Replicas replicas, Replicas a = 0, Replicas b = 0) {
    show(name + "a", a);
    show(name + "b", b);
    controller.put_balancer(balancer(name, replicas));
  }

  /// The writes in flight after `duration`, as "xa=3 xb=2 ". Each then gets the outcome.
  std::string writes(Outcome outcome = Outcome::kDone, api::Duration duration = 100ms) {
    const Time end = now + duration;
    for (Time next = controller.run(); next <= end; next = controller.run()) {
      now = std::max(now, next);
    }
    now = end;
    std::map<std::string, Replicas> sizes;
    for (const auto& [write, done] : std::exchange(cluster.scales, {})) {
      sizes[write.workload.object.name] = write.to;
      done({.outcome = outcome, .resource_version = write.resource_version + "+", .error = "broken"});
    }
    std::string sent;
    for (const auto& [name, size] : sizes) {
      sent += name + "=" + std::to_string(size) + " ";
    }
    return sent;
  }
  std::string writes_within(api::Duration duration) { return writes(Outcome::kDone, duration); }

  std::string limit(const std::string& name) {
    const auto* found = api::find_condition(controller.balancers().at({"ns", name}).status->conditions, "QueueLimited");
    return found == nullptr ? "" : found->reason;
  }

  Time now{1'000'000s};
  int version = 0;
  std::map<std::string, int> reconciles;
  std::vector<api::PoolStatus> stored;
  Outcome status_outcome = Outcome::kDone;
  HandCluster cluster;
  Controller controller{
      cluster,
      cluster,
      {.clock = [this] { return now; },
       .on_reconciled = [this](const Report& report) { ++reconciles[report.record.balancer->metadata.key.name]; }}};
  Pools& pools = controller.pools();
};

TEST_F(PoolsTest, GrantsNothingUntilThePoolsAndEveryClaimantAreRead) {
  pools.set_loading();
  add("x", 10);
  EXPECT_EQ(writes_within(1min), "");
  pools.put(test::pool(halves()));
  pools.set_fresh();
  controller.put_balancer(balancer("y", 5));
  EXPECT_EQ(writes_within(1min), "");
  show("ya", 5);
  show("yb", 0);
  EXPECT_EQ(writes(), "xa=5 xb=5 ");
  EXPECT_EQ(limit("x"), "GrantShort");
  EXPECT_EQ(limit("y"), "");
}

TEST_F(PoolsTest, ABalancerWithNoClaimWaitsForNoPool) {
  pools.set_loading();
  add("x", 10);
  api::Balancer plain = balancer("y", 20);
  plain.spec.targets[0].queue.reset();
  show("ya", 0);
  show("yb", 0);
  controller.put_balancer(plain);
  EXPECT_EQ(writes(), "ya=20 ");
}

TEST_F(PoolsTest, TheOwnerGrowsOnlyOnceTheBorrowersShrinkIsConfirmed) {
  pools.put(test::pool(halves()));
  add("x", 10, 10);
  add("y", 4);
  EXPECT_EQ(writes(Outcome::kFailed), "xa=6 xb=4 ");
  EXPECT_EQ(limit("y"), "WaitingForRoom");
  EXPECT_EQ(writes_within(10s), "xa=6 xb=4 ");
  EXPECT_EQ(writes(), "ya=4 ");
}

TEST_F(PoolsTest, AFailedGrowthKeepsItsRoomWhileItMayLand) {
  pools.put(test::pool(halves()));
  add("x", 10);
  EXPECT_EQ(writes(Outcome::kFailed), "xa=10 ");
  controller.put_balancer(balancer("x", 0));
  add("y", 5);
  EXPECT_EQ(writes_within(1min), "");
  show("xa", 0);
  EXPECT_EQ(writes(), "ya=5 ");
}

TEST_F(PoolsTest, AGrowthInFlightKeepsItsRoom) {
  pools.put(test::pool(halves()));
  add("x", 10);
  while (controller.run() <= now) {
  }
  ASSERT_EQ(std::exchange(cluster.scales, {}).size(), 1);
  add("y", 5);
  EXPECT_EQ(writes_within(1min), "");
}

TEST_F(PoolsTest, PausedAndStalledClaimantsOccupyWhatTheyHold) {
  pools.put(test::pool(halves()));
  add("x", 8, 8);
  api::Balancer paused = balancer("x", 1);
  paused.spec.paused = true;
  controller.put_balancer(paused);
  add("y", 5);
  EXPECT_EQ(writes(), "ya=2 yb=3 ");
  api::Balancer stalled = balancer("x", 1);
  stalled.problems.push_back({"spec", "is wrong"});
  controller.put_balancer(stalled);
  EXPECT_EQ(writes_within(1h), "");
  show("xa", 7);
  EXPECT_EQ(writes(), "ya=3 yb=2 ");
}

TEST_F(PoolsTest, WhatWillGetNoRoomSpillsOntoAClaimInAnotherPool) {
  pools.put(test::pool(halves()));
  pools.put(test::pool(halves(), "second"));
  add("x", 8, 8);
  api::Balancer paused = balancer("x", 8);
  paused.spec.paused = true;
  controller.put_balancer(paused);
  add("y", 5);
  api::Balancer both = balancer("y", 5);
  both.spec = test::claiming(both.spec, 1, "y", "second");
  controller.put_balancer(both);
  EXPECT_EQ(writes(), "ya=2 yb=3 ");
  EXPECT_EQ(writes_within(1h), "");
  show("xa", 6);
  EXPECT_EQ(writes(), "ya=4 yb=1 ");
}

TEST_F(PoolsTest, ANamespaceThatThePoolNeverAdmittedCostsOthersNothing) {
  api::PoolSpec spec = halves();
  spec.queues[0].namespaces = spec.queues[1].namespaces = {"ns"};
  pools.put(test::pool(spec));
  add("x", 8);
  api::Balancer stranger = balancer("y", 1000);
  stranger.metadata.key.ns = "other";
  show("ya", 1000);
  show("yb", 0);
  controller.put_balancer(stranger);
  EXPECT_EQ(writes(), "xa=8 ");

  // One that loses its access still holds what it was granted.
  spec.queues[0].namespaces = spec.queues[1].namespaces = {"third"};
  pools.put(test::pool(spec));
  EXPECT_EQ(writes_within(1min), "");
  EXPECT_EQ(stored.back().partitions[0].unqueued, 8);
}

TEST_F(PoolsTest, AClaimThatNoQueueAdmitsKeepsItsSizeAndSpillsItsGrowth) {
  api::PoolSpec spec = halves();
  spec.queues[1].namespaces = {"other"};
  pools.put(test::pool(spec));
  add("y", 5, 3);
  add("typo", 4, 1);
  add("x", 10);
  EXPECT_EQ(writes(), "typob=3 xa=6 xb=4 yb=2 ");
  EXPECT_EQ(limit("y"), "QueueForbidden");
  EXPECT_EQ(limit("typo"), "UnknownQueue");
  EXPECT_EQ(stored.back().partitions[0].unqueued, 4);
  pools.erase("pool");
  EXPECT_EQ(writes_within(1h), "");
  EXPECT_EQ(limit("x"), "UnknownQueue");
  controller.put_balancer(balancer("x", 2));
  EXPECT_EQ(writes(), "xa=2 xb=0 ");
}

TEST_F(PoolsTest, ANewClaimWaitsBrieflyForAPoolAppliedWithIt) {
  pools.configure({.pool_lag = 2s});
  add("x", 4);
  add("typo", 4);
  EXPECT_EQ(writes_within(1s), "");
  pools.put(test::pool(halves()));
  EXPECT_EQ(writes(), "xa=4 ");
  EXPECT_EQ(writes_within(1s), "typob=4 ");
}

TEST_F(PoolsTest, NothingUnderAStoppedQueueGrowsAndItDrains) {
  api::PoolSpec spec = test::pool_spec(10, {queue("top", 10, 10, {queue("x", 5)})});
  spec.queues[0].stopped = true;
  pools.put(test::pool(spec));
  add("x", 5, 3);
  const auto resize = [&](Replicas replicas) {
    api::Balancer next = balancer("x", replicas);
    next.spec.targets[0].queue->path = "top.x";
    next.spec.targets[0].min_replicas = replicas;
    controller.put_balancer(next);
    return writes() + writes_within(1min);
  };
  EXPECT_EQ(resize(5), "xb=2 ");
  EXPECT_EQ(limit("x"), "QueueStopped");
  EXPECT_EQ(stored.back().queues[1].state, api::QueueState::kDraining);
  EXPECT_EQ(resize(0), "xa=0 xb=0 ");
  EXPECT_EQ(resize(1), "xb=1 ");
  EXPECT_EQ(stored.back().queues[1].state, api::QueueState::kStopped);
}

TEST_F(PoolsTest, AnInvalidTreeLeavesTheLastValidOneInForce) {
  pools.put(test::pool(halves()));
  add("x", 12, 10, 2);
  pools.put(test::pool(test::pool_spec(1, {queue("x", 5)})));
  EXPECT_EQ(writes_within(1h), "");
  EXPECT_EQ(api::find_condition(stored.back().conditions, "Stalled")->reason, "InvalidSpec");
  EXPECT_EQ(stored.back().partitions[0].size, 10);
}

TEST_F(PoolsTest, ATreeThatIsInvalidFromTheStartLeavesTheSizes) {
  pools.put(test::pool(test::pool_spec(1, {queue("x", 5)})));
  add("x", 12, 10, 2);
  EXPECT_EQ(writes_within(1h), "");
  EXPECT_EQ(limit("x"), "PoolInvalid");
}

TEST_F(PoolsTest, AStaleViewOfThePoolsShrinksNothing) {
  pools.put(test::pool(halves()));
  add("x", 10, 10);
  add("y", 0);
  EXPECT_EQ(writes(), "");
  pools.set_stale("forbidden");
  pools.put(test::pool(test::pool_spec(8, {queue("x", 4), queue("y", 4)})));
  controller.put_balancer(balancer("y", 4));
  EXPECT_EQ(writes() + writes_within(1h), "yb=4 ");
  EXPECT_EQ(limit("y"), "PoolUnreadable");
  pools.set_fresh();
  EXPECT_EQ(writes(), "xa=4 xb=6 yb=0 ");
}

TEST_F(PoolsTest, GrantsAPoolOnlyIfNoOtherScopeWould) {
  const auto grants = [&](PoolScope scope, std::vector<std::string> namespaces, api::Labels labels = {}) {
    configure(std::move(scope));
    api::PoolSpec spec = halves();
    spec.queues[0].namespaces = {"ns"};
    spec.queues[1].namespaces = std::move(namespaces);
    api::CapacityPool pool = test::pool(spec);
    pool.labels = std::move(labels);
    pools.put(pool);
    writes_within(1min);
    EXPECT_EQ(pools.records().at("pool").status.has_value(), limit("x").empty());
    return limit("x") != "PoolOutOfScope";
  };
  add("x", 1);
  EXPECT_FALSE(grants({.ns = "ns"}, {"*"}));
  EXPECT_FALSE(grants({.ns = "ns"}, {"other"}));
  EXPECT_FALSE(grants({.selector = api::parse_selector("shard=a")}, {"*"}));
  EXPECT_TRUE(stored.empty());
  EXPECT_TRUE(grants({.ns = "ns"}, {"ns"}));
  EXPECT_TRUE(grants({.selector = api::parse_selector("shard=a")}, {"*"}, {{"shard", "a"}}));
}

TEST_F(PoolsTest, TiesGoByNameWhateverTheOrderOfArrival) {
  pools.put(test::pool(test::pool_spec(5, {queue("x", 0)})));
  for (const char* name : {"c", "a", "b"}) {
    add(name, 0);
    api::Balancer next = balancer(name, 2);
    next.spec.targets[0].queue->path = "x";
    controller.put_balancer(next);
  }
  EXPECT_EQ(writes(), "aa=2 ba=2 ca=1 cb=1 ");
}

TEST_F(PoolsTest, WakesOnlyThoseWhoseGrantChanged) {
  pools.put(test::pool(test::pool_spec(15, {queue("x", 5), queue("y", 5), queue("z", 5)})));
  add("x", 20, 10, 10);
  add("y", 0);
  add("z", 5, 5);
  EXPECT_EQ(writes_within(1min), "");
  reconciles.clear();
  controller.put_balancer(balancer("y", 1));
  EXPECT_EQ(writes(), "xa=9 xb=11 ");
  EXPECT_EQ(writes(), "ya=1 ");
  EXPECT_FALSE(reconciles.contains("z"));
}

TEST_F(PoolsTest, StoresStatusOnlyWhenItChangesAndNotForEveryChange) {
  pools.put(test::pool(halves()));
  writes_within(1h);
  EXPECT_EQ(stored.size(), 1) << "a pool with no claims has a status";
  add("x", 0);
  for (Replicas replicas = 1; replicas <= 12; ++replicas) {
    controller.put_balancer(balancer("x", replicas));
    writes();
  }
  writes_within(1h);
  EXPECT_EQ(stored.size(), 3);
  const api::ShareStatus expected{"default", 5, 10, {12, 10, 10, 1, 1}, {{"ns", 10}}};
  EXPECT_EQ(stored.back().queues[0].partitions[0], expected);
  pools.put(test::pool(halves()));
  writes_within(1h);
  EXPECT_EQ(stored.size(), 3);
}

TEST_F(PoolsTest, ANewLeaderCorrectsTheStatusThatTheLastOneLeft) {
  api::CapacityPool pool = test::pool(halves());
  pool.metadata.generation = 1;
  pools.put(pool);
  writes_within(1min);
  pools.erase("pool");

  pool.status = stored.at(0);
  pools.put(pool);
  pool.status.partitions[0].usage.used = 5;
  pools.put(pool);
  writes_within(1min);
  EXPECT_EQ(stored.size(), 2);
}

TEST_F(PoolsTest, TriesAFailedStatusAgainWithBackOff) {
  status_outcome = Outcome::kFailed;
  pools.put(test::pool(halves()));
  writes_within(1min);
  EXPECT_EQ(stored.size(), 7);
  status_outcome = Outcome::kDone;
  writes_within(1h);
  EXPECT_EQ(stored.size(), 8);
}

TEST_F(PoolsTest, KeepsStatusBoundedByLeavingOutTheDeepestQueuesAndTheSmallestUsers) {
  api::PoolSpec spec = test::pool_spec(api::kMaxReplicas, {queue("x", 0), queue("deep", 0, api::kMaxReplicas)});
  spec.queues[1].namespaces.clear();
  while (spec.queues[1].queues.size() < api::kMaxQueues - 2) {
    spec.queues[1].queues.push_back(
        queue(std::string(55, 'q') + std::to_string(spec.queues[1].queues.size()), 1'000'000));
  }
  spec.queues[1].guaranteed["default"] = {2'000'000'000};
  pools.put(test::pool(spec));
  for (Replicas i = 1; i <= 30; ++i) {
    api::Balancer next = balancer("n" + std::to_string(i), i);
    next.metadata.key.ns = next.metadata.key.name;
    next.spec.targets[0].queue->path = "x";
    show(next.metadata.key.name + "a", i);
    show(next.metadata.key.name + "b", 0);
    controller.put_balancer(next);
  }
  writes_within(1min);
  EXPECT_LT(boost::json::serialize(api::write_status(stored.back())).size(), kMaxPoolStatusBytes);
  EXPECT_EQ(stored.back().omitted_queues + stored.back().queues.size(), api::kMaxQueues);
  EXPECT_EQ(stored.back().queues.back().path, "x");

  pools.put(test::pool(test::pool_spec(1000, {queue("x", 0)})));
  writes_within(1min);
  const api::ShareStatus& share = stored.back().queues[0].partitions[0];
  EXPECT_EQ(share.namespaces.front().name, "n30");
  EXPECT_EQ(share.omitted_namespaces, 10);
}

}  // namespace
}  // namespace ballast::controller
