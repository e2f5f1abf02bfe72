#include "policy/pacing/pace.h"

#include <gtest/gtest.h>

#include "test/unit/policy/specs.h"

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;
using Counts = std::vector<Replicas>;

const Time kLongAgo{1h};
const Time kNow{2h};

/// Ten replicas that prefer a to b and c.
class Pace : public testing::Test {
 protected:
  Pace() { spec.policy.fallback = {.startup_timeout = 60s}; }

  void add(std::size_t target, Replicas count, Phase phase, Trouble trouble = Trouble::kNone, Time at = kLongAgo) {
    pods[target].insert(pods[target].end(), count,
                        {.created = at,
                         .since = at,
                         .phase = phase,
                         .trouble = trouble,
                         .has_node = trouble != Trouble::kUnschedulable});
    views[target].size += count;
    views[target].pods = {pods[target]};
  }

  Counts sizes(Time now = kNow) {
    const api::ObjectKey key;
    const Situation situation{.spec = spec, .key = key, .targets = views};
    Clock clock(now);
    Counts all;
    std::ranges::transform(decide(situation, assess(situation, memory, clock), memory, clock).targets,
                           std::back_inserter(all), &TargetDecision::size);
    return all;
  }

  api::BalancerSpec spec = test::priority(10, {"a", "b", "c"});
  std::vector<std::vector<Pod>> pods{3};
  std::vector<TargetView> views{3};
  std::vector<Memory> memory{3};
};

TEST_F(Pace, AStuckReplicaIsCutOnlyAgainstASubstituteThatServes) {
  add(0, 10, Phase::kRunning, Trouble::kWasReady);
  add(1, 4, Phase::kReady);
  add(1, 6, Phase::kPending, Trouble::kNone, kNow);
  EXPECT_EQ(sizes(), (Counts{6, 10, 0}));
}

TEST_F(Pace, CutReplicasComeBackForThoseThatAreNotStarting) {
  add(0, 1, Phase::kPending, Trouble::kUnschedulable);
  add(1, 6, Phase::kReady);
  add(1, 4, Phase::kRunning, Trouble::kWasReady, kNow);
  EXPECT_EQ(sizes(), (Counts{4, 10, 0}));
}

TEST_F(Pace, APodOnItsWayIsKeptWithinItsShareThoughItIsCovered) {
  add(0, 10, Phase::kPending, Trouble::kNone, kNow - 1199s);
  add(1, 10, Phase::kReady);
  EXPECT_EQ(sizes(), (Counts{10, 10, 0}));
  EXPECT_EQ(sizes(kNow + 1s), (Counts{1, 10, 0})) << "it may never arrive, and would blind an HPA";
}

TEST_F(Pace, NoStuckReplicaIsCutWhereThatWouldDeleteItsVolume) {
  add(0, 10, Phase::kPending, Trouble::kUnschedulable);
  add(1, 5, Phase::kReady);
  views[0].behaviour.deletes_volumes = true;
  views[1].size = 10;
  views[1].behaviour.over_quota = true;
  sizes();
  EXPECT_EQ(sizes(kNow + 1min)[0], 10);
}

TEST_F(Pace, ATargetOverItsQuotaIsResizedOnceAPodHasGoneSoThatItTriesAgain) {
  add(0, 10, Phase::kRunning, Trouble::kRestarted);
  views[1] = {.size = 10, .behaviour = {.over_quota = true}};
  spec.targets[2].max_replicas = 0;
  sizes();
  const Time later = kNow + 1min;
  EXPECT_EQ(sizes(later), (Counts{9, 1, 0}));
  views[0].size = 9;
  views[1].size = 1;
  EXPECT_EQ(sizes(later), (Counts{9, 1, 0}));
  pods[0].pop_back();
  views[0].pods = {pods[0]};
  EXPECT_EQ(sizes(later), (Counts{9, 0, 0}));
  views[1].size = 0;
  EXPECT_EQ(sizes(later), (Counts{9, 1, 0}));
}

