#include "controller/live/copies/manifest.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <array>

#include "api/copies.h"
#include "api/labels.h"
#include "controller/kube/wire/fields.h"
#include "policy/rollout/version.h"

namespace ballast::live {
namespace {

namespace json = boost::json;
namespace fields = kube::fields;
using controller::CopyWrite;

/// Parts of the labels by which deployment tools claim an object, and would prune a copy.
constexpr auto kTrackingLabels = std::to_array<std::string_view>(
    {"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/", "argocd.argoproj.io/",
     "toolkit.fluxcd.io/", "applyset.kubernetes.io/", "kapp.k14s.io/"});

/// What a copy has of the original's spec, besides its template.
constexpr auto kFollowed =
    std::to_array<std::string_view>({"strategy", "minReadySeconds", "revisionHistoryLimit", "progressDeadlineSeconds"});

json::object& object_at(json::object& parent, std::string_view key) {
  json::value& value = parent[key];
  return value.is_object() ? value.get_object() : value.emplace_object();
}

json::object with_own_label(json::object pod, const CopyWrite& write) {
  object_at(object_at(pod, "metadata"), "labels")[api::kCopyLabel] = write.copy.key.name;
  return pod;
}

json::object template_of(const CopyWrite& write, const json::object& spec) {
  json::object pod = with_own_label(spec.at("template").as_object(), write);
  json::object& pod_spec = object_at(pod, "spec");
  const api::Copy& changes = write.changes;
  for (const auto& [key, value] : changes.node_selector) {
    object_at(pod_spec, "nodeSelector")[key] = value;
  }
  if (!changes.tolerations.empty()) {
    json::value& list = pod_spec["tolerations"];
    json::array& tolerations = list.is_array() ? list.get_array() : list.emplace_array();
    const json::array added = json::parse(changes.tolerations).as_array();
    tolerations.insert(tolerations.end(), added.begin(), added.end());
  }
  // Pods that are pinned to one value of a key cannot be spread over it.
  if (json::value* list = pod_spec.if_contains("topologySpreadConstraints")) {
    json::array& constraints = list->as_array();
    const auto is_pinned = [&](const json::value& constraint) {
      return api::value_of(changes.node_selector, fields::text(constraint, "topologyKey")).has_value();
    };
    constraints.erase(std::remove_if(constraints.begin(), constraints.end(), is_pinned), constraints.end());
  }
  return pod;
}

json::object stamp_of(const CopyWrite& write, const json::value& kept) {
  return {{api::kBalancerAnnotation, write.balancer},
          {api::kVersionAnnotation, to_string(write.step.version)},
          {api::kExcusedAnnotation, write.step.excused ? "true" : "false"},
          {api::kTemplateAnnotation, json::serialize(kept)}};
}

json::array owners_of(const CopyWrite& write) {
  json::array owners;
  owners.emplace_back(json::object{{"apiVersion", "apps/v1"},
                                   {"kind", "Deployment"},
                                   {"name", write.original.key.name},
                                   {"uid", write.original.uid}});
  return owners;
}

json::object labels_of(const CopyWrite& write, const json::value& original) {
  json::object labels;
  if (const json::object* given = fields::member(fields::member(original, "metadata"), "labels").if_object()) {
    for (const json::key_value_pair& label : *given) {
      const auto tracks = [&](std::string_view part) { return label.key().find(part) != std::string_view::npos; };
      if (std::ranges::none_of(kTrackingLabels, tracks)) {
        labels[label.key()] = label.value();
      }
    }
  }
  labels[api::kCopyOfLabel] = write.original.key.name;
  return labels;
}

}  // namespace

json::object blank_copy(const CopyWrite& write, const json::value& original, const json::value& kept) {
  json::object copy{{"apiVersion", "apps/v1"}, {"kind", "Deployment"}};
  json::object& metadata = object_at(copy, "metadata");
  metadata["name"] = write.copy.key.name;
  metadata["labels"] = labels_of(write, original);
  metadata["ownerReferences"] = owners_of(write);
  json::object& spec = (copy["spec"] = original.at("spec")).as_object();
  spec.erase("paused");
  spec["replicas"] = 0;
  spec["template"] = with_own_label(kept.as_object(), write);
  object_at(object_at(spec, "selector"), "matchLabels")[api::kCopyLabel] = write.copy.key.name;
  return copy;
}

json::object new_copy(const CopyWrite& write, const json::value& original, const json::object& spec,
                      const json::value& kept) {
  json::object copy = blank_copy(write, original, template_of(write, spec));
  object_at(copy, "metadata")["annotations"] = stamp_of(write, kept);
  return copy;
}

json::array copy_update(const CopyWrite& write, const json::object& spec, const json::value& kept) {
  json::array patch;
  const auto set = [&](const std::string& path, json::value value) {
    patch.emplace_back(json::object{{"op", "add"}, {"path", path}}).get_object()["value"] = std::move(value);
  };
  set("/metadata/resourceVersion", json::string(write.copy.resource_version));
  for (const json::key_value_pair& annotation : stamp_of(write, kept)) {
    std::string key(annotation.key());
    set("/metadata/annotations/" + key.replace(key.find('/'), 1, "~1"), annotation.value());
  }
  set("/spec/template", template_of(write, spec));
  for (const std::string_view key : kFollowed) {
    const json::value* value = spec.if_contains(key);
    set("/spec/" + std::string(key), value != nullptr ? *value : json::value());
  }
  return patch;
}

json::object copy_ownership(const CopyWrite& write) {
  json::object patch;
  json::object& metadata = object_at(patch, "metadata");
  metadata["resourceVersion"] = write.copy.resource_version;
  metadata["ownerReferences"] = owners_of(write);
  object_at(metadata, "annotations")[api::kBalancerAnnotation] = write.balancer;
  return patch;
}

json::object copy_easing(const CopyWrite& write) {
  json::object patch;
  object_at(patch, "metadata")["resourceVersion"] = write.copy.resource_version;
  // Each refused surge would double its ReplicaSet's wait before it tries again.
  object_at(object_at(patch, "spec"), "strategy")["rollingUpdate"] =
      json::object{{"maxSurge", 0}, {"maxUnavailable", write.step.unavailable}};
  return patch;
}

}  // namespace ballast::live
