#include "policy/history/trouble.h"

#include <algorithm>

#include "api/labels.h"
#include "policy/decision.h"

namespace ballast::policy {
namespace {

using api::TargetStatus;

bool is_interruptible(const api::BalancerSpec& spec, const TargetStatus& status) {
  const auto target = std::ranges::find(spec.targets, status.name, &api::Target::name);
  return target != spec.targets.end() && target->interruptible;
}

bool may_be_its_zones_fault(const TargetStatus& target, const api::BalancerStatus& status) {
  if (!is_in_trouble(target)) {
    return false;
  }
  switch (cause_named(target.cause)) {
    // A quota, a missing workload or a refused write says nothing of where the pods would run.
    case Cause::kNotCreated:
    case Cause::kWorkloadMissing:
    case Cause::kNotScaled:
      return false;
    case Cause::kNodeLost:
    case Cause::kUnschedulable:
      return true;
    // Pods that fail wherever they run have a fault of their own.
    default:
      return std::ranges::any_of(status.targets, [&](const TargetStatus& other) {
        return other.ready > 0 && !is_in_trouble(other) && zone_of(other) != zone_of(target);
      });
  }
}

}  // namespace

bool is_in_trouble(const TargetStatus& target) {
  if (!target.short_since) {
    return target.stuck > 0;
  }
  return target.short_by > 0 || state_named(target.state) != State::kFull;
}

bool is_counted(const api::BalancerStatus& status) {
  return !status.targets.empty() && std::ranges::count(status.conditions, "InvalidSpec", &api::Condition::reason) == 0;
}

std::string_view zone_of(const TargetStatus& target) {
  return target.labels ? api::value_named(*target.labels, "zone").value_or("") : "";
}

std::map<std::string_view, bool> zones_failing(const api::BalancerSpec& spec, const api::BalancerStatus& status) {
  std::map<std::string_view, bool> zones;
  for (const TargetStatus& target : status.targets) {
    const std::string_view zone = zone_of(target);
    // Spot capacity comes and goes in a sound zone.
    if (!zone.empty() && (target.desired > 0 || is_in_trouble(target)) && !is_interruptible(spec, target)) {
      zones.try_emplace(zone, true).first->second &= may_be_its_zones_fault(target, status);
    }
  }
  return zones;
}

std::string_view zone_to_blame(const api::BalancerSpec& spec, const api::BalancerStatus& status) {
  const auto first = std::ranges::find_if(status.targets, is_in_trouble);
  if (first == status.targets.end()) {
    return {};
  }
  const std::string_view zone = zone_of(*first);
  const bool only_there = std::ranges::all_of(
      status.targets, [&](const TargetStatus& target) { return !is_in_trouble(target) || zone_of(target) == zone; });
  return only_there && zones_failing(spec, status)[zone] ? zone : std::string_view();
}

}  // namespace ballast::policy