TEST_F(Pace, AConcessionThatGainedNothingIsMadeAgainOnlyInOtherStraits) {
  add(0, 10, Phase::kPending, Trouble::kUnschedulable);
  views[1] = {.size = 10, .behaviour = {.over_quota = true}};
  spec.targets[2].max_replicas = 0;
  sizes();
  EXPECT_EQ(sizes(kNow + 1min)[0], 9);
  EXPECT_EQ(sizes(kNow + 1h)[0], 10);
  EXPECT_EQ(sizes(kNow + 2h)[0], 10);
  add(1, 1, Phase::kPending, Trouble::kNone, kNow + 3h - 5min);
  views[1].size = 10;
  EXPECT_EQ(sizes(kNow + 3h)[0], 9);
}

TEST_F(Pace, AStatefulSetThatLackedPodsBeforeItWasWatchedIsNotTakenToBeOverAQuota) {
  add(0, 10, Phase::kPending, Trouble::kUnschedulable);
  views[1] = {.size = 10, .behaviour = {.victims = Victims::kHighestOrdinals}};
  spec.targets[2].max_replicas = 0;
  sizes();
  EXPECT_EQ(sizes(kNow + 5min)[0], 10) << "its pods may have failed, and its controller be backing off";
  EXPECT_EQ(sizes(kNow + 18min)[0], 9);
}

TEST_F(Pace, NoStuckReplicaIsCutAgainstPodsThatTheSamePassReleases) {
  spec.strategy.max_unavailable = {.value = 2};
  spec.targets[1].drain = true;
  spec.targets[2].max_replicas = 0;
  add(0, 4, Phase::kPending, Trouble::kUnschedulable);
  add(1, 10, Phase::kReady);
  EXPECT_EQ(sizes(), (Counts{4, 8, 0}));
}

TEST_F(Pace, AReclaimUsesUpWhatMayBeReleasedBeforeAnyOtherShrink) {
  spec.policy.target_order = {"c", "a", "b"};
  add(0, 2, Phase::kReady);
  add(1, 2, Phase::kReady);
  add(2, 8, Phase::kReady);
  views[1].grant = {.replicas = 0, .room = 0, .due = 0};
  EXPECT_EQ(sizes(), (Counts{2, 0, 10}));
}

TEST_F(Pace, NothingIsReleasedAgainstWhatARivalIsAboutToTakeAway) {
  add(0, 10, Phase::kReady);
  add(1, 10, Phase::kReady);
  views[0].reset_to = 3;
  EXPECT_EQ(sizes()[1], 7);
}

TEST_F(Pace, AStatefulSetInARolloutIsNotShrunkToTheFloorSinceItMayThenDropOneMore) {
  add(0, 11, Phase::kReady);
  for (std::int32_t ordinal = 0; Pod & pod : pods[0]) {
    pod.ordinal = ordinal++;
  }
  views[0].behaviour = {.victims = Victims::kHighestOrdinals, .rolling = true};
  EXPECT_EQ(sizes()[0], 11);
  views[0].behaviour.rolling = false;
  EXPECT_EQ(sizes()[0], 11) << "the cache may still show the rollout's last old pod";
  EXPECT_EQ(sizes(kNow + 1min)[0], 10);
}

/// The same, with some pods on nodes that are leaving or lost.
class PaceOnNodes : public Pace {
 protected:
  void add_on(Footing footing, std::size_t target, Replicas count, Phase phase = Phase::kReady) {
    add(target, count, phase, phase == Phase::kReady ? Trouble::kNone : Trouble::kWasReady, kNow);
    std::ranges::for_each(std::span(pods[target]).last(count), [&](Pod& pod) { pod.footing = footing; });
  }
};

