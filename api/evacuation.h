#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/object.h"
#include "api/problem.h"
#include "api/selector.h"

// The Evacuation as plain values. docs/reference/evacuations.md and the CRD describe each field.
namespace ballast::api {

inline constexpr std::string_view kEvacuationKind = "Evacuation";

struct EvacuationSpec {
  Selector targets;
  /// Empty for all, as `balancers` is.
  std::vector<std::string> namespaces;
  Selector balancers;
  std::string reason;
  std::optional<Time> expires;

  bool operator==(const EvacuationSpec&) const = default;
};

struct BlockedTarget {
  /// `namespace/name`
  std::string balancer;
  std::string target;
  Replicas replicas = 0;
  std::string reason;
  std::string message;

  bool operator==(const BlockedTarget&) const = default;
};

struct EvacuationStatus {
  std::int64_t observed_generation = -1;
  std::int64_t balancers = 0;
  std::int64_t targets = 0;
  std::int64_t empty_targets = 0;
  std::int64_t blocked_targets = 0;
  Replicas moved = 0;
  Replicas remaining = 0;
  /// The first few.
  std::vector<BlockedTarget> blocked;
  std::vector<Condition> conditions;

  bool operator==(const EvacuationStatus&) const = default;
};

/// The reasons of its Ready condition.
namespace evacuation_reason {
inline constexpr std::string_view kEvacuated = "Evacuated";
inline constexpr std::string_view kMoving = "Moving";
inline constexpr std::string_view kBlocked = "Blocked";
inline constexpr std::string_view kNoMatch = "NoMatch";
inline constexpr std::string_view kExpired = "Expired";
inline constexpr std::string_view kInvalid = "InvalidSpec";
}  // namespace evacuation_reason

struct Evacuation {
  Metadata metadata;
  EvacuationSpec spec;
  EvacuationStatus status;
  /// With an error here, the spec must not be acted on.
  Problems problems;
};

}  // namespace ballast::api
