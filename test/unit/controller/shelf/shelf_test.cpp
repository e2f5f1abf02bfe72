#include "controller/shelf/shelf.h"

#include <gtest/gtest.h>

#include <vector>

#include "api/balancer.h"
#include "api/turning_point.h"

namespace ballast::controller {
namespace {

using namespace std::chrono_literals;

class Shelves : public testing::Test {
 protected:
  std::vector<api::Duration> asked_;
  Shelf shelf_{[this](api::Duration delay) { asked_.push_back(delay); }};
};

TEST_F(Shelves, EveryKindOfFieldComesBackAsItWas) {
  const api::Balancer original{
      .metadata = {.key = {"shop", std::string("a\0b", 3)}, .generation = -7, .created = api::kNever, .deleting = true},
      .spec = {.replicas = 0,
               .selector = api::parse_selector("app in (a,b),!canary"),
               .policy = {.name = api::PolicyName::kCheapest,
                          .proportions = api::Proportions{.weights = {{"a", 1}, {"b", api::kMaxReplicas}}},
                          .target_order = std::vector<std::string>{},
                          .fallback = api::Fallback{.startup_timeout = 60s, .replace_leaving = false}},
               .targets = {{.name = std::string(300, 'x'), .max_replicas = 0, .cost = 0.1},
                           {.copy = api::Copy{.of = "a"}, .labels = {{"zone", "b"}}}}},
      .status = {.targets = {{.labels = api::Labels{}}, {.short_since = api::Time{}}},
                 .history = api::History({{.target = "a", .count = 3}})},
      .problems = {{.field = "spec", .severity = api::Severity::kWarning}}};
  const Shelved<api::Balancer> kept(original);
  shelf_.tidy();
  ASSERT_FALSE(kept.is_open());
  EXPECT_EQ(kept->metadata.key, original.metadata.key);
  EXPECT_EQ(kept->metadata.generation, -7);
  EXPECT_EQ(kept->metadata.created, api::kNever);
  EXPECT_TRUE(kept->metadata.deleting);
  EXPECT_EQ(kept->spec, original.spec);
  EXPECT_EQ(kept->status, original.status);
  EXPECT_EQ(kept->problems, original.problems);
}

TEST_F(Shelves, AChangeOutlastsPackingAndSoDoesAMove) {
  Shelved<api::BalancerStatus> first;
  EXPECT_FALSE(first);
  first = api::BalancerStatus{.replicas = 1};
  shelf_.tidy();
  first->replicas += 1;
  Shelved<api::BalancerStatus> second = std::move(first);
  shelf_.tidy();
  ASSERT_FALSE(second.is_open());
  EXPECT_EQ(std::as_const(second)->replicas, 2);

  const api::BalancerStatus& seen = *std::as_const(second);
  second = api::BalancerStatus{.replicas = 3};
  EXPECT_EQ(seen.replicas, 3);
  shelf_.tidy();
  EXPECT_EQ(second->replicas, 3);
  second.reset();
  shelf_.tidy();
  EXPECT_FALSE(second);
}

TEST_F(Shelves, AFewLingerAndACrowdIsTidiedAtOnce) {
  std::vector<Shelved<api::Selector>> all;
  while (all.size() + 1 < Shelf::kCrowd) {
    all.emplace_back(api::Selector{});
  }
  Shelf::make_room();
  EXPECT_TRUE(all.front().is_open());
  EXPECT_EQ(asked_, std::vector<api::Duration>{Shelf::kLinger});

  all.emplace_back(api::Selector{});
  EXPECT_EQ(asked_, (std::vector<api::Duration>{Shelf::kLinger, 0s}));
  Shelf::make_room();
  EXPECT_FALSE(all.front().is_open());
}

}  // namespace
}  // namespace ballast::controller
