// `ballast validate` against the API server's own verdicts.

#include <fmt/core.h>

#include "controller/kube/yaml/yaml.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

using Samples = std::vector<Json>;

Json with(std::string_view changes) { return merged(balancer({}), changes); }
Json with_spec(const std::string& changes) { return balancer({.spec = changes}); }
Json with_metadata(const std::string& changes) { return with("metadata: {" + changes + "}"); }
Json with_policy(const std::string& changes) { return with_spec("policy: {" + changes + "}"); }
Json with_weights(const std::string& changes) {
  return with_policy("proportions: {targetProportions: {" + changes + "}}");
}
Json with_target(const std::string& changes) { return balancer({.targets = {"a", {"b", "{" + changes + "}"}}}); }
Json with_order(const std::string& names) {
  return with_policy("policyName: priority, proportions: null, priorities: {targetOrder: [" + names + "]}");
}
Json cheapest(const std::string& changes = "", const char* second = "cost: 3") {
  return merged(balancer({.targets = {{"a", "{cost: 0.5, interruptible: true}"}, {"b", second}},
                          .fallback = "startupTimeoutSeconds: 1",
                          .spec = "policy: {policyName: cheapest, proportions: null}"}),
                "spec: {" + changes + "}");
}
Json cheapest_of(int count) {
  Json object = cheapest();
  auto& targets = object.at_pointer("/spec/targets").as_array();
  while (std::ssize(targets) < count) {
    const std::string name = fmt::format("t{}", targets.size());
    Json target = targets.front();
    target.at("name") = name;
    target.at_pointer("/scaleTargetRef/name") = name;
    targets.push_back(std::move(target));
  }
  return object;
}
Json with_targets(int count) {
  BalancerPlan plan{.targets = {}};
  for (int index = 0; index < count; ++index) {
    plan.targets.emplace_back(fmt::format("t{}", index).c_str());
  }
  return balancer(plan);
}

/// Sets every field that a Balancer can have.
Json fullest() {
  const Json object = balancer(
      {.replicas = 4,
       .targets = {"a", {"b", R"({minReplicas: 0, maxReplicas: 9, minPercent: 0, maxPercent: 100, drain: false,
                                  standby: false, cost: 0.25, interruptible: true, units: 2,
                                  labels: {zone: b}, queue: {pool: p, path: q, partition: r}})"}},
       .fallback = "{startupTimeoutSeconds: 1, readinessTimeoutSeconds: 1, recoverySeconds: 1, probeReplicas: 1}",
       .spec = R"({paused: false, spare: 1, strategy: {maxSurge: 1, maxUnavailable: 1},
                   selector: {matchExpressions: [{key: tier, operator: In, values: [front]}]},
                   policy: {groupBy: zone, proportions: {method: Webster, tieBreak: Name},
                            priorities: {targetOrder: [a, b]}, cheapest: {shortfallCost: 9.5}}})"});
  return merged(object, "metadata: {labels: {a: b}, annotations: {a: b}, finalizers: [example.com/a]}");
}

/// Adds copies of `root` in which one place at or below `node` is gone, holds another value, or has a stray key.
void add_mutations(Json& root, Json& node, Samples& samples) {
  const Json original = node;
  static const Json values = yaml(R"([null, true, -1, 0, 101, 2147483647, 2147483648, 1.5, "", x, "5", 5%, [], {}])");
  for (const Json& value : values.as_array()) {
    node = value;
    samples.push_back(root);
  }
  node = original;
  if (auto* members = node.if_object()) {
    for (const auto& member : original.as_object()) {
      members->erase(member.key());
      samples.push_back(root);
      add_mutations(root, (*members)[member.key()] = member.value(), samples);
    }
    (*members)["stray"] = "x";
    samples.push_back(root);
    members->erase("stray");
  } else if (auto* items = node.if_array()) {
    add_mutations(root, items->back(), samples);
  }
}

class Schema : public ClusterTest {
 protected:
  struct Verdict {
    /// Each is empty for a manifest that is accepted.
    std::string server;
    std::string validate;
  };

