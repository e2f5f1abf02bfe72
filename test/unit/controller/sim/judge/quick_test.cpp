#include <gtest/gtest.h>

#include <sstream>

#include "test/unit/controller/sim/judge/plays/draws.h"
#include "test/unit/controller/sim/judge/plays/history.h"
#include "test/unit/controller/sim/judge/plays/twin.h"

namespace ballast::sim::judge {
namespace {

using Play = std::optional<Foul> (*)(std::uint64_t, std::ostream*);

void expect_no_fouls(Play play, std::uint64_t count, std::string_view variable, std::uint64_t first = 1) {
  constexpr int kMostShown = 10;
  int shown = 0;
  for (std::uint64_t seed = first; seed < first + count && shown < kMostShown; ++seed) {
    if (const std::optional<Foul> foul = play(seed, nullptr)) {
      ADD_FAILURE() << foul->what() << "\nTo trace it: make soak " << variable << "=1 SEED=" << seed;
      ++shown;
    }
  }
}

TEST(Histories, KeepEveryRule) { expect_no_fouls(play_history, 3000, "HISTORIES"); }

TEST(Twins, DoNoWorseWithBallast) { expect_no_fouls(play_twins, 2000, "TWINS"); }

TEST(Histories, KeepEveryRuleUnderTheCheapestPolicy) {
  expect_no_fouls(play_history, 500, "HISTORIES", kCheapestSeeds);
}

TEST(Twins, DoNoWorseUnderTheCheapestPolicy) { expect_no_fouls(play_twins, 500, "TWINS", kCheapestSeeds); }

TEST(Seeds, ReplayExactly) {
  for (const Play play : {play_history, play_twins}) {
    const auto trace = [&](std::uint64_t seed) {
      std::ostringstream text;
      play(seed, &text);
      return text.str();
    };
    EXPECT_EQ(trace(10), trace(10));
    EXPECT_NE(trace(10), trace(11));
  }
}

}  // namespace
}  // namespace ballast::sim::judge
