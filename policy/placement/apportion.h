#pragma once

#include <cstdint>
#include <span>

#include "api/balancer.h"

namespace ballast::policy {

using api::Replicas;
using api::Units;

struct Party {
  /// At most api::kMaxReplicas. A party of weight 0 gets nothing.
  std::int64_t weight = 0;
  Replicas seats = 0;
  Replicas max = api::kMaxReplicas;
  api::Worth worth;
};

/// Adds seats as if one at a time until they are worth `count`, each to the party under its maximum with the highest
/// weight / the worth of (seats + 1), or with Webster's method of (seats + 1/2). Ties go to the earlier party. Returns
/// what fitted nowhere, which is negative if the last seat overshot. The arithmetic is exact, and the cost depends on
/// the number of parties alone.
Units apportion(std::span<Party> parties, Units count, api::Method method = api::Method::kDHondt);

}  // namespace ballast::policy
