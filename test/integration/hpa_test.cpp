// A Balancer under the real HorizontalPodAutoscaler controller.

#include <fmt/core.h>

#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

const kube::Resource kAutoscalers{"autoscaling", "v2", "horizontalpodautoscalers"};

/// A list of these custom resources has the path and the shape of an answer from a metrics API.
std::string metrics_api(std::string_view group, std::string_view kind, std::string_view plural) {
  return fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {2}.{0}
  annotations: {{api-approved.kubernetes.io: "unapproved, for tests"}}
spec:
  group: {0}
  scope: Namespaced
  names: {{kind: {1}, plural: {2}}}
  versions:
  - name: v1beta1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}
)",
                     group, kind, plural);
}

class Hpa : public ClusterTest {
 protected:
  /// Puts the Balancer under an autoscaler that wants one replica for each unit of `load`.
  void autoscale(int load) {
    install_crds(metrics_api("external.metrics.k8s.io", "ExternalMetricValue", "externalmetricvalues"));
    create(
        yaml(fmt::format("{{apiVersion: external.metrics.k8s.io/v1beta1, kind: ExternalMetricValue,"
                         " metadata: {{name: load}}, metricName: load, value: '{}'}}",
                         load)));
    create_autoscaler(
        "{type: External, external: {metric: {name: externalmetricvalues}, target: {type: AverageValue, averageValue: "
        "1}}}");
  }

  /// Each Ready pod uses one whole CPU, and the autoscaler wants it to use half of its request.
  void autoscale_on_cpu() {
    install_crds(metrics_api("metrics.k8s.io", "PodMetrics", "pods"));
    std::string samples;
    for (const Json& pod : list(kPods)) {
      // A sample counts only if it is from after the pod turned Ready.
      samples += !serves(pod) ? ""
                              : fmt::format(R"(---
{{apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, metadata: {{name: {}, labels: {{app: web}}}},
  timestamp: "2200-01-01T00:00:00Z", window: 1s, containers: [{{name: main, usage: {{cpu: "1"}}}}]}}
)",
                                            text_at(pod, "/metadata/name"));
    }
    apply(samples);
    create_autoscaler("{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}");
  }

  void create_autoscaler(std::string_view metric) {
    create(yaml(fmt::format(R"(
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: web}}
spec:
  scaleTargetRef: {{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Balancer, name: web}}
  maxReplicas: 100
  metrics: [{}]
)",
                            metric)));
  }

  bool measuring() {
    const Json active = find_item(get(kAutoscalers, "web"), "/status/conditions", "type", "ScalingActive");
    return text_at(active, "/status") == "True";
  }
  int replicas() { return number_at(get(kBalancers, "web"), "/spec/replicas"); }
};

TEST_F(Hpa, ABalancerWithoutReplicasAdoptsTheTotalAndKeepsTheAutoscalersAcrossAnApply) {
  create(deployment("a", 6));
  create(deployment("b", 4));
  AWAIT_EQ(ready(), 10);
  Recorder recorder(*this);
  const std::string file = text_at(balancer({}), "");
  apply(file);
  start_daemon();
  AWAIT_EQ(replicas(), 10);
  ASSERT_TRUE(balanced());

  autoscale(16);
  AWAIT_EQ(sizes(), "8/8");
  apply(file);
  HOLDS_EQ(replicas(), 16, 5s);
  EXPECT_EQ(recorder.lowest_ready(), 10);
}

TEST_F(Hpa, SubstitutesDoNotRatchetTheAutoscalerUp) {
  set_zone("a", {.capacity = 9});
  create_deployments({"a", "b"});
  create(balancer({.replicas = 20, .fallback = "startupTimeoutSeconds: 3"}));
  start_daemon();
  // 21 pods are within the autoscaler's tolerance, where it copies status.replicas into the spec.
  AWAIT_EQ(sizes(), "10/11");
  AWAIT_EQ(number_at(get(kBalancers, "web"), "/status/readyReplicas"), 20);
  EXPECT_EQ(number_at(get(kBalancers, "web"), "/status/replicas"), 20);

  autoscale(20);
  AWAIT(measuring());
  HOLDS_EQ(replicas(), 20, 5s);
}

TEST_F(Hpa, AnAverageValueScalesInUnitsAndAnyOtherMetricIsReported) {
  set_zone("a", {.capacity = 2});
  set_zone("b", {.capacity = 5});
  create_deployments({"a", "b", "c"});
  create(balancer({.replicas = 8,
                   .targets = {{"a", "units: 4"}, {"b", "units: 2"}, "c"},
                   .priority = true,
                   .fallback = "startupTimeoutSeconds: 3"}));
  start_daemon();
  ASSERT_TRUE(balanced());
  autoscale(24);
  AWAIT_EQ(number_at(get(kBalancers, "web"), "/status/readyReplicas"), 24);
  AWAIT_EQ(4 * ready("target=a") + 2 * ready("target=b") + ready("target=c"), 24);
  EXPECT_EQ(replicas(), 24);
  EXPECT_TRUE(condition("Contested").is_null());

  patch(kAutoscalers, "web", "spec: {metrics: null}");
  AWAIT_EQ(text_at(condition("Contested"), "/reason"), "AutoscalerCountsPods");
  remove(kAutoscalers, "web");
  AWAIT(condition("Contested").is_null());
}

// The autoscaler counts each unready pod as idle.
TEST_F(Hpa, StuckPodsDoNotHideTheLoadWhileTheServiceIsOneShort) {
  set_zone("a", {.capacity = 0});
  set_zone("b", {.capacity = 10});
  for (const char* name : {"a", "b"}) {
    create(merged(deployment(name),
                  "spec: {template: {spec: {containers: [{name: main, image: main,"
                  " resources: {requests: {cpu: 1}}}]}}}"));
  }
  create(balancer(
      {.replicas = 10, .priority = true, .fallback = "{startupTimeoutSeconds: 2, readinessTimeoutSeconds: 2}"}));
  start_daemon();
  AWAIT_EQ(ready(), 10);
  patch(kPods, text_at(list(kPods, "target=b").at(0), "/metadata/name"),
        "metadata: {annotations: {played-kubelet/health: unready}}");
  AWAIT(number_at(target_status("b"), "/stuck") > 0);
  ASSERT_TRUE(settled(3s));

  autoscale_on_cpu();
  AWAIT(replicas() > 10) << sizes();
}

}  // namespace
}  // namespace ballast::test
