#include "policy/evacuation.h"

#include <algorithm>

#include "api/labels.h"

namespace ballast::policy {

namespace {

/// With every target evacuated, replicas stay where they are, and only a change of the total is made.
void stay_put(const Decision& decision, std::span<Range> ranges) {
  Units lack;
  for (const TargetDecision& target : decision.targets) {
    lack += target.worth().of(target.duty.share - (target.seen.asked() - target.seen.stuck));
  }
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const TargetDecision& target = decision.targets[i];
    if (target.seen.stuck > 0) {
      continue;
    }
    Range& range = ranges[i];
    const Replicas size = target.seen.asked();
    const Replicas change =
        std::clamp(range.nearest(size) - size, -target.worth().within(-lack), target.worth().covering(lack));
    lack -= target.worth().of(change);
    range.least = range.most = std::min(size + change, target.duty.limits.max);
    range.lower_to(range.least);
  }
}

}  // namespace

bool is_in_force(const api::EvacuationSpec& spec, Time now) { return now < spec.expires.value_or(api::kNever); }

bool concerns(const api::EvacuationSpec& spec, const api::Balancer& balancer) {
  return (spec.namespaces.empty() || std::ranges::count(spec.namespaces, balancer.metadata.key.ns) > 0) &&
         spec.balancers.matches(balancer.labels);
}

Match match(const api::Selector& selector, const TargetLabels& target) {
  Match result = Match::kYes;
  for (const api::Requirement& requirement : selector.requirements) {
    const std::optional<std::string_view> value = api::value_of(target.labels, requirement.key);
    if (!value && !target.complete) {
      result = Match::kUnknown;
    } else if (!requirement.admits(value)) {
      return Match::kNo;
    }
  }
  return result;
}

void keep_evacuated(const Situation& situation, const Decision& decision, std::span<Range> ranges) {
  const auto is_healthy = [](const TargetDecision& target) { return target.estimate.healthy(); };
  if (std::ranges::all_of(situation.spec.targets, &api::Target::is_evacuated) &&
      std::ranges::all_of(decision.targets, is_healthy)) {
    return stay_put(decision, ranges);
  }
  Units missing = decision.whole;
  for (const TargetDecision& target : decision.targets) {
    // Under a full quota they are in their own replacements' way.
    if (target.seen.refused_by_quota) {
      return;
    }
    missing -= target.worth().of(target.seen.serving);
  }
  for (std::size_t i = 0; i < ranges.size() && missing.any(); ++i) {
    const TargetDecision& target = decision.targets[i];
    const Observation& seen = target.seen;
    if (situation.spec.targets[i].is_evacuated() && !ranges[i].giving_way && seen.size - seen.stuck > seen.serving) {
      const Replicas kept =
          std::min({seen.size - seen.stuck, seen.serving + target.worth().covering(missing), target.duty.limits.max});
      ranges[i].most = std::max(ranges[i].most, kept);
    }
  }
}

}  // namespace ballast::policy
