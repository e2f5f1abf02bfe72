#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/balancer.h"
#include "api/object.h"
#include "api/problem.h"
#include "api/selector.h"
#include "api/units.h"

// The CapacityPool as plain values. docs/reference/queues.md and the CRD describe each field.
namespace ballast::api {

inline constexpr std::string_view kPoolKind = "CapacityPool";
inline constexpr std::string_view kDefaultPartition = "default";
inline constexpr std::string_view kAnyNamespace = "*";

inline constexpr std::size_t kMaxPartitions = 32;
inline constexpr std::size_t kMaxQueues = 2000;
inline constexpr std::size_t kMaxQueueDepth = 6;
inline constexpr std::size_t kMaxQueueNameLength = 63;

/// By partition.
using Shares = std::map<std::string, Amount, std::less<>>;
using Sizes = std::map<std::string, Replicas, std::less<>>;

struct Queue {
  std::string name;
  bool stopped = false;
  Shares guaranteed;
  Shares max;
  std::vector<std::string> namespaces;
  Shares namespace_max;
  std::vector<Queue> queues;
};

struct PoolSpec {
  Sizes partitions;
  std::vector<Queue> queues;
  std::chrono::seconds reclaim_grace{120};
};

/// A queue's bounds in one partition, in replicas.
struct Quota {
  Replicas guaranteed = 0;
  Replicas max = 0;
  Replicas namespace_max = kMaxReplicas;
};

/// A queue with its percentages, defaults and inheritance worked out.
struct ResolvedQueue {
  std::string path;
  /// An earlier entry's index. The root is its own parent.
  std::size_t parent = 0;
  std::size_t depth = 0;
  bool leaf = false;
  /// It, or a queue above it.
  bool stopped = false;
  /// Sorted.
  std::vector<std::string> namespaces;
  /// These follow `PoolSpec::partitions`.
  std::vector<Quota> quotas;

  bool admits(std::string_view ns) const;
};

/// Depth first, with siblings by name. Entry 0 is the root: it has no path, and is guaranteed every partition whole.
using QueueTree = std::vector<ResolvedQueue>;

/// Adds to `problems` the faults that lie between fields.
QueueTree resolve_queues(const PoolSpec& spec, Problems& problems);

/// Whether `text` can name a queue or a partition.
bool is_queue_name(std::string_view text);

/// What some claims ask for, are granted and hold, in replicas, and how many of them hold any or lack any.
struct Usage {
  Replicas demand = 0;
  Replicas granted = 0;
  Replicas used = 0;
  Replicas active_claims = 0;
  Replicas waiting_claims = 0;

  Usage& operator+=(const Usage& other);
  bool operator==(const Usage&) const = default;
};

struct NamespaceUse {
  std::string name;
  Replicas used = 0;

  bool operator==(const NamespaceUse&) const = default;
};

/// A queue's figures in one partition.
struct ShareStatus {
  std::string partition;
  Replicas guaranteed = 0;
  Replicas max = 0;
  Usage usage;
  /// For a leaf: the largest users first.
  std::vector<NamespaceUse> namespaces;
  Replicas omitted_namespaces = 0;

  Replicas borrowed() const { return std::max<Replicas>(usage.used - guaranteed, 0); }
  bool operator==(const ShareStatus&) const = default;
};

enum class QueueState { kRunning, kDraining, kStopped };

std::string_view to_string(QueueState state);

struct QueueStatus {
  std::string path;
  /// Their names.
  std::vector<std::string> children;
  QueueState state = QueueState::kRunning;
  /// These follow `PoolStatus::partitions`.
  std::vector<ShareStatus> partitions;

  /// Empty at the top.
  std::string_view parent() const;
  std::string_view name() const { return std::string_view(path).substr(path.rfind('.') + 1); }
  bool operator==(const QueueStatus&) const = default;
};

/// A claim whose pods did not take the room that was freed for them.
struct PassedOverClaim {
  /// As `NAMESPACE/KIND/NAME`.
  std::string workload;
  /// Its Ready pods at the time.
  Replicas ready = 0;

  bool operator==(const PassedOverClaim&) const = default;
};

struct PartitionStatus {
  std::string name;
  Replicas size = 0;
  /// What it has been found to hold, while that is less.
  std::optional<Replicas> real_size;
  Usage usage;
  /// The part of `usage.used` that is held by claims which no queue admits.
  Replicas unqueued = 0;
  /// Whose they are. After a restart, this tells a namespace that has lost its access from one that never had any.
  std::vector<NamespaceUse> unqueued_namespaces;
  std::vector<PassedOverClaim> passed_over;

  bool operator==(const PartitionStatus&) const = default;
};

struct PoolStatus {
  std::int64_t observed_generation = -1;
  std::vector<PartitionStatus> partitions;
  /// Depth first.
  std::vector<QueueStatus> queues;
  Replicas omitted_queues = 0;
  std::vector<Condition> conditions;

  bool operator==(const PoolStatus&) const = default;
};

struct CapacityPool {
  Metadata metadata;
  Labels labels;
  PoolSpec spec;
  QueueTree tree;
  PoolStatus status;
  /// What reading and validating the spec found. With an error here, the spec must not be acted on.
  Problems problems;
};

/// Why a valid pool does not admit a claim from the namespace `ns`; empty if it does.
std::string why_refused(const CapacityPool& pool, const QueueRef& claim, std::string_view ns);

}  // namespace ballast::api
