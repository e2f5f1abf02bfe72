#include "policy/placement/place.h"

#include <gtest/gtest.h>
#include <boost/json/parse.hpp>

#include <fstream>
#include <numeric>
#include <random>

#include "api/manifest/balancer_json.h"
#include "policy/placement/apportion.h"
#include "test/support/paths.h"
#include "test/unit/policy/specs.h"

namespace ballast::policy {
namespace {

using Sizes = std::vector<Replicas>;
using test::priority;
using test::proportional;

Placement placed(const api::BalancerSpec& spec, const std::vector<PodCounts>& pods = {}) {
  return place(resolve(spec, {}), pods);
}

Units one_at_a_time(std::vector<Party>& parties, Units count, api::Method method) {
  const auto divisor = [&](const Party& party) {
    return party.worth.units * (method == api::Method::kDHondt ? party.seats + 1 : 2 * party.seats + 1);
  };
  while (count.any()) {
    Party* best = nullptr;
    for (Party& party : parties) {
      if (party.weight > 0 && party.seats < party.max &&
          (best == nullptr || party.weight * divisor(*best) > best->weight * divisor(party))) {
        best = &party;
      }
    }
    if (best == nullptr) {
      break;
    }
    ++best->seats;
    count -= best->worth.of(1);
  }
  return count;
}

TEST(Apportion, EqualsAPlainLoop) {
  std::mt19937_64 random(1);
  const auto below = [&](Replicas bound) { return static_cast<Replicas>(random() % bound); };
  for (int round = 0; round < 4000; ++round) {
    const Replicas heaviest = std::vector<Replicas>{3, 100, api::kMaxReplicas}[below(3)];
    std::vector<Party> fast(1 + below(8));
    for (Party& party : fast) {
      party.weight = below(1 + (below(4) == 0 ? 3 : heaviest));
      party.seats = below(2) * below(60);
      party.max = below(2) == 0 ? api::kMaxReplicas : party.seats + below(80);
      party.worth.units = 1 + static_cast<std::int32_t>(below(2) * below(round % 12 + 1));
    }
    std::vector<Party> slow = fast;
    const Units count(below(400));
    const auto method = static_cast<api::Method>(below(2));
    ASSERT_EQ(apportion(fast, count, method), one_at_a_time(slow, count, method)) << round;
    for (std::size_t i = 0; i < fast.size(); ++i) {
      ASSERT_EQ(fast[i].seats, slow[i].seats) << round;
    }
  }
}

TEST(Place, IsExactAtTheLargestCounts) {
  constexpr Replicas kMost = api::kMaxReplicas;
  EXPECT_EQ(placed(proportional(kMost, {1, 1})).replicas, (Sizes{kMost / 2 + 1, kMost / 2}));
  EXPECT_EQ(placed(proportional(kMost, {kMost - 1, 1})).replicas, (Sizes{kMost - 1, 1}));
  api::BalancerSpec capped = proportional(kMost, {kMost, 1});
  capped.targets[0].max_replicas = 7;
  EXPECT_EQ(placed(capped).replicas, (Sizes{7, kMost - 7}));
}

TEST(Place, IsQuickAndExactAtTheLargestUnits) {
  constexpr Replicas kMost = api::kMaxReplicas;
  api::BalancerSpec spec = proportional(kMost, {1, 1});
  spec.targets[0].worth.units = api::kMaxUnits;
  EXPECT_EQ(placed(spec).replicas, (Sizes{1'073'742, 1'073'741'999}));
  spec.targets[0].min_replicas = kMost;
  EXPECT_EQ(placed(spec, {{1, 1}, {}}).replicas, (Sizes{2'147'484, kMost}));
}

TEST(Place, SharesAndPercentagesCountUnitsAndATargetsOwnLimitsItsReplicas) {
  api::BalancerSpec spec = proportional(24, {1, 1});
  spec.targets[0].worth.units = 4;
  EXPECT_EQ(placed(spec).replicas, (Sizes{3, 12}));
  spec.targets[0].max_replicas = 2;
  EXPECT_EQ(placed(spec).replicas, (Sizes{2, 16}));
  spec = priority(24, {"b", "a"});
  spec.targets[0].worth.units = 4;
  spec.targets[0].min_percent = 40;
  EXPECT_EQ(placed(spec).replicas, (Sizes{2, 16}));
  spec.targets[1].max_percent = 50;
  EXPECT_EQ(placed(spec).replicas, (Sizes{3, 12}));
}

TEST(Place, OvershootsByLessThanOneReplicaAndNoShareFallsAsTheTotalRises) {
  std::mt19937 random(1);
  const auto from_one_to = [&](int most) { return static_cast<std::int32_t>(1 + random() % most); };
  for (int round = 0; round < 300; ++round) {
    api::BalancerSpec spec = round % 2 == 0 ? priority(0, {"c", "a", "d", "b"})
                                            : proportional(0, {from_one_to(4), from_one_to(4), 2, from_one_to(4)});
    spec.policy.group_by = round % 3 == 0 ? "" : "zone";
    for (api::Target& target : spec.targets) {
      target.worth.units = from_one_to(8);
      target.labels = {{"zone", std::to_string(from_one_to(3))}};
      target.max_replicas = target.name == "b" ? api::kMaxReplicas : from_one_to(12);
    }
    Sizes before(4, 0);
    for (spec.replicas = 1; *spec.replicas <= 90; ++*spec.replicas) {
      const Rules rules = resolve(spec, {});
      const Sizes now = shares_of(rules);
      const Units over = rules.worth_of(now) - needed_by(spec);
      ASSERT_TRUE(over >= Units() && over <= largest_worth(spec).overshoot()) << round << " " << *spec.replicas;
      ASSERT_TRUE(std::equal(now.begin(), now.end(), before.begin(), std::greater_equal<>())) << round;
      before = now;
    }
  }
}

TEST(Place, EqualsUpstreamOnTheReferenceCases) {
  std::ifstream file(test::reference_dir() / "data/placements.jsonl");
  if (!file) {
    GTEST_SKIP() << "upstream's reference placements are not beside this checkout";
  }
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    boost::json::value example = boost::json::parse(line);
    example.as_object()["metadata"] = {{"name", "case"}};
    const api::Balancer balancer = api::read_balancer(example);
    ASSERT_EQ(api::describe(balancer.problems, api::Severity::kError), "") << line;
    std::vector<PodCounts> pods;
    Sizes expected;
    for (const api::Target& target : balancer.spec.targets) {
      const auto* counts = example.at("pods").as_object().if_contains(target.name);
      pods.push_back(counts == nullptr ? PodCounts{}
                                       : PodCounts{counts->at("total").as_int64(),
                                                   counts->at("notStartedWithinDeadline").as_int64()});
      expected.push_back(example.at("want").at("placement").at(target.name).as_int64());
    }
    const Placement placement = placed(balancer.spec, pods);
    ASSERT_EQ(placement.replicas, expected) << line;
    ASSERT_EQ(placement.missing.count(), example.at("want").at("missing").as_int64()) << line;
    ASSERT_EQ(placement.overflow.count(), example.at("want").at("overflow").as_int64()) << line;
  }
  EXPECT_EQ(cases, 1500);
}

TEST(Place, NoShareFallsAsTheTotalRises) {
  Sizes before(3, 0);
  for (Replicas replicas = 1; replicas <= 200; ++replicas) {
    const Sizes now = placed(proportional(replicas, {170, 110, 60})).replicas;
    EXPECT_EQ(std::reduce(now.begin(), now.end()), replicas);
    EXPECT_TRUE(std::equal(now.begin(), now.end(), before.begin(), std::greater_equal<>())) << replicas;
    before = now;
  }
}

TEST(Place, SubstitutesGoToTargetsWithNoStuckPod) {
  EXPECT_EQ(placed(proportional(9, {1, 1, 1}), {{3, 2}, {3, 0}, {3, 1}}).replicas, (Sizes{3, 6, 3}));
  EXPECT_EQ(placed(proportional(6, {1, 1}), {{3, 2}, {3, 1}}).overflow.count(), 3);
  EXPECT_EQ(placed(priority(1000, {"a", "b"}), {{1000, 500}, {}}).replicas, (Sizes{1000, 500}));
}

TEST(Place, ReportsWhatMinimaAddAndMaximaLeave) {
  api::BalancerSpec spec = priority(20, {"b", "a"});
  spec.targets[0].min_replicas = spec.targets[1].min_replicas = 2;
  spec.targets[0].max_replicas = spec.targets[1].max_replicas = 5;
  EXPECT_EQ(placed(spec).replicas, (Sizes{5, 5}));
  EXPECT_EQ(placed(spec).overflow.count(), 10);
  spec.replicas = 1;
  EXPECT_EQ(placed(spec).replicas, (Sizes{2, 2}));
  EXPECT_EQ(placed(spec).missing.count(), 3);
}

TEST(Place, PercentLimitsNeverRoundReplicasAway) {
  api::BalancerSpec spec = priority(5, {"a", "b"});
  spec.targets[0].max_percent = spec.targets[1].max_percent = 50;
  EXPECT_EQ(placed(spec).replicas, (Sizes{3, 2}));
  spec = priority(5, {"a", "b"});
  spec.targets[0].min_percent = spec.targets[1].min_percent = 50;
  EXPECT_EQ(placed(spec).replicas, (Sizes{3, 2}));
}

TEST(Place, DrainedAndStandbyTargetsGetNoShare) {
  api::BalancerSpec spec = proportional(6, {1, 1, 1});
  spec.targets[0].drain = true;
  spec.targets[0].min_replicas = 2;
  spec.targets[1].standby = true;
  EXPECT_EQ(placed(spec).replicas, (Sizes{0, 0, 6}));
}

// A change here would move replicas in every cluster that upgrades.
TEST(Place, ThePerBalancerTieBreakIsFixed) {
  api::BalancerSpec spec = proportional(1, {1, 1, 1});
  spec.policy.proportions->tie_break = api::TieBreak::kPerBalancer;
  std::string winners;
  for (char name = 'a'; name <= 'l'; ++name) {
    const Sizes sizes = place(resolve(spec, {"shop", {name}})).replicas;
    winners += spec.targets[std::ranges::max_element(sizes) - sizes.begin()].name;
  }
  EXPECT_EQ(winners, "aacaccccbcbb");
}

}  // namespace
}  // namespace ballast::policy
