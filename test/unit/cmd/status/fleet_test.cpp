#include <gtest/gtest.h>

#include "cmd/status/fleet_table.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

api::TargetStatus target(const std::string& zone, api::Replicas ready, api::Replicas stuck = 0) {
  return {.name = zone,
          .desired = ready + stuck,
          .ready = ready,
          .stuck = stuck,
          .cause = stuck > 0 ? "NodeLost" : "",
          .labels = api::Labels{{"topology.kubernetes.io/zone", "zone-" + zone}}};
}

BalancerMap some_fleet() {
  BalancerMap all;
  const auto add = [&](const std::string& name, const api::TargetStatus& a, const api::TargetStatus& b) {
    const api::Replicas ready = a.ready + b.ready;
    all[{"shop", name}] = {.metadata = {.key = {"shop", name}},
                           .spec = {.replicas = 4},
                           .status = {.observed_generation = 0,
                                      .ready_replicas = ready,
                                      .targets = {a, b},
                                      .conditions = {{"Ready", ready >= 4, "ReplicasNotReady"}}}};
  };
  add("api", target("a", 2), target("b", 2));
  add("cart", target("a", 4), target("b", 0, 1));
  add("feed", target("a", 3), target("b", 0, 2));
  add("mail", target("a", 1), target("b", 0, 2));
  add("web", target("a", 0), target("b", 0, 4));
  all[{"shop", "new"}] = {.metadata = {.key = {"shop", "new"}}};
  return all;
}

TEST(Fleet, HasALineForEachWorstFirst) {
  const BalancerMap balancers = some_fleet();
  const std::vector<Glance> fleet = fleet_of(balancers);
  EXPECT_EQ(summary_of(fleet),
            "6 Balancers: 1 down, 2 short, 1 unknown, 1 covered, 1 healthy. 12 of 20 replicas Ready.");
  EXPECT_EQ(fleet_table(fleet, api::Time(3min), false),
            "BALANCER   STATE    READY  PODS   FOR  NOTE\n"
            "shop/web   Down     0/4    ××××   3m   b: NodeLost\n"
            "shop/mail  Short    1/4    █××    3m   b: NodeLost\n"
            "shop/feed  Short    3/4    ███××  3m   b: NodeLost\n"
            "shop/new   Unknown  ?/?                No controller has reported on it. Is `ballast run` running, and "
            "watching this namespace?\n"
            "shop/cart  Covered  4/4    ████×       b: NodeLost\n"
            "shop/api   Healthy  4/4    ████\n");
}

TEST(Fleet, SumsByAKeyWithOrWithoutItsPrefix) {
  const BalancerMap balancers = some_fleet();
  for (const char* key : {"zone", "topology.kubernetes.io/zone"}) {
    const std::vector<LabelSum> sums = sum_by(fleet_of(balancers), key);
    ASSERT_EQ(sums.size(), 2U);
    EXPECT_EQ(sums[0].value, "zone-b");
    EXPECT_EQ(sums[0].balancers, 5U);
    EXPECT_EQ(sums[0].troubled, 4U);
    EXPECT_EQ(sums[0].pods.stuck, 9);
    EXPECT_EQ(sums[0].note, "NodeLost in 4 targets");
    EXPECT_EQ(sums[1].pods.ready, 10);
  }
  EXPECT_EQ(sum_by(fleet_of(balancers), "one").at(0).value, std::nullopt);
}

}  // namespace
}  // namespace ballast::cmd
