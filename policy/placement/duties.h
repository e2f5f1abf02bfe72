#pragma once

#include "policy/health/estimate.h"
#include "policy/placement/place.h"

// The step from estimates and grants to what each target should run. Queues ask it for bids, and `decide` for sizes.
namespace ballast::policy {

/// What the cheapest policy asks for a target, beyond what it chose.
struct Lookout {
  /// Whether it keeps a probe, to learn when there is room.
  bool probes = false;
  /// Its share, where the shares are not following the choice; otherwise 0 for every target.
  Replicas share = 0;
};

/// All that placement may read of a Balancer. It holds no size, so a bid cannot follow from one.
struct Demand {
  Rules rules;
  std::vector<Estimate> estimates;
  api::Amount probes;
  /// Empty under other policies.
  std::vector<Lookout> lookouts;
};

struct Duty {
  /// Its replicas if nothing were stuck.
  Replicas share = 0;
  /// What it is counted on for until the recovering replicas of all targets have lasted: its share, less what it cannot
  /// run, plus substitutes.
  Replicas counted = 0;
  /// The same, if they do last.
  Replicas needed = 0;
  /// What it would be given if it were healthy.
  Replicas wanted = 0;
  /// It grows to `least` and shrinks to `most`. These add its bystanders and probes.
  Replicas least = 0;
  Replicas most = 0;
  /// `most`, while it may have no probes.
  Replicas bare = 0;
  /// What it asks of its queue: at least `most`.
  Replicas bid = 0;
  /// How many probes it keeps while it is short.
  Replicas probes = 0;
  /// Its limits, with its cap.
  Limits limits;
  /// Whether it keeps a probe that stands for no replica of its share.
  bool looks_out = false;

  Replicas substitutes() const { return std::max<Replicas>(counted - share, 0); }
};

struct Duties {
  std::vector<Duty> targets;
  /// What no target can be counted on for.
  Units unplaced;
};

/// How many probes a target with this share keeps.
inline Replicas probes_for(const api::Amount& probes, Replicas share) {
  return std::max<Replicas>(probes.rounded_down(share), 1);
}

/// Each target's replicas if nothing were stuck or capped.
std::vector<Replicas> shares_of(const Rules& rules);

/// `caps` follow `spec.targets`. Lowering one never takes replicas from another target.
Duties assign_duties(const Demand& demand, std::span<const Replicas> caps);

}  // namespace ballast::policy
