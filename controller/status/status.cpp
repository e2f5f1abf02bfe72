#include "controller/status/status.h"

#include <stdexcept>

#include "api/text.h"
#include "controller/cache/labels.h"
#include "controller/status/conditions.h"
#include "policy/cost/bill.h"

namespace ballast::controller {
namespace {

constexpr std::size_t kMaxTargetMessage = 512;

api::TargetStatus target_status(const api::Target& spec, const TargetNote& note, const policy::TargetDecision& target) {
  const policy::Estimate& estimate = target.estimate;
  api::TargetStatus status{.name = spec.name,
                           .workload = spec.workload.to_string(),
                           .desired = target.desired,
                           .ready = target.seen.ready + target.seen.leaving,
                           .starting = target.seen.starting,
                           .failing = target.seen.failing,
                           .stuck = target.seen.stuck - target.seen.leaving,
                           .substitutes = target.duty.substitutes(),
                           .leaving = target.seen.leaving,
                           .lost = target.seen.lost,
                           .cause = std::string(to_string(estimate.cause)),
                           .obstacle = std::string(to_string(note.obstacle)),
                           .message = std::string(api::clip(note.message, kMaxTargetMessage))};
  if (!estimate.healthy()) {
    status.state = to_string(estimate.state);
    status.capacity = estimate.capacity;
    status.short_by = target.shortfall();
    status.short_since = std::chrono::floor<std::chrono::seconds>(estimate.since);
    status.probes = std::max<Replicas>(target.seen.size - target.duty.counted, 0);
    status.bystanders = estimate.bystanders - estimate.displaced;
    status.full_at = estimate.state == policy::State::kFull ? std::optional(estimate.base) : std::nullopt;
  }
  return status;
}

/// The other figures of an unreadable target do not show what it holds, and a restart must not lose that.
std::optional<Replicas> last_size(const api::TargetStatus& target, const api::BalancerStatus& previous) {
  const auto before = std::ranges::find(previous.targets, target.workload, &api::TargetStatus::workload);
  if (before == previous.targets.end()) {
    return std::nullopt;
  }
  if (before->obstacle == to_string(Obstacle::kWorkloadMissing) ||
      before->obstacle == to_string(Obstacle::kOwnedByAnother)) {
    return 0;
  }
  return before->obstacle == target.obstacle ? before->last_size : before->largest_size();
}

/// An HPA cannot work with what upstream stores for an empty or invalid selector.
bool parses(const std::string& selector) {
  try {
    api::parse_selector(selector);
    return true;
  } catch (const std::invalid_argument&) {
    return false;
  }
}

}  // namespace

api::BalancerStatus status_after(const api::Balancer& balancer, const api::BalancerSpec& spec, const Survey& survey,
                                 const policy::Decision& decision, const api::BalancerStatus& previous, Time now) {
  api::BalancerStatus status{.observed_generation = balancer.metadata.generation,
                             .missing = decision.placement.missing.count(),
                             .overflow = decision.unplaced.count(),
                             .spare = decision.spare.count(),
                             .selector = spec.selector.to_string(),
                             .release = survey.release};
  api::Units live;
  api::Units ready;
  status.targets.reserve(spec.targets.size());
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const policy::TargetDecision& target = decision.targets[i];
    status.targets.push_back(target_status(spec.targets[i], survey.notes[i], target));
    status.targets.back().group = group_of(spec, spec.targets[i]);
    status.targets.back().evacuation = spec.targets[i].evacuation;
    status.targets.back().drained = spec.targets[i].drain;
    status.targets.back().worth = target.worth();
    status.targets.back().experience = target.experience;
    status.targets.back().reset_to = survey.views[i].reset_to;
    if (survey.notes[i].obstacle == Obstacle::kUnreadable) {
      status.targets.back().last_size = last_size(status.targets.back(), previous);
    }
    // An HPA may copy `replicas` into the spec, so a target that cannot be seen must not read as empty, nor
    // substitutes as demand.
    const bool unseen = survey.views[i].access == policy::Access::kUnknown;
    live += target.worth().of(std::max(unseen ? target.duty.share : 0, target.seen.live));
    ready += target.worth().of(status.targets.back().ready);
  }
  status.replicas = std::min(live, policy::needed_by(spec)).count();
  status.ready_replicas = ready.count();
  if (const std::optional<policy::Bill> bill = policy::bill_of(spec, balancer.metadata.key, survey.views)) {
    status.cost = bill->cost;
    status.fallback_cost = bill->fallback;
  }

  Conditions conditions(previous.conditions, balancer.metadata.generation, now);
  set_after_decision(conditions, balancer, spec, survey, decision, status);
  status.conditions = conditions.take();
  return status;
}

api::BalancerStatus status_of_invalid(const api::Balancer& balancer, const api::Problems& problems,
                                      const api::BalancerStatus& previous, Time now) {
  api::BalancerStatus status = previous;
  status.observed_generation = balancer.metadata.generation;
  status.replicas = std::min(status.replicas, balancer.spec.replicas.value_or(status.replicas));
  if (!parses(status.selector)) {
    status.selector.clear();
  }
  Conditions conditions(previous.conditions, balancer.metadata.generation, now);
  set_invalid(conditions, problems);
  status.conditions = conditions.take();
  return status;
}

api::BalancerStatus pruned(const api::BalancerStatus& status) {
  return {.replicas = status.replicas, .selector = status.selector, .conditions = status.conditions};
}

void recall(BalancerRecord& record, Time now) {
  const std::vector<api::TargetStatus>& stored = record.balancer->status.targets;
  // Upstream's CRD stores no targets, but does show that a controller has been at work.
  const bool may_be_covering =
      stored.empty() ? !record.balancer->status.conditions.empty()
                     : std::ranges::any_of(stored, [](const auto& one) { return one.short_since || one.leaving > 0; });
  for (std::size_t i = 0; i < record.memory->size(); ++i) {
    const auto target =
        std::ranges::find(stored, record.balancer->spec.targets[i].workload.to_string(), &api::TargetStatus::workload);
    policy::Memory& memory = (*record.memory)[i];
    memory.substitutes = may_be_covering ? api::kMaxReplicas : 0;
    if (target != stored.end() && target->experience) {
      memory.lessons =
          policy::Lessons{.experience = *target->experience, .chosen_when_whole = target->experience->chosen};
    }
    if (target != stored.end() && target->reset_to) {
      record.workloads[i]->scale.recall_rival(*target->reset_to, now);
    }
    if (target == stored.end() || !target->short_since) {
      continue;
    }
    // Version 0.1.0 stored neither a state nor a capacity.
    const policy::State state = policy::state_named(target->state);
    memory.estimate = {.state = state == policy::State::kHealthy ? policy::State::kFull : state,
                       .cause = policy::cause_named(target->cause),
                       .since = std::min(*target->short_since, now),
                       .capacity = target->capacity.value_or(std::max<Replicas>(target->size() - target->probes, 0)),
                       .base = target->full_at.value_or(target->ready - target->leaving),
                       .written_off = std::max(target->stuck, target->short_by)};
    // A restart earns a stuck replica no new time.
    memory.ledger.asked = target->size();
    memory.ledger.untried = true;
    memory.ledger.unwatched_until = memory.estimate.cause == policy::Cause::kNotCreated ? now : api::kNever;
    memory.ledger.recalled = target->bystanders + target->failing;
    memory.ledger.unwritten.set(target->obstacle == to_string(Obstacle::kWriteFailed) ? target->stuck : 0, Time{});
    memory.ledger.missing.set(target->stuck - target->lost, Time{});
  }
}

}  // namespace ballast::controller
