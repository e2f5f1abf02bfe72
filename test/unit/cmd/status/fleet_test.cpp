#include <gtest/gtest.h>

#include <utility>

#include "api/turning_point.h"
#include "cmd/status/fleet_table.h"
#include "cmd/status/view.h"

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

TEST(Fleet, SaysWhereAShortServiceLostPodsBeforeAnyIsStuck) {
  BalancerMap balancers{*some_fleet().find({"shop", "api"})};
  api::BalancerStatus& status = balancers.begin()->second.status;
  status.ready_replicas = 2;
  status.targets[1].starting = std::exchange(status.targets[1].ready, 0);
  EXPECT_EQ(sum_by(fleet_of(balancers), "zone").at(0).troubled, 0U) << "it is only growing";

  status.history = api::History({{.turn = api::Turn::kShort, .ready = 2, .wanted = 4, .short_for = 0s}});
  EXPECT_EQ(fleet_of(balancers).at(0).note, "b: 2 not Ready; no fallback to cover it");
  const LabelSum worst = sum_by(fleet_of(balancers), "zone").at(0);
  EXPECT_EQ(worst.value, "zone-b");
  EXPECT_EQ(worst.note, "PodsLost in 1 target");
}

TEST(Fleet, PassesNoCountFromBeforeABadSpecAsPresent) {
  BalancerMap balancers{*some_fleet().find({"shop", "web"})};
  balancers.begin()->second.status.conditions = {{"Ready", false, "InvalidSpec"}, {"Stalled", true, "InvalidSpec"}};
  EXPECT_EQ(summary_of(fleet_of(balancers)), "1 Balancer: 1 stalled.");
  EXPECT_EQ(fleet_of(balancers).at(0).ready_of_wanted(), "?/4");
}

TEST(Fleet, KeepsUnitsApartFromReplicas) {
  BalancerMap balancers = some_fleet();
  api::Balancer& model = balancers.at({"shop", "api"});
  model.spec = {.replicas = 10, .targets = {{.name = "a", .worth = {4}}, {.name = "b"}}};
  model.status.ready_replicas = 10;
  EXPECT_TRUE(summary_of(fleet_of(balancers)).ends_with(". 8 of 16 replicas and 10 of 10 units Ready."));
  EXPECT_EQ(glance_at(model).ready_of_wanted(), "10/10 units");
  EXPECT_EQ(sum_by(fleet_of(balancers), "zone").at(1).pods.ready, 10);
  EXPECT_TRUE(status_table(model, {}, false).starts_with("shop/api: 10 of 10 units Ready"));
  EXPECT_EQ(remark_on(model.spec, model.status.targets[0], {}).render(false), "4 units each");
}

}  // namespace
}  // namespace ballast::cmd
