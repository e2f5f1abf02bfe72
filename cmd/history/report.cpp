#include <fmt/core.h>

#include <map>
#include <utility>

#include "cmd/history/timeline.h"
#include "cmd/report/page.h"

// The page that --report writes.
namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using api::Replicas;
using api::Time;
using Incidents = std::span<const IncidentSummary>;

constexpr int kChartHeight = 110;
constexpr std::string_view kLegend =
    R"(<p><i class="ready"></i>Ready replicas<i class="asked"></i>Replicas wanted<i class="band"></i>Incident</p>)";

/// The span of the incidents, with a margin on each side, from a round time.
Frame frame_of(Incidents incidents, Time now) {
  const Time first = incidents.front().began();
  Time last = first;
  for (const IncidentSummary& incident : incidents) {
    last = std::max(last, incident.ended.value_or(now));
  }
  const api::Duration margin = std::max<api::Duration>((last - first) / 20, 2s);
  const Time start = last - first > 5min ? Time(std::chrono::floor<std::chrono::minutes>(first - margin))
                                         : Time(std::chrono::floor<std::chrono::seconds>(first - margin));
  const Time end = std::max(std::min(last + margin, now), last);
  return {.duration = end - start, .bands = {{first - start, last - first, "From first to last"}}, .start = start};
}

/// One figure of the points, summed over the incidents' Balancers. Each keeps its last until its next incident.
sim::Series series_of(Incidents incidents, Time start, Replicas api::TurningPoint::* figure) {
  std::map<Time, Replicas> changes{{start, 0}};
  std::map<api::ObjectKey, Replicas> levels;
  for (const IncidentSummary& incident : incidents) {
    const api::TurningPoint& first = incident.points.front();
    const Replicas lost = figure == &api::TurningPoint::ready && first.turn == api::Turn::kShort ? first.count : 0;
    const auto [level, is_new] = levels.try_emplace(incident.balancer, first.*figure + lost);
    changes[start] += is_new ? level->second : 0;
    Time at = incident.began() - 1ms;
    for (const api::TurningPoint& point : incident.points) {
      // Points of the same second keep their order.
      at = std::max<Time>(at + 1ms, point.at);
      changes[at] += point.*figure - std::exchange(level->second, point.*figure);
    }
  }
  sim::Series series;
  for (Replicas sum = 0; const auto& [at, change] : changes) {
    series.push_back({at - start, sum += change});
  }
  return series;
}

std::string chart_of(Incidents incidents, std::string_view name, Time now) {
  const Frame frame = frame_of(incidents, now);
  const sim::Series ready = series_of(incidents, *frame.start, &api::TurningPoint::ready);
  const sim::Series wanted = series_of(incidents, *frame.start, &api::TurningPoint::wanted);
  return chart(frame, kChartHeight, std::max(peak(ready), peak(wanted)), name, ready, wanted);
}

std::string overview(const Timeline& timeline) {
  std::string html = "<h2>The Balancers that had incidents</h2>" + chart_of(timeline.incidents, "All", timeline.now) +
                     "<table><tr><th>Balancer";
  for (const std::string_view name : kIncidentFigureNames) {
    html += fmt::format("<th>{}", name);
  }
  for (std::size_t i = 0; i < timeline.incidents.size(); ++i) {
    html += fmt::format("\n<tr><td><a href=\"#i{}\">{}</a>", i, escaped(timeline.incidents[i].balancer.to_string()));
    for (const std::string& figure : figures_of(timeline.incidents[i], timeline.now)) {
      html += "<td>" + escaped(figure);
    }
  }
  return html + "</table>\n";
}

}  // namespace

std::string to_html(const Timeline& timeline, std::string_view title) {
  std::string html(timeline.incidents.empty() ? "" : kLegend);
  html += timeline.incidents.size() > 1 ? overview(timeline) : "";
  for (std::size_t i = 0; i < timeline.incidents.size(); ++i) {
    const IncidentSummary& incident = timeline.incidents[i];
    const std::string name = incident.balancer.to_string();
    html += fmt::format("<h2 id=\"i{}\">{}</h2>\n{}\n{}", i, escaped(name),
                        figure_list(kIncidentFigureNames, figures_of(incident, timeline.now)),
                        chart_of({&incident, 1}, name, timeline.now));
  }
  html += "<h2>Timeline</h2><table><tr><th>Time<th>Balancer<th>Event<th>Ready<th>What happened\n";
  for (const auto& [balancer, point] : timeline.entries) {
    html += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}/{}<td>{}\n", api::format_time(point.at),
                        escaped(balancer.to_string()), to_string(point.turn), point.ready, point.wanted,
                        escaped(describe(point)));
  }
  return report_page(title,
                     fmt::format("{} As of {}; times are UTC.", summary_of(timeline), api::format_time(timeline.now)),
                     html + "</table>\n");
}

}  // namespace ballast::cmd
