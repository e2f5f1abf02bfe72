#include "policy/history/turns.h"

#include <functional>
#include <numeric>
#include <tuple>

#include "api/copies.h"
#include "policy/history/incident.h"
#include "policy/history/trouble.h"

namespace ballast::policy {
namespace {

using api::Replicas;
using api::TargetStatus;
using api::Turn;
using api::TurningPoint;

Replicas stuck_in(const api::BalancerStatus& status) {
  return std::transform_reduce(status.targets.begin(), status.targets.end(), Replicas{0}, std::plus(),
                               [](const TargetStatus& target) { return target.stuck; });
}

bool is_unsettled(const TargetStatus& target) {
  return is_in_trouble(target) || target.leaving > 0 || target.substitutes > 0;
}

class Chronicler {
 public:
  Chronicler(std::span<const TurningPoint> history, const Change& change)
      : change_(change),
        last_(history.empty() ? nullptr : &history.back()),
        present_(carried_on(last_ != nullptr ? *last_ : TurningPoint{}, change.now)) {
    const auto latest = std::find_if(history.rbegin(), history.rend(), std::mem_fn(&TurningPoint::is_of_incident));
    in_incident_ = latest != history.rend() && !latest->ends_incident();
    if (in_incident_) {
      cause_ = history[incidents_in(history).back().cause].cause;
    }
    present_.ready = change.after.ready_replicas;
    present_.wanted = change.wanted;
  }

  std::vector<TurningPoint> run() && {
    note_edits();
    note_release();
    note_shortfall();
    for (const TargetStatus& target : change_.after.targets) {
      note_health(earlier(target), target);
    }
    note_outcome();
    return std::move(points_);
  }

 private:
  void add(Turn turn, std::string_view target = {}, std::string_view cause = {}, Replicas count = 0) {
    TurningPoint& point = points_.emplace_back(present_);
    point.turn = turn;
    point.target = target;
    point.cause = cause;
    point.count = count;
    in_incident_ |= point.is_of_incident();
  }

  /// A history that begins in the middle of something begins by saying so.
  const TargetStatus& earlier(const TargetStatus& target) const {
    static const TargetStatus untroubled;
    const auto found = std::ranges::find(change_.before.targets, target.name, &TargetStatus::name);
    return last_ == nullptr || found == change_.before.targets.end() ? untroubled : *found;
  }

  void note_edits() {
    if (last_ == nullptr) {
      add(Turn::kSeen);
    } else {
      const bool scaled = last_->wanted != change_.wanted;
      if (!change_.edits.empty() || (change_.edited_unseen && !scaled)) {
        add(Turn::kEdited, {}, change_.edits.to_string());
      }
      if (scaled) {
        add(Turn::kScaled, {}, {}, last_->wanted);
      }
    }
    for (const TargetStatus& target : change_.after.targets) {
      const TargetStatus& before = earlier(target);
      if (target.drained && !before.drained) {
        add(Turn::kDrained, target.name);
      }
      if (!target.evacuation.empty() && target.evacuation != before.evacuation) {
        add(Turn::kEvacuated, target.name, target.evacuation);
      }
      if (!target.drained && target.evacuation.empty() && (before.drained || !before.evacuation.empty())) {
        add(Turn::kRestored, target.name, before.evacuation);
      }
    }
  }

  void note_release() {
    namespace state = api::release_state;
    const auto& [before, after] = std::tie(change_.before.release, change_.after.release);
    if (!change_.stalled.empty() && !(after && after->state == state::kHalted)) {
      add(Turn::kStalled, {}, change_.stalled);
    }
    if (!after || (before && before->version == after->version && before->state == after->state)) {
      return;
    }
    if (after->state == state::kHalted) {
      const auto halted = std::ranges::find(after->copies, state::kHalted, &api::ReleaseTarget::state);
      add(Turn::kHalted, halted == after->copies.end() ? "" : halted->name, after->version);
    } else if (after->state == state::kComplete && before) {
      add(Turn::kReleased, {}, after->version);
    } else if (before && before->version != after->version) {
      add(Turn::kReleasing, {}, after->version);
    }
  }

  /// A service that lacks only what it has just been asked for is growing, until some of that gets stuck.
  void note_shortfall() {
    const Replicas lost = change_.before.ready_replicas - present_.ready;
    const bool more_stuck = stuck_in(change_.after) > (last_ != nullptr ? stuck_in(change_.before) : 0);
    if (present_.short_for || present_.ready >= present_.wanted || (lost <= 0 && !more_stuck)) {
      return;
    }
    present_.short_for.emplace();
    const auto loss = [&](const TargetStatus& target) { return target.worth.of(earlier(target).ready - target.ready); };
    const auto worst = std::ranges::max_element(change_.after.targets, {}, loss);
    const bool has_culprit = worst != change_.after.targets.end() && loss(*worst).any();
    add(Turn::kShort, has_culprit ? worst->name : "", {}, std::max<Replicas>(lost, 0));
  }

  void note_health(const TargetStatus& before, const TargetStatus& target) {
    if (target.leaving > 0 && before.leaving == 0) {
      add(Turn::kLeaving, target.name, "NodeLeaving", target.leaving);
    }
    if (is_in_trouble(target) && (!is_in_trouble(before) || (target.stuck > 0 && target.cause != before.cause))) {
      add(Turn::kStuck, target.name, target.cause, target.stuck > 0 ? target.stuck : target.short_by);
    } else if (!is_in_trouble(target) && is_in_trouble(before) && in_incident_) {
      const bool emptied = target.ready == 0 && (target.drained || !target.evacuation.empty());
      add(Turn::kRecovered, target.name, emptied || target.short_since ? kSpared : "");
    }
  }

  void note_outcome() {
    const bool settled = std::ranges::none_of(change_.after.targets, is_unsettled);
    if (!present_.short_for) {
      if (in_incident_ && settled) {
        add(Turn::kReturned);
      }
    } else if (present_.ready >= present_.wanted) {
      add(settled ? Turn::kWhole : Turn::kCovered, {}, settled ? cause_ : "");
    } else if (std::ranges::none_of(points_, &TurningPoint::is_of_incident) && present_.ready != last_->ready) {
      add(Turn::kStillShort);
    }
  }

  const Change& change_;
  const TurningPoint* last_;
  /// What every new point has in common.
  TurningPoint present_;
  bool in_incident_ = false;
  /// That of the incident under way, if it has shown one.
  std::string_view cause_;
  std::vector<TurningPoint> points_;
};

}  // namespace

std::vector<TurningPoint> turning_points(std::span<const TurningPoint> history, const Change& change) {
  return Chronicler(history, change).run();
}

}  // namespace ballast::policy
