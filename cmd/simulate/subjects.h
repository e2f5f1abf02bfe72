#pragma once

#include <boost/json/value.hpp>
#include <map>

#include "api/manifest/field.h"
#include "cmd/inputs/inputs.h"
#include "controller/sim/scenario.h"

namespace ballast::cmd {

/// The manifests of a simulation: its Balancers, and what is given of their workloads and disruption budgets.
class Subjects {
 public:
  /// Takes every manifest. `ns` is for those that name no namespace.
  void note(const Manifest& manifest, const std::string& ns);

  /// The Balancer as it was written.
  const boost::json::value& manifest_of(const api::ObjectKey& balancer) const { return balancers_.at(balancer); }
  /// A target's workload as its manifest has it, if it has one, with pods that the Balancer selects.
  sim::WorkloadSpec workload_for(const api::ObjectKey& balancer, const api::BalancerSpec& spec,
                                 const api::Target& target) const;
  /// Its pods' `terminationGracePeriodSeconds`, if its manifest gives one.
  std::optional<api::Duration> grace_of(const controller::WorkloadKey& workload) const;

  std::vector<controller::DisruptionBudget> budgets;
  /// Faults in the manifests of workloads and budgets.
  std::vector<Finding> findings;

 private:
  struct Given {
    sim::WorkloadSpec spec;
    std::optional<api::Duration> grace;
  };

  std::map<api::ObjectKey, boost::json::value> balancers_;
  std::map<controller::WorkloadKey, Given> workloads_;
};

/// A map of labels, all of which must match.
api::Selector read_label_map(const api::Field& field);

}  // namespace ballast::cmd
