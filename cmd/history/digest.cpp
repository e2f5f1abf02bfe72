#include "cmd/history/digest.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "cmd/simulate/scenario.h"
#include "cmd/status/fleet.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

using api::Turn;
using Incidents = std::vector<const IncidentSummary*>;

constexpr std::chrono::minutes kBurst{1};
/// An incident that begins this long after the last is of another outage.
constexpr std::chrono::minutes kLull{15};
/// Fewer Balancers than this are told one by one.
constexpr std::size_t kMany = 4;
constexpr std::size_t kWorstNamed = 3;

const std::string& place_of(const TimelineEntry& entry) { return entry.zone.empty() ? entry.point.target : entry.zone; }

template <typename Item>
std::set<api::ObjectKey> balancers_in(const std::vector<const Item*>& items) {
  std::set<api::ObjectKey> keys;
  for (const Item* item : items) {
    keys.insert(item->balancer);
  }
  return keys;
}

std::size_t count_balancers(const TimelineRow& row) {
  const std::set<api::ObjectKey> others = balancers_in(row.others);
  return others.size() + (others.contains(row.first->balancer) ? 0 : 1);
}

/// Leaves out the figures that differ from one Balancer to the next.
std::string describe_burst(const TimelineRow& row) {
  const std::string& place = place_of(*row.first);
  switch (row.first->point.turn) {
    case Turn::kShort:
      return row.first->point.target.empty() ? "they went short" : "they lost Ready replicas, most in " + place;
    case Turn::kStillShort:
      return "their Ready counts changed";
    case Turn::kLeaving:
      return place + " has pods on leaving nodes";
    case Turn::kCovered:
      return "whole again, with a target still to recover";
    case Turn::kWhole:
      return "whole again";
    default:
      TimelineEntry entry{.point = row.first->point};
      entry.point.target = place;
      return describe(entry);
  }
}

std::string causes_of(const Incidents& incidents) {
  std::map<std::string_view, std::size_t> counts;
  for (const IncidentSummary* incident : incidents) {
    ++counts[incident->cause_word()];
  }
  std::vector<std::pair<std::string_view, std::size_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& count) { return count.second; });
  std::string text;
  for (const auto& [cause, count] : ranked) {
    text += fmt::format("{}{} in {}", text.empty() ? "" : ", ", cause, count);
  }
  return text;
}

std::string harm_of(Incidents incidents) {
  const auto lasted = [](const IncidentSummary* one) { return one->longest_short.value_or(std::chrono::seconds()); };
  std::ranges::stable_sort(incidents, std::greater(), lasted);
  std::vector<std::string> worst;
  for (const IncidentSummary* incident : incidents) {
    if (incident->longest_short && worst.size() < kWorstNamed) {
      worst.push_back(fmt::format("{} ({})", incident->balancer.to_string(), format_duration(lasted(incident))));
    }
  }
  if (worst.empty()) {
    return "None went short.";
  }
  std::string text = fmt::format("Half were short for {} or less; the longest were {}.",
                                 format_duration(lasted(incidents[incidents.size() / 2])), boost::join(worst, ", "));
  if (const auto down =
          std::ranges::count_if(incidents, [](auto one) { return one->longest_short && one->lowest.ready == 0; })) {
    text += fmt::format(" {} had nothing Ready.", down);
  }
  if (const auto still = std::ranges::count_if(incidents, &IncidentSummary::still_short)) {
    text += fmt::format(" Still short: {}.", still);
  }
  return text;
}

}  // namespace

std::string TimelineRow::who() const {
  return others.empty() ? first->balancer.to_string() : counted(count_balancers(*this), "Balancer");
}

std::string TimelineRow::ready() const {
  return others.empty() ? fraction(first->point.ready, first->point.wanted, first->in_units) : "";
}

std::string TimelineRow::message() const {
  if (others.empty()) {
    return describe(*first);
  }
  const api::Duration took = others.back()->point.at - first->point.at;
  return describe_burst(*this) + (took > api::Duration() ? " (the last " + format_duration(took) + " later)" : "");
}

std::vector<TimelineRow> rows_of(const Timeline& timeline, bool wide) {
  std::vector<TimelineRow> bursts;
  std::map<std::tuple<Turn, std::string_view, std::string_view>, std::size_t> latest;
  for (const TimelineEntry& entry : timeline.entries) {
    const auto [burst, is_new] = latest.try_emplace({entry.point.turn, place_of(entry), entry.point.cause});
    if (wide || is_new || entry.point.turn == Turn::kScaled ||
        entry.point.at - bursts[burst->second].first->point.at > kBurst) {
      burst->second = bursts.size();
      bursts.push_back({.first = &entry});
    } else {
      bursts[burst->second].others.push_back(&entry);
    }
  }
  std::vector<TimelineRow> rows;
  for (TimelineRow& burst : bursts) {
    if (count_balancers(burst) < kMany) {
      for (const TimelineEntry* entry : std::exchange(burst.others, {})) {
        rows.push_back({.first = entry});
      }
    }
    rows.push_back(std::move(burst));
  }
  // The entries lie in order of time.
  std::ranges::sort(rows, {}, &TimelineRow::first);
  return rows;
}

std::vector<std::string> outages_in(const Timeline& timeline) {
  struct Outage {
    Incidents incidents;
    api::Time end = api::Time::min();
  };
  std::vector<Outage> outages;
  std::map<std::string_view, std::size_t> latest;
  for (const IncidentSummary& incident : timeline.incidents) {
    const auto [outage, is_new] = latest.try_emplace(incident.zone);
    // One service that is never mended must not join every later outage to its own.
    if (is_new || incident.began() > std::min<api::Time>(outages[outage->second].end,
                                                         outages[outage->second].incidents.back()->began() + kLull)) {
      outage->second = outages.size();
      outages.emplace_back();
    }
    auto& [incidents, end] = outages[outage->second];
    incidents.push_back(&incident);
    end = std::max(end, incident.ended.value_or(api::kNever));
  }
  std::vector<std::string> told;
  for (const auto& [incidents, end] : outages) {
    const IncidentSummary& first = *incidents.front();
    if (const std::size_t count = balancers_in(incidents).size(); count >= kMany && !first.zone.empty()) {
      told.push_back(fmt::format("{}: {} from {}{} ({}). {}", first.zone, counted(count, "Balancer"),
                                 api::format_time(first.began()),
                                 end == api::kNever ? ", not over" : " to " + api::format_time(end),
                                 causes_of(incidents), harm_of(incidents)));
    }
  }
  return told;
}

}  // namespace ballast::cmd
