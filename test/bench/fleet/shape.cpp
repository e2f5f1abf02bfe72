#include "test/bench/fleet/shape.h"

#include <fmt/format.h>

#include <cstdio>
#include <stdexcept>

namespace ballast::bench {
namespace {

/// Replaces each `$` in `form` with the next value.
template <typename... Values>
std::string fill(std::string_view form, const Values&... values) {
  std::string text;
  for (const std::string& value : {fmt::to_string(values)...}) {
    const std::size_t blank = form.find('$');
    text.append(form.substr(0, blank)).append(value);
    form.remove_prefix(blank + 1);
  }
  return text.append(form);
}

constexpr std::string_view kPodSpec = R"({"containers": [
  {"name": "web", "image": "registry.example/shop/web:2.14.7", "args": ["--port=8080", "--config=/etc/web/web.yaml"],
   "ports": [{"name": "http", "containerPort": 8080}],
   "env": [{"name": "LOG_LEVEL", "value": "info"}, {"name": "DATABASE_URL", "value": "postgres://db.example:5432/shop"},
           {"name": "POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
   "resources": {"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"memory": "512Mi"}},
   "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8080}},
   "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8080}}},
  {"name": "proxy", "image": "registry.example/mesh/proxy:1.31.2",
   "env": [{"name": "UPSTREAM", "value": "127.0.0.1:8080"}],
   "resources": {"requests": {"cpu": "50m", "memory": "64Mi"}}}]})";

constexpr std::string_view kCondition = R"({"type": "$", "status": "True", "lastTransitionTime": "$"})";
constexpr std::string_view kContainerStatus = R"({"name": "$", "ready": true, "started": true, "restartCount": 0,
  "image": "registry.example/shop/web:2.14.7", "state": {"running": {"startedAt": "$"}},
  "imageID": "registry.example/shop/web@sha256:7d865e959b2466918c9863afca942d0fb89d7c9ac0c99bafc3749504ded97730",
  "containerID": "containerd://b5bb9d8014a0f9b1d61e21e796d78dccdf1352f23cd32812f4850b878ae4944c"})";
constexpr std::string_view kLongAgo = "2024-01-01T00:00:00Z";

std::string name_of(int service) { return fmt::format("s{}", service); }
std::string name_of(TargetId id) { return fmt::format("s{}-t{}", id.service, id.target); }
std::string name_of(PodId pod) { return fmt::format("{}-r{}-{}", name_of(pod.of), pod.revision, pod.number); }

std::string node_name(int node) { return fmt::format("{}{}", kNodeMark, node); }

std::string labels_of(TargetId id) { return fill(R"("app": "$", "zone": "t$")", name_of(id.service), id.target); }
std::string is_one_of(std::string_view key, std::string_view value) {
  return fill(R"({"key": "$", "operator": "In", "values": ["$"]})", key, value);
}

/// One text for each number below `count`, with commas between.
template <typename Describe>
std::string joined(int count, Describe describe) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    text += (number > 0 ? "," : "") + describe(number);
  }
  return text;
}

kube::Request create(std::string path, std::string body) {
  return {.verb = kube::Verb::kPost, .path = std::move(path), .body = std::move(body), .accept = kube::kMetadataOnly};
}

}  // namespace

std::string Shape::to_string() const {
  return fmt::format("{} Balancers in {} namespaces, {} targets each, {} pods on {} nodes{}{}{}", balancers, namespaces,
                     targets, pods(), nodes(), strays > 0 ? fmt::format(", {} services with no Balancer", strays) : "",
                     expressions ? ", selectors of expressions" : "",
                     unique_labels ? ", no two pods' labels alike" : "");
}

std::string Shape::namespace_of(int service) const { return fmt::format("{}-{}", kFleetMark, service % namespaces); }

std::string Shape::path(int service, std::string_view subresource) const {
  return kBalancers.path(namespace_of(service), name_of(service), subresource);
}

std::string Shape::path(TargetId target, std::string_view subresource) const {
  return kDeployments.path(namespace_of(target.service), name_of(target), subresource);
}

std::string Shape::path(PodId pod, std::string_view subresource) const {
  return kPods.path(namespace_of(pod.of.service), name_of(pod), subresource);
}

kube::Request Shape::create_balancer(int service) const {
  const std::string name = name_of(service);
  const auto target = [&](int number) {
    return fill(R"({"name": "t$", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "$"}})",
                number, name_of(TargetId{service, number}));
  };
  return create(
      kBalancers.path(namespace_of(service)),
      fill(R"({"apiVersion": "balancer.x-k8s.io/v1alpha1", "kind": "Balancer", "metadata": {"name": "$"},
                  "spec": {"replicas": $, "selector": {$}, "targets": [$], "policy": {"policyName": "proportional",
                  "proportions": {"targetProportions": {$}}, "fallback": {"startupTimeoutSeconds": $}}}})",
           name, targets * pods_per_target,
           expressions ? fill(R"("matchExpressions": [$])", is_one_of("app", name))
                       : fill(R"("matchLabels": {"app": "$"})", name),
           joined(targets, target), joined(targets, [](int n) { return fill(R"("t$": 1)", n); }), kNoTimeout.count()));
}

kube::Request Shape::create_budget(int service) const {
  return create(
      kBudgets.path(namespace_of(service)),
      fill(R"({"metadata": {"name": "$"}, "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "$"}}}})",
           name_of(service), name_of(service)));
}

