#pragma once

#include <cstdint>
#include <span>

#include "api/evacuation.h"
#include "policy/pacing/keep.h"

// Which targets an Evacuation empties, and what they keep meanwhile.
namespace ballast::policy {

/// What is known of a target's labels.
struct TargetLabels {
  api::Labels labels;
  /// False while only those in the Balancer's spec are known.
  bool complete = true;
};

enum class Match : std::uint8_t { kNo, kUnknown, kYes };

bool is_in_force(const api::EvacuationSpec& spec, Time now);

/// Whether its `namespaces` and `balancers` take the Balancer in.
bool concerns(const api::EvacuationSpec& spec, const api::Balancer& balancer);

Match match(const api::Selector& selector, const TargetLabels& target);

/// While the service is short, an evacuated target keeps the replicas that may yet make up for that.
void keep_evacuated(const Situation& situation, const Decision& decision, std::span<Range> ranges);

}  // namespace ballast::policy
