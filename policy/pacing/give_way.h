#pragma once

#include "policy/pacing/keep.h"

namespace ballast::policy {

/// Whether a quota alone seems to keep it from running replicas that are needed.
bool is_crowded_out(const TargetDecision& target, bool is_short);

/// Lowers the ranges of targets whose stuck pods hold the quota or queue room that a sibling needs. A few go at first,
/// and then one for each replica that such a sibling gains. They come back when that gains nothing.
void give_way(const Situation& situation, const Decision& decision, bool is_short, std::span<Memory> memory,
              Clock& clock, std::span<Range> ranges);

}  // namespace ballast::policy
