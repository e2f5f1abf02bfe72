#include "controller/cache/survey.h"

#include "controller/copies/identity.h"

namespace ballast::controller {
namespace {

std::string explain(Obstacle obstacle, const WorkloadRecord& target) {
  if (obstacle == Obstacle::kNoSelector) {
    return "its scale has no usable status.selector, so its pods cannot be found";
  }
  if (obstacle == Obstacle::kSelectorMismatch) {
    return "its pods do not match spec.selector";
  }
  return "it belongs to Balancer " + target.owner->balancer->metadata.key.name;
}

policy::TargetView last_known(const ScaleState& scale, policy::Access access) {
  return {.access = access,
          .size = scale.size(),
          .behaviour = scale.behaviour(),
          .unconfirmed = scale.unconfirmed(),
          .refused = scale.refused()};
}

/// A workload that has never been read has as many replicas as it has pods, and may make them wait long to serve.
void size_by_pods(policy::TargetView& view) {
  view.behaviour = {.victims = policy::Victims::kAny, .min_ready = std::chrono::minutes(10)};
  for (const auto pods : view.pods) {
    view.size +=
        std::ranges::count_if(pods, [](const policy::Pod& pod) { return pod.phase < policy::Phase::kFinished; });
  }
}

void view_own(const api::BalancerSpec& spec, WorkloadRecord& target, const Workload& workload, Time now,
              Survey& result) {
  ScaleState& scale = target.scale;
  scale.observe(workload, /*defended=*/!spec.paused, now);
  const policy::Access access = scale.held_until() > now ? policy::Access::kBackingOff : policy::Access::kWritable;
  policy::TargetView& view =
      result.views.emplace_back(last_known(scale, spec.paused || !spec.replicas ? policy::Access::kPaused : access));

  TargetNote& note = result.notes.emplace_back();
  note.obstacle = scale.error().empty() ? Obstacle::kNone : Obstacle::kWriteFailed;
  note.message = scale.error().empty() ? workload.failure : scale.error();
  note.rollout_stalled = workload.deployment && workload.deployment->stalled && workload.deployment->has_old_pods;
  if (scale.contested_until() > now) {
    view.reset_to = scale.rivals_size();
    note.rival = scale.rival().empty() ? "another writer" : "field manager " + api::quote(scale.rival());
  }
  for (const Time time :
       {scale.held_until(), scale.contested_until(), scale.unconfirmed_until(), scale.ahead_until()}) {
    result.wake = time > now ? std::min(result.wake, time) : result.wake;
  }
}

}  // namespace

std::optional<Survey> survey(BalancerRecord& record, Ownership& ownership, const Workloads& workloads, Time now) {
  Survey result;
  result.views.reserve(record.workloads.size());
  result.notes.reserve(record.workloads.size());
  if (policy::counts_units(record.balancer->spec)) {
    const Autoscaler* autoscaler = workloads.autoscaler_of(as_workload(record.balancer->metadata.key));
    result.pod_counting_autoscaler = autoscaler != nullptr && autoscaler->counts_pods ? autoscaler->name : "";
  }
  for (WorkloadRecord* target : record.workloads) {
    const api::BalancerSpec& spec = record.balancer->spec;
    const Reading reading = screen(*record.balancer, spec.targets[result.views.size()], workloads.read(*target->key));
    result.fresh &= reading.fresh;
    if (reading.presence == Presence::kUnread) {
      return std::nullopt;
    }
    if (reading.presence == Presence::kMissing) {
      result.views.push_back({.access = policy::Access::kMissing});
      result.notes.push_back({.obstacle = Obstacle::kWorkloadMissing,
                              .message = reading.error.empty() ? "it does not exist" : std::string(reading.error)});
    } else if (reading.presence == Presence::kUnreadable) {
      policy::TargetView& view = result.views.emplace_back(last_known(target->scale, policy::Access::kUnknown));
      view.pods = ownership.pods_of(*target, record, /*by_its_selector=*/target->owner == &record);
      if (target->scale.uid().empty()) {
        size_by_pods(view);
      }
      result.notes.push_back({.obstacle = Obstacle::kUnreadable, .message = std::string(reading.error)});
    } else if (const Obstacle obstacle = ownership.obstacle(*target, *reading.workload, record);
               obstacle != Obstacle::kNone) {
      result.views.push_back({.access = policy::Access::kUnknown,
                              .size = reading.workload->size,
                              .behaviour = reading.workload->behaviour,
                              .pods = ownership.pods_of(*target, record, /*by_its_selector=*/false)});
      result.notes.push_back({.obstacle = obstacle, .message = explain(obstacle, *target)});
    } else {
      view_own(spec, *target, *reading.workload, now, result);
      result.views.back().pods = ownership.pods_of(*target, record, /*by_its_selector=*/true);
    }
  }
  return result;
}

}  // namespace ballast::controller
