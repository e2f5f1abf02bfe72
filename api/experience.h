#pragma once

#include <array>
#include <cmath>
#include <map>
#include <string>

#include "api/units.h"

namespace ballast::api {

/// To six decimal places, so that a number in status reads back as it was written.
inline double rounded(double value) { return std::round(value * 1e6) / 1e6; }

/// What the cheapest policy remembers of a target. Counts fade with age, so they are not whole.
struct Experience {
  /// A target that was lately in trouble is likelier to be so again, so the counts are kept by how long it had been
  /// calm: under each of these, and then longer.
  static constexpr auto kCalmSpans =
      std::to_array<Duration>({std::chrono::minutes(30), std::chrono::hours(2), std::chrono::hours(8)});
  using ByCalm = std::array<double, kCalmSpans.size() + 1>;

  /// Losses that another could have gone with, and those that one did.
  struct Company {
    double losses = 0;
    double shared = 0;

    bool operator==(const Company&) const = default;
  };

  /// The replicas that were last chosen for it. Status has those that it holds while the service is short.
  Replicas chosen = 0;
  /// The hours for which it has had pods, and how often it lost any.
  ByCalm hours{};
  ByCalm losses{};
  /// By the name of another target, of its losses while that one had pods.
  std::map<std::string, Company, std::less<>> company;
  /// Of the pods that it lost while it had more.
  Company contagion;
  /// When it last lost pods or had no room.
  Time calm_since{};
  /// `hours` runs to here.
  Time counted_until{};
  /// How long its pods take to turn Ready; 0 until one has been seen to.
  double start_seconds = 0;

  bool operator==(const Experience&) const = default;
};

}  // namespace ballast::api
