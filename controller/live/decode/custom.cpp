#include <boost/json/parse.hpp>

#include <charconv>

#include "api/labels.h"
#include "api/manifest/field.h"
#include "api/manifest/labels_json.h"
#include "controller/kube/wire/json_scan.h"
#include "controller/live/decode/common.h"
#include "controller/live/decode/skim.h"

namespace ballast::live {
namespace {

using controller::Workload;

/// The text of the value under these keys; empty if there is none. No schema bounds how deep a custom object nests, so
/// it is never parsed whole.
std::string_view value_at(std::string_view json, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    json = json.starts_with('{') ? kube::json_member(json, key).value_or("") : "";
  }
  return json;
}

std::string text_at(std::string_view object, std::string_view key) {
  return std::string(kube::unquoted(value_at(object, {key})));
}

std::optional<api::Replicas> count(std::string_view number) {
  std::int64_t value = 0;
  if (std::from_chars(number.data(), number.data() + number.size(), value).ec != std::errc()) {
    return std::nullopt;
  }
  return as_count(value);
}

std::string manager_of(std::string_view entries) {
  std::string manager;
  for (std::size_t at = entries.find('{'); at != std::string_view::npos; at = entries.find('{')) {
    const std::string_view entry = entries.substr(at, kube::JsonExtent().scan(entries.substr(at)));
    entries.remove_prefix(at + entry.size());
    if (manages_replicas(text_at(entry, "subresource"), value_at(entry, {"fieldsV1"}))) {
      manager = text_at(entry, "manager");
    }
  }
  return manager;
}

/// By the names that the built-in kinds use, which most others copy.
policy::Behaviour read_behaviour(std::string_view object) {
  const std::string_view spec = value_at(object, {"spec"});
  return {.victims = policy::Victims::kAny,
          .deletes_volumes = value_at(spec, {"persistentVolumeClaimRetentionPolicy", "whenScaled"}) == R"("Delete")",
          .min_ready = std::chrono::seconds(count(value_at(spec, {"minReadySeconds"})).value_or(0)),
          .ready = count(value_at(object, {"status", "readyReplicas"}))};
}

/// From its pod template, or else from the spec itself, where many operators have the same two fields.
api::Labels read_node_labels(std::string_view object) {
  const std::string_view in_template = value_at(object, {"spec", "template", "spec"});
  const std::string_view pod = in_template.empty() ? value_at(object, {"spec"}) : in_template;
  boost::json::object fields;
  for (const std::string_view key : {"nodeSelector", "affinity"}) {
    boost::json::error_code unreadable;
    fields[key] = boost::json::parse(value_at(pod, {key}), unreadable);
  }
  api::Problems ignored;
  return api::read_node_labels(api::Field(boost::json::value(std::move(fields)), ignored));
}

/// A CRD's schema is named for its group backwards, its version and its kind.
std::string schema_name(std::string_view group, std::string_view version, std::string_view kind) {
  std::string name;
  while (!group.empty()) {
    const std::size_t dot = group.rfind('.');
    name.append(group.substr(dot + 1)).push_back('.');
    group = group.substr(0, dot == std::string_view::npos ? 0 : dot);
  }
  return name.append(version).append(".").append(kind);
}

}  // namespace

SkimmedWorkload skim_custom(kube::RawObject object) {
  const std::string_view metadata = kube::json_member(object.bytes, "metadata").value_or("");
  return {.key = {.ns = text_at(metadata, "namespace"), .name = text_at(metadata, "name")},
          .workload = {.uid = text_at(metadata, "uid"),
                       .resource_version = text_at(metadata, "resourceVersion"),
                       .behaviour = read_behaviour(object.bytes),
                       .manager = manager_of(value_at(metadata, {"managedFields"})),
                       .node_labels = api::shared(read_node_labels(object.bytes))}};
}

std::optional<bool> declares_ready_replicas(std::string_view openapi, const controller::GroupKind& type,
                                            std::string_view version) {
  const std::string_view schema =
      value_at(openapi, {"components", "schemas", schema_name(type.group, version, type.kind)});
  if (schema.empty()) {
    return std::nullopt;
  }
  return value_at(schema, {"properties", "status", "properties", "readyReplicas", "type"}) == R"("integer")";
}

Workload read_scale(std::string_view json, SizeFrom size_from) {
  const boost::json::value scale = boost::json::parse(json);
  api::Problems problems;
  const api::Field root(scale, problems);
  Workload workload{.size = root[size_from == SizeFrom::kSpec ? "spec" : "status"]["replicas"].integer().value_or(0),
                    .uid = root["metadata"]["uid"].text().value_or(""),
                    .resource_version = root.required("metadata").required("resourceVersion").text().value_or("")};
  const std::string selector = root["status"]["selector"].text().value_or("");
  if (!problems.empty() || workload.resource_version.empty()) {
    throw kube::DecodeError("not a Scale: " + api::describe(problems, api::Severity::kError));
  }
  try {
    set_selector(workload, api::parse_selector(selector));
  } catch (const std::invalid_argument&) {
    workload.selector.reset();
  }
  return workload;
}

}  // namespace ballast::live
