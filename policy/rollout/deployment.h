#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "api/boxed.h"
#include "api/units.h"

// What a release is decided from: a Deployment as the cluster shows it.
namespace ballast::policy {

/// Two hashes that name a template.
struct Version {
  /// Of the original's spec, but for its size and whether it is paused.
  std::uint32_t original = 0;
  /// Of what a copy changes; 0 for the original itself.
  std::uint32_t changes = 0;

  bool operator==(const Version&) const = default;
};

/// What Ballast has written on a copy.
struct Stamp {
  /// The original's name, and the UID of the Deployment that owns the copy, if one does.
  std::string original;
  std::string owner;
  /// The UID of the Balancer that looks after it.
  std::string balancer;
  /// None while it is half made.
  std::optional<Version> version;
  /// It was given that version with no say in the release.
  bool excused = false;

  bool operator==(const Stamp&) const = default;
};

struct Deployment {
  /// See Version::original.
  std::uint32_t hash = 0;
  std::int32_t available = 0;
  std::int64_t generation = 0;
  api::Amount max_surge;
  api::Amount max_unavailable;
  /// None unless it has the label of a copy.
  api::Boxed<Stamp> stamp;
  /// Whether its status is of its present spec.
  bool observed = false;
  bool has_old_pods = false;
  /// It has exceeded its progress deadline.
  bool stalled = false;
  bool paused = false;
  bool recreates = false;
  bool deleting = false;
};

}  // namespace ballast::policy
