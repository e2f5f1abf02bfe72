#include "cmd/history/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>
#include <map>
#include <set>

#include "api/manifest/history_json.h"
#include "cmd/history/digest.h"
#include "cmd/simulate/scenario.h"
#include "cmd/status/fleet.h"
#include "cmd/term/text.h"
#include "policy/history/incident.h"
#include "policy/history/trouble.h"
#include "policy/history/turns.h"
#include "policy/placement/place.h"

namespace ballast::cmd {
namespace {

using api::Turn;
using api::TurningPoint;

IncidentSummary summarise(const policy::Incident& incident, const std::vector<TurningPoint>& history, api::Time now) {
  IncidentSummary summary{.cause = history[incident.cause],
                          .lowest = history[incident.lowest],
                          .longest_short = history[incident.longest].short_for};
  for (const std::size_t index : incident.points) {
    summary.points.push_back(history[index]);
  }
  const TurningPoint last = incident.ended ? summary.points.back() : policy::carried_on(history.back(), now);
  summary.ended = incident.ended ? std::optional<api::Time>(last.at) : std::nullopt;
  summary.longest_short = std::max(summary.longest_short, last.short_for);
  summary.still_short = last.short_by() > 0;
  summary.replica_seconds_short = last.replica_seconds_short;
  return summary;
}

std::string zone_of(const api::Balancer& balancer, const std::string& target) {
  const auto found = std::ranges::find(balancer.status.targets, target, &api::TargetStatus::name);
  return std::string(found == balancer.status.targets.end() ? "" : policy::zone_of(*found));
}

/// Such as `a (zone-a)`.
std::string placed(const std::string& target, const std::string& zone) {
  return target.empty() || zone.empty() || zone == target ? target : fmt::format("{} ({})", target, zone);
}

Colour colour_of(Turn turn) {
  switch (turn) {
    case Turn::kShort:
    case Turn::kStuck:
    case Turn::kStalled:
    case Turn::kHalted:
      return Colour::kRed;
    case Turn::kStillShort:
    case Turn::kLeaving:
      return Colour::kYellow;
    default:
      return turn > Turn::kLeaving ? Colour::kGreen : Colour::kPlain;
  }
}

boost::json::object to_json(const TimelineEntry& entry) {
  boost::json::object object = api::write_turning_point(entry.point);
  object["namespace"] = entry.balancer.ns;
  object["name"] = entry.balancer.name;
  object["zone"] = entry.zone;
  object["message"] = describe(entry);
  return object;
}

boost::json::object to_json(const IncidentSummary& incident) {
  boost::json::object object{{"namespace", incident.balancer.ns},
                             {"name", incident.balancer.name},
                             {"began", api::format_time(incident.began())},
                             {"ended", nullptr},
                             {"target", incident.cause.target},
                             {"zone", incident.zone},
                             {"cause", incident.cause_word()},
                             {"inUnits", incident.in_units},
                             {"lowestReady", incident.lowest.ready},
                             {"wanted", incident.lowest.wanted},
                             {"secondsToCover", nullptr},
                             {"replicaSecondsShort", incident.replica_seconds_short}};
  if (incident.ended) {
    object["ended"] = api::format_time(*incident.ended);
  }
  if (!incident.still_short) {
    object["secondsToCover"] = incident.longest_short.value_or(std::chrono::seconds()).count();
  }
  return object;
}

}  // namespace

Timeline timeline_of(const std::vector<const api::Balancer*>& balancers, Period period, api::Time now) {
  Timeline timeline{.now = now};
  for (const api::Balancer* balancer : balancers) {
    const bool in_units = policy::counts_units(balancer->spec);
    std::vector<TurningPoint> history = balancer->status.history.points();
    // Each point's target, or else that of its incident.
    std::vector<std::string> targets(history.size());
    std::ranges::transform(history, targets.begin(), &TurningPoint::target);
    for (const policy::Incident& incident : policy::incidents_in(history)) {
      for (const std::size_t index : incident.points) {
        targets[index] = history[targets[index].empty() ? incident.cause : index].target;
      }
      if (history[incident.points.front()].at <= period.until &&
          (!incident.ended || history[incident.points.back()].at >= period.since)) {
        IncidentSummary& summary = timeline.incidents.emplace_back(summarise(incident, history, now));
        summary.balancer = balancer->metadata.key;
        summary.zone = zone_of(*balancer, summary.cause.target);
        summary.in_units = in_units;
      }
    }
    for (std::size_t i = 0; i < history.size(); ++i) {
      if (history[i].at >= period.since && history[i].at <= period.until) {
        timeline.entries.push_back(
            {balancer->metadata.key, std::move(history[i]), zone_of(*balancer, targets[i]), in_units});
      }
    }
  }
  std::ranges::stable_sort(timeline.entries, {}, [](const TimelineEntry& entry) { return entry.point.at; });
  std::ranges::stable_sort(timeline.incidents, {}, &IncidentSummary::began);
  return timeline;
}

std::string describe(const TimelineEntry& entry) {
  const TurningPoint& point = entry.point;
  const std::string target = placed(point.target, entry.zone);
  const std::string lasted = format_duration(point.short_for.value_or(std::chrono::seconds()));
  switch (point.turn) {
    case Turn::kScaled:
      return fmt::format("from {} to {}", point.count, point.wanted);
    case Turn::kSeen:
      return "its history begins";
    case Turn::kEdited:
      return point.cause.empty() ? "the spec changed" : "the spec changed: " + point.cause;
    case Turn::kStalled:
      return "it needs a person: " + point.cause;
    case Turn::kDrained:
      return target + " is drained by the spec";
    case Turn::kEvacuated:
      return target + " is evacuated by " + point.cause;
    case Turn::kRestored:
      return target + (point.cause.empty() ? " is no longer drained" : " is no longer evacuated by " + point.cause);
    case Turn::kReleasing:
      return "version " + point.cause + " begins to roll out";
    case Turn::kReleased:
      return "every copy has version " + point.cause;
    case Turn::kHalted:
      return "version " + point.cause + " has halted" + (target.empty() ? "" : " at " + target);
    case Turn::kShort:
      return point.count == 0
                 ? "replicas did not turn Ready in time"
                 : fmt::format("it lost {}{}{}", counted(point.count, entry.in_units ? "Ready unit" : "Ready replica"),
                               target.empty() ? "" : ", most in ", target);
    case Turn::kStillShort:
      return fmt::format("{} short after {}", point.short_by(), lasted);
    case Turn::kStuck:
      return target + " cannot run its share: " + point.cause;
    case Turn::kLeaving:
      return fmt::format("{} has {} on leaving nodes", target, counted(point.count, "pod"));
    case Turn::kRecovered:
      return target +
             (point.cause == policy::kSpared ? " is no longer asked for what it could not run" : " is healthy again");
    case Turn::kCovered:
      return "whole again after " + lasted + ", with a target still to recover";
    case Turn::kWhole:
      return "whole again after " + lasted;
    case Turn::kReturned:
      return "nothing is stuck, leaving or substituted any more";
  }
  return {};
}

std::string summary_of(const Timeline& timeline) {
  if (timeline.incidents.empty()) {
    return "No incidents.";
  }
  std::set<api::ObjectKey> balancers;
  std::size_t open = 0;
  std::optional<std::chrono::seconds> longest;
  // By whether they count units.
  std::map<bool, double> lacked;
  for (const IncidentSummary& incident : timeline.incidents) {
    balancers.insert(incident.balancer);
    open += incident.ended ? 0 : 1;
    longest = std::max(longest, incident.longest_short);
    lacked[incident.in_units] += static_cast<double>(incident.replica_seconds_short);
  }
  std::string total;
  for (const auto& [in_units, sum] : lacked) {
    total += fmt::format("{}{:.0f} {}-seconds", total.empty() ? "" : " and ", sum, in_units ? "unit" : "replica");
  }
  return fmt::format("{} in {}{}. {}", counted(timeline.incidents.size(), "incident"),
                     counted(balancers.size(), "Balancer"), open > 0 ? fmt::format(", {} not over", open) : "",
                     longest
                         ? fmt::format("Short for {} at the longest, and {} in all.", format_duration(*longest), total)
                         : "Never short.");
}

std::array<std::string, kIncidentFigureNames.size()> figures_of(const IncidentSummary& incident, api::Time now) {
  const TurningPoint& cause = incident.cause;
  const api::Duration lasted = std::max(incident.ended.value_or(now) - incident.began(), api::Duration());
  const std::string cover = incident.longest_short ? format_duration(*incident.longest_short) : "never short";
  return {api::format_time(incident.began()),
          format_duration(lasted) + (incident.ended ? "" : " so far"),
          (cause.target.empty() ? "" : placed(cause.target, incident.zone) + ": ") + std::string(incident.cause_word()),
          fraction(incident.lowest.ready, incident.lowest.wanted, incident.in_units),
          incident.still_short ? "still short" : cover,
          fmt::format("{}{}", incident.replica_seconds_short, incident.in_units ? " unit-seconds" : "")};
}

std::string to_table(const Timeline& timeline, bool wide, bool coloured) {
  Table entries({"TIME", "BALANCER", "EVENT", "READY", "WHAT HAPPENED"});
  for (const TimelineRow& row : rows_of(timeline, wide)) {
    entries.add({api::format_time(row.first->point.at), row.who(),
                 Text(to_string(row.first->point.turn), colour_of(row.first->point.turn)), row.ready(), row.message()});
  }
  std::vector<std::string> headings{"BALANCER"};
  for (const std::string_view name : kIncidentFigureNames) {
    headings.push_back(boost::to_upper_copy(std::string(name)));
  }
  Table incidents(std::vector<std::string_view>(headings.begin(), headings.end()));
  for (const IncidentSummary& incident : timeline.incidents) {
    const auto figures = figures_of(incident, timeline.now);
    std::vector<Text> row{incident.balancer.to_string()};
    row.insert(row.end(), figures.begin(), figures.end());
    incidents.add(std::move(row));
  }
  std::string outages;
  for (const std::string& outage : outages_in(timeline)) {
    outages += printable(outage) + '\n';
  }
  return (timeline.entries.empty() ? "" : entries.render(coloured) + '\n') +
         (timeline.incidents.empty() ? "" : incidents.render(coloured) + '\n') + summary_of(timeline) + '\n' + outages;
}

boost::json::object to_json(const Timeline& timeline) {
  boost::json::array entries;
  for (const TimelineEntry& entry : timeline.entries) {
    entries.emplace_back(to_json(entry));
  }
  boost::json::array incidents;
  for (const IncidentSummary& incident : timeline.incidents) {
    incidents.emplace_back(to_json(incident));
  }
  return {{"timeline", std::move(entries)}, {"incidents", std::move(incidents)}};
}

}  // namespace ballast::cmd
