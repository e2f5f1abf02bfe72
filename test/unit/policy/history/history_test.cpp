#include <gtest/gtest.h>

#include <random>
#include <tuple>
#include <utility>

#include "policy/history/incident.h"
#include "policy/history/retention.h"
#include "policy/history/turns.h"

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;
using api::Replicas;
using api::Turn;
using api::TurningPoint;

/// A Balancer of 10 over the targets a and b, whose status a test changes by hand.
class Chronicle : public testing::Test {
 protected:
  Chronicle() { pass(); }

  /// The events that the changes since the last pass add, after `later`.
  std::string pass(api::Duration later = 10s, Edits edits = {}) {
    now += later;
    status.ready_replicas = a.ready + b.ready;
    std::string events;
    for (const TurningPoint& point :
         turning_points(history, {.before = before_, .after = status, .wanted = wanted, .edits = edits, .now = now})) {
      events += (events.empty() ? "" : " ") + std::string(to_string(point.turn));
      history.push_back(point);
    }
    history = api::History(retained(history)).points();
    before_ = status;
    return events;
  }

  void play_outage() {
    a.ready = 0;
    EXPECT_EQ(pass(), "Short");
    a.stuck = b.substitutes = 5;
    a.cause = "Unschedulable";
    EXPECT_EQ(pass(60s), "Stuck");
    b.ready = 8;
    EXPECT_EQ(pass(), "StillShort");
    b.ready = 10;
    EXPECT_EQ(pass(), "Covered");
    a.stuck = 0;
    a.ready = 5;
    EXPECT_EQ(pass(1h), "Recovered");
    b.ready = 5;
    b.substitutes = 0;
    EXPECT_EQ(pass(), "Returned");
  }

  api::BalancerStatus status{.targets = {{.name = "a", .ready = 5}, {.name = "b", .ready = 5}}};
  api::TargetStatus& a = status.targets[0];
  api::TargetStatus& b = status.targets[1];
  Replicas wanted = 10;
  api::Time now{24h};
  std::vector<TurningPoint> history;

 private:
  api::BalancerStatus before_;
};

TEST_F(Chronicle, AnOutageIsOneIncidentWithItsCauseAndTallies) {
  play_outage();
  const std::vector<Incident> incidents = incidents_in(history);
  ASSERT_EQ(incidents.size(), 1U);
  EXPECT_TRUE(incidents[0].ended);
  EXPECT_EQ(history[incidents[0].cause].cause, "Unschedulable");
  EXPECT_EQ(history[incidents[0].lowest].ready, 5);
  EXPECT_EQ(history[incidents[0].longest].short_for, 80s);
  EXPECT_EQ(history.back().replica_seconds_short, 5 * 70 + 2 * 10);
  EXPECT_EQ(pass(), "");
}

TEST_F(Chronicle, TheLossesOfOneSecondAreOnePointAndSoAreItsGains) {
  for (a.ready = 4; a.ready >= 2; --a.ready) {
    pass(100ms);
  }
  ASSERT_EQ(history.size(), 2U);
  EXPECT_EQ(history.back().count, 3);
  EXPECT_EQ(history.back().ready, 7);
  now += 5s;
  for (a.ready = 3; a.ready <= 5; ++a.ready) {
    pass(100ms);
  }
  ASSERT_EQ(history.size(), 3U);
  EXPECT_EQ(history.back().replica_seconds_short, 15);
}

TEST_F(Chronicle, GrowthIsNoIncidentUntilItGetsStuck) {
  wanted = 14;
  EXPECT_EQ(pass(), "Scaled");
  b.ready = 7;
  EXPECT_EQ(pass(), "");
  a.stuck = 2;
  EXPECT_EQ(pass(), "Short Stuck");
  a.stuck = 0;
  a.ready = 7;
  EXPECT_EQ(pass(), "Recovered Whole");
  EXPECT_EQ(history.back().replica_seconds_short, 20);
}

TEST_F(Chronicle, DrainsEvacuationsEditsAndReleasesAreNamed) {
  a.leaving = 2;
  EXPECT_EQ(pass(), "Leaving");
  a.leaving = 0;
  EXPECT_EQ(pass(), "Returned");
  b.evacuation = "zone-b";
  EXPECT_EQ(pass(), "Evacuated");
  EXPECT_EQ(history.back().cause, "zone-b");
  b.evacuation = "";
  a.drained = true;
  Edits edits;
  edits.add({.replicas = 1}, {.replicas = 2, .targets = {{}}, .paused = true});
  EXPECT_EQ(pass(1s, edits), "Edited Drained Restored");
  EXPECT_EQ(history.end()[-3].cause, "paused, targets");

  for (const auto& [version, state, event] : {std::tuple{"1", "Complete", ""},
                                              {"2", "Progressing", "Releasing"},
                                              {"2", "Halted", "Halted"},
                                              {"2", "Progressing", ""},
                                              {"2", "Complete", "Released"}}) {
    status.release = api::ReleaseStatus{.version = version, .state = state};
    EXPECT_EQ(pass(), event);
  }
}

TEST_F(Chronicle, NoAmountOfScalingEditingOrRollingPushesAnIncidentOut) {
  play_outage();
  const std::vector<TurningPoint> outage(history.begin() + 1, history.end());
  for (int i = 0; i < 100; ++i) {
    wanted = 5 + (b.ready = 5 + i % 7);
    b.drained = !b.drained;
    pass();
    --a.ready;
    EXPECT_EQ(pass(), "Short");
    ++a.ready;
    EXPECT_EQ(pass(), "Whole");
  }
  EXPECT_EQ(std::vector(history.begin(), history.begin() + std::ssize(outage)), outage);
}

