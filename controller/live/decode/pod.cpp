#include <charconv>

#include "controller/live/decode/proto.h"
#include "controller/live/decode/skim.h"

namespace ballast::live {
namespace {

using kube::protobuf_field;
using policy::Phase;
using policy::Trouble;
using proto::bytes_field;

namespace owner {
constexpr std::uint32_t kKind = 1;
constexpr std::uint32_t kName = 3;
constexpr std::uint32_t kUid = 4;
constexpr std::uint32_t kController = 6;
}  // namespace owner

namespace spec {
constexpr std::uint32_t kNodeName = 10;
}  // namespace spec

namespace status {
constexpr std::uint32_t kPhase = 1;
constexpr std::uint32_t kConditions = 2;
constexpr std::uint32_t kStartTime = 7;
constexpr std::uint32_t kContainers = 8;
constexpr std::uint32_t kInitContainers = 10;
}  // namespace status

namespace container {
constexpr std::uint32_t kState = 2;
constexpr std::uint32_t kReady = 4;
constexpr std::uint32_t kRestartCount = 5;
// Of its state.
constexpr std::uint32_t kWaiting = 1;
constexpr std::uint32_t kRunning = 2;
constexpr std::uint32_t kTerminated = 3;
// Of those three.
constexpr std::uint32_t kReason = 1;
constexpr std::uint32_t kStartedAt = 1;
constexpr std::uint32_t kExitCode = 1;
}  // namespace container

namespace condition {
constexpr std::uint32_t kType = 1;
constexpr std::uint32_t kStatus = 2;
constexpr std::uint32_t kTransition = 4;
}  // namespace condition

/// The kubelet stamps a new pod's start and its Ready=False together, give or take this.
constexpr std::chrono::seconds kStampSlack{2};

/// A Deployment, like an Argo Rollout, names a ReplicaSet after itself and a hash that is also a label of the pods.
void name_workload(std::string_view kind, std::string_view name, controller::PodRecord& record) {
  constexpr std::string_view kHashKey = "pod-template-hash";
  const std::size_t dash = name.rfind('-');
  const auto hash = std::ranges::find_if(record.labels, [&](const controller::LabelView& label) {
    return label.first.ends_with(kHashKey) && label.second == name.substr(dash + 1);
  });
  const bool hashed = kind == "ReplicaSet" && hash != record.labels.end();
  record.workload = hashed ? name.substr(0, dash) : name;
  record.kind = hashed && hash->first == kHashKey ? "Deployment" : kind;
}

void read_owner(std::string_view reference, std::string_view name, controller::PodRecord& record) {
  if (proto::integer(reference, owner::kController) == 0) {
    return;
  }
  policy::Pod& pod = record.pod;
  const std::string_view kind = protobuf_field(reference, owner::kKind);
  name_workload(kind, protobuf_field(reference, owner::kName), record);
  pod.owner = static_cast<std::uint32_t>(std::hash<std::string_view>{}(protobuf_field(reference, owner::kUid)));
  pod.in_replica_set = kind == "ReplicaSet" || kind == "ReplicationController";
  if (kind == "StatefulSet") {
    const std::string_view digits = name.substr(name.rfind('-') + 1);
    std::from_chars(digits.data(), digits.data() + digits.size(), pod.ordinal);
  }
}

void read_deletion(std::string_view stamp, std::string_view metadata, controller::PodRecord& record) {
  record.terminating = !stamp.empty();
  record.deleted = proto::time(stamp);
  record.grace = std::chrono::seconds(
      std::clamp<std::int64_t>(proto::integer(metadata, proto::meta::kDeletionGrace), 0, INT32_MAX));
}

void read_metadata(std::string_view metadata, controller::PodRecord& record) {
  std::string_view name;
  for (proto::Reader field = proto::reader(metadata); field.next();) {
    switch (field.tag_and_type()) {
      case bytes_field(proto::meta::kName):
        name = proto::text(field);
        break;
      case bytes_field(proto::meta::kNamespace):
        record.ns = proto::text(field);
        break;
      case bytes_field(proto::meta::kUid):
        record.id = std::hash<std::string_view>{}(proto::text(field));
        break;
      case bytes_field(proto::meta::kCreated):
        record.pod.created = proto::time(proto::text(field));
        break;
      case bytes_field(proto::meta::kDeleted):
        read_deletion(proto::text(field), metadata, record);
        break;
      case bytes_field(proto::meta::kLabels):
        record.labels.push_back(proto::entry(proto::text(field)));
        break;
      case bytes_field(proto::meta::kOwners):
        read_owner(proto::text(field), name, record);
        break;
      default:
        field.skip();
    }
  }
}

/// What some of a pod's containers show between them.
struct Containers {
  /// The kubelet has tried to start one and failed.
  bool blocked = false;
  /// One has been restarted and has stopped again.
  bool down = false;
  /// One is running for at least the third time, and is not ready.
  bool looping = false;
  /// When the last of them began to run, and the last of those that had run before.
  api::Time started{};
  std::optional<api::Time> restarted;

