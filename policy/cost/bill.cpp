#include "policy/cost/bill.h"

#include <algorithm>

#include "policy/cost/learn.h"
#include "policy/placement/duties.h"

namespace ballast::policy {

std::optional<Bill> bill_of(const api::BalancerSpec& spec, const api::ObjectKey& key,
                            std::span<const TargetView> targets) {
  if (std::ranges::none_of(spec.targets, [](const api::Target& target) { return target.cost.has_value(); })) {
    return std::nullopt;
  }
  const std::vector<Replicas> shares = shares_of(resolve(spec, key));
  double cost = 0;
  double of_shares = 0;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const double price = spec.targets[i].cost.value_or(0);
    cost += price * static_cast<double>(pods_with_nodes(targets[i], /*sound_only=*/false));
    of_shares += price * static_cast<double>(shares[i]);
  }
  return Bill{.cost = api::rounded(cost), .fallback = api::rounded(std::max(cost - of_shares, 0.0))};
}

}  // namespace ballast::policy
