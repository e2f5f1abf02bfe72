#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "controller/sim/scoreboard.h"

// The parts of a page that --report writes. It needs no other file, no script and no network.
namespace ballast::cmd {

/// Text as HTML.
std::string escaped(std::string_view text);

/// A stretch of time that a chart shades.
struct Band {
  api::Duration at{};
  api::Duration lasts{};
  std::string text;
};

/// What the charts of one stretch of time share.
struct Frame {
  /// Above 0.
  api::Duration duration{};
  std::vector<Band> bands;
  /// With this, the axis shows times of day.
  std::optional<api::Time> start;
};

api::Replicas peak(const sim::Series& series);

/// Inline SVG, `height` high for `top` replicas.
std::string chart(const Frame& frame, int height, api::Replicas top, std::string_view name, const sim::Series& ready,
                  const sim::Series& asked);

/// Large figures, each under its name.
std::string figure_list(std::span<const std::string_view> names, std::span<const std::string> values);

/// Only `body` is HTML.
std::string report_page(std::string_view title, std::string_view subtitle, std::string_view body);
void write_report(const std::string& path, const std::string& page);

}  // namespace ballast::cmd
