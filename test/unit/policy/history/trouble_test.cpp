#include "policy/history/trouble.h"

#include <gtest/gtest.h>

namespace ballast::policy {
namespace {

api::TargetStatus in_zone(const std::string& zone, const std::string& cause = {}) {
  const bool sound = cause.empty();
  return {.name = zone,
          .desired = 2,
          .ready = sound ? 2 : 0,
          .stuck = sound ? 0 : 2,
          .cause = cause,
          .labels = api::Labels{{"topology.kubernetes.io/zone", zone}}};
}

/// The failing zones, and after a colon the one that accounts for everything.
std::string blamed(std::vector<api::TargetStatus> targets, const api::BalancerSpec& spec = {}) {
  const api::BalancerStatus status{.targets = std::move(targets)};
  std::string zones;
  for (const auto& [zone, failing] : zones_failing(spec, status)) {
    zones += failing ? zone : "";
  }
  return zones + ':' + std::string(zone_to_blame(spec, status));
}

TEST(Trouble, AZoneIsBlamedForPodsThatFailOnlyThereOrHaveNoNode) {
  EXPECT_EQ(blamed({in_zone("a"), in_zone("b")}), ":");
  EXPECT_EQ(blamed({in_zone("a", "CrashLooping"), in_zone("b")}), "a:a");
  EXPECT_EQ(blamed({in_zone("a", "NodeLost")}), "a:a");
  EXPECT_EQ(blamed({in_zone("a", "CrashLooping"), in_zone("b", "CrashLooping")}), ":");
}

TEST(Trouble, AZoneAccountsForNoQuotaAndNoTroubleElsewhere) {
  EXPECT_EQ(blamed({in_zone("a", "NotCreated"), in_zone("b")}), ":");
  EXPECT_EQ(blamed({in_zone("a", "NodeLost"), in_zone("b", "NotCreated")}), "a:");
}

TEST(Trouble, DrySpotIsNoFaultOfTheZone) {
  EXPECT_EQ(blamed({in_zone("a", "Unschedulable"), in_zone("b")}, {.targets = {{.name = "a", .interruptible = true}}}),
            ":");
}

}  // namespace
}  // namespace ballast::policy
