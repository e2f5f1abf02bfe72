#include "policy/health/footing.h"

#include <algorithm>
#include <array>

namespace ballast::policy {
namespace {

/// Not `not-ready`: that node's kubelet still reports on its pods.
constexpr auto kLostTaints =
    std::to_array<std::string_view>({"node.kubernetes.io/unreachable", "node.kubernetes.io/out-of-service"});

/// Not `DeletionCandidateOfClusterAutoscaler`, which is often withdrawn.
constexpr auto kLeavingTaints = std::to_array<std::string_view>({
    "ToBeDeletedByClusterAutoscaler",
    "karpenter.sh/disrupted",
    "aws-node-termination-handler/spot-itn",
    "aws-node-termination-handler/rebalance-recommendation",
    "aws-node-termination-handler/scheduled-maintenance",
    "aws-node-termination-handler/asg-lifecycle-termination",
    "cloud.google.com/impending-node-termination",
    "remediator.kubernetes.azure.com/unschedulable",
});

}  // namespace

Footing footing_of(const NodeMarks& marks, std::span<const std::string> leaving_taints) {
  const auto has_one_of = [&](const auto& keys) {
    return std::ranges::find_first_of(marks.taints, keys) != marks.taints.end();
  };
  if (has_one_of(kLostTaints)) {
    return Footing::kLost;
  }
  const bool leaving = marks.cordoned || marks.deleting || has_one_of(kLeavingTaints) || has_one_of(leaving_taints);
  return leaving ? Footing::kLeaving : Footing::kSound;
}

}  // namespace ballast::policy
