#pragma once

#include <span>

#include "policy/rollout/disruption.h"
#include "policy/rollout/release.h"

// A percentage of a small Deployment rounds to nothing, so it cannot roll without room for a surge, though one of the
// service's size could. It is then given a part of the service's `maxUnavailable`.
namespace ballast::policy {

/// What a member's rollout may do, with the leeway or the template that is on its way to it.
Disruption disruption_of(const Release& release, const ReleaseMemory& memory, std::size_t member);

/// Eases the `copies` that have no room. The original's strategy is the user's, so if `may_borrow`, the service runs
/// fewer replicas instead until it has replaced its pods.
void make_room(const Release& release, std::span<const std::size_t> copies, bool may_borrow, ReleaseMemory& memory,
               Clock& clock, ReleasePlan& plan);

/// How far the available replicas are below the total.
Replicas unavailable_in(const Release& release);

}  // namespace ballast::policy
