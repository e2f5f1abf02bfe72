#pragma once

#include <span>
#include <string>

#include "api/balancer.h"
#include "policy/target.h"

namespace ballast::policy {

/// The total to take on when the spec names none.
struct Adoption {
  Replicas replicas = 0;
  /// Why that would be a guess; empty if it is not.
  std::string doubt;
};

/// `extra` is what the stored status shows to be covered for or spare, which is no part of the total.
Adoption adoption_of(const api::BalancerSpec& spec, std::span<const TargetView> targets, api::Units extra);

}  // namespace ballast::policy
