#include <fmt/core.h>

#include "controller/cache/labels.h"
#include "controller/controller.h"
#include "controller/copies/copies.h"
#include "controller/copies/identity.h"
#include "controller/status/conditions.h"
#include "controller/status/explain.h"
#include "controller/status/history.h"
#include "controller/status/status.h"
#include "policy/adopt.h"

// One pass over one Balancer: survey, decide, write.
namespace ballast::controller {
namespace {

using Stopwatch = std::chrono::steady_clock;

/// Workloads that are applied in the same file as their Balancer may be this far behind it.
constexpr std::chrono::seconds kApplyTime{10};

/// The spec with the total that it lacks, and in the survey any doubt about that.
api::BalancerSpec with_total(const BalancerRecord& record, Survey& survey) {
  api::BalancerSpec spec = record.balancer->spec;
  spec.replicas = record.last_replicas;
  if (!spec.replicas) {
    api::Units probes;
    for (const api::TargetStatus& target : record.balancer->status.targets) {
      probes += target.worth.of(target.probes);
    }
    const api::Units spare(record.balancer->status.spare);
    policy::Adoption adoption = policy::adoption_of(spec, survey.views, probes + spare);
    spec.replicas = adoption.replicas;
    survey.no_total = std::move(adoption.doubt);
    // Nothing is covered for or spare yet, and a status that said so would lower the total.
    spec.policy.fallback = probes.any() ? spec.policy.fallback : std::nullopt;
    spec.spare = spare.any() ? spec.spare : api::Spare{};
  }
  return spec;
}

/// Balancing's other reasons are told by Stalled, or by the Event of a failed write.
bool deserves_warning(const api::Condition& raised, api::Duration age) {
  if (raised.type == condition::kBalancing) {
    return raised.reason == to_string(Obstacle::kUnreadable) ||
           (raised.reason == to_string(Obstacle::kWorkloadMissing) && age >= kApplyTime);
  }
  return raised.type != condition::kReady && raised.type != condition::kReconciling;
}

}  // namespace

void Controller::reconcile(BalancerRecord& record, Lane lane) {
  const auto began = Stopwatch::now();
  ++pass_;
  const Time now = record.reconciled = options_.clock();
  const api::Balancer& balancer = *record.balancer;
  const api::BalancerStatus& previous = record.status ? *record.status : balancer.status;
  if (!record.valid()) {
    return stall(record, balancer.problems, began);
  }
  while (copies_->drop_retired(record) || add_leftovers(record, ownership_, workloads_)) {
    ownership_.assign(record, balancer.spec.targets);
    pools_.assign(record, balancer.spec.targets);
  }
  if (!std::exchange(record.recalled, true)) {
    recall(record, now);
  }
  std::optional<Survey> seen = survey(record, ownership_, workloads_, now);
  if (!seen) {
    return;
  }
  budgets_.annotate(record, workloads_, pods_, seen->views);
  seen->fresh &= is_sure_of_nodes(record);
  // Most Balancers are decided on their spec as it is stored.
  std::optional<api::BalancerSpec> completed;
  if (balancer.spec.replicas) {
    record.last_replicas = balancer.spec.replicas;
  } else {
    completed = with_total(record, *seen);
  }
  std::vector<policy::TargetLabels> labels;
  if (!balancer.spec.policy.group_by.empty() || evacuations_.may_concern(previous)) {
    labels = labels_of(balancer, ownership_);
    api::BalancerSpec& labelled = completed ? *completed : completed.emplace(balancer.spec);
    if (const api::Problems problems = apply_labels(labelled, labels, seen->views, previous); !problems.empty()) {
      return stall(record, problems, began);
    }
    record.evacuation_changes += evacuations_.mark(balancer, labels, previous, labelled) ? 1 : 0;
  }
  const api::BalancerSpec& spec = completed ? *completed : balancer.spec;
  policy::Situation situation{.spec = spec,
                              .key = balancer.metadata.key,
                              .targets = seen->views,
                              .generation = balancer.metadata.generation + record.evacuation_changes,
                              .may_trim = record.stores_full_status()};
  policy::Clock clock(now, stale_since_.value_or(api::kNever));
  policy::Assessment assessment = policy::assess(situation, *record.memory, clock);
  copies_->release({record, spec, previous, *seen, assessment, clock, !stale_since_ && seen->fresh, pass_});
  if (!pools_.bid(record, assessment, *seen)) {
    return;
  }
  situation.may_shrink = !stale_since_ && seen->fresh;
  const policy::Decision decision = policy::decide(situation, std::move(assessment), *record.memory, clock);
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    const policy::TargetDecision& target = decision.targets[i];
    if (seen->views[i].known() && record.workloads[i]->scale.on_decision(target, now)) {
      // The survey is out of date, so status needs another pass.
      seen->wake = now;
    }
  }
  queue_.add_at(record.id, Lane::kDeadline, std::min(seen->wake, stale_since_ ? api::kNever : clock.wake()));

  api::BalancerStatus status = status_after(balancer, spec, *seen, decision, previous, now);
  label_targets(record, previous, status);
  publish(record, std::move(status), decision.whole.count());
  evacuations_.note(record.id, {balancer, *record.status, spec, &*seen, &decision}, labels);
  options_.on_reconciled({.record = record,
                          .spec = spec,
                          .survey = &*seen,
                          .decision = &decision,
                          .took = Stopwatch::now() - began,
                          .pass = pass_});
  if (balancer.spec.replicas) {
    scale(record, spec, *seen, decision, lane);
  } else if (record.adoption.at > now) {
    queue_.add_at(record.id, Lane::kDeadline, record.adoption.at);
  } else if (!spec.paused && situation.may_shrink && seen->no_total.empty()) {
    adopt(record, *spec.replicas);
  }
}

