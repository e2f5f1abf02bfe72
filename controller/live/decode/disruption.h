#pragma once

#include <string_view>

#include "controller/cache/disruption_budget.h"
#include "controller/kube/wire/wire.h"
#include "policy/health/footing.h"

// Skims Nodes and PodDisruptionBudgets, as skim.h does other kinds.
namespace ballast::live {

/// Its views point into the object.
struct SkimmedNode {
  std::string_view name;
  policy::NodeMarks marks;
};

SkimmedNode skim_node(kube::RawObject node);
controller::DisruptionBudget skim_budget(kube::RawObject budget);

}  // namespace ballast::live
