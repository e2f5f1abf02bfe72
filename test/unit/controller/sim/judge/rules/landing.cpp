#include "test/unit/controller/sim/judge/rules/landing.h"

namespace ballast::sim::judge {
namespace {

/// Room is moved by what the partition held when the move began: at most two graces and a slow shutdown ago.
constexpr std::chrono::minutes kLongestTransfer{8};

}  // namespace

Replicas Landing::guarantee_of(const TargetTerms& claimant) const {
  const api::QueueRef& claim = *claimant.queue;
  const Time from = scaling.heard.cluster - kLongestTransfer;
  Replicas room = 0;
  bool is_contended = false;
  for (const TargetTerms* neighbour : chronicle.neighbours_of(claim)) {
    const std::span<const Sample> samples = chronicle.of(*neighbour->workload).since(from);
    room += lowest(samples, &Sample::housed);
    // A pod that finds a host at once is without one for no time at all.
    for (std::size_t i = 0; i < samples.size() && neighbour->workload != claimant.workload; ++i) {
      is_contended |= samples[i].homeless > 0 && (i + 1 == samples.size() || samples[i + 1].time > samples[i].time);
    }
  }
  if (!is_contended) {
    return lowest(lately(claim), [&](const PoolTerms& pool) { return pool.guarantee(claim); });
  }
  return lowest(chronicle.pool_of(claim).since(from),
                [&](const PoolTerms& pool) { return pool.guarantee_within(claim, room); });
}

}  // namespace ballast::sim::judge
