#pragma once

#include "controller/pools/record.h"

// A pool's status keeps the claims that are passed over, so that a restart does not free room for them again.
namespace ballast::controller {

inline constexpr std::size_t kMaxPassedOverShown = 20;

using PassedOverByPartition = std::map<std::size_t, std::vector<api::PassedOverClaim>>;

std::map<const api::CapacityPool*, PassedOverByPartition> list_passed_over(const Claimants& claimants);
/// For a claim that has just been located.
void recall_passed_over(Claim& claim, const ClaimRecord& source);
/// An edit of the pool gives each another try.
void forget_passed_over(const api::CapacityPool& pool, Claimants& claimants);

}  // namespace ballast::controller
