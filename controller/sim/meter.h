#pragma once

#include <map>
#include <optional>
#include <set>

#include "controller/sim/simulation.h"

namespace ballast::sim {

/// Adds up what each Balancer's pods cost from now on. A pod is paid for while it has a host.
class Meter {
 public:
  explicit Meter(Simulation& simulation);
  Meter(const Meter&) = delete;
  Meter& operator=(const Meter&) = delete;

  /// None if no target of the Balancer has had a cost.
  std::optional<double> spent_by(const api::ObjectKey& balancer);

 private:
  struct Account {
    api::ObjectKey payer;
    double price = 0;
    std::set<PodId> pods;
    Time settled{};
  };

  void follow(const api::Balancer& balancer);
  void note(const Pod& pod, bool exists);
  void settle(Account& account);

  Simulation& simulation_;
  std::map<const Workload*, Account> accounts_;
  std::map<api::ObjectKey, double> spent_;
};

}  // namespace ballast::sim
