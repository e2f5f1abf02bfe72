#include "policy/rollout/release.h"

#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>
#include <set>

#include "policy/rollout/version.h"

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;
using Members = std::vector<std::size_t>;

constexpr api::Amount kQuarter{.value = 25, .percent = true};

/// An original of 1 and copies, all at rest on template 1, whose rollouts end when the test says so.
struct Fleet {
  explicit Fleet(const std::vector<Replicas>& sizes = {3, 1, 3, 1, 3, 1}, std::size_t per_group = 2)
      : deployments(sizes.size() + 1), members(sizes.size() + 1) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      deployments[i] = {.hash = 1, .max_surge = kQuarter, .max_unavailable = kQuarter, .observed = true};
      members[i] = {.deployment = &deployments[i]};
      if (i != kOriginal) {
        members[i].changes = 7;
        members[i].group = (i - 1) / per_group;
        deployments[i].stamp = Stamp{.version = Version{1, 7}};
      }
      resize(i, i == kOriginal ? 1 : sizes[i - 1]);
      replicas += members[i].fitness.size;
    }
    pass();
  }

  void resize(std::size_t member, Replicas size) {
    members[member].fitness.size = size;
    deployments[member].available = static_cast<std::int32_t>(size);
  }
  void edit(std::uint32_t hash) {
    deployments[kOriginal].hash = hash;
    begin(kOriginal);
  }
  void begin(std::size_t member) {
    deployments[member].has_old_pods = members[member].fitness.size > 0;
    deployments[member].stalled = false;
  }
  void finish(const Members& some) {
    for (const std::size_t member : some) {
      deployments[member].has_old_pods = deployments[member].stalled = false;
    }
  }
  void stall(std::size_t member) {
    deployments[member].stalled = true;
    pass();
    now += 1min;
  }

  const ReleasePlan& look() {
    Clock clock(now);
    return plan = plan_release({.members = members, .rollout = rollout, .replicas = replicas, .startup_timeout = 2min},
                               memory, clock);
  }
  /// Carries out the updates of a pass, and returns their copies.
  Members pass() {
    Members updated;
    for (const Step& step : look().steps) {
      if (step.kind == Step::kUpdate) {
        deployments[step.member].stamp = Stamp{.version = step.version, .excused = step.excused};
        begin(step.member);
        updated.push_back(step.member);
      }
    }
    return updated;
  }
  Members after(const Members& finished) {
    pass();
    finish(finished);
    return pass();
  }
  /// Keeps only what status stores.
  void restart() {
    memory.wanted.clear();
    for (Track& track : memory.tracks) {
      track = {.version = track.version, .standing = track.standing};
    }
  }
  /// Template 2 passes the original and the first group, and stalls in copy 3.
  void halt_in_second_group() {
    edit(2);
    after({kOriginal});
    after({1, 2});
    after({4});
    stall(3);
  }

  std::vector<Deployment> deployments;
  std::vector<Member> members;
  api::Rollout rollout;
  Replicas replicas = 0;
  ReleaseMemory memory;
  ReleasePlan plan;
  Time now{1h};
};

class ReleaseOrder : public testing::Test, public Fleet {};

TEST_F(ReleaseOrder, TheOriginalGoesFirstAndThenEachGroupInTurn) {
  EXPECT_EQ(plan.hold, Hold::kNone);
  edit(2);
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(after({kOriginal}), (Members{1, 2}));
  EXPECT_EQ(after({1}), Members{});
  EXPECT_EQ(plan.held_by, 2U);
  EXPECT_EQ(after({2}), (Members{3, 4}));
  EXPECT_EQ(after({3, 4}), (Members{5, 6}));
  EXPECT_EQ(after({5, 6}), Members{});
  EXPECT_EQ(plan.hold, Hold::kNone);
}

TEST_F(ReleaseOrder, AGroupStaysWithinTheOriginalsOwnSurge) {
  for (Deployment& deployment : deployments) {
    deployment.max_surge = {.value = 1};
  }
  edit(2);
  EXPECT_EQ(after({kOriginal}), Members{1});
  EXPECT_EQ(after({1}), Members{2});
}

TEST_F(ReleaseOrder, AtOnceAndThePauseSetThePace) {
  rollout = {.at_once = {.value = 67, .percent = true}, .pause = 60s};
  edit(2);
  EXPECT_EQ(after({kOriginal}), Members{});
  EXPECT_EQ(plan.hold, Hold::kRest);
  now += 60s;
  EXPECT_EQ(pass(), (Members{1, 2, 3, 4}));
  EXPECT_EQ(after({1, 2}), Members{});
  now += 60s;
  EXPECT_EQ(pass(), (Members{5, 6}));
}

