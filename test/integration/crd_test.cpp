// What the API server itself accepts and refuses under Ballast's CRD.

#include <fmt/core.h>

#include "api/file.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

struct Sample {
  BalancerPlan plan;
  std::string_view complaint;
};

std::string weights(std::string_view entries) {
  return fmt::format("policy: {{proportions: {{targetProportions: {{{}}}}}}}", entries);
}

/// Specs that only a CEL rule refuses.
std::vector<Sample> against_the_rules() {
  return {
      {{.targets = {"a", {"b", "name: a"}}}, R"(two targets are named "a")"},
      {{.targets = {"a", {"b", "scaleTargetRef: {name: a}"}}}, R"(two targets scale the workload "a")"},
      {{.targets = {"a", {"b", "{minReplicas: 3, maxReplicas: 2}"}}}, R"("b": minReplicas 3 is above maxReplicas, 2)"},
      {{.targets = {"a", {"b", "{minPercent: 30, maxPercent: 20}"}}}, R"("b": minPercent 30 is above maxPercent, 20)"},
      {{.spec = weights("a: 0, b: 0")}, "a weight above 0"},
      {{.spec = weights("b: null, bee: 1")}, R"(no target is named "bee")"},
      {{.priority = true, .spec = "policy: {priorities: {targetOrder: [a, c]}}"}, R"(no target is named "c")"},
      {{.priority = true, .spec = "policy: {priorities: {targetOrder: [a, a]}}"}, R"("a" is listed twice)"},
      {{.spec = "policy: {policyName: priority}"}, "needs an order"},
      {{.spec = "policy: {proportions: null}"}, "needs weights"},
      {{.spec = "strategy: {maxSurge: 0%}"}, "cannot both be 0"},
      {{.spec = "strategy: {maxSurge: 0, maxUnavailable: 0%}"}, "cannot both be 0"},
      {{.spec = "selector: {matchExpressions: [{key: app, operator: In}]}"}, "need values"},
  };
}

/// Calls `visit` with the path and schema of every field below `schema`.
void walk(const Json& schema, const std::string& path,
          const std::function<void(const std::string&, const Json&)>& visit) {
  if (const auto* properties = at(schema, "/properties").if_object()) {
    for (const auto& [name, field] : *properties) {
      const std::string field_path = path + "/properties/" + std::string(name);
      visit(field_path, field);
      walk(field, field_path, visit);
    }
  }
  if (!at(schema, "/items").is_null()) {
    walk(at(schema, "/items"), path + "/items", visit);
  }
}

Json schema_of(const std::string& crd) { return at(yaml(crd), "/spec/versions/0/schema/openAPIV3Schema"); }

TEST(CrdSchema, DescribesEveryFieldAsTheReferenceDoes) {
  const std::string reference = api::read_file(source_dir() / "docs/reference/api.md");
  walk(schema_of(balancer_crd()), "", [&](const std::string& path, const Json& field) {
    // The API server refuses a description of metadata.
    EXPECT_EQ(text_at(field, "/description").empty(), path == "/properties/metadata") << path;
    EXPECT_TRUE(contains(reference, path.substr(path.rfind('/') + 1))) << path << " is not in docs/reference/api.md";
  });
}

TEST(CrdSchema, HasEveryFieldOfUpstreams) {
  const std::filesystem::path upstream = reference_dir() / "upstream/crd.yaml";
  if (!std::filesystem::exists(upstream)) {
    GTEST_SKIP() << upstream << " is not there";
  }
  const Json ours = schema_of(balancer_crd());
  walk(schema_of(api::read_file(upstream)), "", [&](const std::string& path, const Json& field) {
    EXPECT_EQ(text_at(ours, path + "/type"), text_at(field, "/type")) << path;
  });
}

TEST(CrdSchema, EveryRuleSparesWhatIsUnchangedAsOldServersDoNot) {
  walk(schema_of(balancer_crd()), "", [](const std::string& path, const Json& field) {
    EXPECT_TRUE(at(field, "/items/x-kubernetes-validations").is_null()) << path << ": a list's items have no oldSelf";
    for (const Json& rule : items_at(field, "/x-kubernetes-validations")) {
      EXPECT_TRUE(text_at(rule, "/rule").starts_with("(oldSelf.hasValue() && ")) << rule;
    }
  });
}

class Crd : public ClusterTest {
 protected:
  using ClusterTest::ClusterTest;

