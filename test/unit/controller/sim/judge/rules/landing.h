#pragma once

#include "test/unit/controller/sim/judge/record/chronicle.h"

namespace ballast::sim::judge {

/// A write that has just landed, under one of the specs that its decision can have gone by.
struct Landing {
  const Simulation& simulation;
  const Chronicle& chronicle;
  const Scaling& scaling;
  const Terms& terms;
  const TargetTerms& target;

  const Workload& workload() const { return scaling.workload; }
  Replicas to() const { return scaling.write.to; }

  /// The states that the decision can have seen, and those that it could not yet.
  std::span<const Sample> lately(const Workload& of) const { return chronicle.of(of).since(scaling.heard.cluster); }
  std::span<const PoolTerms> lately(const api::QueueRef& claim) const {
    return chronicle.pool_of(claim).since(scaling.heard.pools);
  }
  /// The least that the target's queue can have owed it. While a neighbour's pods have no host, that is its part of the
  /// room that the partition really has.
  Replicas guarantee_of(const TargetTerms& claimant) const;
  /// How much of a running total is too recent to have been heard of.
  Replicas unheard(const Workload& of, Replicas Sample::* total) const {
    const std::span<const Sample> samples = lately(of);
    return samples.back().*total - samples.front().*total;
  }
};

}  // namespace ballast::sim::judge