  /// One run of `validate` checks them all: each has a line, and a namespace, of its own.
  std::vector<Verdict> verdicts_on(const Samples& samples) {
    std::vector<Verdict> verdicts;
    std::string lines;
    for (const Json& sample : samples) {
      verdicts.push_back({.server = send({.verb = kube::Verb::kPost,
                                          .path = kBalancers.path(name_space()),
                                          .query = {{"dryRun", "All"}, {"fieldValidation", "Strict"}},
                                          .body = text_at(sample, "")})
                                        .message});
      const std::string apart = fmt::format("metadata: {{namespace: n{}}}", verdicts.size());
      lines += text_at(at(sample, "/metadata").is_object() ? merged(sample, apart) : sample, "") + '\n';
    }
    const Outcome outcome = run({ballast_binary(), "validate", "-f", "-", "-o", "json"}, {.input = lines});
    for (const Json& finding : items_at(yaml(outcome.out), "")) {
      if (text_at(finding, "/severity") == "error") {
        verdicts.at(number_at(finding, "/line") - 1).validate += text_at(finding, "/message") + '\n';
      }
    }
    return verdicts;
  }

  void expect_verdicts(const Samples& samples, bool server_accepts, bool validate_accepts) {
    const std::vector<Verdict> verdicts = verdicts_on(samples);
    for (std::size_t i = 0; i < samples.size(); ++i) {
      SCOPED_TRACE(text_at(samples[i], "").substr(0, 1000));
      EXPECT_EQ(verdicts[i].server.empty(), server_accepts) << verdicts[i].server;
      EXPECT_EQ(verdicts[i].validate.empty(), validate_accepts) << verdicts[i].validate;
    }
  }
};

TEST_F(Schema, BothAccept) {
  expect_verdicts({balancer({}),
                   fullest(),
                   with_targets(1),
                   with_targets(256),
                   cheapest(),
                   cheapest_of(64),
                   cheapest("spare: LargestTarget, policy: {cheapest: {shortfallCost: 0}}"),
                   with_spec("spare: 25%"),
                   with_spec("{spare: LargestGroup, policy: {groupBy: zone}}"),
                   with_order("b"),
                   with_order("b, a"),
                   with_metadata("name: " + std::string(253, 'a')),
                   with_metadata("name: 1.a-b"),
                   with_metadata("labels: {example.com/a: '', B_c: D.e}"),
                   with_metadata("annotations: {Example.COM/a: any text}"),
                   with_metadata("ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: a, uid: u}]"),
                   with("status: {replicas: 3}"),
                   with_spec("selector: {matchLabels: null}"),
                   with_weights("b: 0"),
                   with_weights("b: null"),
                   with_weights("leftover: 1"),
                   with_policy("priorities: {targetOrder: [z]}"),
                   with_target("scaleTargetRef: {apiVersion: null}"),
                   with_target("scaleTargetRef: {kind: StatefulSet, name: a}"),
                   with_target("minReplicas: 2, maxReplicas: 2"),
                   with_spec("strategy: {maxSurge: 1000%}"),
                   with_spec("strategy: {maxSurge: 0%, maxUnavailable: 100%}")},
                  true, true);
}

