#include "controller/status/explain_choice.h"

#include <fmt/core.h>

#include "policy/placement/cheapest.h"

namespace ballast::controller {
namespace {

std::string how_often(double per_hour) {
  const double hours = 1 / per_hour;
  if (hours < 2) {
    return fmt::format("{:.0f} minutes", std::max(60 * hours, 2.0));
  }
  return hours < 48 ? fmt::format("{:.0f} hours", hours) : fmt::format("{:.0f} days", hours / 24);
}

/// Whether a target that costs less by the unit could run more than it is given.
bool passes_over_cheaper(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const api::Target& other = spec.targets[i];
    const policy::TargetDecision& target = decision.targets[i];
    if (policy::unit_price_of(other) < policy::unit_price_of(spec.targets[index]) && !other.standby &&
        !other.is_emptying() && target.estimate.healthy() && target.duty.share < target.duty.limits.max) {
      return true;
    }
  }
  return false;
}

}  // namespace

std::string explain_choice(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  const policy::TargetDecision& target = decision.targets[index];
  const api::Replicas share = target.duty.share;
  std::string text = fmt::format("it costs {}", spec.targets[index].cost.value_or(0));
  if (policy::counts_units(spec)) {
    text += fmt::format(" ({} a unit)", api::rounded(policy::unit_price_of(spec.targets[index])));
  }
  if (target.loss_rate > 0) {
    text += " and is expected to lose pods every " + how_often(target.loss_rate);
  }
  if (share == 0) {
    return text + (target.estimate.capacity > 0 ? ", and the others are a better buy" : ", and it has no room");
  }
  if (share == target.duty.limits.min) {
    return text + ", and the others are a better buy for the rest";
  }
  if (target.loss_rate > 0) {
    return text + (target.worth().of(share) <= decision.spare ? ", which the spare replicas would make up for"
                                                              : ", a risk that costs less than avoiding it");
  }
  return text + (passes_over_cheaper(spec, decision, index) ? ", which is less than the risk of more on cheaper targets"
                                                            : ", and nothing cheaper can run them");
}

}  // namespace ballast::controller
