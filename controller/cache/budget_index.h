#pragma once

#include <functional>
#include <memory>
#include <span>

#include "controller/cache/disruption_budget.h"
#include "controller/record.h"

namespace ballast::controller {

/// The disruption budgets that an unready replica uses up, and the targets that each covers.
class BudgetIndex {
 public:
  /// `on_change` is told of a budget that has come or gone, and of both forms of one that was edited.
  explicit BudgetIndex(std::function<void(const DisruptionBudget&)> on_change);
  ~BudgetIndex();

  /// Keeps none that is a fixed minimum, or that selects no pod.
  void put(DisruptionBudget budget);
  void erase(const api::ObjectKey& key);
  /// These two enclose a list: `sweep` erases the budgets that have not been put since `mark`.
  void mark();
  void sweep();

  /// Sets the budget in the view of each of a Balancer's targets.
  void annotate(const BalancerRecord& record, const Workloads& workloads, PodIndex& pods,
                std::span<policy::TargetView> views) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ballast::controller
