#pragma once

#include "controller/sim/simulation.h"

namespace ballast::sim::judge {

struct TargetTerms {
  Workload* workload = nullptr;
  std::optional<api::QueueRef> queue;
  /// Both 0 for a drained target.
  Replicas minimum = 0;
  Replicas maximum = 0;
  /// With healthy pods and no queues. Where risk is weighed, the least that it can be.
  Replicas share = 0;
  /// When every other target's queue grants nothing, or the odds favour it most.
  Replicas largest_share = 0;
};

struct Timeouts {
  /// The soonest and the latest that a replica counts as stuck.
  Duration shortest{};
  Duration longest{};
  Duration recovery{};
  /// For a replica that has no pod.
  Duration vacancy{};
};

/// What a Balancer's spec comes to in numbers, by the docs. The spec is valid, and its workloads exist.
struct Terms {
  Terms(Cluster& cluster, const api::Balancer& balancer, Time from);

  const TargetTerms* find(const Workload& workload) const;
  bool has_claims() const;
  /// How many of its targets' replicas serve now.
  Replicas serving() const;
  /// The unready replicas that may give way at once to substitutes.
  Replicas few(const TargetTerms& target) const { return std::max<Replicas>(probes.rounded_down(target.share), 1); }

  Time time;
  std::vector<TargetTerms> targets;
  bool paused = false;
  /// Under the cheapest policy shares move with no edit. They follow from the prices once every target has room, unless
  /// it weighs risk: then they may be any that add up to between `replicas` and twice that.
  bool shops = false;
  bool weighs_risk = false;
  Replicas replicas = 0;
  /// With what the minima add, and the most that may be added against risk.
  Replicas total = 0;
  /// The service is whole when this many serve.
  Replicas whole = 0;
  Replicas floor = 0;
  Replicas surge = 0;
  api::Amount probes;
  /// None without a fallback.
  std::optional<Timeouts> timeouts;
};

}  // namespace ballast::sim::judge
