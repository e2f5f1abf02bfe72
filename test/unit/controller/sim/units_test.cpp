// Targets whose replicas are worth more than one.

#include <random>

#include "controller/sim/autoscaler.h"
#include "policy/placement/duties.h"
#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

api::BalancerSpec worth(api::BalancerSpec spec, const std::vector<std::int32_t>& units) {
  for (std::size_t i = 0; i < units.size(); ++i) {
    spec.targets[i].worth.units = units[i];
  }
  return spec;
}

/// Weighs what the simulated cluster runs.
struct Scales : Site {
  Scales() {
    cluster.on_pod.add([this](const Pod&, bool) { lowest = std::min(lowest, weigh(&WorkloadState::ready)); });
    daemon.on_scaled.add([this](const Scaling&) { highest = std::max(highest, weigh(&WorkloadState::size)); });
  }

  Replicas weigh(Replicas WorkloadState::* count) const {
    Replicas sum = 0;
    for (const api::Target& target : web.spec().targets) {
      sum += web.workload(target.name).state.*count * target.worth.units;
    }
    return sum;
  }
  Replicas ready() const { return weigh(&WorkloadState::ready); }
  void begin() { lowest = highest = ready(); }

  Replicas lowest = 0;
  Replicas highest = 0;
};

class Worth : public testing::Test, public Scales {};

TEST_F(Worth, WhatThePreferredGpusCannotHoldIsMadeUpInUnits) {
  web.set_room("a", 2);
  web.set_room("b", 5);
  start(worth(priority(24, {"a", "b", "c"}), {4, 2, 1}));
  EXPECT_EQ(ready(), 24);
  EXPECT_EQ(web.sizes(), "3/6/6");
  EXPECT_EQ(status().ready_replicas, 24);
  EXPECT_EQ(later_writes(), "");

  begin();
  web.set_room("a", 6);
  run(1h);
  EXPECT_EQ(web.sizes(), "6/0/0");
  EXPECT_EQ(lowest, 24);
}

TEST_F(Worth, StatusCountsUnits) {
  web.set_room("a", 2);
  api::BalancerSpec spec = worth(priority(24, {"a", "b"}), {4, 2});
  spec.targets[1].max_replicas = 3;
  start(spec);
  EXPECT_HAS(web.condition("Ready"), "10 of 24 units are unplaced");
  EXPECT_EQ(status().ready_replicas, 14);
}

TEST_F(Worth, AnIdleTargetOfLargeReplicasLoosensNoBound) {
  api::BalancerSpec spec = worth(priority(8, {"a", "b", "c"}), {1, 1, 8});
  spec.strategy = {.max_unavailable = {.value = 1}, .max_surge = {}};
  start(spec);
  begin();
  prefer({"b", "a", "c"});
  run(1h);
  EXPECT_EQ(web.sizes(), "0/8/0");
  EXPECT_EQ(lowest, 7);
  EXPECT_EQ(highest, 8);
}

TEST_F(Worth, TheOvershootDoesNotRatchetAnAutoscalerUp) {
  start(worth(priority(21, {"a"}), {4}));
  const Autoscaler hpa(*this, web.key(), {.metric = Metric::kAverageValue, .total = 220, .target = 10}, 100);
  run(1h);
  EXPECT_EQ(web.spec().replicas, 21);
  EXPECT_EQ(web.sizes(), "6");
}

using AdoptionInUnits = ServiceTest;

TEST_F(AdoptionInUnits, TakesWhatTheReplicasAreWorth) {
  web.add_workload("a", {.size = 3});
  web.add_workload("b", {.size = 6});
  api::BalancerSpec spec = worth(proportional(0, {"a", "b"}), {4, 2});
  spec.replicas.reset();
  start(spec);
  EXPECT_EQ(web.spec().replicas, 24);
  EXPECT_EQ(web.sizes(), "3/6");
}

class Draw {
 public:
  explicit Draw(unsigned seed) : random_(seed) {}

  api::BalancerSpec spec() {
    const Replicas total = 1 + below(60);
    api::BalancerSpec spec =
        worth(below(2) == 0 ? priority(total, {"a", "b", "c"}) : proportional(total, {"a", "b", "c"}),
              {1 + below(8), 1 + below(8), 1 + below(3)});
    spec.strategy.max_surge = {.value = std::to_array({0, 1, 10, 100}).at(below(4)), .percent = true};
    spec.strategy.max_unavailable.value = spec.strategy.max_surge.value == 0 ? 1 + below(3) : 0;
    return spec;
  }
  std::int32_t below(std::int32_t bound) { return static_cast<std::int32_t>(random_() % bound); }

 private:
  std::mt19937 random_;
};

void expect_shares(const Scales& site) {
  const std::vector<Replicas> shares = policy::shares_of(policy::resolve(site.web.spec(), site.web.key()));
  EXPECT_EQ((std::vector{site.size("a"), site.size("b"), site.size("c")}), shares);
}

TEST(Units, EveryDrainEndsWithinTheFloorAndTheSurgeBound) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const api::BalancerSpec spec = Draw(seed).spec();
    const Replicas largest = policy::largest_worth(spec).units;
    const Replicas surge = spec.strategy.max_surge.rounded_up(*spec.replicas);
    Scales site;
    site.start(spec);
    site.begin();
    for (const bool drain : {true, false}) {
      site.web.edit([&](api::BalancerSpec& edited) { edited.targets[0].drain = drain; });
      site.run(1h);
      expect_shares(site);
    }
    EXPECT_GE(site.lowest, *spec.replicas - (surge > 0 ? 0 : std::max(spec.strategy.max_unavailable.value, largest)));
    EXPECT_LT(site.highest, *spec.replicas + largest + (surge > 0 ? std::max(surge, largest) : 0));
  }
}

TEST(Units, EveryOutageIsCoveredInOneStepAndUndone) {
  for (unsigned seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Draw draw(seed);
    const api::BalancerSpec spec = draw.spec();
    Scales site;
    site.start(spec);
    site.web.set_room("a", draw.below(4));
    site.run(70s);
    EXPECT_GE(site.ready(), *spec.replicas);
    site.begin();
    site.run(1h);
    EXPECT_LT(site.ready(), *spec.replicas + policy::largest_worth(spec).units);
    site.daemon.start();
    EXPECT_EQ(site.later_writes(), "");
    site.web.set_room("a", 100);
    site.run(1h);
    expect_shares(site);
    EXPECT_TRUE(spec.strategy.max_surge.value == 0 || site.lowest >= *spec.replicas) << site.lowest;
  }
}

}  // namespace
}  // namespace ballast::sim
