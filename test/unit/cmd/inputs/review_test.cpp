#include "test/unit/cmd/samples.h"

namespace ballast::cmd {
namespace {

TEST(Review, ATargetThatWouldNeverBeScaledGetsAWarning) {
  const std::string warning = ":14: warning: spec.targets[0].scaleTargetRef: the target will not be scaled: ";
  EXPECT_EQ(findings_in(replaced(kWeb, "apiVersion: apps/v1, ", "")),
            warning + "a Deployment needs apiVersion apps/v1\n");
  EXPECT_EQ(findings_in(replaced(kWeb, "Deployment", "deployment")),
            warning + "there is no kind \"deployment\"; did you mean \"Deployment\"?\n");
  EXPECT_EQ(findings_in(replaced(kWeb, "apps/v1", "example.com/v1")), "");
  EXPECT_EQ(findings_in(replaced(kWeb, "apps/v1, kind: Deployment", "v1, kind: ReplicationController")), "");

  const std::string with_workload = kWeb +
                                    "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-east}, "
                                    "spec: {template: {metadata: {labels: {zone: east, app: web}}}}}\n";
  EXPECT_EQ(findings_in(with_workload), "");
  EXPECT_EQ(findings_in(replaced(with_workload, "app: web", "app: wbe")),
            warning + "the pods of \"Deployment/web-east\" do not match spec.selector\n");
}

std::string workload(const std::string& metadata, const std::string& kind = "Deployment") {
  return "---\n{apiVersion: apps/v1, kind: " + kind + ", metadata: {" + metadata + "}}\n";
}

TEST(Review, AWorkloadThatIsAbsentWhereANearMissIsNotGetsAWarning) {
  const std::string warning =
      R"(:14: warning: spec.targets[0].scaleTargetRef: Deployment "web-east" is not in the input; did you mean )";
  const std::string west = workload("name: web-west");
  EXPECT_EQ(findings_in(kWeb + west + workload("name: web-eats")), warning + "\"web-eats\"?\n");
  EXPECT_EQ(findings_in(kWeb + west + workload("name: web-east", "StatefulSet")),
            warning + "the StatefulSet of that name?\n");
  // Siblings' names are alike by design, and a workload may well be in another file.
  EXPECT_EQ(findings_in(kWeb + west), "");
  EXPECT_EQ(findings_in(kWeb + workload("name: database")), "");
  EXPECT_EQ(findings_in(kWeb + workload("name: web-eats, namespace: other")), "");
}

TEST(Review, AMisspeltPoolGetsAWarning) {
  const auto claiming = [](const std::string& pool) {
    return findings_in(kWeb + "    queue: {pool: " + pool + ", path: q}\n" + R"(---
{apiVersion: balancer.x-k8s.io/v1alpha1, kind: CapacityPool, metadata: {name: shared},
 spec: {partitions: {default: 9}, queues: [{name: q, namespaces: [default]}]}})");
  };
  EXPECT_EQ(
      claiming("shraed"),
      ":17: warning: spec.targets[1].queue: CapacityPool \"shraed\" is not in the input; did you mean \"shared\"?\n");
  EXPECT_EQ(claiming("shared"), "");
  EXPECT_EQ(claiming("elsewhere"), "");
}

TEST(Review, AnAutoscalerThatCountsPodsGetsAWarningWhereTheBalancerCountsUnits) {
  const auto scaled_by = [](const std::string& units, const std::string& kind, const std::string& spec) {
    return findings_in(kWeb + "    units: " + units + "\n---\n{apiVersion: any/v1, kind: " + kind +
                       ", metadata: {name: auto}, spec: {" + spec +
                       "scaleTargetRef: {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web}}}\n");
  };
  const std::string hpa = "HorizontalPodAutoscaler";
  EXPECT_TRUE(scaled_by("4", hpa, "").find(hpa + "/auto works out a number of pods") != std::string::npos);
  EXPECT_EQ(scaled_by("1", hpa, ""), "");
  EXPECT_EQ(scaled_by("4", hpa, "metrics: [{external: {target: {type: AverageValue}}}], "), "");
  EXPECT_NE(scaled_by("4", hpa, "metrics: [{external: {target: {type: Value}}}], "), "");
  EXPECT_NE(scaled_by("4", hpa, "metrics: [{pods: {target: {type: AverageValue}}}], "), "");
  EXPECT_EQ(scaled_by("4", "ScaledObject", "triggers: [{type: prometheus}], "), "");
  EXPECT_NE(scaled_by("4", "ScaledObject", "triggers: [{type: prometheus}, {type: cpu}], "), "");
}

TEST(Review, ASpareThatTheMaximaDefeatGetsAWarning) {
  const std::string spec = replaced(kWeb, "spec:\n", "spec:\n  spare: LargestTarget\n");
  EXPECT_EQ(findings_in(spec), "");
  EXPECT_TRUE(findings_in(spec + "    maxReplicas: 1\n").find("the worst loss would leave only 1 of") !=
              std::string::npos);
}

/// `west` is drained, and `east` has one more field.
std::string draining(const std::string& east) {
  return replaced(kWeb, "  - name: east\n", "  - name: east\n    " + east + "\n") + "    drain: true\n";
}

TEST(Review, DrainingEveryTargetGetsAWarning) {
  const std::string warning = "warning: spec.targets: every target is drained, so the replicas have nowhere to go\n";
  EXPECT_EQ(findings_in(draining("drain: true")), ":12: " + warning);
  EXPECT_EQ(findings_in(replaced(draining("drain: true"), "  replicas: 6\n", "")), ":11: " + warning);
}

TEST(Review, ADrainThatTheOthersHaveNoRoomForSaysWhatBlocksIt) {
  const std::string warning = ":18: warning: spec.targets[1].drain: the drain cannot finish: the other targets take ";
  EXPECT_EQ(findings_in(draining("maxReplicas: 4")),
            warning + "only 4 of 6 replicas; \"east\" is at its maxReplicas\n");
  EXPECT_EQ(findings_in(draining("maxPercent: 50")), warning + "only 3 of 6 replicas; \"east\" is at its maxPercent\n");
  EXPECT_EQ(findings_in(replaced(draining("minReplicas: 1"), "east: 1", "east: 0")),
            warning + "only 1 of 6 replicas; the policy gives \"east\" no share\n");

  EXPECT_EQ(findings_in(draining("maxReplicas: 6")), "");
  EXPECT_EQ(findings_in(draining("maxReplicas: 5") + "  strategy: {maxSurge: 0, maxUnavailable: 1%}\n"), "");
  EXPECT_EQ(findings_in(draining("standby: true")), "");
  EXPECT_EQ(findings_in(draining("maxReplicas: 4") + "  strategy: {maxUnavailable: 2}\n"), "");
  EXPECT_EQ(findings_in(replaced(draining("maxReplicas: 4"), "  replicas: 6\n", "")), "");
}

}  // namespace
}  // namespace ballast::cmd
