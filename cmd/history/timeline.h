#pragma once

#include <array>
#include <boost/json/fwd.hpp>
#include <string>
#include <vector>

#include "api/balancer.h"
#include "api/turning_point.h"

// Balancers' histories as one story. `ballast history` and `ballast ui` both draw this.
namespace ballast::cmd {

struct TimelineEntry {
  api::ObjectKey balancer;
  api::TurningPoint point;
};

struct IncidentSummary {
  api::ObjectKey balancer;
  /// Its own, in order.
  std::vector<api::TurningPoint> points;
  /// The points that tell its cause and its fewest Ready replicas.
  api::TurningPoint cause;
  api::TurningPoint lowest;
  std::optional<api::Time> ended;
  /// The longest that the service stayed short; none if it never was.
  std::optional<std::chrono::seconds> longest_short;
  bool still_short = false;
  std::int64_t replica_seconds_short = 0;

  api::Time began() const { return points.front().at; }
};

/// Both lists are in order of time.
struct Timeline {
  std::vector<TimelineEntry> entries;
  std::vector<IncidentSummary> incidents;
  api::Time now{};
};

/// An incident that lasted past `since` is summed up whole.
Timeline timeline_of(const std::vector<const api::Balancer*>& balancers, api::Time since, api::Time now);

/// What happened, in a phrase.
std::string describe(const api::TurningPoint& point);
/// Such as `3 incidents in 2 Balancers, 1 not over. Longest time to cover: 40s. 210 replica-seconds short.`
std::string summary_of(const Timeline& timeline);

inline constexpr auto kIncidentFigureNames = std::to_array<std::string_view>(
    {"Began", "Lasted", "Cause", "Lowest Ready", "Time to cover", "Replica-seconds short"});
std::array<std::string, kIncidentFigureNames.size()> figures_of(const IncidentSummary& incident, api::Time now);

std::string to_table(const Timeline& timeline, bool coloured);
boost::json::object to_json(const TimelineEntry& entry);
boost::json::object to_json(const Timeline& timeline);
/// A page for the post-mortem.
std::string to_html(const Timeline& timeline, std::string_view title);

}  // namespace ballast::cmd
