#pragma once

#include "cmd/copies/session.h"

// Who sets a Deployment's size, before and after a Balancer does.
namespace ballast::cmd {

/// The tool that would put back `spec.FIELD` of this object, or fail on finding it changed; empty if none is seen.
std::string tool_managing(const boost::json::value& object, std::string_view field);

api::WorkloadRef balancer_ref(const std::string& name);
/// As it is written in an HPA.
std::string as_yaml(const api::WorkloadRef& ref);

struct Autoscaler {
  std::string name;
  /// The one that manages its `scaleTargetRef`.
  std::string tool;
};

std::vector<Autoscaler> autoscalers_of(Session& session, const api::WorkloadRef& workload);
/// Points the HPAs of one at the other.
void repoint(Session& session, const api::WorkloadRef& from, const api::WorkloadRef& to);

}  // namespace ballast::cmd
