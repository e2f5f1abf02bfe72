#include "policy/queues/transfer.h"

#include <gtest/gtest.h>

#include <array>

#include "test/unit/policy/pools.h"

namespace ballast::policy {
namespace {

using test::queue;
using namespace std::chrono_literals;

constexpr Replicas kFree = api::kMaxReplicas;

/// prod, guaranteed 14 of 20, has 4 pods on nodes, and batch has 6. Each has 4 more that are refused.
class TransferTest : public testing::Test {
 protected:
  TransferTest() {
    set(batch, 6, 4);
    set(prod, 4, 4);
    after(0s);
  }

  static Claim claim_on(const api::CapacityPool& pool, std::size_t leaf) {
    return {.pool = &pool, .queue = leaf, .resizable = true, .demand = 20, .grant = 14};
  }
  static void set(Claim& claim, Replicas placed, Replicas refused, Replicas stopping = 0) {
    claim.size = placed + refused;
    claim.footprint = {.placed = placed,
                       .steady = placed,
                       .stopping = stopping,
                       .refused = refused,
                       .refused_since = refused > 0 ? Time{} : api::kNever,
                       .starts_well = true,
                       .can_yield = true};
  }
  /// Returns batch's hold.
  Replicas after(api::Duration wait, bool in_sight = true) {
    now += wait;
    Clock clock(now);
    transfer.advance({pool, 0, std::array{&batch, &prod}, in_sight}, clock);
    return batch.part.hold;
  }
  void free_one() {
    after(60s);
    set(batch, 6, 0);
    after(1s);
    set(batch, 5, 0);
    after(1s);
  }

  api::CapacityPool pool = test::pool(test::pool_spec(20, {queue("batch", 6), queue("prod", 14)}));
  Claim batch = claim_on(pool, 1);
  Claim prod = claim_on(pool, 2);
  Transfer transfer;
  Time now{};
};

TEST_F(TransferTest, NoPodGoesWhileARivalsPendingPodCouldTakeItsPlace) {
  EXPECT_EQ(after(59s), kFree);
  EXPECT_EQ(transfer.real_size(), std::nullopt);
  EXPECT_EQ(after(1s), 6);
  EXPECT_EQ(transfer.real_size(), 10);
  EXPECT_EQ(after(100s), 6);
  set(batch, 6, 0);
  EXPECT_EQ(after(1s), 5);
  after(119s);
  EXPECT_FALSE(batch.part.due);
  after(1s);
  EXPECT_TRUE(batch.part.due);
  EXPECT_EQ(prod.part.hold, kFree);
}

TEST_F(TransferTest, StepsDoubleAndEndAtTheShares) {
  free_one();
  set(prod, 5, 3);
  EXPECT_EQ(after(1s), 3);
  set(batch, 3, 0);
  set(prod, 7, 1);
  EXPECT_EQ(after(1s), kFree);
  set(batch, 3, 3);
  EXPECT_EQ(after(1h), kFree);
  EXPECT_EQ(transfer.real_size(), 10);
}

TEST_F(TransferTest, RoomThatIsLeftUnusedGoesBackUntilThereIsNews) {
  free_one();
  set(batch, 5, 0);
  EXPECT_EQ(after(29s), 5);
  EXPECT_EQ(after(1s), kFree);
  set(batch, 6, 4);
  EXPECT_EQ(after(1000h), kFree);
  EXPECT_TRUE(prod.is_passed_over());
  set(prod, 5, 4);
  EXPECT_EQ(after(1s), 6);
}

TEST_F(TransferTest, AStepThatEndsBeforeTheOfferBlamesNobody) {
  after(60s);
  set(batch, 6, 0);
  EXPECT_EQ(after(1s), 5);
  batch.resizable = false;
  EXPECT_EQ(after(1h), kFree);
  EXPECT_FALSE(prod.is_passed_over());
}

TEST_F(TransferTest, AStepOfLongAgoVouchesForNoLargerOne) {
  free_one();
  set(prod, 5, 0);
  after(1s);
  set(prod, 5, 3);
  EXPECT_EQ(after(1h), 4);
}

TEST_F(TransferTest, TheOfferWaitsForTheGiversPodToStop) {
  after(60s);
  set(batch, 6, 0);
  after(1s);
  set(batch, 5, 0, 1);
  EXPECT_EQ(after(10min), 5);
  EXPECT_FALSE(prod.is_passed_over());
}

TEST_F(TransferTest, NothingMovesPastARivalThatCannotWithdraw) {
  batch.resizable = false;
  EXPECT_EQ(after(1h), kFree);
  EXPECT_EQ(prod.part.takes, 0);
}

TEST_F(TransferTest, AStaleViewEndsAStepAndBlamesNobody) {
  free_one();
  EXPECT_EQ(after(1h, /*in_sight=*/false), kFree);
  EXPECT_FALSE(prod.is_passed_over());
  EXPECT_EQ(after(1s), kFree);
  EXPECT_EQ(after(10s), 4);
}

}  // namespace
}  // namespace ballast::policy
