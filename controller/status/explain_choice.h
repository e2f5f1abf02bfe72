#pragma once

#include <string>

#include "policy/decision.h"

namespace ballast::controller {

/// Why the cheapest policy gave the target at `index` its share.
std::string explain_choice(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index);

}  // namespace ballast::controller
