#include "controller/copies/copies.h"

#include <fmt/core.h>

#include "controller/copies/identity.h"
#include "controller/copies/report.h"
#include "policy/rollout/version.h"

namespace ballast::controller {
namespace {

using policy::Step;

/// A step that has landed is not sent again for this long, however far the cache lags.
constexpr std::chrono::seconds kTimeToShow{10};

Seen seen_of(const ReleasePass& pass, const Cast::Part& part) {
  if (!part.target) {
    return {};
  }
  Seen seen{.key = pass.record.workloads[*part.target]->key->object};
  if (part.workload != nullptr) {
    seen.uid = part.workload->uid;
    seen.resource_version = part.workload->resource_version;
    seen.generation = part.workload->deployment ? part.workload->deployment->generation : 0;
  }
  return seen;
}

/// The reason and the message of an Event.
std::pair<std::string_view, std::string> describe(const CopyWrite& write, const std::string& target) {
  const std::string copy = fmt::format("{} (Deployment/{})", target, write.copy.key.name);
  switch (write.step.kind) {
    case Step::kMake:
      return {"CopyMade", fmt::format("Made {} at version {}", copy, to_string(write.step.version))};
    case Step::kUpdate:
      return {"Released", fmt::format("Gave {} version {}", copy, to_string(write.step.version))};
    case Step::kEase:
      return {"RolloutEased", fmt::format("Gave {} a maxUnavailable of {}, since it has no room for a new pod", copy,
                                          write.step.unavailable)};
    case Step::kOwn:
      return {"CopyOwned", fmt::format("Took {} back as a copy of Deployment/{}", copy, write.original.key.name)};
    case Step::kDelete:
      break;
  }
  return {"CopyDeleted", fmt::format("Deleted {}, which was empty", copy)};
}

void on_result(Attempts& attempts, const WriteResult& result, Time now) {
  attempts.in_flight = false;
  if (result.outcome == Outcome::kDone) {
    attempts = {.step = attempts.step, .shown_by = now + kTimeToShow};
    return;
  }
  attempts.retry.fail(now);
  if (result.outcome == Outcome::kConflict) {
    // A busy Deployment is no reason to wait longer each time.
    attempts.retry.failures = 0;
  } else {
    attempts.error = result.error;
    attempts.refused = result.outcome == Outcome::kRefused;
  }
}

/// A rollout counts pods. These are the ones that are Ready, and the most that could be needed for what they lack.
Replicas pods_needed(const ReleasePass& pass) {
  Replicas ready = 0;
  api::Units lack = policy::needed_by(pass.spec);
  for (std::size_t i = 0; i < pass.spec.targets.size(); ++i) {
    ready += pass.assessment.seen[i].ready;
    lack -= pass.spec.targets[i].worth.of(pass.assessment.seen[i].ready);
  }
  const auto [least, most] = std::ranges::minmax_element(pass.spec.targets, {}, &api::Target::worth);
  return ready + least->worth.covering(lack) - most->worth.within(-lack);
}

policy::Release release_of(const ReleasePass& pass, const Cast& cast) {
  const api::BalancerSpec& spec = pass.spec;
  policy::Release release{
      .members = cast.members, .rollout = spec.strategy.rollout, .replicas = pods_needed(pass), .paused = spec.paused};
  if (spec.policy.fallback) {
    release.startup_timeout = spec.policy.fallback->startup_timeout;
  }
  return release;
}

void make_way(const policy::ReleasePlan& plan, const api::BalancerSpec& spec, const Cast& cast, policy::Rules& rules) {
  rules.replicas = (rules.replicas - policy::largest_worth(spec).of(plan.lent)).at_least_none();
  if (plan.empties_original) {
    rules.limits[*cast.parts[policy::kOriginal].target].cap(0);
  }
}

}  // namespace

void Copies::release(const ReleasePass& pass) {
  if (std::ranges::none_of(pass.spec.targets, [](const api::Target& target) { return bool(target.copy); })) {
    return forget(pass.record.id);
  }
  const Cast cast = cast_of(pass, workloads_);
  ReleaseRecord& record = records_[pass.record.id];
  align(record, pass, cast);
  const policy::ReleasePlan plan = policy::plan_release(release_of(pass, cast), record.memory, pass.clock);
  make_way(plan, pass.spec, cast, pass.assessment.demand.rules);
  report(pass, cast, record, plan);
  for (std::size_t i = 0; i < pass.survey.notes.size(); ++i) {
    const Autoscaler* autoscaler = workloads_.autoscaler_of(*pass.record.workloads[i]->key);
    pass.survey.notes[i].autoscaler = autoscaler != nullptr ? autoscaler->name : "";
  }
  for (std::size_t i = 0; i < cast.parts.size(); ++i) {
    if (const std::optional<std::size_t> target = cast.parts[i].target) {
      // An excused rollout halts nothing, so it needs a person only once it alone is left.
      bool& stalled = pass.survey.notes[*target].rollout_stalled;
      stalled = stalled && plan.hold == policy::Hold::kOldPods &&
                record.memory.tracks[i].standing == policy::Standing::kExcused &&
                cast.members[i].deployment->available > 0;
      policy::bar_substitutes(record.memory.tracks[i], pass.assessment.seen[*target],
                              pass.assessment.demand.estimates[*target]);
    }
    if (std::ranges::find(plan.steps, i, &Step::member) == plan.steps.end() && !record.attempts[i].in_flight) {
      record.attempts[i] = {};
    }
  }
  for (const Step& step : plan.steps) {
    const api::Target& target = pass.spec.targets[*cast.parts[step.member].target];
    const bool kept = step.source != policy::kOriginal;
    send(pass, record.attempts[step.member],
         {.step = step,
          .copy = seen_of(pass, cast.parts[step.member]),
          .original = seen_of(pass, cast.parts[policy::kOriginal]),
          .source = kept ? std::optional(seen_of(pass, cast.parts[step.source])) : std::nullopt,
          .changes = *target.copy,
          .balancer = pass.record.balancer->metadata.uid},
         target.name);
  }
}

void Copies::send(const ReleasePass& pass, Attempts& attempts, const CopyWrite& write, const std::string& target) {
  if (copier_ == nullptr || !pass.may_write || attempts.in_flight) {
    return;
  }
  if (attempts.step != write.step) {
    attempts = {.step = write.step};
  }
  if (!pass.clock.has_passed(std::max(attempts.retry.at, attempts.shown_by))) {
    return;
  }
  attempts.in_flight = true;
  copier_->write(write,
                 [this, id = pass.record.id, balancer = pass.record.balancer->metadata, number = pass.pass, target,
                  deployment = write.copy.key.name, event = describe(write, target)](const WriteResult& result) {
                   if (result.outcome == Outcome::kDone) {
                     handler_.record_event(balancer, EventType::kNormal, event.first, event.second, {number, target});
                   }
                   if (Attempts* written = find(id, deployment)) {
                     on_result(*written, result, hooks_.clock());
                     hooks_.wake(id);
                   }
                 });
}

Attempts* Copies::find(BalancerId id, const std::string& deployment) {
  const auto found = records_.find(id);
  if (found == records_.end()) {
    return nullptr;
  }
  ReleaseRecord& record = found->second;
  const auto name = std::ranges::find(record.deployments, deployment);
  return name == record.deployments.end() ? nullptr : &record.attempts[name - record.deployments.begin()];
}

bool Copies::drop_retired(BalancerRecord& record) {
  std::vector<api::Target>& targets = record.balancer->spec.targets;
  const std::size_t count = targets.size();
  // They come last, and erasing from the back keeps the others in step with the record's workloads.
  for (std::size_t end = count; end > 0 && targets[end - 1].copy && targets[end - 1].copy->retired; --end) {
    const std::size_t i = end - 1;
    const Reading reading = workloads_.read(*record.workloads[i]->key);
    const BalancerRecord* owner = record.workloads[i]->owner;
    const Attempts* attempts = find(record.id, targets[i].workload.name);
    const bool being_made = attempts != nullptr && attempts->in_flight;
    if ((reading.presence == Presence::kMissing && !being_made) || (owner != nullptr && owner != &record) ||
        (reading.workload != nullptr && is_namesake(*record.balancer, targets[i], *reading.workload))) {
      targets.erase(targets.begin() + static_cast<std::ptrdiff_t>(i));
    }
  }
  return targets.size() != count;
}

}  // namespace ballast::controller
