#pragma once

#include <span>

#include "policy/evacuation.h"

// Where the original is not a target like any other.
namespace ballast::policy {

/// The original keeps the pods that are starting in it for the shares of copies that do not exist.
void keep_original(const Situation& situation, const Decision& decision, std::span<Range> ranges);

/// Whether the target is an original whose pods may land on the nodes of a copy that `selector` matches.
bool may_share_nodes(const api::Selector& selector, const api::BalancerSpec& spec, std::size_t index,
                     const TargetLabels& labels);

}  // namespace ballast::policy
