// The alert rules, the dashboard and Argo CD's settings, against real tools and a real daemon.

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/parse.hpp>

#include "api/file.h"
#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/release.h"
#include "test/integration/harness/roomy_pool.h"

namespace ballast::test {
namespace {

Json read(const std::string& path) { return yaml(api::read_file(source_dir() / path)); }

TEST(Alerts, FireAndClearAsTheirCasesSay) {
  const Outcome outcome = run({"promtool", "test", "rules", source_dir() / "test/integration/alert_cases.yaml"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
}

TEST(Alerts, EachHasACaseInWhichItFires) {
  std::string fired;
  for (const Json& test : items_at(read("test/integration/alert_cases.yaml"), "/tests")) {
    for (const Json& check : items_at(test, "/alert_rule_test")) {
      fired += items_at(check, "/exp_alerts").empty() ? "" : text_at(check, "/alertname") + "\n";
    }
  }
  for (const Json& group : items_at(read("deploy/chart/monitoring/alerts.yaml"), "/groups")) {
    for (const Json& rule : items_at(group, "/rules")) {
      EXPECT_TRUE(contains(fired, text_at(rule, "/alert") + "\n")) << rule;
    }
  }
}

/// A real Prometheus, set up as the Operator would set it up from the chart's ServiceMonitor and PrometheusRule.
class Prometheus {
 public:
  explicit Prometheus(const Daemon& daemon)
      : process_({"prometheus", "--config.file=" + configure(daemon),
                  "--storage.tsdb.path=" + (files_.path() / "data").string(),
                  fmt::format("--web.listen-address=127.0.0.1:{}", port_)}) {}

  /// Null if the call failed.
  Json call(const std::string& path, const kube::StringPairs& parameters = {}) const {
    kube::Loop loop;
    kube::Client client(loop, {.endpoint = {"127.0.0.1", std::to_string(port_)}, .tls = false});
    const kube::Response response = client.fetch({.path = "/api/v1/" + path, .query = parameters, .retries = 0});
    return response.ok() ? at(boost::json::parse(response.body), "/data") : Json();
  }

  /// The series whose value is a number.
  std::vector<Json> query(const std::string& expression) const {
    std::vector<Json> series = items_at(call("query", {{"query", expression}}), "/result");
    std::erase_if(series, [](const Json& one) { return text_at(one, "/value/1") == "NaN"; });
    return series;
  }

 private:
  std::string configure(const Daemon& daemon) const {
    const Strings flags{"--namespace=platform", "--set=serviceMonitor.enabled=true,prometheusRule.enabled=true"};
    const Json endpoint = at(rendered("ServiceMonitor", flags), "/spec/endpoints/0");
    return files_.write("prometheus.yaml",
                        fmt::format(R"(
global: {{scrape_interval: 1s, evaluation_interval: 1s}}
rule_files: ["{}"]
scrape_configs:
- job_name: operator
  honor_labels: {}
  relabel_configs: [{{target_label: {}, replacement: {}}}]
  static_configs: [{{targets: ["127.0.0.1:{}"], labels: {{namespace: platform}}}}]
)",
                                    files_.write("rules.yaml", text_at(rendered("PrometheusRule", flags), "/spec")),
                                    text_at(endpoint, "/honorLabels"), text_at(endpoint, "/relabelings/0/targetLabel"),
                                    text_at(endpoint, "/relabelings/0/replacement"), daemon.metrics_port()));
  }

  ScratchDir files_;
  std::uint16_t port_ = free_port();
  Process process_;
};

class Monitoring : public ClusterTest {
 protected:
  /// Leaves `web` Ready, with substitutes in b for all of a.
  void start_outage() {
    create_deployments({"a", "b"});
    set_zone("a", {.capacity = 0});
    create(balancer({.replicas = 4,
                     .targets = {"a", {"b", pool_.claim()}},
                     .fallback = "{startupTimeoutSeconds: 2, recoverySeconds: 0}"}));
    start_daemon();
    AWAIT_EQ(text_at(condition("Ready"), "/reason"), "Covered");
  }

  /// Fills in Grafana's variables.
  std::string expand(std::string query) const {
    boost::replace_all(query, "$job", "platform/.*");
    boost::replace_all(query, "$namespace", name_space());
    boost::replace_all(query, "$balancer", "web");
    boost::replace_all(query, "$__rate_interval", "5m");
    return query;
  }

  void expect_variables_to_have_values(const Prometheus& prometheus, const Json& dashboard) const {
    for (const Json& variable : items_at(dashboard, "/templating/list")) {
      if (text_at(variable, "/type") != "query") {
        continue;
      }
      // label_values(SERIES, LABEL) is Grafana's own syntax.
      const std::string query = expand(text_at(variable, "/query"));
      const std::size_t series = query.find('(') + 1;
      const std::size_t comma = query.rfind(", ");
      const Json values = prometheus.call("label/" + query.substr(comma + 2, query.size() - comma - 3) + "/values",
                                          {{"match[]", query.substr(series, comma - series)}});
      EXPECT_FALSE(items_at(values, "").empty()) << query;
    }
  }

  const RoomyPool pool_{*this};
};

TEST_F(Monitoring, EveryDashboardQueryReturnsDataAndAnOutageRaisesItsAlert) {
  ASSERT_NO_FATAL_FAILURE(start_outage());
  const Prometheus prometheus(daemon());
  AWAIT_EQ(prometheus.query(expand(R"(ALERTS{alertname="BallastFallbackActive", namespace="$namespace"})")).size(), 1U);
  AWAIT(prometheus.query(R"(ALERTS{alertname="BallastNoLeader"})").empty());
  // The quantiles need a reconcile and a shortfall between two scrapes.
  set_zone("b", {.start_delay = 1s});
  kubectl({"delete", "pods", "--selector=target=b", "--wait=false"});
  const LocalEvacuation evacuation(*this, "zone: c");

  const Json dashboard = yaml(text_at(rendered("ConfigMap", {"--set=dashboard.enabled=true"}), "/data/ballast.json"));
  expect_variables_to_have_values(prometheus, dashboard);
  int queries = 0;
  for (const Json& panel : items_at(dashboard, "/panels")) {
    for (const Json& target : items_at(panel, "/targets")) {
      const std::string query = expand(text_at(target, "/expr"));
      AWAIT(!prometheus.query(query).empty()) << query;
      ++queries;
    }
  }
  EXPECT_GT(queries, 0);

  daemon().stop();
  AWAIT_EQ(prometheus.query(R"(ALERTS{alertname="BallastNoLeader"})").size(), 1U);
}

TEST_F(Monitoring, PromtoolFindsNoFaultInAScrape) {
  ASSERT_NO_FATAL_FAILURE(start_outage());
  const Outcome outcome = run({"promtool", "check", "metrics"}, {.input = daemon().scrape()});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

std::string to_lua(const Json& value) {
  std::string fields;
  if (const boost::json::object* members = value.if_object()) {
    for (const auto& member : *members) {
      fields += fmt::format("[ {} ] = {},", to_lua(Json(member.key())), to_lua(member.value()));
    }
  } else if (const boost::json::array* items = value.if_array()) {
    for (const Json& item : *items) {
      fields += to_lua(item) + ",";
    }
  } else {
    return value.is_null() ? "nil" : value.is_string() ? "[==[" + text_at(value, "") + "]==]" : text_at(value, "");
  }
  return "{" + fields + "}";
}

class ArgoCd : public Monitoring {
 protected:
  /// `STATUS: MESSAGE`. Argo CD gives a check none of Lua's string library, so this gives it next to nothing.
  std::string health() {
    const Json script =
        at(read("deploy/argocd/argocd-cm.yaml"), "/data/resource.customizations.health.balancer.x-k8s.io_Balancer");
    return output_of({"lua5.1", "-"}, {.input = fmt::format(R"(
local check = setfenv(assert(loadstring({})), {{obj = {}, ipairs = ipairs}})
local health = check()
print(health.status .. ": " .. health.message))",
                                                            to_lua(script), to_lua(get(kBalancers, "web")))});
  }
};

TEST_F(ArgoCd, HealthFollowsABalancerThroughItsStates) {
  ASSERT_NO_FATAL_FAILURE(start_outage());
  AWAIT_EQ(health(), "Healthy: a is 2 short (Unschedulable)");
  set_zone("a", {});
  AWAIT_EQ(health(), "Healthy: All replicas are Ready");

  patch(kBalancers, "web", "spec: {paused: true}");
  AWAIT(health().starts_with("Suspended"));
  set_zone("a", {.capacity = 2});
  patch(kBalancers, "web", "spec: {paused: false, replicas: 6, policy: {fallback: null}}");
  AWAIT_EQ(health(), "Progressing: 5 of 6 replicas are Ready");

  const Json capped = balancer({.targets = {{"a", "maxReplicas: 1"}, {"b", "maxReplicas: 1"}}});
  patch(kBalancers, "web", text_at(capped, ""));
  AWAIT(health().starts_with("Degraded: 4 of 6 replicas are unplaced"));
  patch(kBalancers, "web", "spec: {selector: {matchLabels: {app: other}}}");
  AWAIT(health().starts_with("Degraded: a (Deployment/a): its pods do not match"));
}

TEST_F(ArgoCd, ASpecThatBallastHasNotSeenIsProgressing) {
  create_deployments({"a", "b"});
  create(balancer({.replicas = 2}));
  EXPECT_EQ(health(), "Progressing: Waiting for Ballast to see this spec");
  start_daemon();
  AWAIT(health().starts_with("Healthy"));
  daemon().stop();
  patch(kBalancers, "web", "spec: {replicas: 4}");
  EXPECT_EQ(health(), "Progressing: Waiting for Ballast to see this spec");
}

TEST_F(ArgoCd, TheIgnoreRuleCoversAllThatBallastChangesInATarget) {
  const std::vector<Json> applied{create(deployment("a")), create(stateful_set("b"))};
  create(balancer({.replicas = 4, .targets = {"a", {"b", "scaleTargetRef: {kind: StatefulSet}"}}}));
  start_daemon();
  ASSERT_TRUE(balanced());

  const Json application = read("deploy/argocd/application.yaml");
  std::vector<Json> live{get(kDeployments, "a"), get(kStatefulSets, "b")};
  for (std::size_t i = 0; i < live.size(); ++i) {
    EXPECT_NE(at(live[i], "/spec"), at(applied[i], "/spec"));
    const Json rule = find_item(application, "/spec/ignoreDifferences", "kind", text_at(live[i], "/kind"));
    for (const Json& pointer : items_at(rule, "/jsonPointers")) {
      live[i].at_pointer(text_at(pointer, "")) = at(applied[i], text_at(pointer, ""));
    }
    EXPECT_EQ(at(live[i], "/spec"), at(applied[i], "/spec"));
  }
}

}  // namespace
}  // namespace ballast::test
