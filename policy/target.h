#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "api/units.h"

// What a decision is made from: a target as the cluster shows it.
namespace ballast::policy {

using api::Replicas;
using api::Time;

enum class Phase : std::uint8_t { kPending, kRunning, kReady, kFinished, kTerminating };

/// What is known against a pod that is not Ready.
enum class Trouble : std::uint8_t {
  kNone,
  kUnschedulable,
  kRestarted,
  kWasReady,
  /// Pending on a node, having failed to pull an image, create a container or run an init container.
  kCannotStart,
};

/// What its node says of a pod.
enum class Footing : std::uint8_t {
  kSound,
  /// The node is about to go. The pod serves for now.
  kLeaving,
  /// The node is gone or out of reach. The pod does not serve, whatever its status says.
  kLost,
};

/// A finished pod may since have been deleted. Times are on the controller's clock.
struct Pod {
  Time created{};
  /// When it last became Ready or stopped being so; for a pod that has never been Ready, when it got a node
  /// or began to run; for a terminating one, when it should be gone.
  Time since{};
  /// Tells the pods of different controllers apart.
  std::uint32_t owner = 0;
  /// The number that ends its name, if a StatefulSet owns it.
  std::int32_t ordinal = 0;
  /// For a Ready pod that had been restarting, how many seconds that had lasted.
  std::uint16_t troubled_for = 0;
  Phase phase = Phase::kPending;
  Trouble trouble = Trouble::kNone;
  bool in_replica_set = false;
  /// Whether `spec.nodeName` is set. Only a Pending pod is asked.
  bool has_node = false;
  Footing footing = Footing::kSound;

  bool operator==(const Pod&) const = default;
};

/// A container with no readiness probe is Ready for the moment that it runs between crashes. A spell shorter than this
/// is no recovery.
inline constexpr std::chrono::seconds kLongestBlip{60};

/// How long another writer must leave a size alone before it is taken to have gone.
inline constexpr std::chrono::minutes kRivalMemory{10};

/// Which pods a workload drops when it shrinks.
enum class Victims : std::uint8_t { kUnreadyFirst, kHighestOrdinals, kAny };

struct Behaviour {
  Victims victims = Victims::kUnreadyFirst;
  /// Whether it is part-way through a rollout, though its pods may not show that.
  bool rolling = false;
  /// Whether it may wait for one pod before it creates the next.
  bool ordered = false;
  /// Whether a shrink may delete the volumes of the pods that it drops.
  bool deletes_volumes = false;
  std::int32_t first_ordinal = 0;
  /// Its `minReadySeconds`.
  std::chrono::seconds min_ready{};
  /// How many replicas a custom workload calls ready, if it says.
  std::optional<Replicas> ready;
  /// Whether a quota refuses its pods, if its kind would say so.
  std::optional<bool> over_quota;

  bool operator==(const Behaviour&) const = default;
};

enum class Access : std::uint8_t {
  kWritable,
  /// A write failed or was undone, and the next must wait.
  kBackingOff,
  /// Its Balancer is paused, or has no total.
  kPaused,
  /// Unreadable, or not ours. Its size is the last that was known.
  kUnknown,
  kMissing,
};

/// What a capacity queue allows a target.
struct Grant {
  /// Caps the target, above even its minimum.
  Replicas replicas = api::kMaxReplicas;
  /// The size it may grow to now, while others have yet to free their part of the grant.
  Replicas room = api::kMaxReplicas;
  /// The time to make before breaking is up for what it holds above this, which goes whatever the floor.
  Replicas due = api::kMaxReplicas;
  /// It cannot have back what it gives up, so its stuck replicas are not cut to probes.
  bool frozen = false;
  /// It holds room above its grant, and another target of its Balancer waits for room in that partition.
  bool in_siblings_way = false;

  bool operator==(const Grant&) const = default;
};

/// A disruption budget that is relative to its workloads' sizes, so that each replica that is not Ready uses it up.
struct Budget {
  /// Targets under one budget have the same.
  std::uint64_t id = 0;
  /// Good for one pass.
  std::string_view name;
  /// Its `maxUnavailable`, or else its `minAvailable`, which is a percentage.
  api::Amount amount;
  bool is_minimum = false;

  /// How many of `size` replicas may be unavailable.
  Replicas tolerates(Replicas size) const {
    return is_minimum ? size - amount.rounded_up(size) : amount.rounded_up(size);
  }
  bool operator==(const Budget&) const = default;
};

/// The sizes in writes that were reported as failed, but may yet land or have landed unseen.
struct Unconfirmed {
  Replicas least = api::kMaxReplicas;
  Replicas most = 0;
};

struct TargetView {
  Access access = Access::kWritable;
  Replicas size = 0;
  Behaviour behaviour;
  /// Only those that its workload owns.
  std::vector<std::span<const Pod>> pods;
  Unconfirmed unconfirmed;
  /// The size in the last write, if the server refused it.
  std::optional<Replicas> refused;
  /// The size that another writer keeps giving it.
  std::optional<Replicas> reset_to;
  Grant grant;
  std::optional<Budget> budget;

  bool known() const { return access < Access::kUnknown; }
  /// The size that it has, or that a failed write may yet give it.
  Replicas most() const { return std::max(size, unconfirmed.most); }
};

}  // namespace ballast::policy
