#pragma once

#include "policy/placement/place.h"

namespace ballast::policy {

/// The rules for `spec.replicas` and as many of `spec.spare` as fit outside evacuated targets. A service of 0 has none.
Rules resolve_with_spare(const api::BalancerSpec& spec, const api::ObjectKey& key);

}  // namespace ballast::policy
