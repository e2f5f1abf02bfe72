#pragma once

#include <optional>
#include <span>

#include "api/balancer.h"
#include "policy/target.h"

namespace ballast::policy {

/// For an hour, as things stand. A target with no cost counts as free.
struct Bill {
  /// Of the pods that have a node.
  double cost = 0;
  /// How far that is above the price of the shares, or under the cheapest policy that of the cheapest targets.
  double fallback = 0;
};

/// None if no target has a cost.
std::optional<Bill> bill_of(const api::BalancerSpec& spec, const api::ObjectKey& key,
                            std::span<const TargetView> targets);

}  // namespace ballast::policy
