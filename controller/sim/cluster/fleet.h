#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/selector.h"
#include "controller/sim/random.h"

namespace ballast::sim {

inline constexpr std::string_view kZoneLabel = "topology.kubernetes.io/zone";

/// Hosts that are alike.
struct HostGroup {
  std::string zone;
  std::size_t count = 0;
  /// How many pods each host holds.
  Replicas slots = 1;
  /// How long a pod stays Pending once it has a host.
  Duration start_delay{};
  /// The zone's label is added to these.
  api::Labels labels;
  /// A node autoscaler holds the last of the hosts back, and supplies them this long after pods have found no room. A
  /// reclaimed host goes back to it.
  std::optional<Duration> supply_delay;
  std::size_t held_back = 0;
};

/// Hosts are numbered from 0 through the groups in order. Host i is in rack i / hosts_per_rack.
struct FleetSpec {
  std::vector<HostGroup> groups;
  std::size_t hosts_per_rack = 20;
};

enum class Maintenance : std::uint8_t {
  kNone,
  /// Used only when no other host has room.
  kScheduled,
  /// It takes no new pods, and keeps those that it has.
  kCordoned,
  /// Its pods are evicted as their budgets allow. It is Drained once they have gone.
  kDraining,
  kDrained,
};

enum class Supply : std::uint8_t { kPresent, kHeldBack, kOrdered };

struct Host {
  std::size_t group = 0;
  Replicas free_slots = 0;
  Maintenance maintenance = Maintenance::kNone;
  Supply supply = Supply::kPresent;
  /// It is down until then.
  Time available_at{};
  /// Whether its Node is deleted while it is down.
  bool removed = false;
  /// Whether a drain is to try its evictions again.
  bool eviction_due = false;
  /// How far its clock is ahead.
  Duration skew{};
};

/// The hosts, and which of their slots are taken.
class Fleet {
 public:
  /// Throws std::invalid_argument if `hosts_per_rack` is 0.
  explicit Fleet(FleetSpec spec);

  std::size_t size() const { return hosts_.size(); }
  Host& host(Id id) { return hosts_[id]; }
  const Host& host(Id id) const { return hosts_[id]; }
  const HostGroup& group_of(Id id) const { return spec_.groups[hosts_[id].group]; }
  std::size_t group_count() const { return spec_.groups.size(); }
  std::size_t rack_of(Id id) const { return id / spec_.hosts_per_rack; }

  std::vector<Id> matching(const api::Selector& selector) const;
  std::vector<Id> in_zone(const std::string& zone) const;

  /// Takes up to `count` slots on `hosts`, spread at random, and returns the host of each.
  std::vector<Id> reserve(Random& random, std::span<const Id> hosts, std::size_t count, Time now);

 private:
  FleetSpec spec_;
  std::vector<Host> hosts_;
};

api::Selector zone_selector(const std::string& zone);

}  // namespace ballast::sim
