#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "controller/kube/client.h"
#include "test/integration/harness/control_plane.h"
#include "test/integration/harness/objects.h"

namespace ballast::test {

/// A namespace of a control plane, as its admin sees it. Calls wait for their answer and throw std::runtime_error
/// if it is a failure, but for `send` and `try_kubectl`. Cluster-wide objects need kubectl or `send`.
class Cluster {
 public:
  /// Creates the namespace, and deletes it on destruction.
  explicit Cluster(std::shared_ptr<ControlPlane> plane);
  ~Cluster();

  const ControlPlane& plane() const { return *plane_; }
  const std::string& name_space() const { return name_space_; }

  kube::Response send(kube::Request request) { return client_.fetch(std::move(request)); }
  /// The collection is guessed from the object's kind.
  Json create(const Json& object);
  /// Null if there is no such object.
  Json get(const kube::Resource& resource, const std::string& name, std::string_view subresource = {});
  /// In order of name.
  std::vector<Json> list(const kube::Resource& resource, const std::string& selector = {});
  /// `changes` is a merge patch in YAML, such as `spec: {replicas: 3}`.
  Json patch(const kube::Resource& resource, const std::string& name, std::string_view changes,
             std::string_view subresource = {});
  void remove(const kube::Resource& resource, const std::string& name);

  /// Returns its standard output, less the last newline.
  std::string kubectl(const Strings& arguments, const std::string& input = {});
  Outcome try_kubectl(const Strings& arguments, const std::string& input = {});
  /// `kubectl apply` of a YAML or JSON stream.
  void apply(const std::string& manifests) { kubectl({"apply", "--validate=false", "-f", "-"}, manifests); }
  /// Applies CRDs, and waits until they are served.
  void install_crds(const std::string& manifests);
  /// The path of a kubeconfig for a new service account whose Role has these rules, a YAML list. Role, binding and
  /// account are all called `name`.
  std::string account(const std::string& name, std::string_view rules);

  /// `spec.replicas` of each Deployment, then each StatefulSet, by name: `6/4`.
  std::string sizes();
  /// `spec.replicas` of one Deployment or StatefulSet.
  int size(const std::string& name, const kube::Resource& kind = kDeployments) {
    return number_at(get(kind, name), "/spec/replicas");
  }
  /// The Ready pods that are not terminating.
  int ready(const std::string& selector = "app=web");
  /// A condition of a Balancer; null if it has none of that type.
  Json condition(std::string_view type, const std::string& balancer_name = "web");
  /// An entry of a Balancer's `status.targets`; null if there is none.
  Json target_status(std::string_view target, const std::string& balancer_name = "web");
  /// The namespace's Events about a Balancer, one `REASON: MESSAGE` a line.
  std::string events(const std::string& balancer_name = "web");

 protected:
  Json call(kube::Request request);
  Strings kubectl_command(const Strings& arguments) const;

 private:
  std::shared_ptr<ControlPlane> plane_;
  kube::Loop loop_;
  kube::Client client_;
  std::string name_space_;
};

bool serves(const Json& pod);

}  // namespace ballast::test
