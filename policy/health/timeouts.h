#pragma once

#include <algorithm>

#include "api/balancer.h"

namespace ballast::policy {

/// A fallback block with its defaults filled in.
struct Timeouts {
  explicit Timeouts(const api::Fallback& fallback)
      : pending(fallback.startup_timeout),
        unready(fallback.readiness_timeout.value_or(at_least(30))),
        slow_start(fallback.readiness_timeout.value_or(at_least(600))),
        hopeless(2 * std::max<api::Duration>(slow_start, at_least(600))),
        vacant(at_least(10)),
        recovery(fallback.recovery.value_or(at_least(60))),
        stagger(std::min<api::Duration>(pending / 2, std::chrono::seconds(5))),
        replace_leaving(fallback.replace_leaving) {}

  api::Duration pending;
  api::Duration unready;
  api::Duration slow_start;
  /// After this, a pod that shows no failure may have one all the same, such as a network with no address left.
  api::Duration hopeless;
  /// For a replica that has no pod, or none that lasts.
  api::Duration vacant;
  api::Duration recovery;
  /// How far apart targets may show one and the same event.
  api::Duration stagger;
  bool replace_leaving;

 private:
  std::chrono::seconds at_least(int seconds) const {
    return std::max(std::chrono::ceil<std::chrono::seconds>(pending), std::chrono::seconds(seconds));
  }
};

}  // namespace ballast::policy
