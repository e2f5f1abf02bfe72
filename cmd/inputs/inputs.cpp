#include "cmd/inputs/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "api/labels.h"
#include "api/manifest/admission.h"
#include "api/manifest/balancer_json.h"
#include "api/manifest/capacity_pool_json.h"
#include "api/manifest/evacuation_json.h"
#include "api/manifest/field.h"
#include "api/manifest/labels_json.h"
#include "cmd/inputs/autoscalers.h"
#include "cmd/inputs/copies.h"
#include "cmd/inputs/review.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

constexpr auto kKinds = std::to_array<std::string_view>({"Balancer", "CapacityPool", "Evacuation"});

/// Another project may have a kind of the same name, but not in a group that Kubernetes keeps or that is nearly ours.
bool is_meant_for_ballast(const Manifest& manifest) {
  const api::WorkloadRef type{.api_version = manifest.api_version};
  const std::string_view group = type.group();
  const bool foreign = group.find('.') != std::string_view::npos && !group.ends_with("k8s.io") &&
                       api::suggest(group, std::array{api::kGroup}).empty();
  return group == api::kGroup || (!foreign && std::ranges::find(kKinds, manifest.kind) != kKinds.end());
}

std::string place_of(const Source& source, const std::string& field) {
  return fmt::format("{}:{}", source.file, source.locate({.field = field}).line);
}

class Collector {
 public:
  Collector(const NamespaceChoice& choice, Inputs& inputs) : choice_(choice), inputs_(inputs) {}

  void take(const Manifest& manifest) {
    if (!is_meant_for_ballast(manifest)) {
      ++inputs_.skipped;
      note_autoscaler(manifest);
      return note_workload(manifest);
    }
    api::Problems problems;
    if (manifest.api_version != api::kApiVersion) {
      problems.push_back(
          {"apiVersion", fmt::format("must be {}, not {}", api::kApiVersion, api::quote(manifest.api_version))});
    }
    if (manifest.kind == "Balancer") {
      take_balancer(manifest, problems);
    } else if (manifest.kind == "CapacityPool") {
      take_cluster_wide(inputs_.pools, api::read_pool(manifest.value), manifest, problems);
    } else if (manifest.kind == api::kEvacuationKind) {
      take_cluster_wide(inputs_.evacuations, api::read_evacuation(manifest.value), manifest, problems);
    } else {
      problems.push_back({"kind", fmt::format("{} has no kind {}{}", api::kGroup, api::quote(manifest.kind),
                                              api::suggest(manifest.kind, kKinds))});
    }
    const auto first = static_cast<std::ptrdiff_t>(inputs_.findings.size());
    for (api::Problem& problem : problems) {
      inputs_.findings.push_back(manifest.source.locate(std::move(problem)));
    }
    std::ranges::stable_sort(inputs_.findings.begin() + first, inputs_.findings.end(), {}, &Finding::line);
  }

 private:
  void take_balancer(const Manifest& manifest, api::Problems& problems) {
    api::Balancer balancer = api::read_balancer(manifest.value);
    problems.insert(problems.end(), balancer.problems.begin(), balancer.problems.end());
    api::admit_metadata(manifest.value, problems);
    api::admit_spec(balancer.spec, problems);
    settle_namespace(balancer.metadata.key.ns, problems);
    if (!api::has_errors(problems)) {
      claim_workloads(balancer, problems);
    }
    keep(inputs_.balancers, std::move(balancer), manifest, problems);
  }

  template <typename Object>
  void take_cluster_wide(std::vector<Sourced<Object>>& kept, Object object, const Manifest& manifest,
                         api::Problems& problems) {
    problems.insert(problems.end(), object.problems.begin(), object.problems.end());
    api::admit_metadata(manifest.value, problems);
    keep(kept, std::move(object), manifest, problems);
  }

  /// Its faults are not Ballast's to report.
  void note_workload(const Manifest& manifest) {
    if (manifest.api_version != "apps/v1" || std::ranges::find(kWorkloadKinds, manifest.kind) == kWorkloadKinds.end()) {
      return;
    }
    api::Problems ignored;
    const api::Field root(manifest.value, ignored);
    const api::Field spec = root["spec"];
    api::ObjectKey key = api::read_metadata(root["metadata"]).key;
    settle_namespace(key.ns, ignored);
    api::Labels labels;
    spec["template"]["metadata"]["labels"].each_member(
        [&](std::string_view name, const api::Field& value) { labels.emplace_back(name, value.text().value_or("")); });
    std::ranges::sort(labels);
    inputs_.workloads[{std::move(key), {"apps", manifest.kind}}] = {
        .size = spec["replicas"].integer().value_or(1),
        .selector = api::read_selector(spec["selector"]),
        .pod_labels = std::move(labels),
        .node_labels = api::shared(api::read_node_labels(spec["template"]["spec"])),
        .deployment =
            manifest.kind == "Deployment"
                ? std::optional(policy::Deployment{.recreates = spec["strategy"]["type"].text() == "Recreate"})
                : std::nullopt};
  }

