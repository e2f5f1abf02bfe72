#pragma once

#include <algorithm>

#include "policy/rollout/deployment.h"

namespace ballast::policy {

/// What rollouts may add to the pods, and take from those that serve.
struct Disruption {
  api::Replicas surge = 0;
  api::Replicas unavailable = 0;

  /// Rounded as a Deployment of that size rounds them.
  Disruption(const Deployment& deployment, api::Replicas size)
      : surge(std::min(deployment.max_surge.rounded_up(size), size)),
        unavailable(
            std::min(std::max<api::Replicas>(deployment.max_unavailable.rounded_down(size), surge == 0), size)) {}

  void add(const Disruption& more) {
    surge += more.surge;
    unavailable += more.unavailable;
  }
  bool fits_in(const Disruption& most) const { return surge <= most.surge && unavailable <= most.unavailable; }
};

}  // namespace ballast::policy
