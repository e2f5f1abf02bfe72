#pragma once

#include <compare>

#include "api/units.h"

// A target counts its replicas, and a service counts what they are worth. Only Worth turns one into the other.
namespace ballast::api {

inline constexpr std::int32_t kMaxUnits = 1000;

/// A part of `spec.replicas`, or a sum over targets.
class Units {
 public:
  constexpr Units() = default;
  constexpr explicit Units(std::int64_t count) : count_(count) {}

  constexpr std::int64_t count() const { return count_; }
  /// Itself, or none if it is negative.
  constexpr Units at_least_none() const { return Units(std::max<std::int64_t>(count_, 0)); }
  constexpr bool any() const { return count_ > 0; }

  constexpr Units operator-() const { return Units(-count_); }
  constexpr Units operator+(Units other) const { return Units(count_ + other.count_); }
  constexpr Units operator-(Units other) const { return *this + -other; }
  constexpr Units& operator+=(Units other) { return *this = *this + other; }
  constexpr Units& operator-=(Units other) { return *this = *this - other; }
  constexpr auto operator<=>(const Units&) const = default;

 private:
  std::int64_t count_ = 0;
};

/// What one replica of a target is worth.
struct Worth {
  std::int32_t units = 1;

  constexpr Units of(Replicas replicas) const { return Units(replicas * units); }
  /// The most replicas that are worth no more than `total`, and the fewest that are worth all of it.
  constexpr Replicas within(Units total) const { return total.at_least_none().count() / units; }
  constexpr Replicas covering(Units total) const { return within(total + overshoot()); }
  /// The most by which its replicas pass a total that they cover.
  constexpr Units overshoot() const { return Units(units - 1); }
  constexpr auto operator<=>(const Worth&) const = default;
};

}  // namespace ballast::api