kube::Request Shape::create_node(int node) const {
  const auto label = [&](int n) { return fill(R"("example.com/label-$": "value-$")", n, node % (n + 1)); };
  const auto image = [](int n) {
    return fill(
        R"({"names": ["registry.example/shop/app-$@sha256:$", "registry.example/shop/app-$:2.14.7"], "sizeBytes": 81234567})",
        n, std::string(64, 'a'), n);
  };
  return create(kNodes.path(),
                fill(R"({"metadata": {"name": "$", "labels": {"zone": "t$", $}}, "status": {"images": [$]}})",
                     node_name(node), node / nodes_per_zone, joined(19, label), joined(50, image)));
}

kube::Request Shape::create_deployment(TargetId target) const {
  const std::string selector =
      expressions ? fill(R"("matchExpressions": [$, $, {"key": "canary", "operator": "DoesNotExist"}])",
                         is_one_of("zone", fill("t$", target.target)), is_one_of("app", name_of(target.service)))
                  : fill(R"("matchLabels": {$})", labels_of(target));
  return create(
      kDeployments.path(namespace_of(target.service)),
      fill(R"({"metadata": {"name": "$"}, "spec": {"replicas": $, "selector": {$},
                  "template": {"metadata": {"labels": {$}}, "spec": {"nodeSelector": {"zone": "t$"}, $}}})",
           name_of(target), pods_per_target - 1, selector, labels_of(target), target.target, kPodSpec.substr(1)));
}

kube::Request Shape::create_pod(PodId pod) const {
  const std::string owner = fill("$-r$", name_of(pod.of), pod.revision);
  const std::string own_labels = fill(
      R"(, "statefulset.kubernetes.io/pod-name": "$", "apps.kubernetes.io/pod-index": "$")", name_of(pod), pod.number);
  const int node =
      (pod.of.target * nodes_per_zone) + (((pod.of.service * pods_per_target) + pod.number) % nodes_per_zone);
  const std::string spec = fill(R"({"nodeName": "$", $)", node_name(node), kPodSpec.substr(1));
  return create(
      kPods.path(namespace_of(pod.of.service)),
      fill(R"({"metadata": {"name": "$", "labels": {$, "pod-template-hash": "r$"$}, "ownerReferences": [
                  {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "$", "uid": "$", "controller": true}]},
                  "spec": $})",
           name_of(pod), labels_of(pod.of), pod.revision, unique_labels ? own_labels : "", owner, owner, spec));
}

kube::Request Shape::make_ready(PodId pod) const {
  static const std::string status =
      fill(R"({"status": {"phase": "Running", "podIP": "10.1.2.3", "hostIP": "10.0.0.1", "startTime": "$",
        "conditions": [$, $, $, $], "containerStatuses": [$, $]}})",
           kLongAgo, fill(kCondition, "Initialized", kLongAgo), fill(kCondition, "Ready", kLongAgo),
           fill(kCondition, "ContainersReady", kLongAgo), fill(kCondition, "PodScheduled", kLongAgo),
           fill(kContainerStatus, "proxy", kLongAgo), fill(kContainerStatus, "web", kLongAgo));
  return merge_patch(path(pod, "status"), status);
}

kube::Request Shape::delete_pod(PodId pod) const { return delete_at_once(path(pod)); }

kube::Request Shape::scale(TargetId target, int size) const {
  return {.verb = kube::Verb::kPut,
          .path = path(target, "scale"),
          .body = fill(R"({"metadata": {"name": "$"}, "spec": {"replicas": $}})", name_of(target), size),
          .accept = kube::kProtobufOrJson};
}

kube::Request Shape::resize(int service, int size) const {
  return merge_patch(path(service), fill(R"({"spec": {"replicas": $}})", targets * size));
}

TargetId target_named(std::string_view name) {
  TargetId id;
  if (std::sscanf(std::string(name).c_str(), "s%d-t%d", &id.service, &id.target) != 2) {
    throw std::runtime_error(fmt::format("{} is no part of the fleet", name));
  }
  return id;
}

kube::Request evacuate_first_zone() {
  return create(kEvacuations.path(), R"({"apiVersion": "balancer.x-k8s.io/v1alpha1", "kind": "Evacuation",
    "metadata": {"name": "t0"}, "spec": {"targets": {"matchLabels": {"zone": "t0"}}}})");
}

std::string node_path(int node, std::string_view subresource) { return kNodes.path({}, node_name(node), subresource); }

kube::Request delete_at_once(std::string path) {
  return {.verb = kube::Verb::kDelete,
          .path = std::move(path),
          .query = {{"gracePeriodSeconds", "0"}},
          .accept = kube::kProtobufOrJson};
}

kube::Request merge_patch(std::string path, std::string body) {
  return {.verb = kube::Verb::kPatch,
          .path = std::move(path),
          .body = std::move(body),
          .content_type = kube::kMergePatch,
          .accept = kube::kMetadataOnly};
}

kube::Request annotate(std::string path) {
  return merge_patch(std::move(path), fill(R"({"metadata": {"annotations": {"touched": "$"}}})",
                                           kube::Clock::now().time_since_epoch().count()));
}

kube::Request set_running(const std::string& pod_path, bool running) {
  return merge_patch(pod_path + "/status", fill(R"({"status": {"phase": "$"}})", running ? "Running" : "Pending"));
}

}  // namespace ballast::bench
