#include "controller/evacuations/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "api/text.h"
#include "controller/cache/labels.h"
#include "controller/status/conditions.h"
#include "controller/status/explain.h"

namespace ballast::controller {
namespace {

namespace reason = api::evacuation_reason;
using Verdict = std::pair<std::string_view, std::string>;

constexpr std::size_t kMostListed = 20;
constexpr std::size_t kMaxMessage = 512;

Replicas share_if_not_evacuated(const Outlook& outlook, std::size_t index) {
  api::BalancerSpec spec = outlook.spec;
  for (api::Target& target : spec.targets) {
    target.evacuation.clear();
  }
  return policy::place(policy::resolve(spec, outlook.balancer.metadata.key)).replicas[index];
}

/// Empty if nothing is known against the move.
Verdict hindrance_of(const Outlook& outlook, std::size_t index) {
  if (outlook.decision == nullptr) {
    return {reason::kInvalid, "its Balancer has a bad spec"};
  }
  const TargetNote& note = outlook.survey->notes[index];
  if (note.obstacle != Obstacle::kNone) {
    return {to_string(note.obstacle), note.message};
  }
  if (outlook.spec.paused) {
    return {"Paused", "its Balancer is paused"};
  }
  if (!outlook.survey->no_total.empty()) {
    return {"ReplicasUnset", "its Balancer has no spec.replicas"};
  }
  if (!note.rival.empty()) {
    return {"RivalWriter", note.rival + " keeps resetting its replicas"};
  }
  if (outlook.decision->targets[index].duty.wanted > 0 || outlook.decision->unplaced.any()) {
    return {"NoRoom", explain_no_room(outlook.spec, *outlook.decision)};
  }
  return {};
}

Verdict verdict_on(const api::Evacuation& evacuation, const api::EvacuationStatus& status, Time now) {
  if (api::has_errors(evacuation.problems)) {
    return {reason::kInvalid, api::describe(evacuation.problems, api::Severity::kError)};
  }
  if (!policy::is_in_force(evacuation.spec, now)) {
    return {reason::kExpired, "It expired at " + api::format_time(*evacuation.spec.expires)};
  }
  if (status.targets == 0 && status.blocked_targets == 0) {
    return {reason::kNoMatch, "No target matches " + evacuation.spec.targets.to_string()};
  }
  const std::string figures = fmt::format("{} of {} targets are empty; replicas: {} moved, {} remaining",
                                          status.empty_targets, status.targets, status.moved, status.remaining);
  if (status.blocked_targets > 0) {
    const api::BlockedTarget& first = status.blocked.front();
    return {reason::kBlocked, fmt::format("{}; blocked: {}, such as {} of {}: {}", figures, status.blocked_targets,
                                          first.target, first.balancer, first.message)};
  }
  return {status.remaining > 0 ? reason::kMoving : reason::kEvacuated, figures};
}

}  // namespace

std::optional<Evacuee> evacuee_of(const Outlook& outlook, std::size_t index, bool matched) {
  const api::Target& target = outlook.spec.targets[index];
  Evacuee evacuee{.target = target.name, .matched = matched};
  // A Balancer that has never been valid has no figures, and its workloads may have replicas all the same.
  bool may_have_replicas = true;
  if (outlook.decision != nullptr) {
    evacuee.remaining = std::max(outlook.survey->views[index].size, outlook.decision->targets[index].seen.live);
    may_have_replicas = evacuee.remaining > 0;
  } else if (const api::TargetStatus* last = status_of(target, outlook.status)) {
    evacuee.remaining = last->size();
    may_have_replicas = evacuee.remaining > 0;
  }
  if (!matched) {
    evacuee.reason = "LabelsUnknown";
    evacuee.message = "the pod template of its workload cannot be read, so set the label in the target's labels";
    return may_have_replicas && outlook.decision != nullptr ? std::optional(evacuee) : std::nullopt;
  }
  if (outlook.decision != nullptr) {
    evacuee.moved = std::max<Replicas>(share_if_not_evacuated(outlook, index) - evacuee.remaining, 0);
  }
  if (may_have_replicas) {
    const auto [word, sentence] = hindrance_of(outlook, index);
    evacuee.reason = word;
    evacuee.message = api::clip(sentence, kMaxMessage);
  }
  return evacuee;
}

api::EvacuationStatus status_of(const api::Evacuation& evacuation, const Evacuees& evacuees,
                                const api::EvacuationStatus& previous, Time now) {
  api::EvacuationStatus status{.observed_generation = evacuation.metadata.generation};
  for (const auto& [key, targets] : evacuees) {
    status.balancers += std::ranges::any_of(targets, &Evacuee::matched) ? 1 : 0;
    for (const Evacuee& one : targets) {
      const bool blocked = !one.reason.empty();
      if (one.matched) {
        ++status.targets;
        status.empty_targets += one.remaining == 0 && !blocked ? 1 : 0;
        status.moved += one.moved;
        status.remaining += one.remaining;
      }
      status.blocked_targets += blocked ? 1 : 0;
      if (blocked && status.blocked.size() < kMostListed) {
        status.blocked.push_back({key.to_string(), one.target, one.remaining, std::string(one.reason), one.message});
      }
    }
  }
  const auto [word, message] = verdict_on(evacuation, status, now);
  Conditions conditions(previous.conditions, evacuation.metadata.generation, now);
  conditions.set(condition::kReady, word == reason::kEvacuated, word, message);
  status.conditions = conditions.take();
  return status;
}

}  // namespace ballast::controller
