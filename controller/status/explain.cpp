#include "controller/status/explain.h"

#include <fmt/core.h>

#include "controller/status/explain_choice.h"
#include "policy/placement/spare.h"

namespace ballast::controller {

using policy::Reason;
using policy::Wait;

namespace {

/// Why a target's share is no larger, although some replicas have no place.
std::string explain_limit(const api::Target& target, const policy::Duty& duty, api::Units replicas) {
  const std::string name = api::quote(target.name);
  if (duty.share < duty.limits.max) {
    return "the policy gives " + name + " no share";
  }
  if (duty.share < policy::maximum_of(target, replicas)) {
    return name + " is at its queue's grant";
  }
  return name + (duty.share == target.max_replicas ? " is at its maxReplicas" : " is at its maxPercent");
}

/// What to add to a wait for the Ready floor.
std::string outlook(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  if (decision.targets[index].reason == Reason::kQueue) {
    return "; they go regardless when the pool's reclaimGraceSeconds are up";
  }
  const std::string blocked = spec.targets[index].drain ? explain_blocked_drain(spec, decision) : "";
  return blocked.empty() ? "" : "; " + blocked;
}

std::string explain_emptying(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  if (spec.targets[index].drain) {
    return "it is drained";
  }
  const std::string evacuated = "it is evacuated by " + spec.targets[index].evacuation;
  const api::Replicas needed = decision.targets[index].duty.needed;
  return needed == 0 ? evacuated
                     : fmt::format("{}, but runs {}: {}", evacuated, needed, explain_no_room(spec, decision));
}

bool only_drops_a_refused_replica(const policy::TargetDecision& target) {
  const policy::Observation& seen = target.seen;
  return seen.over_quota && target.size == seen.size - 1 && target.size >= seen.live;
}

}  // namespace

std::string explain_reason(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  const policy::TargetDecision& target = decision.targets[index];
  const policy::Duty& duty = target.duty;
  const std::string_view cause = to_string(target.estimate.cause);
  switch (target.reason) {
    case Reason::kCover: {
      const std::string shortfalls = explain_shortfalls(spec, decision);
      return fmt::format("its share of {}, plus {} as cover{}{}", duty.share, duty.substitutes(),
                         shortfalls.empty() ? "" : ": ", shortfalls);
    }
    case Reason::kStandby:
      return fmt::format("as a standby it takes {} that fit nowhere else", duty.counted - duty.limits.min);
    case Reason::kKeep:
      return fmt::format("it is short ({}), and keeps {} that are not Ready until substitutes serve", cause,
                         target.desired - target.seen.ready);
    case Reason::kStandBack:
      return "a quota is full, and substitutes would take the room or the budget that a share or a drain needs";
    case Reason::kGiveWay:
      if (only_drops_a_refused_replica(target)) {
        return "a quota refused its pods and may have room now, so it is resized to make its controller try again";
      }
      return fmt::format("it is short ({}), and its stuck replicas give way to substitutes on other targets", cause);
    case Reason::kRest:
      return fmt::format("it is short ({}), and goes without probes so that its disruption budget allows an eviction",
                         cause);
    case Reason::kReplace:
      return fmt::format("it is to run {}, beside {} on {} nodes", duty.needed, target.seen.displaced,
                         target.seen.lost == 0 ? "leaving" : (target.seen.leaving == 0 ? "lost" : "leaving or lost"));
    case Reason::kProbe:
    case Reason::kTrim:
      return fmt::format("it is short ({}), so it runs {}, plus {} to probe for recovery", cause, duty.needed,
                         target.desired - duty.needed);
    case Reason::kReturn:
      return fmt::format("its share is {}, and substitutes that are no longer needed go", duty.share);
    case Reason::kDrain:
      return explain_emptying(spec, decision, index);
    case Reason::kQueue:
      return fmt::format("its queue grants {}", target.desired);
    case Reason::kReclaim:
      return "its pool's reclaimGraceSeconds are up, so they go although nothing Ready has replaced them";
    case Reason::kShare:
      break;
  }
  std::string aside;
  if (!target.estimate.healthy() && target.desired < duty.share) {
    aside = fmt::format(", but it cannot run them all ({})", cause);
  } else if (!target.estimate.healthy() && target.desired > duty.share) {
    aside = fmt::format(", plus {} beside its own stuck replicas ({})", target.desired - duty.share, cause);
  } else if (const auto capped = std::ranges::find(decision.targets, Reason::kQueue, &policy::TargetDecision::reason);
             capped != decision.targets.end()) {
    aside = fmt::format(", as the queue of {} grants {}", spec.targets[capped - decision.targets.begin()].name,
                        capped->desired);
  }
  return fmt::format(
      "its share of {} {}{} by {}{} is {}{}{}{}", spec.replicas.value_or(0), measure_of(spec),
      decision.spare.any() ? fmt::format(" and {} spare", decision.spare.count()) : "",
      spec.policy.group_by.empty() ? "" : "group and ", basis_of(spec.policy.name), duty.share,
      !policy::counts_units(spec) ? "" : fmt::format(", worth {}", target.worth().of(duty.share).count()), aside,
      spec.policy.name == api::PolicyName::kCheapest ? ": " + explain_choice(spec, decision, index) : "");
}

std::string_view measure_of(const api::BalancerSpec& spec) { return policy::counts_units(spec) ? "units" : "replicas"; }

std::string_view basis_of(api::PolicyName policy) {
  return std::to_array<std::string_view>({"proportion", "priority", "cost"}).at(static_cast<std::size_t>(policy));
}

std::string explain_wait(const api::BalancerSpec& spec, const policy::Decision& decision, std::size_t index) {
  switch (decision.targets[index].wait) {
    case Wait::kReadyFloor:
      return fmt::format("releasing a pod would leave fewer than {}{} Ready{}", decision.floor.count(),
                         !policy::counts_units(spec) ? "" : " units", outlook(spec, decision, index));
    case Wait::kUnsafeShrink:
      return "the workload might drop Ready pods instead of unready ones";
    case Wait::kSurge:
      return "strategy.maxSurge (" + spec.strategy.max_surge.to_string() + ") is used up";
    case Wait::kUnreadySubstitutes:
      return "as many substitutes as spec.replicas are already unready";
    case Wait::kQueueRoom:
      return "others have yet to free the capacity that its queue grants";
    case Wait::kStaleView:
      return "the controller's view of the cluster is stale";
    case Wait::kBackOff:
      return "its size keeps reversing, so the controller is backing off";
    case Wait::kHeld:
      return spec.paused ? "the Balancer is paused" : "the controller is backing off before it writes again";
    case Wait::kNone:
      break;
  }
  return {};
}

std::string explain_blocked_drain(const api::BalancerSpec& spec, const policy::Decision& decision) {
  if (std::ranges::all_of(spec.targets, &api::Target::drain)) {
    return "every target is drained, so the replicas have nowhere to go";
  }
  api::Units taken;
  for (const policy::TargetDecision& target : decision.targets) {
    taken += target.worth().of(target.duty.share);
  }
  if (taken >= decision.floor) {
    return {};
  }
  std::vector<std::string> limits;
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    if (!spec.targets[i].drain) {
      limits.push_back(explain_limit(spec.targets[i], decision.targets[i].duty, policy::needed_by(spec)));
    }
  }
  return fmt::format("the drain cannot finish: the other targets take only {} of {} {}; {}", taken.count(),
                     *spec.replicas, measure_of(spec), join_few(limits));
}

