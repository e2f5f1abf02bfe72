#pragma once

#include <optional>

#include "controller/sim/trace.h"

// The setting of SkyServe's evaluation (Mao et al., arXiv 2411.01438).
namespace ballast::bench {

using api::Duration;
using api::Replicas;

inline constexpr std::chrono::seconds kStart{120};
inline constexpr double kSpotPrice = 1;
inline constexpr double kOnDemandPrice = 3;

struct Result {
  /// The part of the time with too few Ready.
  double share_short = 0;
  /// Relative to running on demand.
  double cost = 0;
};

/// The cheapest policy, with a spot target for each zone and one on demand. `shortfall` is `shortfallCost`, in
/// multiples of running on demand.
Result run_ballast(const sim::Trace& trace, Replicas replicas, std::optional<double> shortfall);

/// A bound on any policy: it is never short, uses all the spot there is, and pays for no start.
Result run_oracle(const sim::Trace& trace, Replicas replicas);

/// SpotHedge with one spare replica, written from the paper's description. It takes no notice.
Result run_spot_hedge(const sim::Trace& trace, Replicas replicas);

}  // namespace ballast::bench
