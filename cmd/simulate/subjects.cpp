#include "cmd/simulate/subjects.h"

#include <iterator>
#include <set>

#include "api/copies.h"
#include "api/labels.h"
#include "api/manifest/labels_json.h"

namespace ballast::cmd {
namespace {

using api::Field;

sim::WorkloadSpec read_workload(const Field& spec, bool stateful) {
  sim::WorkloadSpec workload{.size = spec["replicas"].integer().value_or(1)};
  if (stateful) {
    const bool parallel = spec["podManagementPolicy"].text() == "Parallel";
    workload.kind = parallel ? sim::Kind::kStatefulSet : sim::Kind::kOrderedStatefulSet;
  }
  const Field strategy = spec["strategy"];
  const Field rolling = strategy["rollingUpdate"];
  workload.max_surge = rolling["maxSurge"].amount(0, 1000).value_or(workload.max_surge);
  workload.max_unavailable = rolling["maxUnavailable"].amount().value_or(workload.max_unavailable);
  workload.recreate = strategy["type"].text() == "Recreate";
  workload.min_ready = std::chrono::seconds(spec["minReadySeconds"].integer().value_or(0));
  if (const auto deadline = spec["progressDeadlineSeconds"].integer(1)) {
    workload.progress_deadline = std::chrono::seconds(*deadline);
  }
  const Field pod = spec["template"];
  const Field pod_spec = pod["spec"];
  workload.node_selector = read_label_map(pod_spec["nodeSelector"]);
  workload.node_labels = api::read_node_labels(pod_spec);
  const Field metadata = pod["metadata"];
  for (const api::Requirement& label : read_label_map(metadata["labels"]).requirements) {
    workload.labels.emplace_back(label.key, label.values.front());
  }
  return workload;
}

controller::DisruptionBudget read_budget(api::ObjectKey key, const Field& spec) {
  const Field most = spec["maxUnavailable"];
  if (most && spec["minAvailable"]) {
    most.report("cannot be set together with minAvailable");
  }
  return {.key = std::move(key),
          .selector = spec["selector"] ? std::optional(api::read_selector(spec["selector"])) : std::nullopt,
          .amount = spec[most ? "maxUnavailable" : "minAvailable"].amount().value_or(api::Amount{}),
          .is_minimum = !most};
}

std::optional<api::Duration> read_grace(const Field& spec) {
  const Field pod = spec["template"];
  const Field pod_spec = pod["spec"];
  const std::optional<std::int64_t> seconds = pod_spec["terminationGracePeriodSeconds"].integer();
  return seconds ? std::optional<api::Duration>(std::chrono::seconds(*seconds)) : std::nullopt;
}

/// A value that meets every requirement on `key`; none if the label is best left out.
std::optional<std::string> value_for(const api::Selector& selector, const std::string& key) {
  std::vector<std::optional<std::string>> choices{std::nullopt, "simulated"};
  for (const api::Requirement& requirement : selector.requirements) {
    choices.insert(choices.end(), requirement.values.begin(), requirement.values.end());
  }
  const auto fits = [&](const std::optional<std::string>& value) {
    return std::ranges::all_of(selector.requirements, [&](const api::Requirement& requirement) {
      return requirement.key != key || requirement.admits(value);
    });
  };
  const auto found = std::ranges::find_if(choices, fits);
  return found == choices.end() ? std::nullopt : *found;
}

api::Labels labels_meeting(const api::Selector& selector) {
  std::set<std::pair<std::string, std::string>> labels;
  for (const api::Requirement& requirement : selector.requirements) {
    if (const std::optional<std::string> value = value_for(selector, requirement.key)) {
      labels.emplace(requirement.key, *value);
    }
  }
  return {labels.begin(), labels.end()};
}

void make_copy(sim::WorkloadSpec& workload, const controller::WorkloadKey& original, const api::Copy& copy) {
  workload.original = original;
  workload.size = 0;
  workload.node_labels = api::overlay(copy.node_selector, workload.node_labels);
  std::vector<api::Requirement>& needs = workload.node_selector.requirements;
  for (const auto& [key, value] : copy.node_selector) {
    std::erase_if(needs, [&pinned = key](const api::Requirement& need) { return need.key == pinned; });
    needs.push_back({.key = key, .values = {value}});
  }
}

}  // namespace

api::Selector read_label_map(const Field& field) {
  api::Selector selector;
  field.each_member([&](std::string_view key, const Field& value) {
    selector.requirements.push_back({.key = std::string(key), .values = {value.text().value_or("")}});
  });
  return selector;
}

void Subjects::note(const Manifest& manifest, const std::string& ns) {
  const bool is_workload = manifest.api_version == "apps/v1";
  const bool is_budget = manifest.api_version == "policy/v1" && manifest.kind == "PodDisruptionBudget";
  if (!is_workload && !is_budget && (manifest.api_version != api::kApiVersion || manifest.kind != "Balancer")) {
    return;
  }
  api::Problems problems;
  const Field root(manifest.value, problems);
  api::ObjectKey key = api::read_metadata(root["metadata"]).key;
  key.ns = key.ns.empty() ? ns : key.ns;
  if (is_budget) {
    budgets.push_back(read_budget(key, root["spec"]));
  } else if (is_workload) {
    workloads_[{.object = key, .type = {.group = "apps", .kind = manifest.kind}}] = {
        .spec = read_workload(root["spec"], manifest.kind == "StatefulSet"), .grace = read_grace(root["spec"])};
  } else {
    balancers_.insert_or_assign(key, manifest.value);
    return;
  }
  for (api::Problem& problem : problems) {
    findings.push_back(manifest.source.locate(std::move(problem)));
  }
}

sim::WorkloadSpec Subjects::workload_for(const api::ObjectKey& balancer, const api::BalancerSpec& spec,
                                         const api::Target& target) const {
  const controller::WorkloadKey key = controller::workload_key(balancer.ns, target.workload);
  sim::WorkloadSpec workload{.kind = key.type.kind == "StatefulSet" ? sim::Kind::kOrderedStatefulSet
                                                                    : sim::Kind::kDeployment};
  const api::Target* original = api::original_of(spec);
  const controller::WorkloadKey source = target.copy ? controller::workload_key(balancer.ns, original->workload) : key;
  if (const auto given = workloads_.find(source); given != workloads_.end()) {
    workload = given->second.spec;
  }
  if (target.copy) {
    make_copy(workload, source, *target.copy);
  }
  workload.in_releases = target.copy || &target == original;
  workload.key = key;
  // Its other labels stay, for budgets to select.
  std::erase_if(workload.labels, [&](const auto& label) {
    return std::ranges::count(spec.selector.requirements, label.first, &api::Requirement::key) > 0;
  });
  std::ranges::move(labels_meeting(spec.selector), std::back_inserter(workload.labels));
  workload.labels.emplace_back("simulated-workload", key.type.group + "/" + target.workload.to_string());
  return workload;
}

std::optional<api::Duration> Subjects::grace_of(const controller::WorkloadKey& workload) const {
  const auto given = workloads_.find(workload);
  return given == workloads_.end() ? std::nullopt : given->second.grace;
}

}  // namespace ballast::cmd