TEST_F(PaceOnNodes, ADisplacedPodIsReplacedInItsOwnTargetAndElsewhereOnceThereIsNoRoom) {
  add(0, 7, Phase::kReady);
  add_on(Footing::kLeaving, 0, 2);
  add_on(Footing::kLost, 0, 1, Phase::kRunning);
  EXPECT_EQ(sizes(), (Counts{13, 0, 0}));
  add(0, 3, Phase::kPending, Trouble::kUnschedulable, kNow);
  EXPECT_EQ(sizes()[1], 3);
}

TEST_F(PaceOnNodes, AReadyReplacementIsHeldWhileTheMarkLastsAndWithinTheSurge) {
  spec.strategy.max_surge = {.value = 2};
  add(0, 6, Phase::kReady);
  add_on(Footing::kLeaving, 0, 4);
  EXPECT_EQ(sizes()[0], 12);
  add(0, 2, Phase::kReady);
  EXPECT_EQ(sizes(kNow + 24h)[0], 12);
  spec.policy.fallback->replace_leaving = false;
  EXPECT_EQ(sizes(kNow + 24h)[0], 10);
}

TEST_F(PaceOnNodes, NothingIsReleasedAgainstAPodThatMayBeEvicted) {
  spec.targets[0].max_replicas = 10;
  add(0, 9, Phase::kReady);
  add_on(Footing::kLeaving, 0, 1);
  add(2, 1, Phase::kReady);
  EXPECT_EQ(sizes(), (Counts{10, 1, 1}));
}

TEST_F(PaceOnNodes, ReplacementsThatAreBoundToTheDeadNodesAreCoveredElsewhere) {
  add_on(Footing::kLost, 0, 10, Phase::kRunning);
  add_on(Footing::kLost, 0, 2, Phase::kPending);
  EXPECT_EQ(sizes()[1], 0) << "the scheduler may know that the nodes are back";
  EXPECT_GT(sizes(kNow + 5s)[1], 0);
}

TEST_F(PaceOnNodes, AHeldReplacementThatUsesUpTheSurgeStopsNoMove) {
  spec.strategy.max_surge = {.value = 1};
  spec.targets[0].max_replicas = 6;
  spec.policy.target_order = {"b", "a", "c"};
  spec.targets[1].max_replicas = 5;
  add(0, 5, Phase::kReady);
  add_on(Footing::kLeaving, 0, 1);
  add(2, 5, Phase::kReady);
  EXPECT_EQ(sizes(), (Counts{6, 0, 4}));
}

TEST_F(PaceOnNodes, AStuckReplacementGoesOnlyIfItAloneBlocksTheDrain) {
  spec.targets[1].max_replicas = spec.targets[2].max_replicas = 0;
  add(0, 8, Phase::kReady);
  add_on(Footing::kLeaving, 0, 1);
  add(0, 2, Phase::kPending, Trouble::kUnschedulable);
  const auto size_if_tolerated = [&](Replicas count) {
    views[0].budget = {.amount = {.value = count}};
    return sizes()[0];
  };
  EXPECT_EQ(size_if_tolerated(3), 11);
  EXPECT_EQ(size_if_tolerated(2), 10) << "the service is short by one of them, and would be without Ballast";
  EXPECT_EQ(size_if_tolerated(1), 11);
}

TEST_F(PaceOnNodes, AReplacementThatIsStuckOnANodeGivesWayToTheDrainToo) {
  spec.targets[1].max_replicas = spec.targets[2].max_replicas = 0;
  add(0, 9, Phase::kReady);
  add_on(Footing::kLeaving, 0, 1);
  add(0, 1, Phase::kPending, Trouble::kNone, kNow);
  views[0].budget = {.amount = {.value = 1}};
  EXPECT_EQ(sizes()[0], 11);
  EXPECT_EQ(sizes(kNow + 61s)[0], 11) << "it is on its way";
  pods[0].back().trouble = Trouble::kCannotStart;
  EXPECT_EQ(sizes(kNow + 61s)[0], 10);
}

