#include "policy/history/incident.h"

namespace ballast::policy {
namespace {

using api::Turn;
using std::chrono::seconds;

/// That pods went says less than that their nodes were leaving, and that less than why a target is stuck.
int explains(const api::TurningPoint& point) {
  return point.turn == Turn::kStuck ? 2 : point.turn == Turn::kLeaving ? 1 : 0;
}

}  // namespace

std::vector<Incident> incidents_in(std::span<const api::TurningPoint> history) {
  std::vector<Incident> incidents;
  for (std::size_t i = 0; i < history.size(); ++i) {
    const api::TurningPoint& point = history[i];
    if (!point.is_of_incident()) {
      continue;
    }
    if (incidents.empty() || incidents.back().ended) {
      incidents.push_back({.cause = i, .lowest = i, .longest = i});
    }
    Incident& incident = incidents.back();
    incident.points.push_back(i);
    incident.cause = explains(point) > explains(history[incident.cause]) ? i : incident.cause;
    incident.lowest = point.ready < history[incident.lowest].ready ? i : incident.lowest;
    incident.longest = point.short_for >= history[incident.longest].short_for ? i : incident.longest;
    incident.ended = point.ends_incident();
  }
  return incidents;
}

api::TurningPoint carried_on(const api::TurningPoint& last, api::Time now) {
  api::TurningPoint next{.at = std::chrono::floor<seconds>(now),
                         .ready = last.ready,
                         .wanted = last.wanted,
                         .replica_seconds_short = last.ends_incident() ? 0 : last.replica_seconds_short};
  if (last.short_by() > 0) {
    // The last leader's clock may have been ahead of this one's.
    const seconds longest(api::kMaxReplicas);
    const seconds passed = std::clamp(next.at - last.at, seconds{}, longest);
    next.short_for = std::min(*last.short_for + passed, longest);
    next.replica_seconds_short =
        std::min(next.replica_seconds_short + last.short_by() * passed.count(), api::kMaxReplicaSeconds);
  }
  return next;
}

}  // namespace ballast::policy
