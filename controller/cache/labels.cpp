#include "controller/cache/labels.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/labels.h"

namespace ballast::controller {

std::vector<policy::TargetLabels> labels_of(const api::Balancer& balancer, Ownership& ownership) {
  std::vector<policy::TargetLabels> all;
  all.reserve(balancer.spec.targets.size());
  for (const api::Target& target : balancer.spec.targets) {
    const WorkloadRecord* workload = ownership.find(workload_key(balancer.metadata.key.ns, target.workload));
    const bool read = workload != nullptr && workload->node_labels;
    all.push_back(
        {.labels = read ? api::overlay(target.labels, *workload->node_labels) : target.labels, .complete = read});
  }
  return all;
}

const api::TargetStatus* status_of(const api::Target& target, const api::BalancerStatus& status) {
  const auto found = std::ranges::find(status.targets, target.workload.to_string(), &api::TargetStatus::workload);
  return found == status.targets.end() ? nullptr : &*found;
}

api::Problems apply_labels(api::BalancerSpec& spec, std::span<const policy::TargetLabels> labels,
                           std::span<const policy::TargetView> views, const api::BalancerStatus& previous) {
  const std::string& key = spec.policy.group_by;
  api::Problems problems;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    api::Target& target = spec.targets[i];
    target.labels = labels[i].labels;
    if (key.empty() || api::value_of(target.labels, key)) {
      continue;
    }
    const api::TargetStatus* before = labels[i].complete ? nullptr : status_of(target, previous);
    if (before != nullptr && before->group.starts_with(key + "=")) {
      target.labels = api::overlay(target.labels, {{key, before->group.substr(key.size() + 1)}});
    } else if (!target.standby && (labels[i].complete || views[i].known())) {
      problems.push_back(lacks_group(spec, i, labels[i].complete));
    }
  }
  return problems;
}

void label_targets(const BalancerRecord& record, const api::BalancerStatus& previous, api::BalancerStatus& status) {
  using Shared = api::Boxed<api::Labels>;
  for (std::size_t i = 0; i < status.targets.size(); ++i) {
    const api::Target& target = record.balancer->spec.targets[i];
    Shared labels(record.workloads[i]->node_labels);
    if (const api::TargetStatus* before = labels ? nullptr : status_of(target, previous)) {
      labels = before->labels;
    }
    if (!target.labels.empty()) {
      labels = Shared(api::shared(labels ? api::overlay(target.labels, *labels) : target.labels));
    }
    status.targets[i].labels = labels && !labels->empty() ? labels : Shared();
  }
}

std::string group_of(const api::BalancerSpec& spec, const api::Target& target) {
  const std::optional<std::string_view> value = api::value_of(target.labels, spec.policy.group_by);
  return value ? fmt::format("{}={}", spec.policy.group_by, *value) : "";
}

api::Problem lacks_group(const api::BalancerSpec& spec, std::size_t index, bool workload_was_read) {
  const api::Target& target = spec.targets[index];
  const std::string workload = api::quote(target.workload.to_string());
  return {.field = fmt::format("spec.targets[{}].labels", index),
          .message = fmt::format(
              "target {} needs the label {} for groupBy; {}", api::quote(target.name), api::quote(spec.policy.group_by),
              workload_was_read ? "set it here, or in the nodeSelector of " + workload
                                : "set it here, since the pod template of " + workload + " cannot be read")};
}

}  // namespace ballast::controller
