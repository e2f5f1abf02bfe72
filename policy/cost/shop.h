#pragma once

#include "policy/decide.h"

// The cheapest policy's part of a pass: between estimating and bidding, it chooses the shares.
namespace ballast::policy {

/// `next` as the cheapest policy has it. A want of room lasts until a pod gets a node, however long the target is left
/// untried, and ends then, since the risk of a relapse has its own price. A limit that it is kept under lapses.
Estimate with_room_recalled(Estimate next, const Estimate& last, const TargetView& target, const Observation& seen,
                            Time now);

/// Learns, chooses, and puts the choice in the assessment's demand. Only a want of room moves a share; other trouble is
/// covered as under any policy.
void shop(const Situation& situation, std::span<Memory> memory, Clock& clock, Assessment& assessment);

}  // namespace ballast::policy
