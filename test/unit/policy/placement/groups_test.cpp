#include "policy/placement/groups.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "policy/decide.h"
#include "test/unit/policy/specs.h"

namespace ballast::policy {
namespace {

using Counts = std::vector<Replicas>;

constexpr Estimate kLost{.state = State::kFull, .capacity = 0};

/// `zones` has a letter for each target, or a dash for one with no label.
api::BalancerSpec grouped(api::BalancerSpec spec, std::string_view zones) {
  spec.policy.group_by = "zone";
  for (std::size_t i = 0; i < zones.size(); ++i) {
    spec.targets[i].labels = zones[i] == '-' ? api::Labels{} : api::Labels{{"zone", std::string(1, zones[i])}};
  }
  return spec;
}

Counts each(const Demand& demand, Replicas Duty::* field = &Duty::counted, Counts caps = {}) {
  caps.resize(demand.estimates.size(), api::kMaxReplicas);
  Counts counts;
  std::ranges::transform(assign_duties(demand, caps).targets, std::back_inserter(counts), field);
  return counts;
}

Counts with_lost(const api::BalancerSpec& spec, std::initializer_list<std::size_t> lost) {
  Demand demand = test::demand_of(spec);
  for (const std::size_t i : lost) {
    demand.estimates[i] = kLost;
  }
  return each(demand);
}

TEST(Groups, ALostTargetIsCoveredInItsGroupAndALostGroupByTheOthers) {
  const api::BalancerSpec spec = grouped(test::proportional(30, {7, 3, 7, 3, 7, 3}), "xxyyzz");
  EXPECT_EQ(with_lost(spec, {}), (Counts{7, 3, 7, 3, 7, 3}));
  EXPECT_EQ(with_lost(spec, {0}), (Counts{0, 10, 7, 3, 7, 3}));
  EXPECT_EQ(with_lost(spec, {0, 1}), (Counts{0, 0, 11, 4, 11, 4}));
  EXPECT_EQ(place(resolve(spec, {}), std::vector<PodCounts>{{7, 7}, {3}, {7}, {3}, {7}, {3}}).replicas,
            (Counts{7, 10, 7, 3, 7, 3}));
}

TEST(Groups, AreEvenUnderPriorityAndFilledInOrderWithin) {
  api::BalancerSpec spec = grouped(test::priority(9, {"a", "c", "b", "d", "e"}), "xxyyy");
  spec.targets[0].max_replicas = 2;
  EXPECT_EQ(with_lost(spec, {}), (Counts{2, 3, 4, 0, 0}));
  EXPECT_EQ(with_lost(spec, {1, 2}), (Counts{2, 0, 0, 7, 0}));
}

TEST(Groups, AStandbyServesItsOwnGroupFirstAndOneWithNoLabelEveryGroupLast) {
  api::BalancerSpec spec = grouped(test::proportional(8, {1, 0, 1, 0}), "xxy-");
  spec.targets[1].standby = spec.targets[3].standby = true;
  EXPECT_EQ(with_lost(spec, {0}), (Counts{0, 4, 4, 0}));
  EXPECT_EQ(with_lost(spec, {2}), (Counts{8, 0, 0, 0}));
  spec.targets[1].max_replicas = 5;
  EXPECT_EQ(with_lost(spec, {0, 2}), (Counts{0, 5, 0, 3}));
}

TEST(Groups, KeepTheirWeightWhileAMemberIsEmptied) {
  api::BalancerSpec spec = grouped(test::proportional(20, {7, 3, 7, 3}), "xxyy");
  spec.targets[0].drain = true;
  spec.targets[2].evacuation = "spot";
  EXPECT_EQ(with_lost(spec, {}), (Counts{0, 10, 0, 10}));
}

TEST(Groups, TakeTheLargestWeightsAndTotal) {
  constexpr Replicas kMost = api::kMaxReplicas;
  const Counts shares = with_lost(grouped(test::proportional(kMost, {kMost, kMost, kMost, kMost}), "xxxy"), {});
  EXPECT_EQ(std::reduce(shares.begin(), shares.end()), kMost);
  EXPECT_LE(std::ranges::max(shares) - std::ranges::min(shares), 2);
}

class SeededGroups : public testing::Test {
 protected:
  Replicas up_to(Replicas most) { return static_cast<Replicas>(random_() % (most + 1)); }

  api::BalancerSpec draw_spec(bool with_extras) {
    api::BalancerSpec spec = up_to(1) == 0 ? test::priority(up_to(40), {"c", "a", "e", "b", "d"})
                                           : test::proportional(up_to(40), {1 + up_to(6), up_to(3), 2, up_to(6), 1});
    std::string zones;
    for (api::Target& target : spec.targets) {
      target.min_replicas = up_to(3) == 0 ? up_to(4) : 0;
      target.max_replicas = up_to(2) == 0 ? target.min_replicas + up_to(10) : api::kMaxReplicas;
      target.standby = with_extras && up_to(4) == 0;
      target.evacuation = with_extras && up_to(4) == 0 ? "some" : "";
      zones += "xxyyz-"[up_to(5)];
    }
    return grouped(spec, zones);
  }