  void read(std::string_view message) {
    const std::int64_t restarts = proto::integer(message, container::kRestartCount);
    const std::string_view state = protobuf_field(message, container::kState);
    if (const std::string_view run = protobuf_field(state, container::kRunning); !run.empty()) {
      const api::Time began = proto::time(protobuf_field(run, container::kStartedAt));
      started = std::max(started, began);
      if (restarts > 0) {
        restarted = std::max(restarted.value_or(began), began);
      }
      looping |= restarts > 1 && proto::integer(message, container::kReady) == 0;
      return;
    }
    down |= restarts > 0;
    // The kubelet has two words for waiting its turn. Any other is the name of an error.
    const std::string_view reason = protobuf_field(protobuf_field(state, container::kWaiting), container::kReason);
    blocked |= !reason.empty() && reason != "ContainerCreating" && reason != "PodInitializing";
  }

  /// In a Running pod, one that has not ended well is a sidecar.
  void read_init(std::string_view message) {
    const std::string_view end = protobuf_field(protobuf_field(message, container::kState), container::kTerminated);
    const bool failed = proto::integer(end, container::kExitCode) != 0;
    blocked |= failed;
    if (end.empty() || failed) {
      read(message);
    }
  }
};

struct Status {
  std::string_view phase;
  bool ready = false;
  bool unschedulable = false;
  api::Time ready_changed{};
  /// When it was bound, or when the kubelet took it on.
  api::Time started{};
  Containers app;
  Containers init;

  bool cannot_start() const { return app.blocked || app.looping || init.blocked || init.looping; }

  /// A restart count is for life. One from before the pod stopped being Ready says nothing now, nor does a sidecar's
  /// from before the app started.
  bool is_crashing() const {
    const api::Time spell = ready_changed - kStampSlack;
    return app.down || init.down || app.restarted >= spell || init.restarted > std::max(spell, app.started);
  }

  void read_condition(std::string_view message) {
    const std::string_view type = protobuf_field(message, condition::kType);
    if (type != "Ready" && type != "PodScheduled") {
      return;
    }
    const std::string_view value = protobuf_field(message, condition::kStatus);
    const api::Time changed = proto::time(protobuf_field(message, condition::kTransition));
    if (type == "Ready") {
      ready = value == "True";
      ready_changed = changed;
    } else {
      unschedulable = value == "False";
      started = std::max(started, changed);
    }
  }
};

Status read_status(std::string_view message) {
  Status result;
  for (proto::Reader field = proto::reader(message); field.next();) {
    switch (field.tag_and_type()) {
      case bytes_field(status::kPhase):
        result.phase = proto::text(field);
        break;
      case bytes_field(status::kConditions):
        result.read_condition(proto::text(field));
        break;
      case bytes_field(status::kStartTime):
        result.started = std::max(result.started, proto::time(proto::text(field)));
        break;
      case bytes_field(status::kContainers):
        result.app.read(proto::text(field));
        break;
      case bytes_field(status::kInitContainers):
        result.init.read_init(proto::text(field));
        break;
      default:
        field.skip();
    }
  }
  return result;
}

void classify(const Status& status, policy::Pod& pod) {
  if (status.phase == "Failed" || status.phase == "Succeeded") {
    pod.phase = Phase::kFinished;
  } else if (status.phase == "Pending" || status.phase.empty()) {
    pod.phase = Phase::kPending;
    if (status.cannot_start()) {
      pod.trouble = Trouble::kCannotStart;
    } else if (status.unschedulable) {
      pod.trouble = Trouble::kUnschedulable;
    }
  } else {
    pod.phase = status.ready ? Phase::kReady : Phase::kRunning;
    pod.since = status.ready_changed;
  }
  if (pod.phase == Phase::kRunning && status.is_crashing()) {
    pod.trouble = Trouble::kRestarted;
  } else if (pod.phase == Phase::kRunning &&
             status.ready_changed > std::max(status.started, pod.created) + kStampSlack) {
    // Only a change from True moves the stamp of a condition that is False.
    pod.trouble = Trouble::kWasReady;
  } else if (pod.phase == Phase::kRunning) {
    // The stamp dates from before its images were pulled, and that time was the startup timeout's.
    pod.since = std::max(pod.since, status.app.started);
  }
}

}  // namespace

void skim_pod(kube::RawObject pod, controller::PodRecord& record) {
  record = {.labels = std::move(record.labels)};
  record.labels.clear();
  const std::string_view bytes = proto::bytes_of(pod);
  read_metadata(protobuf_field(bytes, proto::kMetadata), record);
  if (record.id == 0) {
    throw kube::DecodeError("a pod has no UID");
  }
  classify(read_status(protobuf_field(bytes, proto::kStatus)), record.pod);
  record.node = protobuf_field(protobuf_field(bytes, proto::kSpec), spec::kNodeName);
  record.pod.has_node = record.pod.phase != Phase::kPending || !record.node.empty();
}

}  // namespace ballast::live
