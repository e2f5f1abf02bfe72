#include "controller/copies/report.h"

#include <fmt/core.h>

#include "api/copies.h"
#include "api/text.h"
#include "policy/rollout/version.h"

namespace ballast::controller {
namespace {

using policy::Hold;
using policy::kOriginal;
using policy::Standing;
namespace state = api::release_state;

constexpr std::size_t kMaxMessage = 1024;

class Reporter {
 public:
  Reporter(const ReleasePass& pass, const Cast& cast, const ReleaseRecord& record, const policy::ReleasePlan& plan)
      : pass_(pass), cast_(cast), record_(record), plan_(plan) {}

  void run() {
    api::ReleaseStatus release;
    if (cast_.parts[kOriginal].target) {
      release.original = status_of(kOriginal);
      release.version = release.original->version;
    }
    for (std::size_t i = kOriginal + 1; i < cast_.parts.size(); ++i) {
      release.copies.push_back(status_of(i));
      note_if_missing(i);
    }
    const auto [word, message] = release.original ? summary() : Summary{state::kComplete, "No target is a copy"};
    release.state = word;
    release.message = api::clip(message, kMaxMessage);
    pass_.survey.release = std::move(release);
  }

 private:
  using Summary = std::pair<std::string_view, std::string>;

  std::size_t index(std::size_t member) const { return *cast_.parts[member].target; }
  const api::Target& target(std::size_t member) const { return pass_.spec.targets[index(member)]; }
  std::string about(std::size_t member, std::string_view text) const {
    return fmt::format("{} ({}): {}", target(member).name, target(member).workload.to_string(), text);
  }

  /// Null unless its present step was tried in vain.
  const Attempts* failure_of(std::size_t member) const {
    const Attempts& attempts = record_.attempts[member];
    const bool planned = std::ranges::find(plan_.steps, attempts.step) != plan_.steps.end();
    return planned && !attempts.error.empty() ? &attempts : nullptr;
  }

  api::ReleaseTarget status_of(std::size_t member) const {
    const policy::Track& track = record_.memory.tracks[member];
    const std::vector<policy::Version>& wanted = record_.memory.wanted;
    std::string_view word = to_string(track.standing);
    if (cast_.members[member].retired) {
      word = "Retired";
    } else if (!track.version) {
      word = "Missing";
    } else if (member < wanted.size() && track.version != wanted[member] &&
               (track.standing == Standing::kCurrent || track.standing == Standing::kExcused)) {
      word = "Waiting";
    }
    return {.name = target(member).name,
            .deployment = target(member).workload.name,
            .version = track.version ? to_string(*track.version) : "",
            .state = std::string(word)};
  }

  void note_if_missing(std::size_t member) const {
    TargetNote& note = pass_.survey.notes[index(member)];
    if (note.obstacle != Obstacle::kWorkloadMissing) {
      return;
    }
    const Attempts* failure = failure_of(member);
    if (cast_.parts[member].name_taken) {
      note.obstacle = Obstacle::kNameTaken;
      note.message = "a Deployment that is not this copy has its name; delete that, or give the target another";
    } else if (!cast_.refusal.empty()) {
      note.obstacle = Obstacle::kCopyRefused;
      note.message = "it cannot be made from " + about(kOriginal, cast_.refusal);
    } else if (failure != nullptr) {
      note.obstacle = failure->refused ? Obstacle::kCopyRefused : note.obstacle;
      note.message = "it could not be made: " + failure->error;
    } else if (std::ranges::find(plan_.steps, member, &policy::Step::member) != plan_.steps.end()) {
      note.message = "it is being made";
    } else {
      note.message = pass_.spec.paused ? "it is made when the Balancer resumes"
                                       : "it is made once the original has rolled out its template";
    }
  }

  std::string why_halted(std::size_t member) const {
    const policy::Member& halted = cast_.members[member];
    const std::string& refusal = cast_.parts[member].workload->failure;
    if (halted.fitness.size == 0) {
      return "it was emptied before it had rolled the template out";
    }
    if (halted.fitness.cannot_start) {
      return "its new pods cannot start";
    }
    if (!refusal.empty()) {
      return "its new pods are not created: " + refusal;
    }
    if (halted.fitness.failing) {
      return "its new pods are failing";
    }
    return halted.fitness.out_of_room ? "its new pods cannot be scheduled" : "its new pods have not become available";
  }

  std::string how_it_rolls(std::size_t member) const {
    if (member == kOriginal && plan_.empties_original) {
      return "its new pods cannot be scheduled, so the copies take over from its old ones";
    }
    return member == kOriginal && plan_.lent > 0
               ? fmt::format("it is rolling the template out, and the service runs {} fewer to make room", plan_.lent)
               : "it is rolling the template out";
  }

  Summary summary() const {
    for (std::size_t i = kOriginal + 1; i < cast_.parts.size(); ++i) {
      if (const Attempts* failure = failure_of(i); failure != nullptr && failure->step.kind != policy::Step::kMake) {
        const char* what = failure->step.kind == policy::Step::kUpdate ? "it could not be given the template: "
                                                                       : "it could not be written: ";
        return {failure->refused ? state::kHalted : state::kProgressing, about(i, what + failure->error)};
      }
    }
    const std::size_t member = plan_.held_by;
    if (!cast_.refusal.empty()) {
      return {state::kHalted, about(kOriginal, cast_.refusal)};
    }
    switch (plan_.hold) {
      case Hold::kMissing:
      case Hold::kOutOfReach: {
        const std::string& why = pass_.survey.notes[index(member)].message;
        return {state::kProgressing, about(member, why.empty() ? "it is being deleted" : why)};
      }
      case Hold::kOldPods:
        return {state::kProgressing, about(member, "it has the template, but old pods still serve in it")};
      case Hold::kLoan:
        return {state::kProgressing, about(member, "the replicas that made room for it are coming back")};
      case Hold::kRoom:
        return {state::kProgressing, about(member, "its pods are waiting for room, and still have time")};
      case Hold::kRollout:
        return {state::kProgressing, about(member, how_it_rolls(member))};
      case Hold::kFailing:
        return {state::kProgressing, about(member, "it has rolled the template out, but its pods are failing")};
      case Hold::kRest:
        return {state::kProgressing,
                about(member, "it has rolled the template out, and strategy.rollout.pauseSeconds have yet to pass")};
      case Hold::kPaused:
        return {state::kPaused, pass_.spec.paused ? "The Balancer is paused" : about(member, "it is paused")};
      case Hold::kHalted:
        return {state::kHalted, about(member, why_halted(member))};
      case Hold::kNone:
        break;
    }
    return {state::kComplete, "Every copy has the original's template"};
  }

  const ReleasePass& pass_;
  const Cast& cast_;
  const ReleaseRecord& record_;
  const policy::ReleasePlan& plan_;
};

}  // namespace

void report(const ReleasePass& pass, const Cast& cast, const ReleaseRecord& record, const policy::ReleasePlan& plan) {
  Reporter(pass, cast, record, plan).run();
}

}  // namespace ballast::controller