std::string explain_unmet_spare(const api::BalancerSpec& spec, const api::ObjectKey& key) {
  const std::optional<api::Units> left = policy::left_after_worst_loss(spec, key);
  return left && *left < policy::needed_by(spec)
             ? fmt::format("the worst loss would leave only {} of {} {}, since the other targets cannot hold more",
                           left->count(), *spec.replicas, measure_of(spec))
             : "";
}

std::string explain_pod_counting(std::string_view autoscaler) {
  return fmt::format(
      "{} works out a number of pods, but spec.replicas counts units; give it only External or Object "
      "metrics with an AverageValue",
      autoscaler);
}

std::string explain_no_room(const api::BalancerSpec& spec, const policy::Decision& decision) {
  std::vector<std::string> limits;
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const api::Target& other = spec.targets[i];
    const policy::TargetDecision& target = decision.targets[i];
    if (other.is_emptying()) {
      continue;
    }
    if (!target.estimate.healthy()) {
      limits.push_back(
          fmt::format("{} cannot run more ({})", api::quote(other.name), to_string(target.estimate.cause)));
    } else if (target.estimate.ceiling <= target.duty.needed) {
      limits.push_back(api::quote(other.name) + " is not starting its new replicas");
    } else {
      limits.push_back(
          explain_limit(other, {.share = target.duty.needed, .limits = target.duty.limits}, policy::needed_by(spec)));
    }
  }
  return limits.empty() ? "its Balancer has no target that is not evacuated or drained" : join_few(limits);
}

std::string explain_shortfalls(const api::BalancerSpec& spec, const policy::Decision& decision) {
  std::vector<std::string> phrases;
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    const policy::TargetDecision& target = decision.targets[i];
    // A target that its queue allows no more than it runs is not being covered for.
    if (const api::Replicas lack = target.shortfall(); lack > 0) {
      const bool recovering = target.seen.stuck == 0 && target.seen.ready > target.duty.counted;
      phrases.push_back(fmt::format("{} is {}{} short ({})", spec.targets[i].name,
                                    recovering ? "recovering from being " : "", lack,
                                    to_string(target.estimate.cause)));
    }
  }
  return join_few(phrases);
}

std::string explain_operations(const std::vector<policy::Operation>& operations) {
  std::string text;
  for (const policy::Operation& operation : operations) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", to_string(operation.kind), operation.count);
  }
  return text;
}

std::string join_few(const std::vector<std::string>& phrases) {
  constexpr std::size_t kShown = 5;
  std::string text;
  for (std::size_t i = 0; i < std::min(phrases.size(), kShown); ++i) {
    text += (i > 0 ? "; " : "") + phrases[i];
  }
  return phrases.size() > kShown ? fmt::format("{}; and {} more", text, phrases.size() - kShown) : text;
}

}  // namespace ballast::controller
