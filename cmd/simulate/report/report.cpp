#include <fmt/core.h>

#include "cmd/report/page.h"
#include "cmd/simulate/result.h"
#include "cmd/simulate/scenario.h"

// The page that --report writes, from the fmt template beside this file.
namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using api::Replicas;
using fmt::arg;

/// More than this many bands would hide the chart behind them.
constexpr std::size_t kMostBands = 60;
constexpr std::size_t kMostMoments = 500;

constexpr std::string_view kSection =
#include "simulate/report/balancer.html.inc"
    ;

Frame frame_of(const Simulated& run) {
  Frame frame{.duration = run.scenario.duration};
  const std::vector<sim::Occurrence>& occurrences = run.rehearsal.occurrences;
  for (std::size_t i = 0; i < occurrences.size() && frame.bands.size() < kMostBands; ++i) {
    const auto [index, at] = occurrences[i];
    const sim::Incident& incident = run.scenario.incidents[index];
    if (!incident.every || occurrences.size() <= kMostBands) {
      frame.bands.push_back({at, incident.lasts.value_or(0s), incident.description});
    }
  }
  return frame;
}

std::string charts(const Simulated& run, const sim::Score& score) {
  const Frame frame = frame_of(run);
  std::string html =
      chart(frame, 110, std::max(peak(score.ready), peak(score.wanted)), "All targets", score.ready, score.wanted);
  Replicas top = 0;
  for (const sim::TargetScore& target : score.targets) {
    top = std::max({top, peak(target.size), peak(target.ready)});
  }
  for (const sim::TargetScore& target : score.targets) {
    html += fmt::format("<h3>{}</h3>\n{}", escaped(target.name),
                        chart(frame, 64, top, target.name, target.ready, target.size));
  }
  return html;
}

std::string section(const Simulated& run, std::size_t index) {
  const sim::Score& score = run.rehearsal.scores[index];
  std::string moments;
  for (const Moment& moment : timeline_of(run, score, kMostMoments)) {
    moments += fmt::format("<tr class=\"{}\"><td>{}<td>{}\n", moment.is_write ? "write" : "incident",
                           format_duration(moment.at), escaped(moment.text));
  }
  return fmt::format(kSection, arg("index", index), arg("name", escaped(score.key.to_string())),
                     arg("figures", figure_list(kFigureNames, figures_of(score))), arg("charts", charts(run, score)),
                     arg("open", run.rehearsal.scores.size() == 1 ? " open" : ""), arg("moments", moments));
}

std::string overview(const std::vector<sim::Score>& scores) {
  std::string html = "<table><tr><th>Balancer";
  for (const std::string_view name : kFigureNames) {
    html += fmt::format("<th>{}", name);
  }
  for (std::size_t i = 0; i < scores.size(); ++i) {
    html += fmt::format("\n<tr><td><a href=\"#b{}\">{}</a>", i, escaped(scores[i].key.to_string()));
    for (const std::string& figure : figures_of(scores[i])) {
      html += "<td>" + figure;
    }
  }
  return html + "</table>\n";
}

}  // namespace

std::string to_html(const Simulated& run) {
  const std::vector<sim::Score>& scores = run.rehearsal.scores;
  std::string balancers;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    balancers += section(run, i);
  }
  return report_page(run.title, "Simulated by Ballast: " + run.conditions(),
                     (scores.size() > 1 ? overview(scores) : "") + balancers);
}

}  // namespace ballast::cmd
