#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "api/units.h"

// docs/reference/history.md describes each turn and field.
namespace ballast::api {

enum class Turn : std::uint8_t {
  kScaled,
  // What was done to the Balancer.
  kSeen,
  kEdited,
  kStalled,
  kDrained,
  kEvacuated,
  kRestored,
  kReleasing,
  kReleased,
  kHalted,
  // The course of an incident.
  kShort,
  kStillShort,
  kStuck,
  kLeaving,
  kRecovered,
  kCovered,
  kWhole,
  kReturned,
};

inline constexpr std::size_t kTurns = static_cast<std::size_t>(Turn::kReturned) + 1;

std::string_view to_string(Turn turn);
std::optional<Turn> turn_named(std::string_view name);

/// Above any true tally, and far from overflowing.
inline constexpr std::int64_t kMaxReplicaSeconds = std::int64_t{1} << 50;

/// Each carries its incident's tallies so far, so that dropping one loses no total.
struct TurningPoint {
  std::chrono::sys_seconds at{};
  Turn turn = Turn::kSeen;
  std::string target;
  std::string cause;
  Replicas count = 0;
  Replicas ready = 0;
  Replicas wanted = 0;
  /// How long the service had been short, while it is and on the point that ends that.
  std::optional<std::chrono::seconds> short_for;
  std::int64_t replica_seconds_short = 0;

  bool is_of_incident() const { return turn >= Turn::kShort; }
  bool ends_incident() const { return turn == Turn::kWhole || turn == Turn::kReturned; }
  bool ends_shortfall() const { return short_for && (turn == Turn::kCovered || ends_incident()); }
  /// What the service lacked from then on. Growth that still has time is no lack.
  Replicas short_by() const { return short_for && !ends_shortfall() ? std::max<Replicas>(wanted - ready, 0) : 0; }
  bool operator==(const TurningPoint&) const = default;
};

}  // namespace ballast::api
