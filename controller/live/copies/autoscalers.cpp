#include "controller/live/copies/autoscalers.h"

#include "controller/live/decode/proto.h"

namespace ballast::live {
namespace {

using kube::protobuf_field;

// Of an HPA's spec, and of that reference.
constexpr std::uint32_t kScaleTargetRef = 1;
constexpr std::uint32_t kKind = 1;
constexpr std::uint32_t kName = 2;
constexpr std::uint32_t kApiVersion = 3;

api::ObjectKey key_of(kube::RawObject object) {
  const std::string_view metadata = protobuf_field(proto::bytes_of(object), proto::kMetadata);
  return {.ns = std::string(protobuf_field(metadata, proto::meta::kNamespace)),
          .name = std::string(protobuf_field(metadata, proto::meta::kName))};
}

}  // namespace

const kube::Resource& autoscaler_resource() {
  static const kube::Resource resource{.group = "autoscaling", .version = "v2", .plural = "horizontalpodautoscalers"};
  return resource;
}

Autoscalers::Autoscalers(const WatchContext& context, std::function<void(const controller::WorkloadKey&)> on_change)
    : on_change_(std::move(on_change)),
      feed_(context, autoscaler_resource(), {.representation = kube::Representation::kAsProtobuf},
            {.put = [this](kube::RawObject object) { put(object); },
             .erase = [this](kube::RawObject object) { erase(key_of(object)); },
             .mark = [this] { relist_.begin(); },
             .sweep = [this] { relist_.sweep(workloads_, [this](const api::ObjectKey& key) { erase(key); }); },
             .on_health = [] {}}) {}

std::string_view Autoscalers::of(const controller::WorkloadKey& workload) const {
  const auto found = names_.find(workload);
  return found == names_.end() ? std::string_view() : found->second;
}

void Autoscalers::put(kube::RawObject object) {
  const api::ObjectKey key = key_of(object);
  const std::string_view ref = protobuf_field(protobuf_field(object.bytes, proto::kSpec), kScaleTargetRef);
  const auto text = [&](std::uint32_t number) { return std::string(protobuf_field(ref, number)); };
  const controller::WorkloadKey workload =
      controller::workload_key(key.ns, {.api_version = text(kApiVersion), .kind = text(kKind), .name = text(kName)});
  relist_.saw(key);
  if (const auto known = workloads_.find(key); known == workloads_.end() || known->second != workload) {
    erase(key);
    workloads_.emplace(key, workload);
    names_.emplace(workload, key.name);
    on_change_(workload);
  }
}

void Autoscalers::erase(const api::ObjectKey& key) {
  if (const auto entry = workloads_.extract(key)) {
    const auto [first, last] = names_.equal_range(entry.mapped());
    names_.erase(std::find_if(first, last, [&](const auto& name) { return name.second == entry.key().name; }));
    on_change_(entry.mapped());
  }
}

}  // namespace ballast::live
