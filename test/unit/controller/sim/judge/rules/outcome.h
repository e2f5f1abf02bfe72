#pragma once

#include "test/unit/controller/sim/judge/plays/arena.h"

// The rules for where a Balancer has come to rest. Each throws a Foul.
namespace ballast::sim::judge {

/// The rule short: since `from` it has served `expected`, or what is attainable now if that is less.
void check_serving(const Arena& arena, const api::ObjectKey& balancer, Time from, Replicas expected);

/// The rule blocked.
void check_drains(const Arena& arena, const api::ObjectKey& balancer);

/// The rules astray, guarantee and status, once every fault is repaired.
void check_repaired(const Arena& arena, const api::ObjectKey& balancer);

/// Whether a quota or a queue keeps it from its plain shares or from being whole.
bool is_constrained(const Terms& terms);

}  // namespace ballast::sim::judge
