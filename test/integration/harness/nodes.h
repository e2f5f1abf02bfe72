#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "test/integration/harness/harness.h"

namespace ballast::test {

inline const kube::Resource kNodes{"", "v1", "nodes"};
inline const kube::Resource kBudgets{"policy", "v1", "poddisruptionbudgets"};

struct NodePlan {
  /// Its label `zone`, by which the workload of that name picks it.
  std::string zone;
  /// How many pods fit, terminating ones included.
  int room = 110;
  /// More labels, in YAML.
  std::string labels = "{}";
};

/// The PodDisruptionBudget `name`, over the pods of that app. `limit` is such as `minAvailable: 3`.
Json budget(std::string_view limit, const std::string& name = "web");

/// A private control plane with Nodes, the real scheduler, and the controllers of nodes and budgets. Only the kubelet
/// is played. A zone's delays and health apply as ever; its room is that of its nodes.
class NodeTest : public ClusterTest {
 protected:
  explicit NodeTest(const Strings& plane_options = {}) : ClusterTest(concat({"--nodes"}, plane_options)) {}

  /// Returns once pods can be scheduled on it.
  void add_node(const std::string& name, const NodePlan& plan);
  /// ZONE-1 to ZONE-`count`, for each zone.
  void add_nodes(const Strings& zones, int count, int room = 110);
  /// A merge patch in YAML, such as `spec: {unschedulable: true}`.
  void patch_node(const std::string& name, std::string_view changes);
  void delete_node(const std::string& name);
  /// Stops or resumes its heartbeats and its pods' statuses.
  void silence(const std::string& node, bool silent = true);

  /// A real `kubectl drain`, which tries a held eviction again every 5 seconds.
  std::unique_ptr<Process> start_drain(const std::string& node);
  /// Whether one ends well within the tests' patience.
  [[nodiscard]] bool drain(const std::string& node) { return start_drain(node)->wait(kPatience) == 0; }

  /// The node of each pod that serves, sorted.
  Strings serving_nodes(const std::string& selector = "app=web");
};

}  // namespace ballast::test
