#pragma once

#include <chrono>
#include <string>

#include "controller/kube/client.h"

// The fleet's objects. A service is a Balancer, its Deployments and their pods, and is known by its number.
namespace ballast::bench {

inline const kube::Resource kBalancers{"balancer.x-k8s.io", "v1alpha1", "balancers"};
inline const kube::Resource kEvacuations{"balancer.x-k8s.io", "v1alpha1", "evacuations"};
inline const kube::Resource kDeployments{"apps", "v1", "deployments"};
inline const kube::Resource kPods{"", "v1", "pods"};
inline const kube::Resource kNodes{"", "v1", "nodes"};
inline const kube::Resource kBudgets{"policy", "v1", "poddisruptionbudgets"};

/// Begins the name of every namespace and node. An object's first is in its own metadata.
inline constexpr std::string_view kFleetMark = "fleet0000";
inline constexpr std::string_view kNodeMark = "fleet0000-n";
/// Longer than any run, so that nothing is stuck until a phase wants it to be.
inline constexpr std::chrono::seconds kNoTimeout = std::chrono::hours(24 * 365);

struct TargetId {
  int service = 0;
  int target = 0;
};

struct PodId {
  TargetId of;
  int number = 0;
  /// The version of its template. The fleet's own pods have 0; the others come and go.
  int revision = 0;
};

struct Shape {
  int balancers = 1000;
  int namespaces = 20;
  int targets = 3;
  int pods_per_target = 10;
  /// The targets of one number share a zone.
  int nodes_per_zone = 500;
  /// Further services, with no Balancer.
  int strays = 0;
  bool expressions = false;
  bool unique_labels = false;

  /// The last service has Deployments and nothing else.
  int spare() const { return balancers + strays; }
  int pods() const { return spare() * targets * pods_per_target; }
  int nodes() const { return targets * nodes_per_zone; }
  TargetId nth_target(int n) const { return {.service = n / targets, .target = n % targets}; }
  PodId nth_pod(int n) const { return {.of = nth_target(n / pods_per_target), .number = n % pods_per_target}; }
  std::string to_string() const;

  std::string namespace_of(int service) const;
  std::string path(int service, std::string_view subresource = {}) const;
  std::string path(TargetId target, std::string_view subresource = {}) const;
  std::string path(PodId pod, std::string_view subresource = {}) const;

  kube::Request create_balancer(int service) const;
  kube::Request create_budget(int service) const;
  /// Nodes are numbered zone by zone.
  kube::Request create_node(int node) const;
  kube::Request create_deployment(TargetId target) const;
  kube::Request create_pod(PodId pod) const;
  kube::Request make_ready(PodId pod) const;
  kube::Request delete_pod(PodId pod) const;
  kube::Request scale(TargetId target, int size) const;
  /// Edits `spec.replicas` so that each of the service's targets should have `size`.
  kube::Request resize(int service, int size) const;
};

/// The target that a Deployment or a pod belongs to.
TargetId target_named(std::string_view name);

kube::Request evacuate_first_zone();
std::string node_path(int node, std::string_view subresource = {});
/// With no grace, since there is no kubelet to end one.
kube::Request delete_at_once(std::string path);
kube::Request merge_patch(std::string path, std::string body);
/// A change that means nothing to any controller.
kube::Request annotate(std::string path);
/// `pod_path` is a pod's, with no subresource.
kube::Request set_running(const std::string& pod_path, bool running);

}  // namespace ballast::bench
