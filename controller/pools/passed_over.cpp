#include "controller/pools/passed_over.h"

#include <fmt/core.h>

#include <algorithm>

namespace ballast::controller {
namespace {

std::string workload_of(const ClaimRecord& claim) {
  const WorkloadKey& key = *claim.workload->key;
  return fmt::format("{}/{}/{}", key.object.ns, key.type.kind, key.object.name);
}

}  // namespace

std::map<const api::CapacityPool*, PassedOverByPartition> list_passed_over(const Claimants& claimants) {
  std::map<const api::CapacityPool*, PassedOverByPartition> lists;
  for (const auto& [key, claimant] : claimants) {
    for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
      const Claim& claim = claimant.claims[i];
      if (!claim.is_passed_over() || claim.grant <= claim.footprint.placed) {
        continue;
      }
      if (auto& list = lists[claim.pool][claim.partition]; list.size() < kMaxPassedOverShown) {
        list.push_back({workload_of(claimant.records[i]), claim.passed_over->steady});
      }
    }
  }
  return lists;
}

void recall_passed_over(Claim& claim, const ClaimRecord& source) {
  if (claim.pool == nullptr || claim.verdict ||
      claim.pool->status.observed_generation != claim.pool->metadata.generation) {
    return;
  }
  for (const api::PartitionStatus& partition : claim.pool->status.partitions) {
    for (const api::PassedOverClaim& stored : partition.passed_over) {
      if (partition.name == source.ref.partition && stored.workload == workload_of(source)) {
        claim.passed_over = policy::PassedOver{.steady = stored.ready};
      }
    }
  }
}

void forget_passed_over(const api::CapacityPool& pool, Claimants& claimants) {
  for (auto& [key, claimant] : claimants) {
    for (Claim& claim : claimant.claims) {
      if (claim.pool == &pool) {
        claim.passed_over.reset();
      }
    }
  }
}

}  // namespace ballast::controller
