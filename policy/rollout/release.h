#pragma once

#include <span>
#include <vector>

#include "api/balancer.h"
#include "policy/rollout/standing.h"

// The order of a release: which copies are made, given the original's template or deleted now.
namespace ballast::policy {

/// The original, or a copy.
struct Member {
  /// Null if it does not exist.
  const Deployment* deployment = nullptr;
  Fitness fitness;
  /// See Version::changes.
  std::uint32_t changes = 0;
  /// Copies with the same number are released together. Lower numbers go first.
  std::size_t group = 0;
  /// It cannot be read, or is somebody else's.
  bool out_of_reach = false;
  bool retired = false;
  /// It is a copy that the original does not own.
  bool orphaned = false;
};

/// Members are numbered from the original.
inline constexpr std::size_t kOriginal = 0;

struct Release {
  std::span<const Member> members;
  api::Rollout rollout;
  /// The service's total, against which the original's `maxSurge` and `maxUnavailable` are read.
  Replicas replicas = 0;
  /// How long a pod may wait for a node; none without a `fallback`.
  std::optional<api::Duration> startup_timeout;
  /// Whether the Balancer is.
  bool paused = false;
};

struct ReleaseMemory {
  /// One for each member.
  std::vector<Track> tracks;
  /// The version that each should have had at the last pass.
  std::vector<Version> wanted;
  /// When the original last borrowed room.
  Time lent_at = api::kNever;
};

struct Step {
  enum Kind : std::uint8_t { kMake, kUpdate, kEase, kOwn, kDelete };

  Kind kind = kMake;
  std::size_t member = 0;
  Version version;
  bool excused = false;
  /// The member whose template it is made from.
  std::size_t source = kOriginal;
  /// The `maxUnavailable` that kEase gives it, until its next template.
  Replicas unavailable = 0;

  bool operator==(const Step&) const = default;
};

/// What a release waits for.
enum class Hold : std::uint8_t {
  /// It is complete.
  kNone,
  kMissing,
  kOutOfReach,
  /// It is excused, and old pods still serve in it.
  kOldPods,
  /// The replicas that made room for the original are on their way back.
  kLoan,
  /// It has pods that wait for a node, and may or may not turn out to have room.
  kRoom,
  kRollout,
  /// The member has rolled it out, and now its pods are failing.
  kFailing,
  /// `strategy.rollout.pauseSeconds`.
  kRest,
  kPaused,
  kHalted,
};

struct ReleasePlan {
  /// A step is planned again and again until the members show its effect.
  std::vector<Step> steps;
  Hold hold = Hold::kNone;
  std::size_t held_by = kOriginal;
  /// The service runs this many replicas fewer, to make room for the original's new pod.
  Replicas lent = 0;
  /// The original's replicas go to the copies, since it cannot replace them itself.
  bool empties_original = false;
};

ReleasePlan plan_release(const Release& release, ReleaseMemory& memory, Clock& clock);

}  // namespace ballast::policy
