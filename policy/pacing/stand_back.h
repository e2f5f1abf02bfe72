#pragma once

#include <span>

#include "policy/pacing/keep.h"

namespace ballast::policy {

/// A replica that a quota refuses takes the next room that is freed, even if that is a rollout's or a stopping pod's
/// and its own workload is waiting for it. It also uses up the budget that a drain needs. So such substitutes are
/// withdrawn for a while, unless a share is in trouble of another kind.
void stand_back(const Situation& situation, const Decision& decision, std::span<Memory> memory, Clock& clock,
                std::span<Range> ranges);

}  // namespace ballast::policy
