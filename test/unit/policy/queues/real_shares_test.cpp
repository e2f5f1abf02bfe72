#include "policy/queues/real_shares.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "test/unit/policy/pools.h"

namespace ballast::policy {
namespace {

using api::Replicas;
using test::queue;
using Shares = std::vector<Replicas>;

Holding wanting(std::size_t leaf, Replicas held) { return {.queue = leaf, .held = held, .wants_more = true}; }

Shares shares(std::vector<api::Queue> queues, const std::vector<Holding>& holdings, Replicas vacant = 0) {
  return real_shares(test::pool(test::pool_spec(20, std::move(queues))).tree, 0, holdings, vacant);
}

TEST(RealShares, GuaranteesAreCutOnlyAsFarAsTheyDoNotFit) {
  EXPECT_EQ(shares({queue("a", 14), queue("b", 6)}, {wanting(1, 4), wanting(2, 6)}), (Shares{7, 3}));
  EXPECT_EQ(shares({queue("a", 8), queue("b", 0)}, {wanting(1, 0), wanting(2, 10)}), (Shares{8, 2}));
  EXPECT_EQ(shares({queue("a", 14), queue("b", 6), queue("c", 0)}, {wanting(1, 4), wanting(3, 6)}), (Shares{10, 0}));
}

TEST(RealShares, NothingMovesButForAGuarantee) {
  EXPECT_EQ(shares({queue("a", 2), queue("b", 2)}, {wanting(1, 2), wanting(2, 8)}), (Shares{2, 8}));
  EXPECT_EQ(shares({queue("a", 14)}, {wanting(1, 0), wanting(1, 10)}), (Shares{0, 10}));
  EXPECT_EQ(shares({queue("a", 14), queue("b", 6)}, {{.queue = 1, .held = 4}, wanting(2, 6)}), (Shares{4, 6}));
}

TEST(RealShares, WhatIsFirmStaysAndWhatIsVacantGoesFirst) {
  EXPECT_EQ(shares({queue("a", 14), queue("b", 6)}, {wanting(1, 4), {.queue = 2, .held = 6, .firm = 5}}),
            (Shares{5, 5}));
  EXPECT_EQ(shares({queue("a", 14), queue("b", 6)}, {wanting(1, 4), wanting(2, 3)}, 3), (Shares{7, 3}));
}

TEST(RealShares, RoomThatIsFirmElsewhereIsNotMadeUpFromASiblingUnderItsGuarantee) {
  const std::vector<api::Queue> queues{queue("a", 11, 20, {queue("x", 7), queue("y", 4)}), queue("b", 1)};
  EXPECT_EQ(shares(queues, {{.queue = 2, .held = 5}, wanting(3, 0), {.queue = 4, .held = 8, .firm = 8}}),
            (Shares{5, 0, 8}));
}

TEST(RealShares, AParentsGuaranteeServesChildrenThatHaveNone) {
  EXPECT_EQ(shares({queue("a", 10, 20, {queue("x", 0)}), queue("b", 10)}, {wanting(2, 0), wanting(3, 10)}),
            (Shares{5, 5}));
}

TEST(RealShares, TheRoomIsKeptWholeAndOneMoveSettlesIt) {
  std::mt19937 random(1);
  const auto up_to = [&](Replicas most) { return static_cast<Replicas>(random() % (most + 1)); };
  for (int round = 0; round < 2000; ++round) {
    const Replicas team = up_to(20);
    const Replicas x = up_to(team);
    const std::vector<api::Queue> queues{queue("a", team, 20, {queue("x", x), queue("y", up_to(team - x))}),
                                         queue("b", up_to(20 - team))};
    std::vector<Holding> holdings;
    Replicas room = 0;
    for (const std::size_t leaf : {2, 2, 3, 4}) {
      const Replicas held = up_to(5);
      holdings.push_back({.queue = leaf, .held = held, .firm = up_to(4) == 0 ? held : 0, .wants_more = up_to(1) == 0});
      room += held;
    }
    const Shares first = shares(queues, holdings);
    const bool any_firm = std::ranges::any_of(holdings, &Holding::firm);
    ASSERT_TRUE(any_firm || std::reduce(first.begin(), first.end()) == room) << round;
    for (std::size_t i = 0; i < first.size(); ++i) {
      ASSERT_GE(first[i], holdings[i].firm) << round;
      ASSERT_TRUE(holdings[i].wants_more || first[i] <= holdings[i].held) << round;
      // A giver wants its pods back.
      holdings[i].wants_more |= first[i] < holdings[i].held;
      holdings[i].held = first[i];
    }
    ASSERT_TRUE(any_firm || shares(queues, holdings) == first) << round;
  }
}

}  // namespace
}  // namespace ballast::policy
