#include "policy/rollout/original.h"

#include <algorithm>

#include "api/copies.h"
#include "api/labels.h"

namespace ballast::policy {

void keep_original(const Situation& situation, const Decision& decision, std::span<Range> ranges) {
  const std::vector<api::Target>& targets = situation.spec.targets;
  Units unmade;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    unmade += targets[i].copy && !situation.targets[i].known() ? targets[i].worth.of(decision.targets[i].duty.share)
                                                               : Units();
  }
  const api::Target* original = unmade.any() ? api::original_of(situation.spec) : nullptr;
  if (original == nullptr) {
    return;
  }
  const std::size_t i = original - targets.data();
  const TargetDecision& target = decision.targets[i];
  const Replicas hopeful = target.seen.size - target.seen.stuck;
  // Those that serve are kept by the floor, until others have replaced them.
  if (hopeful > target.seen.serving && !ranges[i].giving_way) {
    ranges[i].most =
        std::max(ranges[i].most,
                 std::min({hopeful, target.duty.share + target.worth().covering(unmade), target.duty.limits.max}));
  }
}

bool may_share_nodes(const api::Selector& selector, const api::BalancerSpec& spec, std::size_t index,
                     const TargetLabels& labels) {
  return &spec.targets[index] == api::original_of(spec) &&
         std::ranges::any_of(spec.targets, [&](const api::Target& target) {
           return target.copy && selector.matches(api::overlay(labels.labels, target.copy->node_selector));
         });
}

}  // namespace ballast::policy
