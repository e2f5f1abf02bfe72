#include "cmd/simulate/comparison.h"

#include <fmt/core.h>

#include <cmath>

#include "cmd/report/page.h"

// The page that --report writes for a comparison.
namespace ballast::cmd {
namespace {

constexpr double kLeft = 70;
constexpr double kTop = 24;
constexpr double kWidth = 860;
constexpr double kHeight = 300;

/// From 0 to a round number above `most`.
struct Axis {
  explicit Axis(double most) {
    const double rough = most > 0 ? most / 5 : 1;
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = power * (rough > 5 * power ? 10 : (rough > 2 * power ? 5 : 2));
    steps = static_cast<int>(most / step) + 1;
  }
  double part(double value) const { return value / (step * steps); }

  double step = 1;
  int steps = 1;
};

struct Label {
  double x = 0;
  double y = 0;
  std::string text;
};

/// Points that are too close to be labelled apart share a label.
void add_or_join(Label label, std::vector<Label>& labels) {
  constexpr double kNear = 16;
  const auto near = std::ranges::find_if(
      labels, [&](const Label& other) { return std::hypot(other.x - label.x, other.y - label.y) < kNear; });
  if (near == labels.end()) {
    labels.push_back(std::move(label));
  } else {
    near->text += ", " + label.text;
  }
}

std::string scatter(const std::vector<Comparison::Entry>& entries) {
  double most_short = 0;
  double most_cost = 0;
  for (const Comparison::Entry& entry : entries) {
    most_short = std::max(most_short, 100 * entry.score.share_short);
    most_cost = std::max(most_cost, entry.score.cost.value_or(0));
  }
  const Axis across(most_short);
  const Axis up(most_cost);
  const auto x = [&](double percent) { return std::round(kLeft + kWidth * across.part(percent)); };
  const auto y = [&](double cost) { return std::round(kTop + kHeight * (1 - up.part(cost))); };
  std::string svg = fmt::format(
      R"(<svg viewBox="0 0 {} {}" role="img" aria-label="Cost against time short"><text x="0" y="12">Cost per hour</text>)"
      R"(<text x="{}" y="{}" text-anchor="middle">Time short</text>)",
      kLeft + kWidth + 40, kTop + kHeight + 40, kLeft + kWidth / 2, y(0) + 34);
  for (int i = 0; i <= up.steps; ++i) {
    svg += fmt::format(R"(<path class="grid" d="M{} {}h{}"/><text x="{}" y="{}" text-anchor="end">{:g}</text>)", kLeft,
                       y(i * up.step), kWidth, kLeft - 6, y(i * up.step) + 4, i * up.step);
  }
  for (int i = 0; i <= across.steps; ++i) {
    svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{:g}%</text>)", x(i * across.step), y(0) + 16,
                       i * across.step);
  }
  std::vector<Label> labels;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (const sim::Score& score = entries[i].score; score.cost) {
      Label label{.x = x(100 * score.share_short), .y = y(*score.cost), .text = std::to_string(i + 1)};
      svg += fmt::format(R"(<circle class="ready" cx="{}" cy="{}" r="6"><title>{}</title></circle>)", label.x, label.y,
                         escaped(entries[i].name()));
      add_or_join(std::move(label), labels);
    }
  }
  for (const Label& label : labels) {
    svg += fmt::format(R"(<text x="{}" y="{}" dy="-10" text-anchor="middle">{}</text>)", label.x, label.y, label.text);
  }
  return svg + "</svg>\n";
}

}  // namespace

std::string to_html(const Comparison& comparison) {
  const std::vector<Comparison::Entry>& entries = comparison.entries;
  const bool priced = std::ranges::any_of(entries, [](const auto& entry) { return entry.score.cost.has_value(); });
  std::string html = priced ? "<h2>Cost against time short</h2>\n" + scatter(entries)
                            : "<p>Give the targets a cost to see a chart.</p>\n";
  html += "<table><tr><th>";
  for (const std::string_view name : kComparedNames) {
    html += fmt::format("<th>{}", name);
  }
  for (std::size_t i = 0; i < entries.size(); ++i) {
    html += fmt::format("\n<tr><td>{}", i + 1);
    for (const std::string& figure : entries[i].figures()) {
      html += "<td>" + escaped(figure);
    }
  }
  return report_page(comparison.title, "Simulated by Ballast: " + comparison.conditions, html + "</table>\n");
}

}  // namespace ballast::cmd