  Demand draw_demand(const api::BalancerSpec& spec) {
    Demand demand = test::demand_of(spec);
    for (Estimate& estimate : demand.estimates) {
      const Replicas bad = up_to(3);
      if (up_to(1) == 0) {
        estimate = {.state = static_cast<State>(1 + up_to(3)),
                    .capacity = up_to(10),
                    .running = up_to(10),
                    .bystanders = bad,
                    .written_off = bad};
      }
    }
    return demand;
  }

  std::mt19937 random_{1};
};

TEST_F(SeededGroups, LoweringOneCapNeverLowersTheBidOfAnotherTarget) {
  for (int round = 0; round < 10'000; ++round) {
    Demand demand = draw_demand(draw_spec(/*with_extras=*/true));
    // Where the minima set the total, a cap on one lowers the total itself, with groups or without.
    demand.rules.replicas = demand.rules.total();
    Counts caps(5);
    std::ranges::generate(caps, [&] { return up_to(2) == 0 ? up_to(12) : api::kMaxReplicas; });
    const auto lowered = static_cast<std::size_t>(up_to(4));
    caps[lowered] = 1 + up_to(12);
    const Counts before = each(demand, &Duty::bid, caps);
    --caps[lowered];
    const Counts after = each(demand, &Duty::bid, caps);
    for (std::size_t i = 0; i < caps.size(); ++i) {
      ASSERT_TRUE(i == lowered || after[i] >= before[i])
          << round << ": " << lowered << testing::PrintToString(before) << testing::PrintToString(after);
    }
  }
}

TEST_F(SeededGroups, ABidDoesNotChangeWhenOnlyASizeDoes) {
  for (int round = 0; round < 2000; ++round) {
    api::BalancerSpec spec = draw_spec(/*with_extras=*/true);
    spec.policy.fallback = api::Fallback{.startup_timeout = std::chrono::seconds(60)};
    const auto bids_at_some_sizes = [&] {
      std::vector<TargetView> views(5);
      std::ranges::for_each(views, [&](TargetView& view) { view.size = up_to(20); });
      std::vector<Memory> memory(5);
      Clock clock(Time{} + std::chrono::hours(1));
      return each(assess({.spec = spec, .key = {}, .targets = views}, memory, clock).demand, &Duty::bid);
    };
    ASSERT_EQ(bids_at_some_sizes(), bids_at_some_sizes()) << round;
  }
}

TEST_F(SeededGroups, OneGroupOfAllIsTheSameAsNone) {
  for (int round = 0; round < 2000; ++round) {
    api::BalancerSpec spec = grouped(draw_spec(/*with_extras=*/true), "xxxxx");
    Demand demand = draw_demand(spec);
    const Counts with = each(demand);
    spec.policy.group_by.clear();
    demand.rules = resolve(spec, {});
    ASSERT_EQ(with, each(demand)) << round;
  }
}

TEST_F(SeededGroups, HealthySharesAreThoseOfPlace) {
  for (int round = 0; round < 2000; ++round) {
    const Demand demand = test::demand_of(draw_spec(/*with_extras=*/false));
    ASSERT_EQ(each(demand, &Duty::share), place(demand.rules).replicas) << round;
  }
}

TEST_F(SeededGroups, AnEvacuatedTargetIsGivenOnlyWhatADrainWouldLeaveUnplaced) {
  const Counts uncapped(5, api::kMaxReplicas);
  for (int round = 0; round < 4000; ++round) {
    api::BalancerSpec spec = draw_spec(/*with_extras=*/true);
    spec.policy.group_by = round % 2 == 0 ? "zone" : "";
    std::ranges::for_each(spec.targets, [](api::Target& target) { target.min_replicas = 0; });
    Demand demand = draw_demand(spec);
    const Duties evacuated = assign_duties(demand, uncapped);
    std::ranges::for_each(spec.targets, [](api::Target& target) { target.drain = target.is_evacuated(); });
    demand.rules = resolve(spec, {});
    const Duties drained = assign_duties(demand, uncapped);
    Replicas kept = 0;
    for (std::size_t i = 0; i < spec.targets.size(); ++i) {
      kept += spec.targets[i].drain ? evacuated.targets[i].needed : 0;
    }
    ASSERT_EQ(Units(kept), drained.unplaced - evacuated.unplaced) << round;
  }
}

TEST_F(SeededGroups, AnEvacuationLeavesNoMoreUnplacedThanNone) {
  const Counts uncapped(5, api::kMaxReplicas);
  for (int round = 0; round < 4000; ++round) {
    api::BalancerSpec spec = draw_spec(/*with_extras=*/true);
    Demand demand = test::demand_of(spec);
    demand.estimates[up_to(4)] = {.state = State::kFull, .capacity = up_to(5)};
    const Units unplaced = assign_duties(demand, uncapped).unplaced;
    std::ranges::for_each(spec.targets, [](api::Target& target) { target.evacuation.clear(); });
    demand.rules = resolve(spec, {});
    ASSERT_LE(unplaced, assign_duties(demand, uncapped).unplaced) << round;
  }
}

}  // namespace
}  // namespace ballast::policy
