#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "api/balancer.h"

namespace ballast::policy {

using api::Replicas;
using api::Units;

struct Limits {
  Replicas min = 0;
  Replicas max = api::kMaxReplicas;
  /// Under the cheapest policy, the replicas that were chosen for it.
  std::int64_t weight = 0;
  api::Worth worth;

  /// Lowers the maximum, and with it the minimum if need be.
  void cap(Replicas most) {
    max = std::min(max, most);
    min = std::min(min, max);
  }
};

/// Targets that share replicas out among themselves.
struct Tier {
  api::PolicyName policy = api::PolicyName::kPriority;
  api::Method method = api::Method::kDHondt;
  /// Indexes of targets, by priority or in the order that breaks ties.
  std::vector<std::size_t> order;
};

/// The groups that `groupBy` makes; all empty without it.
struct Groups {
  static constexpr std::size_t kNone = api::kMaxTargets;

  /// Each target's group, or kNone for one that serves no group in particular.
  std::vector<std::size_t> of;
  /// Each group's weight, in the order that breaks ties.
  std::vector<std::int64_t> weights;
  api::Method method = api::Method::kDHondt;
};

/// A valid spec with its names, percentages and drains resolved. Vectors here and elsewhere in `policy` follow
/// `spec.targets`.
struct Rules {
  /// With the spare ones.
  Units replicas;
  std::vector<Limits> limits;
  Tier regular;
  Tier standby;
  /// The same two of the evacuated targets, which take only what no other can.
  Tier evacuated;
  Tier evacuated_standby;
  Groups groups;

  /// `replicas`, or the minima if they add up to more.
  Units total() const;
  /// `sizes` follow the targets.
  Units worth_of(std::span<const Replicas> sizes) const;
};

/// `spec.replicas`.
inline Units needed_by(const api::BalancerSpec& spec) { return Units(spec.replicas.value_or(0)); }

/// That of the target whose replicas are worth most.
api::Worth largest_worth(const api::BalancerSpec& spec);
inline bool counts_units(const api::BalancerSpec& spec) { return largest_worth(spec) != api::Worth{}; }

/// `key` seeds the per-Balancer tie-break.
Rules resolve(const api::BalancerSpec& spec, const api::ObjectKey& key);

/// The same for a total of `replicas`, whatever the spec asks for.
Rules resolve(const api::BalancerSpec& spec, const api::ObjectKey& key, Units replicas);

/// A target's maximum when `replicas` are asked for, drained or not.
Replicas maximum_of(const api::Target& target, Units replicas);

/// Adds replicas worth `count` to `sizes`, by the tier's policy and up to each maximum. Returns what fitted nowhere,
/// which is negative if the last replica overshot.
Units spread(const Tier& tier, std::span<const Limits> limits, std::span<Replicas> sizes, Units count);

struct PodCounts {
  Replicas total = 0;
  Replicas stuck = 0;

  /// How many of `placed` replicas the target cannot be trusted to run.
  Replicas owes(Replicas placed) const { return stuck > 0 ? std::max<Replicas>(stuck + placed - total, 0) : 0; }
};

struct Placement {
  std::vector<Replicas> replicas;
  /// How far the minima exceed `spec.replicas`.
  Units missing;
  /// Replicas and substitutes that fit nowhere.
  Units overflow;
};

/// Upstream's placement, by group if there are any. With no `pods`, nothing is stuck, and the result is each target's
/// share.
Placement place(const Rules& rules, std::span<const PodCounts> pods = {});

}  // namespace ballast::policy
