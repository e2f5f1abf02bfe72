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

void ScaleState::observe(const Workload& workload, bool defended, Time now) {
  if (workload.uid != uid_ && !uid_.empty()) {
    *this = {};
  }
  uid_ = workload.uid;
  behaviour_ = workload.behaviour;
  if (superseded_.is_behind(workload.resource_version) || (now < ahead_until_ && workload.size != size_)) {
    return;
  }
  ahead_until_ = {};
  if (workload.resource_version != version_) {
    conflict_until_ = {};
  }
  const bool ours = workload.size >= unconfirmed_.least && workload.size <= unconfirmed_.most;
  const bool unwanted = workload.size != desired_ || (contested_until() > now && workload.size == rivals_size_);
  if (defended && desired_ && workload.size != size_ && unwanted && !ours) {
    note_reset(workload, now);
  }
  // A write can land only on the version that it was made for.
  const bool settled =
      workload.resource_version != version_ && (!unconfirmed_on_any_version_ || workload.size != size_);
  if (settled || now >= unconfirmed_until_) {
    forget_unconfirmed();
  }
  version_ = workload.resource_version;
  size_ = workload.size;
}

void ScaleState::recall_rival(Replicas size, Time now) {
  resets_ = std::max(resets_, kResetsOfARival);
  unchallenged_since_ = now;
  rivals_size_ = size;
}

void ScaleState::forget_unconfirmed() {
  unconfirmed_ = {};
  unconfirmed_until_ = {};
  unconfirmed_on_any_version_ = false;
}

void ScaleState::note_reset(const Workload& workload, Time now) {
  resets_ = now - kRivalMemory < unchallenged_since_ ? resets_ + 1 : 1;
  unchallenged_since_ = now;
  rival_ = workload.manager;
  rivals_size_ = workload.size;
  // A rival that writes on while we wait must not put off our next try for ever.
  if (resets_ >= kResetsOfARival && now >= rival_until_) {
    rival_until_ = now + api::doubled(kFirstRivalWait, resets_ - kResetsOfARival, kLongestRivalWait);
  }
}

void ScaleState::on_result(const ScaleWrite& write, const WriteResult& result, Time now) {
  if (write.uid != uid_) {
    return;
  }
  switch (result.outcome) {
    case Outcome::kDone:
      // The cache may have been read since, for another Balancer that names the workload.
      if (version_ == write.resource_version) {
        superseded_.add(version_);
        version_ = result.resource_version;
        size_ = write.to;
        ahead_until_ = write.any_version ? now + kLatestLanding : ahead_until_;
      }
      conflicts_ = 0;
      forget_unconfirmed();
      refused_.reset();
      error_.clear();
      retry_ = {};
      break;
    case Outcome::kConflict:
      ++conflicts_;
      conflict_until_ = version_ == write.resource_version ? now + kConflictWait : Time{};
      break;
    case Outcome::kRefused:
      refused_ = write.to;
      error_ = result.error;
      retry_.fail(now);
      break;
    case Outcome::kFailed:
      unconfirmed_ = {.least = std::min(unconfirmed_.least, write.to), .most = std::max(unconfirmed_.most, write.to)};
      unconfirmed_until_ = now + kLatestLanding;
      unconfirmed_on_any_version_ |= write.any_version;
      error_ = result.error;
      retry_.fail(now);
      break;
    case Outcome::kSkipped:
      desired_.reset();
      break;
  }
}

bool ScaleState::on_decision(const policy::TargetDecision& target, Time now) {
  desired_ = target.size != size_ ? target.size : target.desired;
  if (target.desired == size_) {
    retry_ = {};
    refused_.reset();
  }
  const Time contested = contested_until();
  if (contested > now) {
    const bool agrees = target.seen.ready == size_ && target.duty.share == size_ && target.duty.wanted == size_;
    unchallenged_since_ = size_ == rivals_size_ && !agrees ? api::kNever : std::min(unchallenged_since_, now);
  }
  const bool ends_error =
      target.size == size_ && target.wait != policy::Wait::kHeld && !std::exchange(error_, {}).empty();
  return ends_error || contested_until() < contested;
}

bool ScaleState::keeps_conflicting() const { return conflicts_ >= kConflictsOfALaggingCache; }

Time ScaleState::contested_until() const {
  return resets_ >= kResetsOfARival ? std::min(unchallenged_since_, api::kNever - kRivalMemory) + kRivalMemory : Time{};
}

}  // namespace ballast::controller
