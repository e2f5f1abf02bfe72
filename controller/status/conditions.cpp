#include "controller/status/conditions.h"

#include <fmt/core.h>

#include "api/copies.h"
#include "api/text.h"
#include "controller/status/explain.h"

namespace ballast::controller {
namespace {

constexpr std::size_t kMaxMessage = 2048;

/// A reason, with a phrase for each target that it concerns.
struct Finding {
  std::string_view reason;
  std::vector<std::string> phrases;

  void add(std::string_view why, std::string phrase) {
    reason = reason.empty() ? why : reason;
    phrases.push_back(std::move(phrase));
  }
  explicit operator bool() const { return !reason.empty(); }
};

struct Findings {
  /// Obstacles that only a person can remove, and those that may pass.
  Finding lasting;
  Finding passing;
  Finding total;
  Finding rivals;
  Finding waits;
  Finding moves;
  Finding queues;
  /// Releases and rollouts that have stalled, and a release that goes on.
  Finding halts;
  Finding release;
};

bool needs_a_person(Obstacle obstacle) {
  return obstacle == Obstacle::kNoSelector || obstacle == Obstacle::kSelectorMismatch ||
         obstacle == Obstacle::kOwnedByAnother || obstacle == Obstacle::kNameTaken ||
         obstacle == Obstacle::kCopyRefused;
}

void examine_release(const api::ReleaseStatus& release, Findings& found) {
  if (release.state == api::release_state::kHalted) {
    found.halts.add("ReleaseHalted", release.message);
  } else if (release.state != api::release_state::kComplete) {
    found.release.add(release.state == api::release_state::kPaused ? "ReleasePaused" : "Releasing", release.message);
  }
}

Findings examine(const api::BalancerSpec& spec, const Survey& survey, const policy::Decision& decision) {
  Findings found;
  if (!survey.no_total.empty()) {
    found.total.add("ReplicasUnset",
                    "spec.replicas is not set and is not guessed, so nothing is scaled: " + survey.no_total);
  }
  if (!survey.pod_counting_autoscaler.empty()) {
    found.rivals.add("AutoscalerCountsPods",
                     explain_pod_counting("HorizontalPodAutoscaler/" + survey.pod_counting_autoscaler));
  }
  if (survey.release) {
    examine_release(*survey.release, found);
  }
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    const TargetNote& note = survey.notes[i];
    const policy::TargetDecision& target = decision.targets[i];
    const Replicas size = survey.views[i].size;
    const auto about = [&](std::string_view text) {
      return fmt::format("{} ({}): {}", spec.targets[i].name, spec.targets[i].workload.to_string(), text);
    };
    if (note.obstacle == Obstacle::kOwnedByAnother) {
      found.rivals.add(to_string(note.obstacle), about(note.message));
    } else if (!note.autoscaler.empty()) {
      found.rivals.add(
          "Autoscaled",
          about(fmt::format("HorizontalPodAutoscaler/{} scales it; point that at the Balancer", note.autoscaler)));
    } else if (!note.rival.empty()) {
      found.rivals.add("RivalWriter", about(note.rival + " keeps resetting its replicas"));
    }
    if (note.rollout_stalled) {
      found.halts.add("RolloutStalled", about("its rollout has exceeded its progress deadline"));
    }
    if (!note.queue_reason.empty()) {
      found.queues.add(note.queue_reason, about(note.queue_message));
    }
    if (note.obstacle != Obstacle::kNone) {
      (needs_a_person(note.obstacle) ? found.lasting : found.passing)
          .add(to_string(note.obstacle), about(note.message));
    } else if (target.size != size) {
      found.moves.add("Scaling", about(fmt::format("scaling from {} to {}", size, target.size)));
    } else if (target.desired != size && (target.wait != policy::Wait::kUnsafeShrink || target.estimate.healthy())) {
      // Stuck replicas that cannot be trimmed may stay for good, and hold nothing up.
      found.waits.add(
          spec.paused ? "Paused" : "MoveWaiting",
          about(fmt::format("waiting to go from {} to {}: {}", size, target.desired, explain_wait(spec, decision, i))));
    }
  }
  return found;
}

/// Why the Balancer is not Ready; nothing if it is.
Finding unreadiness(const Findings& found, const api::BalancerSpec& spec, const api::BalancerStatus& status,
                    const std::string& shortfalls) {
  for (const Finding* finding :
       {&found.total, &found.lasting, &found.halts, &found.passing, &found.release, &found.waits, &found.moves}) {
    if (*finding) {
      return *finding;
    }
  }
  Finding result;
  const Replicas replicas = *spec.replicas;
  if (status.ready_replicas < replicas && status.overflow > 0) {
    const std::string why = shortfalls.empty() ? "no target can take them" : shortfalls + "; no target can cover";
    result.add("ReplicasUnplaced",
               fmt::format("{} of {} {} are unplaced: {}", status.overflow, replicas, measure_of(spec), why));
  } else if (status.ready_replicas < replicas) {
    result.add("ReplicasNotReady",
               fmt::format("{} of {} {} are Ready", status.ready_replicas, replicas, measure_of(spec)));
  }
  return result;
}

}  // namespace

