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
// Of its spec, of a metric, of a metric's source, and of that source's target.
constexpr std::uint32_t kMetrics = 4;
constexpr std::uint32_t kObject = 2;
constexpr std::uint32_t kExternal = 5;
constexpr std::uint32_t kTarget = 2;
constexpr std::uint32_t kType = 1;

/// The API server gives one that has no metric a CPU target.
bool counts_pods(std::string_view spec) {
  bool any = false;
  proto::each(spec, kMetrics, [&](std::string_view metric) {
    const auto is_average = [&](std::uint32_t source) {
      return protobuf_field(protobuf_field(protobuf_field(metric, source), kTarget), kType) == "AverageValue";
    };
    any |= !is_average(kObject) && !is_average(kExternal);
  });
  return any;
}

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

const controller::Autoscaler* Autoscalers::of(const controller::WorkloadKey& workload) const {
  const auto found = by_workload_.find(workload);
  return found == by_workload_.end() ? nullptr : &found->second;
}

void Autoscalers::put(kube::RawObject object) {
  const api::ObjectKey key = key_of(object);
  const std::string_view spec = protobuf_field(object.bytes, proto::kSpec);
  const std::string_view ref = protobuf_field(spec, kScaleTargetRef);
  const auto text = [&](std::uint32_t number) { return std::string(protobuf_field(ref, number)); };
  const controller::WorkloadKey workload =
      controller::workload_key(key.ns, {.api_version = text(kApiVersion), .kind = text(kKind), .name = text(kName)});
  relist_.saw(key);
  const controller::Autoscaler autoscaler{.name = key.name, .counts_pods = counts_pods(spec)};
  const auto [first, last] = by_workload_.equal_range(workload);
  if (std::none_of(first, last, [&](const auto& known) { return known.second == autoscaler; })) {
    erase(key);
    workloads_.emplace(key, workload);
    by_workload_.emplace(workload, autoscaler);
    on_change_(workload);
  }
}

void Autoscalers::erase(const api::ObjectKey& key) {
  if (const auto entry = workloads_.extract(key)) {
    const auto [first, last] = by_workload_.equal_range(entry.mapped());
    by_workload_.erase(
        std::find_if(first, last, [&](const auto& known) { return known.second.name == entry.key().name; }));
    on_change_(entry.mapped());
  }
}

}  // namespace ballast::live
