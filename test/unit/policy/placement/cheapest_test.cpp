#include "policy/placement/cheapest.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace ballast::policy {
namespace {

using Sizes = std::vector<Replicas>;

/// Spot targets at 1 that are lost at these rates, and then a safe one at 3. A loss that is not made up for costs 10.
Market market_of(Replicas needed, const std::vector<double>& rates) {
  Market market{.needed = Units(needed), .shortfall_cost = 300, .start_hours = 1.0 / 30};
  for (const double rate : rates) {
    market.offers.push_back({.price = 1, .loss_rate = rate, .shared_rates = std::vector<double>(rates.size() + 1)});
  }
  market.offers.push_back({.price = 3});
  return market;
}

TEST(Cheapest, BearsASmallRiskSpreadsAgainstALargerOneAndPaysToAvoidTheLargest) {
  EXPECT_EQ(choose_cheapest(market_of(3, {0.02, 0.01})), (Sizes{0, 3, 0}));
  EXPECT_EQ(choose_cheapest(market_of(3, {0.5, 0.5, 0.5, 0.5})), (Sizes{1, 1, 1, 1, 0}));
  EXPECT_EQ(choose_cheapest(market_of(3, {2})), (Sizes{0, 3}));
}

TEST(Cheapest, SurvivesTheLossesThatItCanWhereItCannotSurviveAll) {
  const Market market{.offers = {{.price = 1, .max = 8}, {.price = 2}}, .needed = Units(24), .survives_largest = true};
  EXPECT_EQ(choose_cheapest(market), (Sizes{8, 24}));
}

TEST(Cheapest, DoesNotSpreadOverTargetsThatFailTogether) {
  Market market = market_of(2, {1, 1, 1});
  market.offers[0].shared_rates[1] = market.offers[1].shared_rates[0] = 1;
  EXPECT_EQ(choose_cheapest(market), (Sizes{2, 0, 2, 0}));
}

TEST(Cheapest, KeepsAFewSpareOnATargetThatLosesItsPodsAFewAtATime) {
  Market market = market_of(12, {1});
  EXPECT_EQ(choose_cheapest(market), (Sizes{12, 0}));
  market.offers[0].contagion = 0.2;
  EXPECT_EQ(choose_cheapest(market), (Sizes{14, 0}));
}

TEST(Cheapest, BuysByThePriceOfAUnitAndPaysForNoLargeReplicaWhereASmallOneWillDo) {
  Market market{.offers = {{.price = 1.2}, {.price = 2.2, .worth = {2}}, {.price = 4, .worth = {4}}},
                .needed = Units(8)};
  EXPECT_EQ(choose_cheapest(market), (Sizes{0, 0, 2}));
  market.needed = Units(9);
  EXPECT_EQ(choose_cheapest(market), (Sizes{1, 0, 2}));
  market.offers[0].max = market.offers[1].max = 0;
  EXPECT_EQ(choose_cheapest(market), (Sizes{0, 0, 3}));
}

TEST(Cheapest, SurvivesTheLossOfWhatATargetIsWorth) {
  const Market market{
      .offers = {{.price = 1}, {.price = 3, .worth = {4}}}, .needed = Units(8), .survives_largest = true};
  EXPECT_EQ(choose_cheapest(market), (Sizes{8, 2}));
}

TEST(Cheapest, AtNoPriceForAShortfallBuysOnlyTheCheapest) {
  Market market = market_of(5, {9});
  market.shortfall_cost = 0;
  market.offers[0].max = 4;
  EXPECT_EQ(choose_cheapest(market), (Sizes{4, 1}));
}

TEST(Cheapest, MovesOnlyForAGainThatOutweighsTheMove) {
  Market market = market_of(3, {0.02, 0.01});
  market.offers[0].held = 3;
  EXPECT_EQ(choose_cheapest(market), (Sizes{3, 0, 0}));
  market.offers[0].loss_rate = 0.1;
  EXPECT_EQ(choose_cheapest(market), (Sizes{0, 3, 0}));
}

TEST(Cheapest, FollowsTheSmallestFallInTheTotal) {
  Market market = market_of(999, {});
  market.offers[0].held = 1000;
  EXPECT_EQ(choose_cheapest(market), Sizes{999});
}

TEST(Cheapest, SurvivesTheLossOfEvenASafeTargetIfItMust) {
  Market market = market_of(4, {0.001});
  market.survives_largest = true;
  EXPECT_EQ(choose_cheapest(market), (Sizes{4, 4}));
}

TEST(Cheapest, KeepsToLimitsBuysWhatIsNeededAndComesToRest) {
  std::mt19937 random(1);
  const auto below = [&](Replicas bound) { return static_cast<Replicas>(random() % bound); };
  for (int draw = 0; draw < 300; ++draw) {
    std::vector<double> rates(1 + below(5));
    std::ranges::generate(rates, [&] { return static_cast<double>(1 + below(100)) / 100; });
    Market market = market_of(below(2) == 0 ? below(20) : below(api::kMaxReplicas / 4), rates);
    market.spare = Units(below(3));
    Units room;
    for (Offer& offer : market.offers) {
      offer.worth.units = draw % 2 == 0 ? 1 : static_cast<std::int32_t>(1 + below(4));
      offer.contagion = below(2) == 0 ? 1 : 0.5;
      offer.min = below(4) / 3;
      offer.max = below(2) == 0 ? offer.min + below(8) : api::kMaxReplicas;
      offer.held = below(6);
      room += offer.worth.of(offer.max);
    }
    Sizes sizes;
    int moves = 0;
    for (Sizes next = choose_cheapest(market); next != sizes; next = choose_cheapest(market)) {
      sizes = next;
      ASSERT_LE(++moves, 4) << draw;
      Units bought;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        ASSERT_EQ(sizes[i], std::clamp(sizes[i], market.offers[i].min, market.offers[i].max)) << draw;
        market.offers[i].held = sizes[i];
        bought += market.offers[i].worth.of(sizes[i]);
      }
      ASSERT_GE(bought, std::min(market.needed + market.spare, room)) << draw;
    }
  }
}

}  // namespace
}  // namespace ballast::policy
