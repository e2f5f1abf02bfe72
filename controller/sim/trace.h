#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "controller/sim/cluster/fleet.h"

// How much room each zone had over time, as recorded from a cloud.
namespace ballast::sim {

struct Simulation;

inline constexpr Replicas kMaxTraceSlots = 100'000;
inline constexpr std::chrono::days kLongestTrace{366};

struct Trace {
  struct Step {
    Duration at{};
    Replicas slots = 0;
  };

  /// Each zone's steps, in order of time. The first is at time 0.
  std::map<std::string, std::vector<Step>> zones;
  /// Hosts are cordoned this long before they are taken away.
  Duration notice{};

  /// The time of the last step.
  Duration length() const;
  /// A group for each zone, as large as it ever is.
  std::vector<HostGroup> hosts(Duration start_delay) const;
};

struct TraceError : std::runtime_error {
  TraceError(int at, const std::string& cause) : std::runtime_error(cause), line(at) {}

  int line;
};

/// Reads CSV with the columns `seconds`, `zone` and `slots`. A zone has no room before its first row. Throws
/// TraceError.
Trace parse_trace(std::string_view text);

/// Gives each zone its first size now, and its later ones counting from `start`.
void replay(const Trace& trace, Time start, Simulation& simulation);

}  // namespace ballast::sim
