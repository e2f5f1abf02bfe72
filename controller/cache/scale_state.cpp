#include "controller/cache/scale_state.h"

namespace ballast::controller {
namespace {

using namespace std::chrono_literals;
using policy::kRivalMemory;

/// A conflict is retried when the cache shows a newer version, or else after this.
constexpr auto kConflictWait = 1s;
constexpr int kConflictsOfALaggingCache = 3;
/// The API server gives up on a request after a minute.
constexpr auto kLatestLanding = 90s;
constexpr auto kFirstRivalWait = 5s;
constexpr auto kLongestRivalWait = 5min;
/// One reset is somebody's slip, and is put right at once.
constexpr int kResetsOfARival = 2;

}  // namespace

ScaleState::ScaleState() : facts_(Facts{}) {}

void ScaleState::observe(const Workload& workload, bool defended, Time now) {
  Facts& facts = *facts_;
  if (workload.uid != facts.uid && !facts.uid.empty()) {
    facts = {};
  }
  facts.uid = workload.uid;
  facts.behaviour = workload.behaviour;
  if (facts.superseded.is_behind(workload.resource_version) ||
      (now < facts.ahead_until && workload.size != facts.size)) {
    return;
  }
  facts.ahead_until = {};
  if (workload.resource_version != facts.version) {
    facts.conflict_until = {};
  }
  const bool ours = workload.size >= facts.unconfirmed.least && workload.size <= facts.unconfirmed.most;
  const bool unwanted =
      workload.size != facts.desired || (contested_until() > now && workload.size == facts.rivals_size);
  if (defended && facts.desired && workload.size != facts.size && unwanted && !ours) {
    note_reset(workload, now);
  }
  // A write can land only on the version that it was made for.
  const bool settled =
      workload.resource_version != facts.version && (!facts.unconfirmed_on_any_version || workload.size != facts.size);
  if (settled || now >= facts.unconfirmed_until) {
    forget_unconfirmed();
  }
  facts.version = workload.resource_version;
  facts.size = workload.size;
}

void ScaleState::on_shown(const std::string& version) {
  if (ahead_until() != Time{} && version == resource_version()) {
    facts_->ahead_until = {};
  }
}

void ScaleState::recall_rival(Replicas size, Time now) {
  Facts& facts = *facts_;
  facts.resets = std::max(facts.resets, kResetsOfARival);
  facts.unchallenged_since = now;
  facts.rivals_size = size;
}

void ScaleState::forget_unconfirmed() {
  Facts& facts = *facts_;
  facts.unconfirmed = {};
  facts.unconfirmed_until = {};
  facts.unconfirmed_on_any_version = false;
}

void ScaleState::note_reset(const Workload& workload, Time now) {
  Facts& facts = *facts_;
  facts.resets = now - kRivalMemory < facts.unchallenged_since ? facts.resets + 1 : 1;
  facts.unchallenged_since = now;
  facts.rival = workload.manager;
  facts.rivals_size = workload.size;
  // A rival that writes on while we wait must not put off our next try for ever.
  if (facts.resets >= kResetsOfARival && now >= facts.rival_until) {
    facts.rival_until = now + api::doubled(kFirstRivalWait, facts.resets - kResetsOfARival, kLongestRivalWait);
  }
}

void ScaleState::on_result(const ScaleWrite& write, const WriteResult& result, Time now) {
  Facts& facts = *facts_;
  if (write.uid != facts.uid) {
    return;
  }
  switch (result.outcome) {
    case Outcome::kDone:
      // The cache may have been read since, for another Balancer that names the workload.
      if (facts.version == write.resource_version) {
        facts.superseded.add(facts.version);
        facts.version = result.resource_version;
        facts.size = write.to;
        facts.ahead_until = write.any_version ? now + kLatestLanding : facts.ahead_until;
      }
      facts.conflicts = 0;
      forget_unconfirmed();
      facts.refused.reset();
      facts.error.clear();
      facts.retry = {};
      break;
    case Outcome::kConflict:
      ++facts.conflicts;
      facts.conflict_until = facts.version == write.resource_version ? now + kConflictWait : Time{};
      break;
    case Outcome::kRefused:
      facts.refused = write.to;
      facts.error = result.error;
      facts.retry.fail(now);
      break;
    case Outcome::kFailed:
      facts.unconfirmed = {.least = std::min(facts.unconfirmed.least, write.to),
                           .most = std::max(facts.unconfirmed.most, write.to)};
      facts.unconfirmed_until = now + kLatestLanding;
      facts.unconfirmed_on_any_version |= write.any_version;
      facts.error = result.error;
      facts.retry.fail(now);
      break;
    case Outcome::kSkipped:
      facts.desired.reset();
      break;
  }
}

bool ScaleState::on_decision(const policy::TargetDecision& target, Time now) {
  Facts& facts = *facts_;
  facts.desired = target.size != facts.size ? target.size : target.desired;
  if (target.desired == facts.size) {
    facts.retry = {};
    facts.refused.reset();
  }
  const Time contested = contested_until();
  if (contested > now) {
    const bool agrees =
        target.seen.ready == facts.size && target.duty.share == facts.size && target.duty.wanted == facts.size;
    facts.unchallenged_since =
        facts.size == facts.rivals_size && !agrees ? api::kNever : std::min(facts.unchallenged_since, now);
  }
  const bool ends_error =
      target.size == facts.size && target.wait != policy::Wait::kHeld && !std::exchange(facts.error, {}).empty();
  return ends_error || contested_until() < contested;
}

bool ScaleState::keeps_conflicting() const { return facts_->conflicts >= kConflictsOfALaggingCache; }

Time ScaleState::contested_until() const {
  const Facts& facts = *facts_;
  return facts.resets >= kResetsOfARival ? std::min(facts.unchallenged_since, api::kNever - kRivalMemory) + kRivalMemory
                                         : Time{};
}

}  // namespace ballast::controller
