#pragma once

#include <array>
#include <boost/json/fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/balancer.h"
#include "api/turning_point.h"

// Balancers' histories as one story. `ballast history` and `ballast ui` both draw this.
namespace ballast::cmd {

struct TimelineEntry {
  api::ObjectKey balancer;
  api::TurningPoint point;
  /// That of the point's target or else of its incident's, by its present labels.
  std::string zone;
  /// Whether the Balancer's totals count units.
  bool in_units = false;
};

struct IncidentSummary {
  api::ObjectKey balancer;
  /// Its own, in order.
  std::vector<api::TurningPoint> points;
  /// The points that tell its cause and its fewest Ready replicas.
  api::TurningPoint cause;
  api::TurningPoint lowest;
  /// As in an entry, for the cause.
  std::string zone;
  bool in_units = false;
  std::optional<api::Time> ended;
  /// The longest that the service stayed short; none if it never was.
  std::optional<std::chrono::seconds> longest_short;
  bool still_short = false;
  std::int64_t replica_seconds_short = 0;

  api::Time began() const { return points.front().at; }
  /// Pods may go for a reason that no target's state shows, such as a rollout or a deletion.
  std::string_view cause_word() const { return cause.cause.empty() ? "PodsLost" : std::string_view(cause.cause); }
};

/// Both lists are in order of time.
struct Timeline {
  std::vector<TimelineEntry> entries;
  std::vector<IncidentSummary> incidents;
  api::Time now{};
};

struct Period {
  api::Time since = api::Time::min();
  api::Time until = api::Time::max();
};

/// An incident that reaches into the period is summed up whole.
Timeline timeline_of(const std::vector<const api::Balancer*>& balancers, Period period, api::Time now);

/// What happened, in a phrase.
std::string describe(const TimelineEntry& entry);
/// Such as `3 incidents in 2 Balancers, 1 not over.`, and how short they were.
std::string summary_of(const Timeline& timeline);

inline constexpr auto kIncidentFigureNames = std::to_array<std::string_view>(
    {"Began", "Lasted", "Cause", "Lowest Ready", "Time to cover", "Replica-seconds short"});
std::array<std::string, kIncidentFigureNames.size()> figures_of(const IncidentSummary& incident, api::Time now);

/// Unless `wide`, what many Balancers did together takes one line.
std::string to_table(const Timeline& timeline, bool wide, bool coloured);
boost::json::object to_json(const Timeline& timeline);
/// A page for the post-mortem.
std::string to_html(const Timeline& timeline, std::string_view title);

}  // namespace ballast::cmd
