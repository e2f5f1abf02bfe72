#include <gtest/gtest.h>
#include <boost/json/parse.hpp>

#include "api/manifest/balancer_json.h"

namespace ballast::api {
namespace {

namespace json = boost::json;

json::value sample() {
  return json::parse(R"({"metadata": {"name": "web", "namespace": "shop", "creationTimestamp": "2030-01-02T03:04:05Z"},
    "spec": {"replicas": 6, "selector": {"matchLabels": {"srv": "web"}},
      "policy": {"policyName": "proportional", "proportions": {"targetProportions": {"east": 2, "west": 1}}},
      "targets": [{"name": "east", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "e"}},
                  {"name": "west", "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "w"}}]}})");
}

Balancer with(std::string_view pointer, std::string_view value) {
  json::value object = sample();
  const std::size_t slash = pointer.rfind('/');
  object.at_pointer(pointer.substr(0, slash)).as_object()[pointer.substr(slash + 1)] = json::parse(value);
  return read_balancer(object);
}

TEST(ReadBalancer, ReadsUpstreamsFieldsAndFillsInDefaults) {
  const Balancer balancer = read_balancer(sample());
  EXPECT_TRUE(balancer.problems.empty());
  EXPECT_EQ(balancer.metadata.key.to_string(), "shop/web");
  EXPECT_EQ(format_time(balancer.metadata.created), "2030-01-02T03:04:05Z");
  EXPECT_EQ(balancer.spec.replicas, 6);
  EXPECT_EQ(balancer.spec.selector.to_string(), "srv=web");
  EXPECT_EQ(balancer.spec.policy.proportions->weights.at("east"), 2);
  EXPECT_EQ(balancer.spec.targets[1].workload.group(), "apps");
  EXPECT_EQ(balancer.spec.strategy.max_surge.to_string(), "100%");
  EXPECT_FALSE(balancer.spec.policy.fallback);
  EXPECT_FALSE(balancer.status.observed_generation);
}

TEST(ReadBalancer, NamesTheFieldAndValueOfEachFault) {
  struct Fault {
    std::string_view pointer, value, field, words;
  };
  const std::vector<Fault> faults{
      {"/spec/replicas", "-1", "spec.replicas", "not -1"},
      {"/spec/replicas", "2147483648", "spec.replicas", "not 2147483648"},
      {"/spec/replicas", R"("3")", "spec.replicas", R"(not "3")"},
      {"/spec/selector", "null", "spec.selector", "required"},
      {"/spec/selector/matchLabels/srv", R"("a b")", "spec.selector.matchLabels.srv", R"("a b")"},
      {"/spec/selector/matchExpressions", R"([{"key": "k", "operator": "In"}])", "spec.selector.matchExpressions[0]",
       "needs values"},
      {"/spec/policy/policyName", R"("proportionl")", "spec.policy.policyName", R"(did you mean "proportional")"},
      {"/spec/policy/policyName", R"("priority")", "spec.policy.priorities", "required"},
      {"/spec/policy", R"({"policyName": "priority", "priorities": {"targetOrder": ["east", "wets"]}})",
       "spec.policy.priorities.targetOrder[1]", R"("wets" is no target)"},
      {"/spec/policy", R"({"policyName": "priority", "priorities": {"targetOrder": ["east", "east"]}})",
       "spec.policy.priorities.targetOrder[1]", "twice"},
      {"/spec/policy/proportions/targetProportions", R"({"east": 0, "west": 0})",
       "spec.policy.proportions.targetProportions", "is 0"},
      {"/spec/policy/proportions/targetProportions/east", "-2", "spec.policy.proportions.targetProportions.east",
       "not -2"},
      {"/spec/policy/proportions/targetProportions", R"({"east": 1, "wset": 1})",
       "spec.policy.proportions.targetProportions.wset", R"("west" has no weight)"},
      {"/spec/policy/fallback", R"({"startupTimeoutSeconds": 5, "probeReplicas": "0%"})",
       "spec.policy.fallback.probeReplicas", "0%"},
      {"/spec/targets/1/name", R"("east")", "spec.targets[1].name", "two targets"},
      {"/spec/targets/1/scaleTargetRef", R"({"apiVersion": "apps/v1beta2", "kind": "Deployment", "name": "e"})",
       "spec.targets[1].scaleTargetRef", "already the workload"},
      {"/spec/targets/1/scaleTargetRef/name", R"("../x")", "spec.targets[1].scaleTargetRef.name", "cannot be the name"},
      {"/spec/targets/1/scaleTargetRef", R"({"apiVersion": "balancer.x-k8s.io/v1", "kind": "Balancer", "name": "web"})",
       "spec.targets[1].scaleTargetRef", "is this Balancer"},
      {"/spec/strategy", R"({"maxSurge": "0%"})", "spec.strategy", "both 0"},
  };
  for (const Fault& fault : faults) {
    const std::string errors = describe(with(fault.pointer, fault.value).problems, Severity::kError);
    EXPECT_TRUE(errors.starts_with(std::string(fault.field) + ": ")) << errors;
    EXPECT_NE(errors.find(fault.words), std::string::npos) << errors;
    EXPECT_EQ(errors.find("; spec."), std::string::npos) << "one fault, one error: " << errors;
  }
}

TEST(ReadBalancer, RefusesAMinimumAboveTheMaximum) {
  json::value object = sample();
  object.at_pointer("/spec/targets/0").as_object().insert({{"minReplicas", 5}, {"maxReplicas", 4}});
  EXPECT_EQ(describe(read_balancer(object).problems, Severity::kError),
            "spec.targets[0].minReplicas: 5 is above maxReplicas, 4");
}

TEST(ReadBalancer, ANamesakeOrAnotherBalancerMayBeATarget) {
  for (const char* ref : {R"({"apiVersion": "lb.example.com/v1", "kind": "Balancer", "name": "web"})",
                          R"({"apiVersion": "balancer.x-k8s.io/v1alpha1", "kind": "Balancer", "name": "inner"})"}) {
    EXPECT_TRUE(with("/spec/targets/1/scaleTargetRef", ref).problems.empty()) << ref;
  }
}

TEST(ReadBalancer, ALeftoverWeightOrAnUnknownFieldStallsNothing) {
  const Balancer leftover = with("/spec/policy/proportions/targetProportions/gone", "1");
  EXPECT_FALSE(has_errors(leftover.problems));
  EXPECT_NE(describe(leftover.problems, Severity::kWarning), "");

  const Balancer unknown = with("/spec/replica", "1");
  EXPECT_FALSE(has_errors(unknown.problems));
  EXPECT_EQ(describe(unknown.problems, Severity::kUnknownField),
            R"(spec.replica: unknown field; did you mean "replicas"?)");
}

TEST(ReadBalancer, StatusReadsBackAsItWasWritten) {
  const Time time = *parse_time("2030-01-02T04:04:05+01:00");
  EXPECT_EQ(format_time(time), "2030-01-02T03:04:05Z");
  const BalancerStatus status{
      .observed_generation = 3,
      .replicas = 6,
      .ready_replicas = 5,
      .missing = 1,
      .overflow = 2,
      .selector = "srv=web",
      .targets = {{"east",  "Deployment/e", 1, 2, 3,    4, 5,  6,  0,  0,  "Pending", "Unreadable",
                   "quota", "Limited",      7, 8, time, 9, 10, 11, 12, 13, "zone=a",  "inc-42"},
                  {.name = "west"}},
      .conditions = {{"Ready", true, "Balanced", "fine", 3, time}}};
  json::value object = sample();
  object.as_object()["status"] = write_status(status);
  EXPECT_EQ(read_balancer(object).status, status);
}

}  // namespace
}  // namespace ballast::api
