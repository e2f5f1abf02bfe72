#include "api/labels.h"
#include "controller/live/decode/common.h"
#include "controller/live/decode/deployment.h"
#include "controller/live/decode/proto.h"
#include "controller/live/decode/skim.h"

namespace ballast::live {
namespace {

using controller::Workload;
using kube::protobuf_field;

// The specs of Deployments, StatefulSets and ReplicaSets begin alike.
namespace spec {
constexpr std::uint32_t kReplicas = 1;
constexpr std::uint32_t kSelector = 2;
constexpr std::uint32_t kTemplate = 3;
}  // namespace spec

namespace pod_spec {
constexpr std::uint32_t kNodeSelector = 7;
constexpr std::uint32_t kAffinity = 18;
}  // namespace pod_spec

namespace stateful_set {
// Of its spec.
constexpr std::uint32_t kPodManagementPolicy = 6;
constexpr std::uint32_t kUpdateStrategy = 7;
constexpr std::uint32_t kMinReadySeconds = 9;
constexpr std::uint32_t kClaimRetention = 10;
constexpr std::uint32_t kOrdinals = 11;
// Of its policy for retaining claims.
constexpr std::uint32_t kWhenScaled = 2;
// Of its update strategy.
constexpr std::uint32_t kStrategyType = 1;
constexpr std::uint32_t kRollingUpdate = 2;
// Of its status.
constexpr std::uint32_t kReplicas = 2;
constexpr std::uint32_t kUpdatedReplicas = 5;
constexpr std::uint32_t kCurrentRevision = 6;
constexpr std::uint32_t kUpdateRevision = 7;
}  // namespace stateful_set

namespace deployment {
constexpr std::uint32_t kMinReadySeconds = 5;
constexpr std::uint32_t kPaused = 7;
// Of its status.
constexpr std::uint32_t kReplicas = 2;
constexpr std::uint32_t kUpdatedReplicas = 3;
}  // namespace deployment

namespace replica_set {
constexpr std::uint32_t kMinReadySeconds = 4;
}  // namespace replica_set

// Alike in the statuses of Deployments and ReplicaSets.
namespace condition {
constexpr std::uint32_t kList = 6;
constexpr std::uint32_t kType = 1;
constexpr std::uint32_t kStatus = 2;
constexpr std::uint32_t kMessage = 5;
}  // namespace condition

namespace managed {
constexpr std::uint32_t kManager = 1;
constexpr std::uint32_t kFields = 7;
constexpr std::uint32_t kSubresource = 8;
}  // namespace managed

std::int32_t count(std::string_view message, std::uint32_t number) {
  return static_cast<std::int32_t>(as_count(proto::integer(message, number)));
}

api::Labels read_node_labels(std::string_view pod) {
  // Node affinity, what it requires, the terms of that and their expressions are each the first field of the last.
  const std::string_view required = protobuf_field(protobuf_field(protobuf_field(pod, pod_spec::kAffinity), 1), 1);
  std::vector<api::Selector> terms;
  proto::each(required, 1, [&](std::string_view message) {
    api::Selector& term = terms.emplace_back();
    proto::each(message, 1, [&](std::string_view expression) {
      if (protobuf_field(expression, 2) == "In") {
        term.requirements.push_back(proto::expression(expression, api::Operator::kIn));
      }
    });
  });
  return api::node_labels(proto::label_map(pod, pod_spec::kNodeSelector), terms);
}

/// A Deployment repeats this condition of its ReplicaSets.
void read_replica_failure(std::string_view status, Workload& workload) {
  proto::each(status, condition::kList, [&](std::string_view entry) {
    if (protobuf_field(entry, condition::kType) == "ReplicaFailure" &&
        protobuf_field(entry, condition::kStatus) == "True") {
      workload.failure = protobuf_field(entry, condition::kMessage);
    }
  });
  // The reason is FailedCreate whichever admission plugin said no, so only the message tells. It stays that of the
  // first refusal, so any other leaves the question open.
  const bool over_quota = workload.failure.find("exceeded quota: ") != std::string::npos;
  if (over_quota || workload.failure.empty()) {
    workload.behaviour.over_quota = over_quota;
  }
}

/// Whether the StatefulSet has pods left to replace by itself. Dropping the pod that holds a bad rollout up would let
/// it take the next Ready one. The counts alone do not tell, since `updatedReplicas` leaves Terminating pods out.
bool is_rolling(std::string_view spec, std::string_view status) {
  using namespace stateful_set;
  const std::string_view strategy = protobuf_field(spec, kUpdateStrategy);
  const std::int32_t partition = count(protobuf_field(strategy, kRollingUpdate), 1);
  return protobuf_field(strategy, kStrategyType) != "OnDelete" &&
         protobuf_field(status, kCurrentRevision) != protobuf_field(status, kUpdateRevision) &&
         count(status, kUpdatedReplicas) < count(status, kReplicas) - partition;
}

policy::Behaviour read_behaviour(BuiltIn kind, std::string_view spec, std::string_view status) {
  using std::chrono::seconds;
  if (kind == BuiltIn::kDeployment) {
    return {.rolling = count(status, deployment::kUpdatedReplicas) < count(status, deployment::kReplicas),
            .min_ready = seconds(count(spec, deployment::kMinReadySeconds))};
  }
  if (kind == BuiltIn::kReplicaSet) {
    return {.min_ready = seconds(count(spec, replica_set::kMinReadySeconds))};
  }
  const std::string_view retention = protobuf_field(spec, stateful_set::kClaimRetention);
  return {.victims = policy::Victims::kHighestOrdinals,
          .rolling = is_rolling(spec, status),
          .ordered = protobuf_field(spec, stateful_set::kPodManagementPolicy) != "Parallel",
          .deletes_volumes = protobuf_field(retention, stateful_set::kWhenScaled) == "Delete",
          .first_ordinal = count(protobuf_field(spec, stateful_set::kOrdinals), 1),
          .min_ready = seconds(count(spec, stateful_set::kMinReadySeconds))};
}

SkimmedWorkload skim_metadata(kube::RawObject object) {
  const std::string_view metadata = protobuf_field(proto::bytes_of(object), proto::kMetadata);
  const auto text = [&](std::uint32_t number) { return std::string(protobuf_field(metadata, number)); };
  SkimmedWorkload result{
      .key = {.ns = text(proto::meta::kNamespace), .name = text(proto::meta::kName)},
      .workload = {.uid = text(proto::meta::kUid), .resource_version = text(proto::meta::kResourceVersion)}};
  result.workload.has_owner = !protobuf_field(metadata, proto::meta::kOwners).empty();
  proto::each(metadata, proto::meta::kManagedFields, [&](std::string_view entry) {
    if (manages_replicas(protobuf_field(entry, managed::kSubresource), protobuf_field(entry, managed::kFields))) {
      result.workload.manager = protobuf_field(entry, managed::kManager);
    }
  });
  return result;
}

}  // namespace

SkimmedWorkload skim_workload(kube::RawObject object, BuiltIn kind) {
  SkimmedWorkload result = skim_metadata(object);
  Workload& workload = result.workload;
  const std::string_view body = protobuf_field(object.bytes, proto::kSpec);
  workload.size = count(body, spec::kReplicas);
  set_selector(workload, proto::selector(protobuf_field(body, spec::kSelector)));
  api::Labels& labels = workload.pod_labels.emplace();
  proto::each(protobuf_field(protobuf_field(body, spec::kTemplate), proto::kMetadata), proto::meta::kLabels,
              [&](std::string_view label) { labels.emplace_back(proto::entry(label)); });
  labels.shrink_to_fit();
  workload.node_labels =
      api::shared(read_node_labels(protobuf_field(protobuf_field(body, spec::kTemplate), proto::kSpec)));

  const std::string_view status = protobuf_field(object.bytes, proto::kStatus);
  workload.behaviour = read_behaviour(kind, body, status);
  if (kind == BuiltIn::kDeployment) {
    workload.deployment = skim_deployment(object.bytes);
  }
  // A paused Deployment is still scaled, but its condition is left as it was.
  if (kind == BuiltIn::kReplicaSet ||
      (kind == BuiltIn::kDeployment && proto::integer(body, deployment::kPaused) == 0)) {
    read_replica_failure(status, workload);
  }
  return result;
}

}  // namespace ballast::live
