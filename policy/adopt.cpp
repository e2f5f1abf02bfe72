#include "policy/adopt.h"

namespace ballast::policy {

Adoption adoption_of(const api::BalancerSpec& spec, std::span<const TargetView> targets, api::Units extra) {
  api::Units sum;
  api::Units drained;
  std::string doubt;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const api::Units size = spec.targets[i].worth.of(targets[i].size);
    sum += size;
    drained += spec.targets[i].drain ? size : api::Units();
    if (!targets[i].known() && doubt.empty()) {
      doubt = "the size of target " + api::quote(spec.targets[i].name) + " is not known";
    }
  }
  const Replicas total = std::clamp<Replicas>((sum - extra).count(), 0, api::kMaxReplicas);
  if (doubt.empty() && total == 0) {
    doubt = "the targets are empty, and a total of 0 would turn an HPA off";
  } else if (doubt.empty() && drained.any() && drained < sum) {
    doubt = "the replicas of the other targets may or may not be meant to replace those of the drained ones";
  }
  return {.replicas = total, .doubt = std::move(doubt)};
}

}  // namespace ballast::policy