  void note_autoscaler(const Manifest& manifest) {
    if (const std::optional<api::WorkloadRef> scaled = scaled_by_counting_pods(manifest)) {
      api::Problems ignored;
      api::ObjectKey key = api::read_metadata(api::Field(manifest.value, ignored)["metadata"]).key;
      settle_namespace(key.ns, ignored);
      inputs_.pod_counters[controller::workload_key(key.ns, *scaled)] = manifest.kind + "/" + key.name;
    }
  }

  void settle_namespace(std::string& ns, api::Problems& problems) const {
    if (ns.empty()) {
      ns = choice_.name;
    } else if (choice_.enforced && ns != choice_.name) {
      problems.push_back({"metadata.namespace",
                          fmt::format("is {}, but --namespace is {}", api::quote(ns), api::quote(choice_.name))});
    }
  }

  /// Of two objects with one name the later wins, as it does for kubectl.
  template <typename Kept, typename Object>
  void keep(std::vector<Kept>& kept, Object object, const Manifest& manifest, api::Problems& problems) {
    const api::ObjectKey key = object.metadata.key;
    const auto [position, fresh] = positions_.try_emplace({manifest.kind, key}, kept.size());
    if (fresh || key.name.empty()) {
      kept.push_back({std::move(object), manifest.source});
      return;
    }
    Kept& earlier = kept[position->second];
    problems.push_back({"metadata.name",
                        fmt::format("{} {} is already defined at {}, and this one replaces it", manifest.kind,
                                    api::quote(key.to_string()), place_of(earlier.source, "metadata.name")),
                        api::Severity::kWarning});
    earlier = {std::move(object), manifest.source};
  }

  void claim_workloads(const api::Balancer& balancer, api::Problems& problems) {
    const api::ObjectKey& key = balancer.metadata.key;
    for (std::size_t i = 0; i < balancer.spec.targets.size(); ++i) {
      const api::WorkloadRef& ref = balancer.spec.targets[i].workload;
      const auto first = claimants_.try_emplace(controller::workload_key(key.ns, ref), key.name).first;
      if (first->second != key.name) {
        problems.push_back({fmt::format("spec.targets[{}].scaleTargetRef", i),
                            fmt::format("{} is also a target of Balancer {}; only one of the two will scale it",
                                        api::quote(ref.to_string()), api::quote(first->second)),
                            api::Severity::kWarning});
      }
    }
  }

  const NamespaceChoice& choice_;
  Inputs& inputs_;
  std::map<std::pair<std::string, api::ObjectKey>, std::size_t> positions_;
  std::map<controller::WorkloadKey, std::string> claimants_;
};

}  // namespace

bool Inputs::has_errors() const { return std::ranges::any_of(findings, &Finding::is_error); }

std::string Inputs::summary() const {
  const std::array counts{balancers.size(), pools.size(), evacuations.size()};
  std::string text;
  for (std::size_t kind = 0; kind < counts.size(); ++kind) {
    if (counts[kind] > 0) {
      text += (text.empty() ? "" : " and ") + counted(counts[kind], kKinds[kind]);
    }
  }
  return text;
}

Inputs read_inputs(const ManifestFiles& files, const NamespaceChoice& choice, const Onlooker& onlooker) {
  Inputs inputs;
  Collector collector(choice, inputs);
  read_manifests(files, inputs.findings, [&](const Manifest& manifest) {
    collector.take(manifest);
    if (onlooker) {
      onlooker(manifest);
    }
  });
  add_copies(inputs);
  review(inputs);
  if (inputs.balancers.empty() && inputs.pools.empty() && inputs.evacuations.empty() && !inputs.has_errors()) {
    const std::string others =
        inputs.skipped > 0 ? fmt::format(", only {} of other kinds", counted(inputs.skipped, "object")) : "";
    inputs.findings.push_back(
        {.problem = {.message = "the input has no Balancer, CapacityPool or Evacuation" + others}});
  }
  return inputs;
}

void print_findings(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    print_line(stderr, Text(finding.to_string(), finding.is_error() ? Colour::kRed : Colour::kYellow));
  }
}

}  // namespace ballast::cmd
