#pragma once

#include "policy/placement/place.h"

namespace ballast::policy {

/// The rules for `spec.replicas` and as many of `spec.spare` as fit outside evacuated targets. A service of 0 has none.
Rules resolve_with_spare(const api::BalancerSpec& spec, const api::ObjectKey& key);

/// Of the shares, after the loss that `spec.spare` names; none if it names none, or the cheapest policy sees to that.
std::optional<Units> left_after_worst_loss(const api::BalancerSpec& spec, const api::ObjectKey& key);

}  // namespace ballast::policy
