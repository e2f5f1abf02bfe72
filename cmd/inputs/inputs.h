#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "api/balancer.h"
#include "api/capacity_pool.h"
#include "api/evacuation.h"
#include "cmd/inputs/manifests.h"
#include "controller/cache/workload.h"

namespace ballast::cmd {

/// The kinds in `apps` that `Inputs::workloads` holds.
inline constexpr auto kWorkloadKinds = std::to_array<std::string_view>({"Deployment", "ReplicaSet", "StatefulSet"});

template <typename Object>
struct Sourced {
  Object object;
  Source source;
};

/// Ballast's objects in some manifests, in the order of reading, after every check that needs no cluster.
struct Inputs {
  std::vector<Sourced<api::Balancer>> balancers;
  std::vector<Sourced<api::CapacityPool>> pools;
  std::vector<Sourced<api::Evacuation>> evacuations;
  /// Objects of other kinds.
  std::size_t skipped = 0;
  /// The Deployments, StatefulSets and ReplicaSets among them, as they would be created.
  std::map<controller::WorkloadKey, controller::Workload> workloads;
  /// The autoscalers among them that work out a number of pods, as `Kind/name`, by what they scale.
  std::map<controller::WorkloadKey, std::string> pod_counters;
  std::vector<Finding> findings;

  /// Unknown fields are errors here, and so is finding none of Ballast's objects.
  bool has_errors() const;
  /// Such as `2 Balancers`.
  std::string summary() const;
};

struct NamespaceChoice {
  /// For objects that name none.
  std::string name = "default";
  /// Whether it is an error to name another, as it is under kubectl's -n.
  bool enforced = false;
};

/// Is shown each manifest, of whatever kind.
using Onlooker = std::function<void(const Manifest&)>;

Inputs read_inputs(const ManifestFiles& files, const NamespaceChoice& choice = {}, const Onlooker& onlooker = {});

/// For work with no cluster, where a pool that is not in the input would freeze its claimants. Warns of each.
void drop_claims_on_absent_pools(Inputs& inputs);

/// Prints each finding to standard error.
void print_findings(const std::vector<Finding>& findings);

}  // namespace ballast::cmd
