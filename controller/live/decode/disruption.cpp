#include "controller/live/decode/disruption.h"

#include <charconv>
#include <string>

#include "controller/live/decode/common.h"
#include "controller/live/decode/proto.h"

namespace ballast::live {
namespace {

using kube::protobuf_field;

namespace node_spec {
constexpr std::uint32_t kUnschedulable = 4;
constexpr std::uint32_t kTaints = 5;
// Of a taint.
constexpr std::uint32_t kKey = 1;
}  // namespace node_spec

namespace budget_spec {
constexpr std::uint32_t kMinAvailable = 1;
constexpr std::uint32_t kSelector = 2;
constexpr std::uint32_t kMaxUnavailable = 3;
}  // namespace budget_spec

namespace int_or_string {
constexpr std::uint32_t kInteger = 2;
constexpr std::uint32_t kText = 3;
}  // namespace int_or_string

std::string_view name_in(std::string_view metadata) {
  const std::string_view name = protobuf_field(metadata, proto::meta::kName);
  if (name.empty()) {
    throw kube::DecodeError("an object has no name");
  }
  return name;
}

/// The API server admits no text here but a percentage.
api::Amount read_amount(std::string_view message) {
  const std::string_view text = protobuf_field(message, int_or_string::kText);
  std::int64_t value = proto::integer(message, int_or_string::kInteger);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return {.value = as_count(value), .percent = !text.empty()};
}

}  // namespace

SkimmedNode skim_node(kube::RawObject node) {
  const std::string_view metadata = protobuf_field(proto::bytes_of(node), proto::kMetadata);
  const std::string_view spec = protobuf_field(node.bytes, proto::kSpec);
  SkimmedNode result{.name = name_in(metadata),
                     .marks = {.cordoned = proto::integer(spec, node_spec::kUnschedulable) != 0,
                               .deleting = !protobuf_field(metadata, proto::meta::kDeleted).empty()}};
  proto::each(spec, node_spec::kTaints,
              [&](std::string_view taint) { result.marks.taints.push_back(protobuf_field(taint, node_spec::kKey)); });
  return result;
}

controller::DisruptionBudget skim_budget(kube::RawObject budget) {
  const std::string_view metadata = protobuf_field(proto::bytes_of(budget), proto::kMetadata);
  const std::string_view spec = protobuf_field(budget.bytes, proto::kSpec);
  const std::string_view most = protobuf_field(spec, budget_spec::kMaxUnavailable);
  controller::DisruptionBudget result{
      .key = {.ns = std::string(protobuf_field(metadata, proto::meta::kNamespace)),
              .name = std::string(name_in(metadata))},
      .amount = read_amount(most.empty() ? protobuf_field(spec, budget_spec::kMinAvailable) : most),
      .is_minimum = most.empty()};
  // An empty selector takes in the whole namespace, unlike an absent one.
  proto::each(spec, budget_spec::kSelector,
              [&](std::string_view message) { result.selector = proto::selector(message); });
  return result;
}

}  // namespace ballast::live
