#include <gtest/gtest.h>

#include <numeric>
#include <random>

#include "test/unit/policy/specs.h"

namespace ballast::policy {
namespace {

using Sizes = std::vector<Replicas>;
using Survives = api::Spare::Survives;
constexpr api::Spare kLargestTarget{.survives = Survives::kLargestTarget};

Sizes shares_with(api::BalancerSpec spec, api::Spare spare) {
  spec.spare = spare;
  return shares_of(resolve(spec, {}));
}

Replicas survivors(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end()) - std::ranges::max(sizes); }

TEST(Spare, IsACountOrAPercentageRoundedUpAndNoneAtZero) {
  EXPECT_EQ(shares_with(test::proportional(9, {1, 1, 1}), {{2}}), (Sizes{4, 4, 3}));
  EXPECT_EQ(shares_with(test::proportional(9, {1, 1, 1}), {{20, true}}), (Sizes{4, 4, 3}));
  EXPECT_EQ(shares_with(test::proportional(0, {1, 1, 1}), {{2}}), (Sizes{0, 0, 0}));
}

TEST(Spare, SurvivesTheLargestTargetUnderAnySplit) {
  EXPECT_EQ(shares_with(test::proportional(9, {1, 1, 1}), kLargestTarget), (Sizes{5, 5, 4}));
  EXPECT_EQ(shares_with(test::priority(9, {"a", "b"}), kLargestTarget), (Sizes{9, 9}));
  EXPECT_EQ(shares_with(test::proportional(9, {1}), kLargestTarget), Sizes{9});
}

TEST(Spare, IsTheFewestThatSurvive) {
  std::mt19937 random(1);
  for (int draw = 0; draw < 300; ++draw) {
    std::vector<std::int64_t> weights(2 + random() % 4);
    std::ranges::generate(weights, [&] { return 1 + random() % 9; });
    const auto needed = static_cast<Replicas>(1 + random() % 40);
    const Sizes shares = shares_with(test::proportional(needed, weights), kLargestTarget);
    const Replicas total = std::reduce(shares.begin(), shares.end());
    ASSERT_GE(survivors(shares), needed) << draw;
    ASSERT_LE(total, 2 * needed) << draw;
    ASSERT_LT(survivors(shares_with(test::proportional(total - 1, weights), {})), needed) << draw;
  }
}

TEST(Spare, SurvivesTheLargestTargetInUnits) {
  std::mt19937 random(1);
  for (int draw = 0; draw < 1000; ++draw) {
    const auto needed = static_cast<Replicas>(1 + random() % 40);
    api::BalancerSpec spec =
        draw % 2 == 0 ? test::priority(needed, {"a", "b", "c"}) : test::proportional(needed, {3, 1, 2});
    for (api::Target& target : spec.targets) {
      target.worth.units = static_cast<std::int32_t>(1 + random() % 8);
    }
    Sizes worths = shares_with(spec, kLargestTarget);
    for (std::size_t i = 0; i < worths.size(); ++i) {
      worths[i] *= spec.targets[i].worth.units;
    }
    ASSERT_GE(survivors(worths), needed) << draw;
  }
}

TEST(Spare, SurvivesTheLargestGroup) {
  api::BalancerSpec spec = test::proportional(8, {3, 1, 3, 1, 3, 1});
  spec.policy.group_by = "zone";
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    spec.targets[i].labels = {{"zone", std::to_string(i / 2)}};
  }
  EXPECT_EQ(shares_with(spec, {.survives = Survives::kLargestGroup}), (Sizes{3, 1, 3, 1, 3, 1}));
}

TEST(Spare, KeepsNothingOnAnEvacuatedTarget) {
  api::BalancerSpec spec = test::proportional(6, {1, 1});
  spec.targets[1].evacuation = "drill";
  EXPECT_EQ(shares_with(spec, kLargestTarget), (Sizes{6, 0}));
  spec.targets[0].max_replicas = 7;
  EXPECT_EQ(shares_with(spec, {{3}}), (Sizes{7, 0}));
}

}  // namespace
}  // namespace ballast::policy
