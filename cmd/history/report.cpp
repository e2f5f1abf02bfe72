#include <fmt/core.h>

#include <functional>
#include <map>
#include <utility>

#include "cmd/history/digest.h"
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

std::string table_of(const std::vector<TimelineRow>& rows) {
  std::string html = "<table><tr><th>Time<th>Balancer<th>Event<th>Ready<th>What happened\n";
  for (const TimelineRow& row : rows) {
    html += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}<td>{}\n", api::format_time(row.first->point.at),
                        escaped(row.who()), to_string(row.first->point.turn), row.ready(), escaped(row.message()));
  }
  return html + "</table>\n";
}

std::string overview(const Timeline& timeline) {
  std::string html = "<h2>The Balancers that had incidents</h2>";
  for (const std::string& outage : outages_in(timeline)) {
    html += "<p><b>" + escaped(outage) + "</b></p>";
  }
  // Units and replicas make no sum.
  std::vector<IncidentSummary> summed = timeline.incidents;
  if (const std::size_t left_out = std::erase_if(summed, std::mem_fn(&IncidentSummary::in_units))) {
    html += fmt::format("<p>Incidents that count units have only charts of their own: {}.</p>", left_out);
  }
  html += summed.empty() ? "" : chart_of(summed, "All", timeline.now);
  if (const std::vector<TimelineRow> rows = rows_of(timeline, /*wide=*/false); rows.size() < timeline.entries.size()) {
    html += table_of(rows);
  }
  html += "<table><tr><th>Balancer";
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
  html += "<h2>Timeline</h2>" + table_of(rows_of(timeline, /*wide=*/true));
  return report_page(
      title, fmt::format("{} As of {}; times are UTC.", summary_of(timeline), api::format_time(timeline.now)), html);
}

}  // namespace ballast::cmd