TEST_F(Schema, BothRefuse) {
  const std::string too_long(254, 'a');
  expect_verdicts({with("apiVersion: balancer.x-k8s.io/v1"),
                   with("kind: balancer"),
                   with("replicas: 1"),
                   with("spec: null"),
                   with("metadata: null"),
                   with_metadata("name: Web"),
                   with_metadata("name: a_b"),
                   with_metadata("name: a..b"),
                   with_metadata("name: a-"),
                   with_metadata("name: " + too_long),
                   with_metadata("labels: {a b: c}"),
                   with_metadata("labels: {a: b c}"),
                   with_metadata("labels: {a: " + std::string(64, 'a') + "}"),
                   with_metadata("annotations: {a/b/c: d}"),
                   with_metadata("annotations: {a: " + std::string(256 << 10, 'a') + "}"),
                   with_metadata("ownerReferences: [{kind: ConfigMap}]"),
                   with_targets(0),
                   with_targets(257),
                   cheapest_of(65),
                   cheapest("", "{}"),
                   cheapest("", "cost: -0.5"),
                   cheapest("", "{cost: 1, units: 0}"),
                   cheapest("", "{cost: 1, units: 1001}"),
                   cheapest("policy: {cheapest: {shortfallCost: -1}}"),
                   cheapest("policy: {fallback: null}"),
                   cheapest("policy: {groupBy: zone}"),
                   with_spec("spare: -1"),
                   with_spec("spare: Largest"),
                   with_spec("spare: LargestGroup"),
                   with_target("name: a"),
                   with_target("name: " + too_long),
                   with_target("scaleTargetRef: {name: a}"),
                   with_target("minReplicas: 3, maxReplicas: 2"),
                   with_target("minPercent: 3, maxPercent: 2"),
                   with_target("queue: {pool: p, path: q, partition: " + too_long + "}"),
                   with_weights("a: 0, b: 0"),
                   with_weights("b: null, bee: 1"),
                   with_order(""),
                   with_order("a, a"),
                   with_order("a, c"),
                   with_policy("policyName: priority"),
                   with_policy("policyName: Proportional"),
                   with_policy("priorities: {targetOrder: []}"),
                   with_policy("priorities: {targetOrder: [a, a]}"),
                   with_policy("priorities: {targetOrder: [" + too_long + "]}"),
                   merged(with_order("a, b"), "spec: {policy: {proportions: {targetProportions: {}}}}"),
                   with_spec("strategy: {maxSurge: 0}"),
                   with_spec("strategy: {maxSurge: 1001%}"),
                   with_spec("strategy: {maxSurge: 010%}"),
                   with_spec("strategy: {maxUnavailable: -0%}"),
                   with_spec("strategy: {maxUnavailable: 101%}"),
                   with_policy("fallback: {startupTimeoutSeconds: 1, probeReplicas: 0%}"),
                   with_spec("selector: {matchExpressions: [{key: a, operator: Exists, values: [b]}]}")},
                  false, false);
}

TEST_F(Schema, ValidateAlsoRefusesWhatTheServerStoresAndTheControllerWouldStallOn) {
  Json many = with_targets(129);
  many.at_pointer("/spec/targets/128/scaleTargetRef/name") = "t0";
  expect_verdicts(
      {many, with_spec("selector: {matchLabels: {a b: c}}"), with_spec("selector: {matchLabels: {a: b c}}"),
       with_target("scaleTargetRef: {name: a/b}"), with_target("scaleTargetRef: {apiVersion: apps/v1beta1, name: a}")},
      true, false);
}

TEST_F(Schema, ABalancerThatTargetsItselfIsStoredButRefusedByValidateAndStalled) {
  const Json object =
      merged(with_target("scaleTargetRef: {apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web}"),
             "spec: {replicas: 4}");
  expect_verdicts({object}, true, false);
  ASSERT_FALSE(HasFailure());

  create_deployments({"a"});
  create(object);
  start_daemon();
  AWAIT_EQ(text_at(condition("Stalled"), "/reason"), "InvalidSpec");
  EXPECT_PRED2(contains, text_at(condition("Stalled"), "/message"), "spec.targets[1].scaleTargetRef");
  EXPECT_EQ(number_at(get(kBalancers, "web"), "/spec/replicas"), 4);
  EXPECT_EQ(sizes(), "0");
}

TEST_F(Schema, TheyAgreeOnEveryFieldRemovedOrGivenAnotherValue) {
  Json root = fullest();
  Samples samples;
  add_mutations(root, root.at("metadata"), samples);
  add_mutations(root, root.at("spec"), samples);
  const std::vector<Verdict> verdicts = verdicts_on(samples);
  int accepted = 0;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto& [server, validate] = verdicts[i];
    const bool only_the_controller_knows =
        contains(validate, "is not a label") || contains(validate, "name of an object");
    EXPECT_TRUE(server.empty() == validate.empty() || only_the_controller_knows)
        << samples[i] << "\nserver: " << server << "\nvalidate: " << validate;
    accepted += server.empty() ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
  EXPECT_GT(samples.size() - accepted, 500);
}

TEST_F(Schema, TheyAgreeOnNamespaces) {
  for (const std::string& name : Strings{"a-1", "1", std::string(63, 'a'), std::string(64, 'a'), "a.b", "A", "a_b"}) {
    const std::string manifest = text_at(with_metadata("namespace: '" + name + "'"), "");
    EXPECT_EQ(run({ballast_binary(), "validate", "-f", "-"}, {.input = manifest}).exit_code,
              try_kubectl({"create", "namespace", name, "--dry-run=server"}).exit_code)
        << name;
  }
}

}  // namespace
}  // namespace ballast::test
