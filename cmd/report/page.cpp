#include "cmd/report/page.h"

#include <fmt/core.h>

#include <fstream>
#include <system_error>

#include "cmd/simulate/scenario.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using api::Duration;
using api::Replicas;
using fmt::arg;

constexpr int kLeft = 52;
constexpr int kPlotWidth = 900;
constexpr int kTop = 8;
constexpr int kAxisHeight = 22;

constexpr std::string_view kPage =
#include "report/page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "report/style.css.inc"
    ;
constexpr std::string_view kChart =
#include "report/chart.html.inc"
    ;

/// A round interval that divides `duration` into at most ten.
Duration tick_for(Duration duration) {
  for (const Duration tick : {1s, 10s, 30s, 60s, 120s, 300s, 600s, 1800s, 3600s, 3 * 3600s, 6 * 3600s}) {
    if (10 * tick >= duration) {
      return tick;
    }
  }
  return std::chrono::ceil<std::chrono::days>(duration / 10);
}

class Chart {
 public:
  Chart(const Frame& frame, int height, Replicas top)
      : frame_(frame), height_(height), top_(std::max<Replicas>(top, 1)) {}

  std::string draw(std::string_view name, const sim::Series& ready, const sim::Series& asked) const {
    return fmt::format(kChart, arg("width", kLeft + kPlotWidth + 24), arg("height", kTop + height_ + kAxisHeight),
                       arg("name", escaped(name)), arg("axes", axes()), arg("bands", bands()), arg("left", kLeft),
                       arg("zero", y(0)), arg("ready", steps(ready)), arg("first_asked", y(asked.front().value)),
                       arg("asked", steps(asked)));
  }

 private:
  std::int64_t x(Duration at) const { return kLeft + std::min(at, frame_.duration) * kPlotWidth / frame_.duration; }
  std::int64_t y(Replicas value) const { return kTop + height_ - value * height_ / top_; }

  /// The steps that share a pixel are drawn as their range, so that no dip is lost and the page stays small.
  std::string steps(const sim::Series& series) const {
    std::string path;
    for (auto first = series.begin(); first != series.end();) {
      const auto end =
          std::find_if(first, series.end(), [&](const sim::Step& step) { return x(step.at) > x(first->at); });
      const auto [least, most] = std::ranges::minmax(std::span(first, end), {}, &sim::Step::value);
      path += fmt::format("H{}", x(first->at));
      path += least.value < most.value ? fmt::format("V{}V{}", y(most.value), y(least.value)) : "";
      // An area shows a dip only if it has some width.
      path += fmt::format("{}V{}", least.value < (end - 1)->value ? "h1" : "", y((end - 1)->value));
      first = end;
    }
    return path + fmt::format("H{}", kLeft + kPlotWidth);
  }

  std::string label(Duration at) const {
    if (!frame_.start) {
      return format_duration(at);
    }
    const std::string stamp = api::format_time(*frame_.start + at);
    return frame_.duration > 24h ? stamp.substr(5, 5) + ' ' + stamp.substr(11, 5) : stamp.substr(11, 8);
  }

  std::string axes() const {
    std::string svg;
    for (const Replicas value : {Replicas{0}, top_ / 2, top_}) {
      svg += fmt::format(R"(<path class="grid" d="M{} {}h{}"/><text x="{}" y="{}" text-anchor="end">{}</text>)", kLeft,
                         y(value), kPlotWidth, kLeft - 6, y(value) + 4, value);
    }
    for (Duration at{}; at <= frame_.duration; at += tick_for(frame_.duration)) {
      svg += fmt::format(R"(<text x="{}" y="{}" text-anchor="middle">{}</text>)", x(at), y(0) + 16, label(at));
    }
    return svg;
  }

  std::string bands() const {
    std::string svg;
    for (const Band& band : frame_.bands) {
      const std::int64_t width = std::max<std::int64_t>(x(band.at + band.lasts) - x(band.at), 3);
      svg += fmt::format(R"(<rect class="band" x="{}" y="{}" width="{}" height="{}"><title>{}</title></rect>)",
                         x(band.at), kTop, width, height_, escaped(band.text));
    }
    return svg;
  }

  const Frame& frame_;
  int height_;
  Replicas top_;
};

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : printable(text)) {
    result +=
        std::string_view("&<>\"'").find(c) == std::string_view::npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return result;
}

Replicas peak(const sim::Series& series) { return std::ranges::max(series, {}, &sim::Step::value).value; }

std::string chart(const Frame& frame, int height, Replicas top, std::string_view name, const sim::Series& ready,
                  const sim::Series& asked) {
  return Chart(frame, height, top).draw(name, ready, asked);
}

std::string figure_list(std::span<const std::string_view> names, std::span<const std::string> values) {
  std::string html = "<dl>";
  for (std::size_t i = 0; i < names.size(); ++i) {
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", names[i], escaped(values[i]));
  }
  return html + "</dl>";
}

std::string report_page(std::string_view title, std::string_view subtitle, std::string_view body) {
  return fmt::format(kPage, arg("style", kStyle), arg("title", escaped(title)), arg("subtitle", escaped(subtitle)),
                     arg("body", body));
}

void write_report(const std::string& path, const std::string& page) {
  std::ofstream file(path);
  if (!(file << page).flush()) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + path);
  }
}

}  // namespace ballast::cmd
