#include "test/integration/harness/nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <stdexcept>

namespace ballast::test {

Json budget(std::string_view limit, const std::string& name) {
  return yaml(fmt::format(R"(
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{name: {0}}}
spec:
  selector: {{matchLabels: {{app: {0}}}}}
  {1}
)",
                          name, limit));
}

void NodeTest::add_node(const std::string& name, const NodePlan& plan) {
  const Json node = yaml(fmt::format(R"(
metadata:
  name: "{0}"
  labels: {{zone: "{1}", kubernetes.io/hostname: "{0}"}}
status:
  capacity: {{pods: "{2}", cpu: "1000", memory: 1000Gi}}
)",
                                     name, plan.zone, plan.room));
  call({.verb = kube::Verb::kPost,
        .path = kNodes.path(),
        .body = boost::json::serialize(merged(node, "metadata: {labels: " + plan.labels + "}"))});
  // Admission taints a new node as not ready, until the lifecycle controller has seen a heartbeat.
  if (!eventually([&] { return at(call({.path = kNodes.path({}, name)}), "/spec/taints").is_null(); })) {
    throw std::runtime_error("node " + name + " did not turn Ready");
  }
}

void NodeTest::add_nodes(const Strings& zones, int count, int room) {
  for (const std::string& zone : zones) {
    for (int number = 1; number <= count; ++number) {
      add_node(fmt::format("{}-{}", zone, number), {.zone = zone, .room = room});
    }
  }
}

void NodeTest::patch_node(const std::string& name, std::string_view changes) {
  call({.verb = kube::Verb::kPatch,
        .path = kNodes.path({}, name),
        .body = boost::json::serialize(yaml(changes)),
        .content_type = kube::kMergePatch});
}

void NodeTest::delete_node(const std::string& name) {
  call({.verb = kube::Verb::kDelete, .path = kNodes.path({}, name)});
}

void NodeTest::silence(const std::string& node, bool silent) {
  patch_node(node,
             fmt::format("metadata: {{annotations: {{{}: {}}}}}", local::kSilentAnnotation, silent ? "''" : "null"));
}

std::unique_ptr<Process> NodeTest::start_drain(const std::string& node) {
  return std::make_unique<Process>(kubectl_command({"drain", node}));
}

Strings NodeTest::serving_nodes(const std::string& selector) {
  Strings nodes;
  for (const Json& pod : list(kPods, selector)) {
    if (serves(pod)) {
      nodes.push_back(text_at(pod, "/spec/nodeName"));
    }
  }
  std::ranges::sort(nodes);
  return nodes;
}

}  // namespace ballast::test
