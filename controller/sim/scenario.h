#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "api/capacity_pool.h"
#include "api/evacuation.h"
#include "controller/sim/cluster/fleet.h"
#include "controller/sim/cluster/objects.h"
#include "controller/sim/trace.h"

// What `ballast simulate` plays, as plain values. docs/reference/simulate.md describes the file.
namespace ballast::sim {

struct HostChoice {
  api::Selector selector;
  std::optional<std::size_t> rack;
  /// Narrows the choice to this many, drawn at random from those that are up.
  std::optional<api::Amount> count;

  /// Before any are drawn.
  std::vector<Id> candidates(const Fleet& fleet) const;
};

struct HostOutage {
  HostChoice hosts;
  /// Their Nodes are deleted, and do not merely turn unreachable.
  bool deleted = false;
};

struct HostReclaim {
  HostChoice hosts;
  /// They are drained for this long first.
  Duration notice{};
};

struct HostMaintenance {
  HostChoice hosts;
  Maintenance mode = Maintenance::kDraining;
};

struct Release {
  std::vector<WorkloadKey> workloads;
  Health health = Health::kCrashLoop;
};

/// The pods keep running, but none is Ready.
struct DependencyOutage {
  std::vector<WorkloadKey> workloads;
  /// They notice its start, and its end, over this long.
  Duration spread{};
};

struct PodQuota {
  /// Sorted. Any two quotas have the same workloads, or none in common.
  std::vector<WorkloadKey> workloads;
  Replicas pods = 0;
};

struct Refusal {
  std::vector<WorkloadKey> workloads;
  Admission admission;
};

struct Rivalry {
  std::vector<WorkloadKey> workloads;
  Rival rival;
};

struct DemandChange {
  std::vector<std::pair<api::ObjectKey, Replicas>> totals;
};

struct SpecChange {
  /// A spec with no `replicas` keeps the present total.
  std::vector<std::pair<api::ObjectKey, api::BalancerSpec>> specs;
};

struct Incident {
  Duration at{};
  /// It is undone after this long; a SpecChange never is.
  std::optional<Duration> lasts;
  std::optional<Duration> every;
  std::string description;
  std::variant<HostOutage, HostReclaim, HostMaintenance, Release, DependencyOutage, PodQuota, Refusal, Rivalry,
               DemandChange, SpecChange, api::EvacuationSpec>
      action;
};

struct Scenario {
  FleetSpec fleet;
  std::vector<WorkloadSpec> workloads;
  std::vector<std::pair<api::ObjectKey, api::BalancerSpec>> balancers;
  std::vector<std::pair<std::string, api::PoolSpec>> pools;
  std::vector<controller::DisruptionBudget> budgets;
  bool watches_nodes = true;
  std::vector<Incident> incidents;
  Duration duration{};
  /// Each of its zones is a group of the fleet, with one slot on each host.
  Trace trace;
};

}  // namespace ballast::sim
