#include "policy/health/footing.h"

#include <gtest/gtest.h>

namespace ballast::policy {
namespace {

TEST(Footing, BeingLostOutweighsLeaving) {
  EXPECT_EQ(footing_of({.cordoned = true}, {}), Footing::kLeaving);
  EXPECT_EQ(footing_of({.deleting = true}, {}), Footing::kLeaving);
  EXPECT_EQ(footing_of({.taints = {"gpu", "karpenter.sh/disrupted"}}, {}), Footing::kLeaving);
  EXPECT_EQ(footing_of({.cordoned = true, .taints = {"node.kubernetes.io/unreachable"}}, {}), Footing::kLost);
}

TEST(Footing, OtherTaintsCountOnlyIfAskedFor) {
  const NodeMarks marks{.taints = {"DeletionCandidateOfClusterAutoscaler", "node.kubernetes.io/not-ready", "retiring"}};
  EXPECT_EQ(footing_of(marks, {}), Footing::kSound);
  EXPECT_EQ(footing_of(marks, std::vector<std::string>{"retiring"}), Footing::kLeaving);
}

}  // namespace
}  // namespace ballast::policy
