#include "cmd/copies/handover.h"

#include <fmt/core.h>

#include "controller/kube/wire/fields.h"
#include "controller/live/copies/autoscalers.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;
namespace fields = kube::fields;

/// Tools that put their files back without server-side apply, by the start of their field manager's name.
constexpr auto kTools = std::to_array<std::string_view>({"helm", "argocd", "Terraform", "HashiCorp", "pulumi", "kapp"});

}  // namespace

std::string tool_managing(const json::value& object, std::string_view field) {
  const json::value& metadata = fields::member(object, "metadata");
  for (const json::value& entry : fields::items(metadata, "managedFields")) {
    std::string manager = fields::text(entry, "manager");
    const bool is_tool = fields::text(entry, "operation") == "Apply" ||
                         std::ranges::any_of(kTools, [&](std::string_view tool) { return manager.starts_with(tool); });
    const json::value& spec = fields::member(fields::member(entry, "fieldsV1"), "f:spec");
    if (is_tool && !fields::member(spec, "f:" + std::string(field)).is_null()) {
      return manager;
    }
  }
  const json::value applied = fields::parse(
      fields::text(fields::member(metadata, "annotations"), "kubectl.kubernetes.io/last-applied-configuration"));
  if (!fields::member(fields::member(applied, "spec"), field).is_null()) {
    return "kubectl apply";
  }
  for (const json::value& owner : fields::items(metadata, "ownerReferences")) {
    if (fields::member(owner, "controller") == true) {
      return fields::text(owner, "kind") + "/" + fields::text(owner, "name");
    }
  }
  return {};
}

api::WorkloadRef balancer_ref(const std::string& name) { return {std::string(api::kApiVersion), "Balancer", name}; }

std::string as_yaml(const api::WorkloadRef& ref) {
  return fmt::format("scaleTargetRef: {{apiVersion: {}, kind: {}, name: {}}}", ref.api_version, ref.kind, ref.name);
}

std::vector<Autoscaler> autoscalers_of(Session& session, const api::WorkloadRef& workload) {
  std::vector<Autoscaler> found;
  for (const json::value& autoscaler : session.list(live::autoscaler_resource())) {
    const json::value& ref = fields::member(fields::member(autoscaler, "spec"), "scaleTargetRef");
    const api::WorkloadRef scaled{fields::text(ref, "apiVersion"), fields::text(ref, "kind"),
                                  fields::text(ref, "name")};
    if (controller::workload_key({}, scaled) == controller::workload_key({}, workload)) {
      found.push_back({.name = fields::text(fields::member(autoscaler, "metadata"), "name"),
                       .tool = tool_managing(autoscaler, "scaleTargetRef")});
    }
  }
  return found;
}

void repoint(Session& session, const api::WorkloadRef& from, const api::WorkloadRef& to) {
  for (const Autoscaler& autoscaler : autoscalers_of(session, from)) {
    json::object changes;
    changes["spec"].emplace_object()["scaleTargetRef"] = {
        {"apiVersion", to.api_version}, {"kind", to.kind}, {"name", to.name}};
    session.patch(live::autoscaler_resource(), autoscaler.name, changes);
    announce(fmt::format("HorizontalPodAutoscaler/{} now scales {}", autoscaler.name, to.to_string()));
    if (!autoscaler.tool.empty()) {
      warn(fmt::format("{} manages that HPA, so make the same edit in its files: {}", api::quote(autoscaler.tool),
                       as_yaml(to)));
    }
  }
}

}  // namespace ballast::cmd