void Conditions::set(std::string_view type, bool status, std::string_view reason, std::string_view message) {
  const api::Condition* before = api::find_condition(previous_, type);
  const bool unchanged = before != nullptr && before->status == status;
  conditions_.push_back(
      {.type = std::string(type),
       .status = status,
       .reason = std::string(reason),
       .message = std::string(api::clip(message, kMaxMessage)),
       .observed_generation = generation_,
       .last_transition = unchanged ? before->last_transition : std::chrono::floor<std::chrono::seconds>(now_)});
}

void set_invalid(Conditions& conditions, const api::Problems& problems) {
  const std::string message = api::describe(problems, api::Severity::kError);
  conditions.set(condition::kBalancing, false, "InvalidSpec", message);
  conditions.set(condition::kReady, false, "InvalidSpec", message);
  conditions.set(condition::kStalled, true, "InvalidSpec", message);
}

void set_after_decision(Conditions& conditions, const api::Balancer& balancer, const api::BalancerSpec& spec,
                        const Survey& survey, const policy::Decision& decision, const api::BalancerStatus& status) {
  const Findings found = examine(spec, survey, decision);
  if (const Finding& obstacles = found.lasting ? found.lasting : found.passing) {
    conditions.set(condition::kBalancing, false, obstacles.reason, join_few(obstacles.phrases));
  } else if (found.total) {
    conditions.set(condition::kBalancing, false, found.total.reason, found.total.phrases.front());
  } else if (spec.paused) {
    conditions.set(condition::kBalancing, false, "Paused", "spec.paused is set, so no target is written");
  } else {
    api::Problems problems = balancer.problems;
    if (std::string unmet = explain_unmet_spare(spec, balancer.metadata.key); !unmet.empty()) {
      problems.push_back({"spec.spare", std::move(unmet), api::Severity::kWarning});
    }
    const std::string warnings = api::describe(problems, api::Severity::kWarning);
    conditions.set(condition::kBalancing, true, "Completed", warnings.empty() ? "Every target is managed" : warnings);
  }

  const std::string shortfalls = explain_shortfalls(spec, decision);
  if (const Finding unready = unreadiness(found, spec, status, shortfalls)) {
    const std::string message = join_few(unready.phrases);
    conditions.set(condition::kReady, false, unready.reason, message);
    if (const bool stalled = found.lasting || found.halts; stalled || !spec.paused) {
      conditions.set(stalled ? condition::kStalled : condition::kReconciling, true, unready.reason, message);
    }
  } else {
    conditions.set(condition::kReady, true, shortfalls.empty() ? "Balanced" : "Covered", "All replicas are Ready");
  }
  if (!shortfalls.empty()) {
    conditions.set(condition::kFallback, true, "TargetShort", shortfalls);
  }
  if (found.rivals) {
    conditions.set(condition::kContested, true, found.rivals.reason, join_few(found.rivals.phrases));
  }
  if (found.queues) {
    conditions.set(condition::kQueueLimited, true, found.queues.reason, join_few(found.queues.phrases));
  }
}

}  // namespace ballast::controller