TEST_F(Chronicle, SlowRolloutsAndScaleUpsThatWaitForNodesPushNoOutageOut) {
  play_outage();
  const std::vector<TurningPoint> outage(history.begin() + 1, history.end());
  for (int i = 0; i < 10; ++i) {
    for (int step = 0; step < 14; ++step) {
      a.ready = 3 + step % 2;
      pass();
    }
    a.ready = 5;
    EXPECT_EQ(pass(), "Whole");
    EXPECT_EQ(history.back().cause, "");

    wanted += 5;
    pass();
    b.stuck = 5;
    b.cause = "Unschedulable";
    EXPECT_EQ(pass(60s), "Short Stuck");
    b.ready += std::exchange(b.stuck, 0);
    EXPECT_EQ(pass(3min), "Recovered Whole");
    EXPECT_EQ(history.back().cause, "Unschedulable");
    wanted = 5 + (b.ready = 5);
    pass();
  }
  EXPECT_EQ(std::vector(history.begin() + 1, history.begin() + 1 + std::ssize(outage)), outage);
}

TEST_F(Chronicle, SlighterOutagesThinAGraveOneAndDropItOnlyOnceItIsOld) {
  play_outage();
  const auto gravest = [&] {
    return std::ranges::max(history, {}, &TurningPoint::replica_seconds_short).replica_seconds_short;
  };
  const auto play_slight_ones = [&] {
    for (int i = 0; i < 10; ++i) {
      a.ready = 4;
      a.stuck = 1;
      pass();
      a.ready = 5;
      a.stuck = 0;
      pass();
    }
  };
  play_slight_ones();
  EXPECT_EQ(gravest(), 370);
  EXPECT_EQ(history[incidents_in(history).front().longest].short_for, 80s);
  now += 8 * 24h;
  play_slight_ones();
  EXPECT_EQ(gravest(), 10);
}

TEST_F(Chronicle, APoolThatIsDryAndNotNeededEndsItsIncidentWithoutBeingCalledHealthy) {
  for (int outage = 1; outage <= 2; ++outage) {
    a = {.name = "a", .stuck = 5, .cause = "Unschedulable", .state = "Full", .short_by = 5, .short_since = now};
    b.ready = 5;
    EXPECT_EQ(pass(), "Short Stuck");
    // What is left is a probe.
    a.stuck = 1;
    a.short_by = 0;
    b.ready = 10;
    EXPECT_EQ(pass(), "Recovered Whole");
    EXPECT_EQ(history.end()[-2].cause, kSpared);
    EXPECT_EQ(std::ssize(incidents_in(history)), outage);
  }
}

TEST_F(Chronicle, NorIsAnEvacuatedTarget) {
  a = {.name = "a", .stuck = 1, .cause = "NodeLost"};
  b.ready = 10;
  pass();
  a = {.name = "a", .evacuation = "zone-a"};
  EXPECT_EQ(pass(), "Evacuated Recovered Returned");
  EXPECT_EQ(history.end()[-2].cause, kSpared);
}

TEST_F(Chronicle, TheTargetThatLostTheMostUnitsIsNamed) {
  a.ready = 3;
  b.ready = 4;
  b.worth = {4};
  EXPECT_EQ(pass(), "Short");
  EXPECT_EQ(history.back().target, "b");
}

TEST_F(Chronicle, AClockThatWentBackTakesNothingOff) {
  a.ready = 0;
  pass();
  a.ready = 5;
  EXPECT_EQ(pass(-1h), "Whole");
  EXPECT_EQ(history.back().short_for, 0s);
  EXPECT_EQ(history.back().replica_seconds_short, 0);
}

TEST_F(Chronicle, InAnyStormItStaysSmallAndTheLastIncidentsSummaryIsExact) {
  std::mt19937 random(1);
  std::int64_t replica_seconds = 0;
  Replicas lowest = wanted;
  std::chrono::seconds spell{};
  std::chrono::seconds longest{};
  int ended = 0;
  for (int step = 0; step < 2000; ++step) {
    const std::chrono::seconds later(random() % 40);
    const Replicas lack = wanted - status.ready_replicas;
    replica_seconds += lack * later.count();
    spell = lack > 0 ? spell + later : 0s;
    longest = std::max(longest, spell);
    const bool calm = random() % 15 == 0;
    a.ready = calm ? 5 : static_cast<Replicas>(random() % 6);
    a.stuck = calm ? 0 : static_cast<Replicas>(random() % 2);
    a.cause = random() % 2 == 0 ? "Unready" : "CrashLooping";
    b.drained = random() % 5 == 0;
    const std::string events = pass(later);
    lowest = std::min(lowest, status.ready_replicas);

    ASSERT_LE(history.size(), kMostPoints);
    ASSERT_LT(api::History(history).bytes(), 700U);
    if (events.ends_with("Whole") || events.ends_with("Returned")) {
      const Incident last = incidents_in(history).back();
      ASSERT_EQ(history.back().replica_seconds_short, std::exchange(replica_seconds, 0)) << step;
      ASSERT_EQ(history[last.lowest].ready, std::exchange(lowest, wanted)) << step;
      ASSERT_EQ(history[last.longest].short_for.value_or(0s), std::exchange(longest, 0s)) << step;
      ++ended;
    }
  }
  EXPECT_GT(ended, 60);
}

}  // namespace
}  // namespace ballast::policy