TEST_F(ReleaseOrder, WithAnEmptyOriginalTheFirstCopyThatServesIsTheCanary) {
  resize(kOriginal, 0);
  resize(1, 0);
  edit(2);
  EXPECT_EQ(pass(), Members{2});
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(after({2}), (Members{3, 4}));
}

TEST_F(ReleaseOrder, AChangeToCopiesHasACanaryToo) {
  members[3].changes = members[4].changes = 8;
  EXPECT_EQ(pass(), Members{3});
  EXPECT_EQ(after({3}), Members{4});
}

TEST_F(ReleaseOrder, AHaltOutlastsARestartAndADrainOfTheHaltedCopy) {
  halt_in_second_group();
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(plan.hold, Hold::kHalted);
  restart();
  members[3].fitness.drained = true;
  resize(3, 0);
  EXPECT_EQ(after({3}), Members{});
  EXPECT_EQ(plan.hold, Hold::kHalted);
  EXPECT_EQ(plan.held_by, 3U);

  Estimate estimate;
  bar_substitutes(memory.tracks[5], {.size = 3, .steady = 3}, estimate);
  EXPECT_EQ(estimate.ceiling, api::kMaxReplicas);
  bar_substitutes(memory.tracks[3], {.size = 3, .steady = 2}, estimate);
  EXPECT_EQ(estimate.ceiling, 2);
}

TEST_F(ReleaseOrder, EmptyingACopyWhereItFailsHaltsIt) {
  edit(2);
  after({kOriginal});
  members[1].fitness.failing = true;
  after({2});
  members[1].fitness = {.drained = true};
  EXPECT_EQ(after({1}), Members{});
  EXPECT_EQ(plan.hold, Hold::kHalted);
}

TEST_F(ReleaseOrder, PodsThatFailAfterTheirRolloutHoldItAndThenHaltIt) {
  edit(2);
  after({kOriginal});
  after({1, 2});
  members[1].fitness.failing = true;
  EXPECT_EQ(after({3, 4}), Members{});
  EXPECT_EQ(plan.hold, Hold::kFailing);
  restart();
  members[1].fitness.stuck = true;
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(plan.hold, Hold::kHalted);
}

TEST_F(ReleaseOrder, ARollbackGoesFirstToTheHaltedCopyAndSparesTheRest) {
  halt_in_second_group();
  edit(1);
  EXPECT_EQ(after({kOriginal}), Members{3});
  EXPECT_EQ(after({3}), (Members{1, 2}));
  EXPECT_EQ(after({1, 2}), Members{4});
  EXPECT_EQ(after({4}), Members{});
  EXPECT_EQ(plan.hold, Hold::kNone);
}

TEST_F(ReleaseOrder, AConditionLeftOverFromTheLastTemplateHaltsNothing) {
  edit(2);
  stall(kOriginal);
  edit(1);
  deployments[kOriginal].stalled = true;
  EXPECT_EQ(look().hold, Hold::kRollout);
}

TEST_F(ReleaseOrder, HamperedCopiesGoLastAndNeverHaltIt) {
  members[1].fitness.out_of_room = true;
  deployments[2].available = 0;
  edit(2);
  EXPECT_EQ(after({kOriginal}), (Members{3, 4}));
  EXPECT_EQ(after({3, 4}), (Members{5, 6}));
  EXPECT_EQ(after({5, 6}), (Members{1, 2}));
  restart();
  stall(1);
  stall(2);
  EXPECT_EQ(look().hold, Hold::kOldPods);
  finish({1});
  EXPECT_EQ(look().hold, Hold::kNone);
}

TEST_F(ReleaseOrder, ALackOfRoomEverywhereDoesNotLetAReleaseThroughUntried) {
  for (Member& member : members) {
    member.fitness.out_of_room = true;
    member.fitness.awaits_room = &member != &members[kOriginal];
  }
  pass();
  now += 1min;
  pass();
  edit(2);
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(plan.hold, Hold::kRoom);
  for (Member& member : members) {
    member.fitness.awaits_room = false;
  }
  EXPECT_EQ(pass(), Members{1});
  stall(1);
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(plan.hold, Hold::kHalted);
}

TEST_F(ReleaseOrder, ATemplateThatFitsNoNodeIsNoExcuseForTheNext) {
  edit(2);
  members[kOriginal].fitness.out_of_room = true;
  stall(kOriginal);
  pass();
  edit(3);
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(plan.held_by, kOriginal);
}

