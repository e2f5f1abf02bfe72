#include "controller/status/explain.h"

#include <gtest/gtest.h>

namespace ballast::controller {
namespace {

TEST(Explain, ADrainThatAQueueBlocksDoesNotBlameTheTargetsOwnMaximum) {
  const api::BalancerSpec spec{.replicas = 6,
                               .targets = {{.name = "a", .max_replicas = 9}, {.name = "b", .drain = true}}};
  const policy::Decision decision{.targets = {{.duty = {.share = 4, .limits = {.max = 4}}}, {}},
                                  .floor = api::Units(6)};
  EXPECT_EQ(explain_blocked_drain(spec, decision),
            R"(the drain cannot finish: the other targets take only 4 of 6 replicas; "a" is at its queue's grant)");
}

TEST(Explain, WakingAReplicaSetIsNotCalledGivingWay) {
  const auto shrink_with = [](api::Replicas pods) {
    const policy::TargetDecision target{
        .seen = {.size = 6, .over_quota = true, .live = pods}, .size = 5, .reason = policy::Reason::kGiveWay};
    return explain_reason({}, {.targets = {target}}, 0);
  };
  EXPECT_TRUE(shrink_with(4).ends_with("try again"));
  EXPECT_TRUE(shrink_with(6).ends_with("give way to substitutes on other targets"));
}

}  // namespace
}  // namespace ballast::controller
