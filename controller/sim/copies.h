#pragma once

#include <map>

#include "controller/copies/copier.h"
#include "controller/sim/cluster/cluster.h"

namespace ballast::sim {

/// A Deployment that takes part in releases, as its watch shows it.
policy::Deployment as_deployment(const WorkloadSpec& spec, const WorkloadState& state);

/// The API server's side of the controller's writes to copies.
class Copies {
 public:
  explicit Copies(Cluster& cluster) : cluster_(cluster) {}

  /// The pods of the original's present template will have this health in that copy, whatever they have elsewhere.
  void doom(const Workload& copy, Health health);
  controller::WriteResult apply(const controller::CopyWrite& write);

  /// Just before a write is applied.
  Listeners<const controller::CopyWrite&, const Workload&> on_write;

 private:
  void give(Workload& copy, const Workload& original, policy::Version version);

  Cluster& cluster_;
  /// By a copy's id and a version's hashes.
  std::map<std::pair<std::size_t, std::uint32_t>, Health> fates_;
  std::map<std::tuple<std::size_t, std::uint32_t, std::uint32_t>, std::uint32_t> revisions_;
};

}  // namespace ballast::sim