TEST_F(ReleaseOrder, AnOriginalWithNoRoomBorrowsAReplicaWhichIsBackBeforeTheCopiesRoll) {
  edit(2);
  members[kOriginal].fitness = {.size = 1, .out_of_room = true, .over_quota = true};
  EXPECT_EQ(look().lent, 1);
  resize(1, 2);
  members[kOriginal].fitness = {.size = 1};
  EXPECT_EQ(look().lent, 1);
  EXPECT_EQ(after({kOriginal}), Members{});
  EXPECT_EQ(plan.lent, 0);
  resize(1, 3);
  EXPECT_EQ(pass(), (Members{1, 2}));
}

TEST_F(ReleaseOrder, CopiesWithNoRoomShareWhatTheServiceMayLack) {
  const auto eased = [this] { return std::ranges::count(look().steps, Step::kEase, &Step::kind); };
  edit(2);
  after({kOriginal});
  EXPECT_EQ(eased(), 0);
  members[1].fitness.out_of_room = members[2].fitness.out_of_room = true;
  EXPECT_EQ(eased(), 0);
  now += 10s;
  deployments[3].available = 1;
  EXPECT_EQ(eased(), 1);
  EXPECT_EQ(eased(), 1);
  deployments[3].available = 3;
  EXPECT_EQ(eased(), 2);
  EXPECT_EQ(plan.steps.back().unavailable, 1);
}

TEST_F(ReleaseOrder, AStrategyThatAllowsNoLossIsNeverEased) {
  for (Deployment& deployment : deployments) {
    deployment.max_unavailable = {};
  }
  resize(6, 5);
  edit(2);
  members[kOriginal].fitness = {.size = 1, .out_of_room = true, .over_quota = true};
  EXPECT_EQ(look().lent, 0);
  members[kOriginal].fitness = {.size = 1};
  after({kOriginal});
  members[1].fitness.out_of_room = members[1].fitness.over_quota = true;
  EXPECT_TRUE(look().steps.empty());
}

TEST_F(ReleaseOrder, AnOriginalThatFitsOnlyADeadZoneLetsACopyBeTheCanaryAndIsEmptiedLast) {
  deployments[1].available = deployments[2].available = 0;
  edit(2);
  members[kOriginal].fitness.out_of_room = true;
  EXPECT_EQ(pass(), Members{});
  now += 2min;
  EXPECT_EQ(pass(), Members{3});
  EXPECT_EQ(after({3}), Members{4});
  EXPECT_EQ(after({4}), (Members{5, 6}));
  EXPECT_FALSE(plan.empties_original);
  EXPECT_EQ(after({5, 6}), (Members{1, 2}));
  restart();
  EXPECT_TRUE(look().empties_original);
  resize(kOriginal, 0);
  EXPECT_TRUE(look().empties_original);
  finish({kOriginal});
  EXPECT_FALSE(look().empties_original);
  EXPECT_EQ(plan.hold, Hold::kNone);
}

TEST_F(ReleaseOrder, ACopyWhoseNodesGoMidwayIsPassedOver) {
  edit(2);
  after({kOriginal});
  members[1].fitness.nodes_going = true;
  EXPECT_EQ(after({2}), (Members{3, 4}));
}

TEST_F(ReleaseOrder, ACopyThatCanNoLongerStartPodsJumpsTheLineOnceTheOriginalIsDone) {
  members[6].fitness.cannot_start = true;
  edit(2);
  EXPECT_EQ(pass(), Members{});
  EXPECT_EQ(after({kOriginal}), Members{6});
}

TEST_F(ReleaseOrder, APodThatCannotStartDoesNotCarryAHaltedReleaseToACopyThatServes) {
  halt_in_second_group();
  members[5].fitness.cannot_start = true;
  EXPECT_EQ(pass(), Members{});
  deployments[5].available = 0;
  EXPECT_EQ(pass(), Members{5});
}

TEST_F(ReleaseOrder, PausingTheOriginalPausesIt) {
  edit(2);
  after({kOriginal});
  deployments[kOriginal].paused = true;
  EXPECT_EQ(after({1, 2}), Members{});
  EXPECT_EQ(plan.hold, Hold::kPaused);
}

TEST_F(ReleaseOrder, AWriteThatHasYetToShowHoldsItsPlace) {
  edit(2);
  pass();
  finish({kOriginal});
  const std::vector<Step> sent = look().steps;
  members[1].fitness.out_of_room = members[2].fitness.out_of_room = true;
  EXPECT_EQ(look().steps, sent);
}

TEST_F(ReleaseOrder, ACopyThatIsMadeDuringAHaltGetsTheLastGoodTemplate) {
  halt_in_second_group();
  members[1].deployment = nullptr;
  const Step make{.kind = Step::kMake, .member = 1, .version = {1, 7}, .excused = true, .source = 6};
  EXPECT_EQ(look().steps, std::vector{make});
}

