#include "api/copies.h"

#include <gtest/gtest.h>
#include <boost/json/parse.hpp>

#include "api/manifest/balancer_json.h"

namespace ballast::api {
namespace {

/// With the Deployments `web` and `other`, the StatefulSet `db`, a copy of `web`, and then this target.
Balancer with_target(const std::string& target) {
  return read_balancer(boost::json::parse(R"({"metadata": {"name": "web"}, "spec": {"selector": {},
    "policy": {"policyName": "priority", "priorities": {"targetOrder": ["web"]}},
    "targets": [
      {"name": "web", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}},
      {"name": "other", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web-taken"}},
      {"name": "db", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}},
      {"name": "a", "copy": {"of": "web", "nodeSelector": {"zone": "a"}}}, )" +
                                          target + "]}}"));
}

TEST(Copies, AreNamedAfterTheOriginalAndLabelledByTheirNodes) {
  const Balancer balancer = with_target(R"({"name": "b", "copy": {"of": "web"},
    "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "mine"}})");
  EXPECT_EQ(balancer.problems, Problems{});
  EXPECT_EQ(balancer.spec.targets[3].workload, deployment_ref("web-a"));
  EXPECT_EQ(balancer.spec.targets[3].labels, (Labels{{"zone", "a"}}));
  EXPECT_EQ(balancer.spec.targets[4].workload.name, "mine");
  EXPECT_EQ(original_of(balancer.spec)->name, "web");
}

TEST(Copies, BadOnesAreNamedByField) {
  const std::vector<std::pair<std::string, std::string>> rows{
      {R"({"name": "b", "copy": {"of": "a"}})", R"(copy.of: "a" is itself a copy)"},
      {R"({"name": "b", "copy": {"of": "b"}})", R"(copy.of: "b" is itself a copy)"},
      {R"({"name": "b", "copy": {"of": "webb"}})", R"(copy.of: "webb" is no target; did you mean "web")"},
      {R"({"name": "b", "copy": {"of": ""}})", "copy.of: must name a target"},
      {R"({"name": "b", "copy": {}})", "copy.of: "},
      {R"({"name": "b", "copy": {"of": "db"}})",
       R"(copy.of: only an apps/v1 Deployment can be copied, not "StatefulSet/db")"},
      {R"({"name": "b", "copy": {"of": "other"}})", "copy.of: a Balancer has one original"},
      {R"({"name": "B", "copy": {"of": "web"}})", R"(name: the copy would be called "web-B")"},
      {R"({"name": ")" + std::string(60, 'b') + R"(", "copy": {"of": "web"}})", "name: the copy would be called"},
      {R"({"name": "taken", "copy": {"of": "web"}})", R"(scaleTargetRef: "Deployment/web-taken" is already)"},
      {R"({"name": "b", "copy": {"of": "web"}, "scaleTargetRef": {"kind": "Job", "name": "b"}})",
       "scaleTargetRef: a copy is an apps/v1 Deployment"},
      {R"({"name": "b", "copy": {"of": "web", "nodeSelector": {"zone": "a b"}}})", "copy.nodeSelector.zone: "},
      {R"({"name": "b", "copy": {"of": "web", "tolerations": {}}})", "copy.tolerations: "},
      {R"({"name": "b", "copy": {"of": "web", "patch": {"spec": {"initContainers": [{"name": "x", "image": "y"}]}}}})",
       "copy.patch.spec.initContainers[0].image: a patch may not set an image"}};
  for (const auto& [target, message] : rows) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "spec.targets[4]." + message,
                        describe(with_target(target).problems, Severity::kError));
  }
}

}  // namespace
}  // namespace ballast::api
