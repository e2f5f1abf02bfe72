#include "policy/placement/duties.h"

#include <gtest/gtest.h>

#include <random>

#include "test/unit/policy/specs.h"

namespace ballast::policy {
namespace {

using Counts = std::vector<Replicas>;

Counts each(const Demand& demand, Replicas Duty::* field, Counts caps = {}) {
  caps.resize(demand.estimates.size(), api::kMaxReplicas);
  Counts counts;
  std::ranges::transform(assign_duties(demand, caps).targets, std::back_inserter(counts), field);
  return counts;
}

TEST(Duties, AFullTargetKeepsItsProbesAndTheOthersTakeTheRest) {
  Demand demand = test::demand_of(test::proportional(60, {1, 1, 1}));
  demand.estimates[0] = {.state = State::kFull, .capacity = 4, .running = 4};
  EXPECT_EQ(each(demand, &Duty::counted), (Counts{4, 28, 28}));
  EXPECT_EQ(each(demand, &Duty::least), (Counts{6, 28, 28}));
}

TEST(Duties, RecoveringReplicasSpareARequestButReleaseNoSubstitute) {
  Demand demand = test::demand_of(test::priority(10, {"a", "b"}));
  demand.estimates[0] = {.state = State::kProbing, .capacity = 0, .running = 4};
  EXPECT_EQ(each(demand, &Duty::least), (Counts{8, 6}));
  EXPECT_EQ(each(demand, &Duty::most), (Counts{8, 10}));
}

TEST(Duties, AnImpairedTargetIsAskedBeforeAStandbyAndALimitedOneAfter) {
  api::BalancerSpec spec = test::priority(20, {"a", "b"});
  spec.targets[1].standby = true;
  Demand demand = test::demand_of(spec);
  demand.estimates[0] = {.state = State::kImpaired, .capacity = 19, .running = 19, .bystanders = 1, .written_off = 1};
  EXPECT_EQ(each(demand, &Duty::least), (Counts{21, 0}));
  demand.estimates[0] = {.state = State::kLimited, .capacity = 12, .running = 12, .bystanders = 8};
  EXPECT_EQ(each(demand, &Duty::counted), (Counts{12, 8}));
  EXPECT_EQ(each(demand, &Duty::counted, {api::kMaxReplicas, 5}), (Counts{15, 5}));
}

TEST(Duties, LoweringOneCapNeverTakesReplicasFromAnotherTarget) {
  std::mt19937 random(1);
  const auto up_to = [&](Replicas most) { return static_cast<Replicas>(random() % (most + 1)); };
  for (int round = 0; round < 20'000; ++round) {
    Demand demand = test::demand_of(round % 2 == 0 ? test::priority(up_to(40), {"a", "b", "c"})
                                                   : test::proportional(up_to(40), {1 + up_to(3), 2, 1 + up_to(3)}));
    for (Estimate& estimate : demand.estimates) {
      const Replicas bad = up_to(3);
      estimate = {.state = static_cast<State>(up_to(4)),
                  .capacity = up_to(15),
                  .running = up_to(15),
                  .bystanders = bad,
                  .written_off = bad};
    }
    for (Limits& limits : demand.rules.limits) {
      limits.worth.units = round % 4 < 2 ? 1 : static_cast<std::int32_t>(1 + up_to(3));
    }
    const Replicas cap = 1 + up_to(30);
    const Counts before = each(demand, &Duty::bid, {cap});
    const Counts after = each(demand, &Duty::bid, {cap - 1});
    ASSERT_TRUE(after[1] >= before[1] && after[2] >= before[2])
        << round << testing::PrintToString(before) << testing::PrintToString(after);
  }
}

}  // namespace
}  // namespace ballast::policy
