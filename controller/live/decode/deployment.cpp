#include "controller/live/decode/deployment.h"

#include <charconv>

#include "api/copies.h"
#include "controller/live/decode/common.h"
#include "controller/live/decode/proto.h"
#include "policy/rollout/version.h"

namespace ballast::live {
namespace {

using kube::protobuf_field;

namespace meta {
constexpr std::uint32_t kGeneration = 7;
constexpr std::uint32_t kAnnotations = 12;
// Of an owner.
constexpr std::uint32_t kKind = 1;
constexpr std::uint32_t kUid = 4;
}  // namespace meta

namespace spec {
constexpr std::uint32_t kTemplate = 3;
constexpr std::uint32_t kStrategy = 4;
constexpr std::uint32_t kMinReadySeconds = 5;
constexpr std::uint32_t kRevisionHistoryLimit = 6;
constexpr std::uint32_t kPaused = 7;
constexpr std::uint32_t kProgressDeadline = 9;
// Of its strategy, and of a rolling update.
constexpr std::uint32_t kType = 1;
constexpr std::uint32_t kRollingUpdate = 2;
constexpr std::uint32_t kMaxUnavailable = 1;
constexpr std::uint32_t kMaxSurge = 2;
}  // namespace spec

namespace status {
constexpr std::uint32_t kObservedGeneration = 1;
constexpr std::uint32_t kReplicas = 2;
constexpr std::uint32_t kUpdatedReplicas = 3;
constexpr std::uint32_t kAvailableReplicas = 4;
constexpr std::uint32_t kConditions = 6;
// Of a condition.
constexpr std::uint32_t kReason = 4;
}  // namespace status

/// An IntOrString: its type, its number and its text.
api::Amount read_amount(std::string_view message) {
  const std::string_view text = protobuf_field(message, 3);
  std::int32_t percent = 0;
  std::from_chars(text.data(), text.data() + text.size(), percent);
  return {.value = as_count(text.empty() ? proto::integer(message, 2) : percent), .percent = !text.empty()};
}

std::optional<std::string_view> value_in(std::string_view metadata, std::uint32_t map, std::string_view key) {
  std::optional<std::string_view> found;
  proto::each(metadata, map, [&](std::string_view pair) {
    if (const auto [name, value] = proto::entry(pair); name == key) {
      found = value;
    }
  });
  return found;
}

api::Boxed<policy::Stamp> read_stamp(std::string_view metadata) {
  const std::optional<std::string_view> original = value_in(metadata, proto::meta::kLabels, api::kCopyOfLabel);
  if (!original) {
    return {};
  }
  policy::Stamp stamp{
      .original = std::string(*original),
      .balancer = std::string(value_in(metadata, meta::kAnnotations, api::kBalancerAnnotation).value_or("")),
      .version = policy::parse_version(value_in(metadata, meta::kAnnotations, api::kVersionAnnotation).value_or("")),
      .excused = value_in(metadata, meta::kAnnotations, api::kExcusedAnnotation) == "true"};
  proto::each(metadata, proto::meta::kOwners, [&](std::string_view owner) {
    if (protobuf_field(owner, meta::kKind) == "Deployment") {
      stamp.owner = protobuf_field(owner, meta::kUid);
    }
  });
  return stamp;
}

}  // namespace

policy::Deployment skim_deployment(std::string_view object) {
  const std::string_view metadata = protobuf_field(object, proto::kMetadata);
  const std::string_view body = protobuf_field(object, proto::kSpec);
  const std::string_view state = protobuf_field(object, proto::kStatus);
  const std::string_view strategy = protobuf_field(body, spec::kStrategy);
  const std::string_view rolling = protobuf_field(strategy, spec::kRollingUpdate);
  const auto number = [&](std::uint32_t field) { return std::to_string(proto::integer(body, field)); };
  const std::int64_t generation = proto::integer(metadata, meta::kGeneration);
  // The server sorts maps, so equal templates have equal bytes.
  policy::Deployment deployment{
      .hash = policy::stable_hash({protobuf_field(body, spec::kTemplate), strategy, number(spec::kMinReadySeconds),
                                   number(spec::kRevisionHistoryLimit), number(spec::kProgressDeadline)}),
      .available = static_cast<std::int32_t>(as_count(proto::integer(state, status::kAvailableReplicas))),
      .generation = generation,
      .max_surge = read_amount(protobuf_field(rolling, spec::kMaxSurge)),
      .max_unavailable = read_amount(protobuf_field(rolling, spec::kMaxUnavailable)),
      .stamp = read_stamp(metadata),
      .observed = proto::integer(state, status::kObservedGeneration) >= generation,
      .has_old_pods = proto::integer(state, status::kUpdatedReplicas) < proto::integer(state, status::kReplicas),
      .paused = proto::integer(body, spec::kPaused) != 0,
      .recreates = protobuf_field(strategy, spec::kType) == "Recreate",
      .deleting = !protobuf_field(metadata, proto::meta::kDeleted).empty()};
  proto::each(state, status::kConditions, [&](std::string_view condition) {
    deployment.stalled |= protobuf_field(condition, status::kReason) == "ProgressDeadlineExceeded";
  });
  return deployment;
}

}  // namespace ballast::live
