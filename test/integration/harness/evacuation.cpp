#include "test/integration/harness/evacuation.h"

#include <fmt/core.h>

namespace ballast::test {

Json evacuation_status(Cluster& cluster, const std::string& name) {
  const kube::Response response = cluster.send({.path = kEvacuations.path({}, name)});
  return response.ok() ? at(yaml(response.body), "/status") : Json();
}

LocalEvacuation::LocalEvacuation(Cluster& cluster, const std::string& labels, const std::string& changes)
    : cluster_(cluster) {
  const Json object = yaml(fmt::format(R"(
apiVersion: balancer.x-k8s.io/v1alpha1
kind: Evacuation
metadata: {{name: {0}}}
spec: {{targets: {{matchLabels: {{{1}}}}}, namespaces: [{0}]}}
)",
                                       cluster_.name_space(), labels));
  cluster_.apply(text_at(merged(object, "spec: " + changes), ""));
}

LocalEvacuation::~LocalEvacuation() {
  cluster_.send({.verb = kube::Verb::kDelete, .path = kEvacuations.path({}, cluster_.name_space())});
}

}  // namespace ballast::test
