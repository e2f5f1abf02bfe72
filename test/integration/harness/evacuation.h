#pragma once

#include <string>

#include "test/integration/harness/cluster.h"

namespace ballast::test {

inline const kube::Resource kEvacuations{"balancer.x-k8s.io", "v1alpha1", "evacuations"};

/// The stored status; null if there is no such Evacuation.
Json evacuation_status(Cluster& cluster, const std::string& name);

/// An Evacuation that is named for the test's namespace and confined to it, for as long as this lasts.
class LocalEvacuation {
 public:
  /// `labels` is such as `zone: a`, and `changes` a merge patch on the spec.
  LocalEvacuation(Cluster& cluster, const std::string& labels, const std::string& changes = "{}");
  ~LocalEvacuation();

  Json status() const { return evacuation_status(cluster_, cluster_.name_space()); }
  /// That of its Ready condition.
  std::string reason() const { return text_at(status(), "/conditions/0/reason"); }

 private:
  Cluster& cluster_;
};

}  // namespace ballast::test