TEST_F(PaceOnNodes, AProbeRestsOnlyForABudgetThatItUsesUp) {
  add(0, 1, Phase::kPending, Trouble::kUnschedulable);
  add(1, 10, Phase::kReady);
  const Time resting = kNow - 1min;
  EXPECT_EQ(sizes(resting)[0], 1);
  views[0].budget = views[1].budget = {.amount = {.value = 2}};
  EXPECT_EQ(sizes(resting)[0], 1);
  views[0].budget = views[1].budget = {.amount = {.value = 1}};
  EXPECT_EQ(sizes(resting)[0], 0);
  EXPECT_EQ(sizes(kNow)[0], 1);
  pods[1].back().footing = Footing::kLeaving;
  EXPECT_EQ(sizes(kNow), (Counts{0, 11, 0}));
}

TEST_F(PaceOnNodes, AShortServiceDoesNotRestForLongForACordonThatEvictsNothing) {
  spec.targets[0].max_replicas = 10;
  spec.targets[2].max_replicas = 0;
  add(0, 9, Phase::kReady);
  add(0, 1, Phase::kPending, Trouble::kUnschedulable);
  add(1, 1, Phase::kPending, Trouble::kUnschedulable);
  pods[0].front().footing = Footing::kLeaving;
  views[0].budget = views[1].budget = {.amount = {.value = 2}};
  EXPECT_EQ(sizes(kNow)[1], 0);
  EXPECT_EQ(sizes(kNow + 2min)[1], 0);
  EXPECT_GT(sizes(kNow + 3min)[1], 0);
  EXPECT_EQ(sizes(kNow + 18min)[1], 0) << "a drain may have begun since";
}

TEST_F(Pace, ASecondSiblingOverItsQuotaIsNoGain) {
  add(0, 10, Phase::kRunning, Trouble::kRestarted);
  add(2, 2, Phase::kReady);
  views[1] = {.size = 8, .behaviour = {.over_quota = true}};
  sizes();
  views[0].size = sizes(kNow + 1min)[0];
  pods[0].resize(views[0].size);
  views[0].pods = {pods[0]};
  const Replicas kept = views[0].size;
  views[2].behaviour.over_quota = true;
  EXPECT_EQ(sizes(kNow + 1min)[0], kept);
}

TEST_F(Pace, StuckSubstitutesAreWithdrawnBeforeAnUntriedTargetIsAsked) {
  add(0, 10, Phase::kRunning, Trouble::kRestarted);
  add(1, 10, Phase::kRunning, Trouble::kRestarted);
  EXPECT_EQ(sizes(), (Counts{10, 1, 1}));
}

TEST_F(Pace, StuckPodsGiveWayUnderAQuotaAndComeBackIfThatGainsNothing) {
  add(0, 10, Phase::kRunning, Trouble::kRestarted);
  views[1] = {.size = 10, .behaviour = {.over_quota = true}};
  spec.targets[2].max_replicas = 0;
  EXPECT_EQ(sizes()[0], 10) << "the outage may be brief";
  EXPECT_EQ(sizes(kNow + 1min)[0], 9);
  EXPECT_EQ(sizes(kNow + 6min)[0], 10);
}

TEST_F(Pace, ARefusedSizeIsApproachedByHalves) {
  views[0].refused = 10;
  EXPECT_EQ(sizes()[0], 5);
}

TEST(BackOff, SlowsOnlyAReversalAndOnlyAfterSeveralWithNoEdit) {
  BackOff back_off;
  Clock clock(kNow);
  for (const Replicas size : {4, 5, 4, 5, 4}) {
    back_off.see(size, 1, kNow);
  }
  EXPECT_FALSE(back_off.delays(5, clock));
  back_off.see(5, 1, kNow);
  EXPECT_TRUE(back_off.delays(4, clock));
  EXPECT_EQ(clock.wake(), kNow + 15s);
  EXPECT_FALSE(back_off.delays(6, clock));
  back_off.see(5, 2, kNow);
  EXPECT_FALSE(back_off.delays(4, clock));
}

}  // namespace
}  // namespace ballast::policy
