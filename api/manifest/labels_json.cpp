#include "api/manifest/labels_json.h"

#include <algorithm>

#include "api/labels.h"

namespace ballast::api {

Labels read_labels(const Field& field) {
  Labels labels;
  field.each_member([&](std::string_view key, const Field& member) {
    const std::string value = member.text().value_or("");
    if (const auto fault = Requirement{.key = std::string(key), .values = {value}}.fault()) {
      member.report(*fault);
    } else if (member) {
      labels.emplace_back(key, value);
    }
  });
  std::ranges::sort(labels);
  labels.shrink_to_fit();
  return labels;
}

std::optional<std::string> read_label_key(const Field& field) {
  std::optional<std::string> key = field.text();
  if (const auto fault = key ? Requirement{.key = *key, .op = Operator::kExists}.fault() : std::nullopt) {
    field.report(*fault);
    return std::nullopt;
  }
  return key;
}

Labels read_node_labels(const Field& pod_spec) {
  std::vector<Selector> terms;
  pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"].each_item(
      [&](const Field& item) {
        Selector& term = terms.emplace_back();
        item["matchExpressions"].each_item([&](const Field& test) {
          if (test["operator"].text() == "In") {
            term.requirements.push_back({.key = test["key"].text().value_or(""), .values = test["values"].texts()});
          }
        });
      });
  return overlay(read_labels(pod_spec["nodeSelector"]), node_labels({}, terms));
}

}  // namespace ballast::api
