#include "cmd/copies/layout.h"

#include <gtest/gtest.h>

#include "api/manifest/balancer_json.h"
#include "cmd/copies/handover.h"
#include "controller/kube/yaml/yaml.h"

namespace ballast::cmd {
namespace {

boost::json::value yaml(const std::string& text) { return kube::read_yaml(text).front().value; }

boost::json::value deployment(const std::string& name = "web", const std::string& spec = "replicas: 12") {
  return yaml("{metadata: {name: " + name + ", namespace: shop}, spec: {selector: {matchLabels: {app: web}}, " + spec +
              "}}");
}

std::string error_of(const boost::json::value& original, const std::vector<std::string>& by) try {
  std::vector<Axis> axes = parse_axes(by);
  fill_from_nodes(axes, original, {});
  balancer_over(original, axes);
  return {};
} catch (const std::runtime_error& error) {
  return error.what();
}

TEST(Adopt, MakesACopyForEachCombinationOfValues) {
  const boost::json::value original = deployment("web", "replicas: 12, template: {spec: {nodeSelector: {os: linux}}}");
  std::vector<Axis> axes = parse_axes({"zone", "type=ON_DEMAND:30,spot:70"});
  const std::vector<api::Labels> nodes{
      {{"os", "linux"}, {"zone", "b"}}, {{"os", "linux"}, {"zone", "a"}}, {{"os", "windows"}, {"zone", "c"}}};
  fill_from_nodes(axes, original, nodes);
  const api::Balancer balancer = api::read_balancer(balancer_over(original, axes));
  EXPECT_EQ(balancer.problems, api::Problems{});
  EXPECT_EQ(balancer.spec.replicas, 12);
  EXPECT_EQ(balancer.spec.policy.group_by, "zone");
  const decltype(api::Proportions::weights) weights{
      {"a-on-demand", 30}, {"a-spot", 70}, {"b-on-demand", 30}, {"b-spot", 70}};
  EXPECT_EQ(balancer.spec.policy.proportions->weights, weights);
  EXPECT_EQ(balancer.spec.targets[1].workload.name, "web-a-on-demand");
  EXPECT_EQ(balancer.spec.targets[1].copy->node_selector, (api::Labels{{"type", "ON_DEMAND"}, {"zone", "a"}}));
}

TEST(Adopt, LeavesTheOriginalMoreReplicasThanMayBeUnavailable) {
  for (const auto& [rolling, least] : {std::pair{"", 1},
                                       {"maxUnavailable: 0", 1},
                                       {"maxUnavailable: 2", 3},
                                       {"maxUnavailable: 50%", 1},
                                       {"maxSurge: 0", 2},
                                       {"maxUnavailable: 12", 1},
                                       {"maxUnavailable: 100%", 1}}) {
    const auto original = deployment("web", std::string("replicas: 12, strategy: {rollingUpdate: {") + rolling + "}}");
    EXPECT_EQ(api::read_balancer(balancer_over(original, parse_axes({"zone=a"}))).spec.targets[0].min_replicas, least)
        << rolling;
  }
}

TEST(Adopt, FindsTheValuesThatNoNodeHas) {
  const std::vector<api::Labels> nodes{{{"type", "spot"}, {"zone", "a"}}};
  EXPECT_EQ(unknown_values(parse_axes({"zone=a,spot", "type=spot"}), nodes), std::vector<std::string>{"zone=spot"});
}

TEST(Adopt, NamesWhatIsWrongWithItsInput) {
  const std::vector<std::tuple<boost::json::value, std::vector<std::string>, std::string>> rows{
      {deployment(), {}, "--by is required"},
      {deployment(), {"zone=a,,b"}, "is empty"},
      {deployment(), {"zone=a:1,b"}, "a weight, or none"},
      {deployment(), {"zone=a:x"}, "whole number"},
      {deployment(), {"zone=a:0"}, "weight is 0"},
      {deployment(), {"zone=a,a"}, "names two targets"},
      {deployment(), {"zone=a", "zone=b"}, "twice"},
      {deployment(), {"no key=a"}, "no key"},
      {deployment(), {"zone"}, "no node"},
      {deployment(std::string(62, 'w')), {"zone=a"}, "at most 63"},
      {deployment("web", "replicas: 0"), {"zone=a"}, "no replicas"},
      {deployment("web", "replicas: 1, strategy: {type: Recreate}"), {"zone=a"}, "Recreate"}};
  for (const auto& [original, by, part] : rows) {
    EXPECT_PRED_FORMAT2(testing::IsSubstring, part, error_of(original, by));
  }
}

TEST(Adopt, TellsAToolsFieldFromOneThatWasSetByHand) {
  const auto tool = [](const std::string& entry) {
    return tool_managing(yaml("metadata: {managedFields: [{" + entry + ", fieldsV1: {'f:spec': {'f:replicas': {}}}}]}"),
                         "replicas");
  };
  EXPECT_EQ(tool("manager: kustomize-controller, operation: Apply"), "kustomize-controller");
  EXPECT_EQ(tool("manager: helm, operation: Update"), "helm");
  EXPECT_EQ(tool("manager: kube-controller-manager, operation: Update"), "");
  EXPECT_EQ(tool("manager: kubectl-create, operation: Update"), "");
  EXPECT_EQ(
      tool_managing(yaml("metadata: {ownerReferences: [{kind: ScaledObject, name: web, controller: true}]}"), "x"),
      "ScaledObject/web");
}

}  // namespace
}  // namespace ballast::cmd
