#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "controller/sim/rehearsal.h"

// A finished simulation, for people and for programs.
namespace ballast::cmd {

struct Simulated {
  const sim::Scenario& scenario;
  /// The scenario's file name, or what stood in for it.
  std::string title;
  std::uint64_t seed = 0;
  sim::Rehearsal rehearsal;

  /// Such as `30m on 60 hosts, seed 1`.
  std::string conditions() const;
};

/// A line of a Balancer's story: an incident, its end, or a scale write.
struct Moment {
  api::Duration at{};
  std::string text;
  bool is_write = false;
};

/// The first `most` moments, and a last one that counts any others.
std::vector<Moment> timeline_of(const Simulated& run, const sim::Score& score, std::size_t most);

/// A Balancer's figures, under kFigureNames.
inline constexpr auto kFigureNames =
    std::to_array<std::string_view>({"Replicas", "Lowest Ready", "Time to cover", "Replica-seconds short",
                                     "Replica-seconds extra", "Scale writes", "Time short", "Cost per hour"});
std::array<std::string, kFigureNames.size()> figures_of(const sim::Score& score);

std::string format_share(double share);
std::string format_cost(std::optional<double> cost);
/// A Balancer's name and figures.
boost::json::object totals_json(const sim::Score& score);

std::string to_table(const Simulated& run, bool coloured);
boost::json::value to_json(const Simulated& run);
/// One page that needs no other file, no script and no network.
std::string to_html(const Simulated& run);

}  // namespace ballast::cmd
