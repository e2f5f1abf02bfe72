#include "policy/health/estimate.h"

#include <gtest/gtest.h>

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;

struct Counts {
  Replicas settled = 0;
  Replicas recovering = 0;
  Replicas starting = 0;
  Replicas bystanders = 0;
  Replicas barred = 0;
  bool unprobed = false;
};

class Estimating : public testing::Test {
 protected:
  State after(api::Duration elapsed, Counts counts) {
    const Replicas ready = counts.settled + counts.recovering;
    const Replicas stuck = counts.bystanders + counts.barred;
    Clock clock(now += elapsed);
    last = estimate({.size = ready + counts.starting + stuck,
                     .ready = ready,
                     .starting = counts.starting,
                     .stuck = stuck,
                     .steady = ready,
                     .settled = counts.settled,
                     .bystanders = counts.bystanders,
                     .at_rest = counts.starting == 0 && !counts.unprobed,
                     .unprobed = counts.unprobed},
                    last, Time{}, Timeouts({.startup_timeout = 60s}), clock);
    return last.state;
  }

  Time now{1h};
  Estimate last;
};

TEST_F(Estimating, AFewBadPodsImpairATargetUntilAsManyHaveLasted) {
  EXPECT_EQ(after(0s, {.settled = 95, .bystanders = 5}), State::kImpaired);
  EXPECT_EQ(after(1s, {.settled = 95, .recovering = 5}), State::kImpaired);
  EXPECT_EQ(last.written_off, 5);
  EXPECT_EQ(after(60s, {.settled = 100}), State::kHealthy);
}

TEST_F(Estimating, CuttingItsBadPodsForABudgetDoesNotMakeItHealthy) {
  EXPECT_EQ(after(0s, {.settled = 8, .bystanders = 1}), State::kImpaired);
  EXPECT_EQ(after(1s, {.settled = 8, .unprobed = true}), State::kLimited);
  EXPECT_EQ(after(1h, {.settled = 8, .unprobed = true}), State::kLimited);
  EXPECT_EQ(last.capacity, 8);
}

TEST_F(Estimating, ManyLimitItAndOneThatIsAskedForInVainMakesItFull) {
  EXPECT_EQ(after(0s, {.settled = 6, .bystanders = 4}), State::kLimited);
  EXPECT_EQ(after(1h, {.settled = 6, .bystanders = 1}), State::kLimited);
  EXPECT_EQ(after(1h, {.settled = 6, .bystanders = 1, .barred = 1}), State::kFull);
  EXPECT_EQ(last.capacity, 6);
}

TEST_F(Estimating, CapacityDoesNotFollowTheSize) {
  after(0s, {.settled = 4, .barred = 6});
  for (const Counts counts : {Counts{.settled = 4, .barred = 1}, {.settled = 4, .starting = 9}, {.settled = 2}}) {
    after(1s, counts);
    EXPECT_EQ(last.capacity, 4);
  }
}

TEST_F(Estimating, ProbesWidenAsTheyTurnReadyAndCountOnceTheyLast) {
  after(0s, {.settled = 4, .barred = 1});
  EXPECT_EQ(after(1s, {.settled = 4, .recovering = 1}), State::kFull);
  EXPECT_EQ(after(5s, {.settled = 4, .recovering = 2, .starting = 2}), State::kProbing);
  EXPECT_EQ(last.window(), 2);
  EXPECT_EQ(last.capacity, 4);
  EXPECT_EQ(after(60s, {.settled = 6, .barred = 2}), State::kFull);
  EXPECT_EQ(last.capacity, 6);
}

TEST_F(Estimating, ALimitThatNothingTestsIsForgotten) {
  after(0s, {.settled = 4, .barred = 1});
  EXPECT_EQ(after(1h, {.settled = 4}), State::kFull);
  EXPECT_EQ(after(60s, {.settled = 4}), State::kHealthy);
}

}  // namespace
}  // namespace ballast::policy