TEST_F(ReleaseOrder, NoCopyIsMadeFromATemplateThatIsStillReplacingAnother) {
  for (Member& member : std::span(members).subspan(1)) {
    member.deployment = nullptr;
  }
  edit(2);
  EXPECT_TRUE(look().steps.empty());
  // As after `kubectl replace --force`: nothing serves, and nothing is older.
  deployments[kOriginal].has_old_pods = false;
  deployments[kOriginal].available = 0;
  EXPECT_EQ(look().steps.size(), 6U);
}

TEST_F(ReleaseOrder, ARetiredCopyIsDeletedOnlyOnceEmptyAndANamesakeNever) {
  members[1].retired = true;
  members[2].out_of_reach = members[2].retired = true;
  resize(2, 0);
  EXPECT_TRUE(look().steps.empty());
  resize(1, 0);
  EXPECT_EQ(look().steps, (std::vector<Step>{{.kind = Step::kDelete, .member = 1}}));
}

TEST(Version, ReadsBackOnlyWhatItWrites) {
  for (const Version version : {Version{1, 0}, Version{0xffffffff, 0xa}}) {
    EXPECT_EQ(parse_version(to_string(version)), version);
  }
  for (const char* text : {"", "-", "1", "0000000g", "00000001-", "00000001-00000000", "100000000"}) {
    EXPECT_EQ(parse_version(text), std::nullopt) << text;
  }
  // Copies in clusters are stamped with this.
  EXPECT_EQ(stable_hash({"a", "b"}), 0xf515465fU);
}

/// One release over a random fleet, whose rollouts end in a random order, with restarts. It stalls in `doomed`.
void play(unsigned seed) {
  std::mt19937 random(seed);
  std::vector<Replicas> sizes(1 + random() % 9);
  std::ranges::generate(sizes, [&] { return random() % 12; });
  Fleet fleet(sizes, 1 + random() % 3);
  fleet.rollout = {.at_once = {.value = 1 + static_cast<Replicas>(random() % 2)}, .pause = random() % 2 * 30s};
  fleet.resize(kOriginal, random() % 4 == 0 ? 0 : 1);
  std::set<std::size_t> with_a_say;
  for (std::size_t i = 0; i < fleet.members.size(); ++i) {
    fleet.members[i].fitness.out_of_room = !with_a_say.empty() && random() % 5 == 0;
    if (fleet.members[i].fitness.size > 0 && !fleet.members[i].fitness.out_of_room) {
      with_a_say.insert(i);
    }
  }
  const std::size_t doomed = random() % (2 * fleet.members.size());
  std::set<std::size_t> given{kOriginal};
  std::set<std::size_t> passed;
  fleet.edit(2);
  for (int turn = 0; turn < 400; ++turn, fleet.now += 5s) {
    const bool halted = fleet.plan.hold == Hold::kHalted;
    for (const std::size_t copy : fleet.pass()) {
      ASSERT_FALSE(halted);
      ASSERT_TRUE(given.insert(copy).second) << "copy " << copy << " is written twice";
      ASSERT_FALSE(fleet.deployments[kOriginal].has_old_pods);
      ASSERT_TRUE(with_a_say.contains(copy) || passed == with_a_say) << "copy " << copy << " goes too soon";
    }
    std::map<std::size_t, std::vector<Replicas>> surges;
    std::size_t rolling = 0;
    for (const std::size_t member : with_a_say) {
      if (fleet.deployments[member].has_old_pods) {
        ++rolling;
        surges[fleet.members[member].group].push_back(kQuarter.rounded_up(fleet.members[member].fitness.size));
      }
    }
    ASSERT_TRUE(rolling <= 1 || !passed.empty()) << "there is no canary";
    ASSERT_LE(std::ssize(surges), fleet.rollout.at_once.value);
    for (const auto& [group, each] : surges) {
      ASSERT_LE(std::reduce(each.begin(), each.end()), kQuarter.rounded_up(fleet.replicas));
    }
    if (const std::size_t member = random() % fleet.members.size(); fleet.deployments[member].has_old_pods) {
      fleet.deployments[member].stalled = member == doomed || !with_a_say.contains(member);
      if (!fleet.deployments[member].stalled) {
        fleet.finish({member});
        passed.insert(member);
      }
    }
    if (turn < 100 && random() % 10 == 0) {
      fleet.restart();
    }
  }
  const Hold end = std::ranges::any_of(fleet.deployments, &Deployment::has_old_pods) ? Hold::kOldPods : Hold::kNone;
  ASSERT_EQ(fleet.plan.hold, with_a_say.contains(doomed) ? Hold::kHalted : end);
  ASSERT_TRUE(with_a_say.contains(doomed) || given.size() == fleet.members.size());
}

TEST(ReleaseProperties, HoldForSeededFleets) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    ASSERT_NO_FATAL_FAILURE(play(seed)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ballast::policy
