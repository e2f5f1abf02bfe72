#include "cmd/inputs/autoscalers.h"

#include <algorithm>

#include "controller/kube/wire/fields.h"

namespace ballast::cmd {
namespace {

namespace fields = kube::fields;

bool metric_counts_pods(const boost::json::value& metric) {
  return std::ranges::none_of(
      std::initializer_list<std::string_view>{"external", "object"}, [&](std::string_view source) {
        return fields::text(fields::member(fields::member(metric, source), "target"), "type") == "AverageValue";
      });
}

/// KEDA makes an external metric of any other trigger, with an AverageValue by default.
bool trigger_counts_pods(const boost::json::value& trigger) {
  const std::string type = fields::text(trigger, "type");
  return type == "cpu" || type == "memory" || fields::text(trigger, "metricType") == "Value";
}

}  // namespace

std::optional<api::WorkloadRef> scaled_by_counting_pods(const Manifest& manifest) {
  const boost::json::value& spec = fields::member(manifest.value, "spec");
  const auto metrics = fields::items(spec, "metrics");
  // An HPA with no metric scales on CPU.
  const bool counts_pods = manifest.kind == "HorizontalPodAutoscaler"
                               ? metrics.empty() || std::ranges::any_of(metrics, metric_counts_pods)
                               : manifest.kind == "ScaledObject" &&
                                     std::ranges::any_of(fields::items(spec, "triggers"), trigger_counts_pods);
  if (!counts_pods) {
    return std::nullopt;
  }
  const boost::json::value& ref = fields::member(spec, "scaleTargetRef");
  return api::WorkloadRef{.api_version = fields::text(ref, "apiVersion"),
                          .kind = fields::text(ref, "kind"),
                          .name = fields::text(ref, "name")};
}

}  // namespace ballast::cmd