  /// The server's complaint; empty if it would store the Balancer.
  std::string complaint_about(const BalancerPlan& plan) {
    return send({.verb = kube::Verb::kPost,
                 .path = kBalancers.path(name_space()),
                 .query = {{"dryRun", "All"}, {"fieldValidation", "Strict"}},
                 .body = text_at(balancer(plan), "")})
        .message;
  }
};

TEST_F(Crd, RefusesBadSpecsAndSaysWhy) {
  std::vector<Sample> samples = against_the_rules();
  samples.insert(samples.end(), {{{.replicas = -1}, "spec.replicas"},
                                 {{.spec = "targets: []"}, "at least 1 items"},
                                 {{.targets = {"a", {"b", "maxPercent: 101"}}}, "maxPercent"},
                                 {{.fallback = "{startupTimeoutSeconds: 1, probeReplicas: 0}"}, "probeReplicas"},
                                 {{.fallback = "{startupTimeoutSeconds: 1, probeReplicas: 101%}"}, "probeReplicas"},
                                 {{.spec = weights("a: -1")}, "targetProportions.a"},
                                 {{.spec = "policy: {policyName: random}"}, "policyName"},
                                 {{.spec = "strategy: {maxUnavailable: many}"}, "maxUnavailable"}});
  for (const Sample& sample : samples) {
    EXPECT_PRED2(contains, complaint_about(sample.plan), sample.complaint);
  }
}

TEST_F(Crd, RefusesAnEditThatBreaksARule) {
  create(balancer({}));
  for (const Sample& sample : against_the_rules()) {
    const Outcome edit = try_kubectl({"replace", "--validate=false", "-f", "-"}, text_at(balancer(sample.plan), ""));
    EXPECT_PRED2(contains, edit.err, sample.complaint);
  }
}

TEST_F(Crd, AcceptsEveryOptionalField) {
  const std::vector<BalancerPlan> plans{
      {},
      {.targets = {"a"}},
      {.targets = {"a", {"b", "standby: true"}}, .spec = weights("b: null")},
      {.targets = {"a", {"b", "{drain: true, minPercent: 10, maxPercent: 10, queue: {pool: p, path: x.y}}"}}},
      {.targets = {"a", {"b", "scaleTargetRef: {kind: StatefulSet, name: a}"}}},
      {.fallback = "{startupTimeoutSeconds: 0, readinessTimeoutSeconds: 1, recoverySeconds: 0, probeReplicas: 100%}"},
      {.spec = weights("leftover: 1")},
      {.spec = "policy: {proportions: {method: Webster, tieBreak: PerBalancer}}"},
      {.spec = "{paused: true, strategy: {maxSurge: 0, maxUnavailable: 1}}"},
  };
  for (const BalancerPlan& plan : plans) {
    EXPECT_EQ(complaint_about(plan), "") << balancer(plan);
  }
}

TEST_F(Crd, RulesStayWithinTheirCostOnTheLargestSpecs) {
  for (const int count : {128, 256}) {
    BalancerPlan plan{.targets = {}};
    for (int index = 0; index < count; ++index) {
      plan.targets.emplace_back(fmt::format("{:x>253}", index).c_str());
    }
    EXPECT_EQ(complaint_about(plan), "") << count;
    plan.priority = true;
    EXPECT_EQ(complaint_about(plan), "") << count;
  }
}

class CrdUpgrade : public Crd {
 protected:
  CrdUpgrade() : Crd({"--no-crds", "--no-controller-manager"}) {}
};

TEST_F(CrdUpgrade, BadSpecsStoredEarlierCanStillBeScaledAndAreMarkedStalled) {
  install_crds(balancer_crd_without_rules());
  std::vector<Sample> samples = against_the_rules();
  for (int index = 0; Sample & sample : samples) {
    sample.plan.name = fmt::format("old-{}", index++);
    sample.plan.replicas = 1;
    create(balancer(sample.plan));
  }
  install_crds(balancer_crd());
  AWAIT(!complaint_about({.spec = weights("a: 0, b: 0")}).empty());

  start_daemon();
  for (const Sample& sample : samples) {
    SCOPED_TRACE(sample.complaint);
    EXPECT_NO_THROW(patch(kBalancers, sample.plan.name, "spec: {replicas: 5}", "scale"));
    AWAIT_EQ(text_at(condition("Stalled", sample.plan.name), "/reason"), "InvalidSpec");
  }
}

}  // namespace
}  // namespace ballast::test
