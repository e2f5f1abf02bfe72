#pragma once

#include "policy/cost/learn.h"
#include "policy/placement/cheapest.h"

namespace ballast::policy {

/// Fills in the market's rates and its start time. A target with little experience of its own is taken to be like the
/// others, and with none they are all taken to be like typical spot capacity.
void set_odds(const api::BalancerSpec& spec, std::span<const Lessons> lessons, Time now, Market& market);

}  // namespace ballast::policy
