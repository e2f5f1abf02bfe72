#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "cmd/simulate/result.h"

// Several runs of one scenario, side by side.
namespace ballast::cmd {

struct Comparison {
  /// One Balancer in one run.
  struct Entry {
    /// Empty where all runs have the same.
    std::string file;
    std::optional<double> shortfall_cost;
    sim::Score score;

    std::string name() const;
    /// Under kComparedNames.
    std::array<std::string, 5> figures() const;
  };

  std::string title;
  std::string conditions;
  std::vector<Entry> entries;
};

inline constexpr auto kComparedNames =
    std::to_array<std::string_view>({"Run", "Time short", "Cost per hour", "Lowest Ready", "Scale writes"});

std::string to_table(const Comparison& comparison, bool coloured);
boost::json::value to_json(const Comparison& comparison);
/// The table, under a chart of cost against time short.
std::string to_html(const Comparison& comparison);

}  // namespace ballast::cmd
