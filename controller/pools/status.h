#pragma once

#include "controller/pools/record.h"
#include "policy/queues/grants.h"

namespace ballast::controller {

/// A status is cut to about this much JSON: first the namespaces, then the deepest queues.
inline constexpr std::size_t kMaxPoolStatusBytes = std::size_t{640} << 10;
inline constexpr std::size_t kMaxNamespacesShown = 20;
inline constexpr std::size_t kMaxUnqueuedNamespaces = 100;

/// Sets each pool's `status` from the claims as they were last laid out and granted.
void tally_pools(PoolRecords& pools, const Claimants& claimants, const policy::Grants& grants, Time now);

}  // namespace ballast::controller
