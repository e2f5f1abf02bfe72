#pragma once

#include <boost/json/fwd.hpp>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "api/balancer.h"

// Many Balancers at a glance. `ballast status` and `ballast ui` both draw this.
namespace ballast::cmd {

using BalancerMap = std::map<api::ObjectKey, api::Balancer>;

/// Worst first.
enum class Standing : std::uint8_t {
  kDown,
  kShort,
  kStalled,
  kContested,
  kUnknown,
  kCovered,
  kMoving,
  kPaused,
  kHealthy,
};

std::string_view to_string(Standing standing);
inline bool is_problem(Standing standing) { return standing <= Standing::kCovered; }

/// Such as `4/6`, or `4/6 units`.
std::string fraction(api::Replicas ready, api::Replicas wanted, bool in_units);

/// Replicas of one target or of many.
struct PodCounts {
  api::Replicas desired = 0;
  api::Replicas ready = 0;
  api::Replicas starting = 0;
  /// Failing ones too.
  api::Replicas stuck = 0;

  PodCounts() = default;
  explicit PodCounts(const api::TargetStatus& target) { add(target); }

  void add(const api::TargetStatus& target);
  api::Replicas size() const { return ready + starting + stuck; }
};

/// One Balancer in a line. It refers to the Balancer.
struct Glance {
  const api::Balancer* balancer = nullptr;
  Standing standing = Standing::kHealthy;
  PodCounts pods;
  /// When its trouble or its move began.
  std::optional<api::Time> since;
  /// Whether an incident has left it short.
  bool lacking = false;
  std::string note;

  /// Such as `4/6`.
  std::string ready_of_wanted() const;
};

Glance glance_at(const api::Balancer& balancer);
/// Worst first, and of those alike, the one that lacks the largest part of its replicas.
std::vector<Glance> fleet_of(const BalancerMap& balancers);
/// Such as `50 Balancers: 1 down, 49 covered. 441 of 450 replicas Ready.`
std::string summary_of(std::span<const Glance> fleet);

/// The targets that have one value of a label.
struct LabelSum {
  /// None for those that lack the label.
  std::optional<std::string> value;
  std::size_t balancers = 0;
  /// Those of them with such a target that cannot run its share, or has lost pods that the service lacks.
  std::size_t troubled = 0;
  PodCounts pods;
  /// Causes, substitutes and drains, with how many of each.
  std::string note;
};

/// Those in trouble first. A key may leave out its prefix.
std::vector<LabelSum> sum_by(std::span<const Glance> fleet, std::string_view key);
/// The keys that any target has, sorted.
std::vector<std::string> label_keys(std::span<const Glance> fleet);

boost::json::object to_json(const PodCounts& pods);
boost::json::array to_json(std::span<const LabelSum> sums);

}  // namespace ballast::cmd
