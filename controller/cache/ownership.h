#pragma once

#include <functional>
#include <unordered_map>

#include "api/obstacle.h"
#include "controller/record.h"

namespace ballast::controller {

using api::Obstacle;

/// Ties Balancers to the workloads they name and to those workloads' pods, and settles who owns each.
class Ownership {
 public:
  /// `wake` is told of each Balancer whose targets or pods have changed.
  Ownership(Workloads& workloads, PodIndex& pods, std::function<void(BalancerRecord&)> wake);

  /// Brings the record's workloads and memory into line with `targets`.
  void assign(BalancerRecord& record, const std::vector<api::Target>& targets);
  void workload_changed(const WorkloadKey& key);
  WorkloadRecord* find(const WorkloadKey& key);

  /// What keeps `record` from writing a workload that exists. Gives the workload an owner if it has none.
  Obstacle obstacle(WorkloadRecord& target, const Workload& workload, const BalancerRecord& record);
  /// The pods that the workload owns, of those that its own selector matches if it has one, or else the Balancer's.
  std::vector<std::span<const policy::Pod>> pods_of(const WorkloadRecord& target, BalancerRecord& record,
                                                    bool by_its_selector);

 private:
  PodIndex::Filter owned_by(const WorkloadRecord& target, const BalancerRecord& record) const;
  WorkloadRecord& join(BalancerRecord& record, const WorkloadKey& key);
  void leave(BalancerRecord& record, WorkloadRecord& target);
  void follow(WorkloadRecord& target);
  void wake_balancers(const WorkloadRecord& target) const;
  bool pods_match(const WorkloadRecord& target, const Workload& workload, const BalancerRecord& record);
  BalancerRecord* elect(const WorkloadRecord& target, const Workload& workload);

  Workloads& workloads_;
  PodIndex& pods_;
  std::function<void(BalancerRecord&)> wake_;
  std::unordered_map<WorkloadKey, WorkloadRecord, WorkloadKey::Hash> records_;
};

}  // namespace ballast::controller