void Controller::stall(BalancerRecord& record, const api::Problems& problems, Stopwatch::time_point began) {
  const api::Balancer& balancer = *record.balancer;
  pools_.hold(record);
  publish(record,
          status_of_invalid(balancer, problems, record.status ? *record.status : balancer.status, record.reconciled));
  evacuations_.note(record.id, {balancer, *record.status, balancer.spec}, labels_of(balancer, ownership_));
  options_.on_reconciled({.record = record, .spec = balancer.spec, .took = Stopwatch::now() - began, .pass = pass_});
}

void Controller::publish(BalancerRecord& record, api::BalancerStatus status, std::optional<Replicas> whole) {
  const api::BalancerStatus& previous = record.status ? *record.status : record.balancer->status;
  for (const api::Condition& raised : status.conditions) {
    const api::Condition* before = api::find_condition(previous.conditions, raised.type);
    if (deserves_warning(raised, record.reconciled - record.balancer->metadata.created) &&
        (before == nullptr || before->reason != raised.reason)) {
      handler_.record_event(record.balancer->metadata, EventType::kWarning, raised.reason, raised.message, {pass_});
    }
  }
  extend_history(record, status, whole, options_.on_turn);
  record.status = std::move(status);
  statuses_.review(record);
}

void Controller::adopt(BalancerRecord& record, Replicas replicas) {
  const api::Metadata metadata = record.balancer->metadata;
  const auto finish = begin_writes(record, 1);
  handler_.adopt_replicas(
      metadata, replicas, [this, id = record.id, pass = pass_, metadata, replicas, finish](const WriteResult& result) {
        BalancerRecord* written = find(id);
        if (written != nullptr && result.outcome == Outcome::kDone) {
          handler_.record_event(metadata, EventType::kNormal, "ReplicasAdopted",
                                fmt::format("spec.replicas was not set, and is now {}", replicas), {pass});
          written->adoption = {};
          written->next_lane = Lane::kEdit;
          if (written->balancer->metadata.resource_version == metadata.resource_version) {
            written->balancer->spec.replicas = replicas;
          }
        } else if (written != nullptr) {
          written->adoption.fail(options_.clock());
        }
        finish(result.outcome);
      });
}

void Controller::scale(BalancerRecord& record, const api::BalancerSpec& spec, const Survey& survey,
                       const policy::Decision& decision, Lane lane) {
  std::vector<ScaleWrite> writes;
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    const policy::TargetDecision& target = decision.targets[i];
    if (target.operations.empty()) {
      continue;
    }
    const WorkloadRecord& workload = *record.workloads[i];
    const Replicas from = survey.views[i].size;
    const std::optional<policy::Budget>& budget = survey.views[i].budget;
    const bool may_drop_no_pod = target.size < from && (target.size >= target.seen.live || !target.seen.sheds);
    writes.push_back({.balancer = record.balancer->metadata.key,
                      .target = spec.targets[i].name,
                      .workload = *workload.key,
                      .uid = workload.scale.uid(),
                      .resource_version = workload.scale.resource_version(),
                      .from = from,
                      .to = target.size,
                      .operations = target.operations,
                      .description = fmt::format(
                          "{} ({}) from {} to {} ({}): {}", spec.targets[i].name, spec.targets[i].workload.to_string(),
                          from, target.size, explain_operations(target.operations), explain_reason(spec, decision, i)),
                      .urgent = lane != Lane::kRoutine,
                      // A shrink was costed on the version that the cache shows, so it waits for the cache.
                      .any_version = target.size > from && workload.scale.keeps_conflicting(),
                      .forced = target.reason == policy::Reason::kReclaim,
                      .stale_budget = std::string(budget && may_drop_no_pod ? budget->name : ""),
                      .pass = pass_});
  }
  if (writes.empty()) {
    return;
  }
  const auto finish = begin_writes(record, static_cast<int>(writes.size()));
  for (ScaleWrite& write : writes) {
    const auto sent = std::make_shared<const ScaleWrite>(std::move(write));
    pools_.on_write(*sent);
    handler_.scale(*sent, [this, id = record.id, sent, finish](const WriteResult& result) {
      on_scaled(id, *sent, result);
      finish(result.outcome);
    });
  }
}

void Controller::on_scaled(BalancerId id, const ScaleWrite& write, const WriteResult& result) {
  options_.on_scaled(write, result);
  WorkloadRecord* workload = ownership_.find(write.workload);
  if (BalancerRecord* record = find(id)) {
    const api::Metadata& balancer = record->balancer->metadata;
    const EventSource source{write.pass, write.target};
    if (result.outcome == Outcome::kDone) {
      handler_.record_event(balancer, EventType::kNormal, "Scaled", "Scaled " + write.description, source);
      if (write.forced) {
        handler_.record_event(
            balancer, EventType::kWarning, "Reclaimed",
            fmt::format("Target {} lost replicas to its pool before they were replaced", write.target), source);
      }
    } else if (result.outcome == Outcome::kSkipped) {
      // Nothing was asked, so nothing is late.
      for (policy::Memory& memory : *record->memory) {
        memory.ledger.asked = 0;
      }
    } else if (result.outcome >= Outcome::kRefused && workload != nullptr && workload->scale.error() != result.error) {
      handler_.record_event(balancer, EventType::kWarning, "ScaleFailed",
                            fmt::format("Could not scale {}. {}", write.description, result.error), source);
    }
  }
  if (workload != nullptr) {
    workload->scale.on_result(write, result, options_.clock());
  }
}

}  // namespace ballast::controller
