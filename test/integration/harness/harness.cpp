#include "test/integration/harness/harness.h"

#include <iostream>

namespace ballast::test {

ClusterTest::ClusterTest() : ClusterTest(ControlPlane::shared()) {}

ClusterTest::ClusterTest(const Strings& plane_options) : ClusterTest(std::make_shared<ControlPlane>(plane_options)) {}

ClusterTest::ClusterTest(std::shared_ptr<ControlPlane> control_plane)
    : Cluster(std::move(control_plane)), background_(plane().kubeconfig()) {
  const auto scheduler = plane().has_scheduler() ? local::Scheduler::kReal : local::Scheduler::kPlayed;
  background_.call(
      [&](kube::Client& client) { kubelet_ = std::make_unique<local::Kubelet>(client, name_space(), scheduler); });
}

ClusterTest::~ClusterTest() {
  if (HasFailure()) {
    std::cerr << try_kubectl({"get", "balancers", "-o", "yaml"}).out
              << try_kubectl({"get", "deployments,statefulsets,pods,pdb", "-o", "wide"}).out
              << try_kubectl({"get", "events", "--field-selector=involvedObject.kind=Balancer"}).out;
  }
  daemons_.clear();
  background_.call([this](kube::Client&) { kubelet_.reset(); });
}

Daemon& ClusterTest::start_daemon(const DaemonOptions& options) {
  Strings arguments{"run", "--kubeconfig", options.kubeconfig.empty() ? plane().kubeconfig() : options.kubeconfig};
  if (!options.all_namespaces) {
    arguments.push_back("--namespace=" + name_space());
  }
  return daemons_.emplace_back(concat(arguments, options.flags), options.environment);
}

void ClusterTest::set_zone(const std::string& name, const Zone& zone) {
  zones_[name] = zone;
  background_.call([this](kube::Client&) { kubelet_->set_zones(zones_); });
}

bool ClusterTest::balanced() {
  return eventually([this] {
    const Json web = get(kBalancers, "web");
    const Json summary = find_item(web, "/status/conditions", "type", "Ready");
    return text_at(summary, "/status") == "True" &&
           at(summary, "/observedGeneration") == at(web, "/metadata/generation");
  });
}

bool ClusterTest::settled(std::chrono::milliseconds quiet) {
  return eventually([&] { return holds([this, before = sizes()] { return sizes() == before; }, quiet); });
}

void ClusterTest::create_deployments(const Strings& names) {
  for (const std::string& name : names) {
    create(deployment(name));
  }
}

}  // namespace ballast::test
