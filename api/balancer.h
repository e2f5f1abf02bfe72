#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/boxed.h"
#include "api/experience.h"
#include "api/history.h"
#include "api/object.h"
#include "api/problem.h"
#include "api/selector.h"
#include "api/units.h"
#include "api/worth.h"

// The Balancer as plain values. docs/reference/api.md and the CRD describe each field.
namespace ballast::api {

inline constexpr std::size_t kMaxTargets = 256;
inline constexpr std::size_t kMaxCheapestTargets = 64;
inline constexpr std::size_t kMaxNameLength = 253;

struct WorkloadRef {
  std::string api_version;
  std::string kind;
  std::string name;

  /// Empty for the core group. Workloads are told apart by group, kind and name; the version plays no part.
  std::string_view group() const {
    const auto slash = api_version.find('/');
    return std::string_view(api_version).substr(0, slash == std::string::npos ? 0 : slash);
  }
  std::string to_string() const { return kind + "/" + name; }
  bool operator==(const WorkloadRef&) const = default;
};

struct QueueRef {
  std::string pool;
  std::string path;
  std::string partition;

  bool operator==(const QueueRef&) const = default;
};

/// How a target's Deployment differs from the one that it is made from.
struct Copy {
  /// The name of the original's target.
  std::string of;
  Labels node_selector;
  /// A JSON array and a JSON object; empty if absent.
  std::string tolerations;
  std::string patch;
  /// Its target has left the spec. The controller lists it until it has been emptied and deleted.
  bool retired = false;

  bool operator==(const Copy&) const = default;
};

struct Target {
  std::string name;
  WorkloadRef workload;
  Replicas min_replicas = 0;
  Replicas max_replicas = kMaxReplicas;
  Replicas min_percent = 0;
  std::optional<Replicas> max_percent;
  bool drain = false;
  bool standby = false;
  bool interruptible = false;
  Worth worth;
  /// The price of a replica for an hour.
  std::optional<double> cost;
  std::optional<QueueRef> queue;
  Boxed<Copy> copy;
  /// In the spec that a decision is made from, its workload's node labels lie under these.
  Labels labels;
  /// No part of a manifest: in the spec that a decision is made from, the Evacuation that matches it.
  std::string evacuation;

  bool is_evacuated() const { return !evacuation.empty(); }
  bool is_emptying() const { return drain || is_evacuated(); }
  bool operator==(const Target&) const = default;
};

enum class PolicyName { kProportional, kPriority, kCheapest };
enum class Method { kDHondt, kWebster };
enum class TieBreak { kName, kPerBalancer };

struct Proportions {
  std::map<std::string, std::int64_t, std::less<>> weights;
  Method method = Method::kDHondt;
  TieBreak tie_break = TieBreak::kName;

  bool operator==(const Proportions&) const = default;
};

struct Fallback {
  std::chrono::seconds startup_timeout{};
  std::optional<std::chrono::seconds> readiness_timeout;
  std::optional<std::chrono::seconds> recovery;
  Amount probe_replicas{.value = 10, .percent = true};
  bool replace_leaving = true;

  bool operator==(const Fallback&) const = default;
};

struct Policy {
  PolicyName name = PolicyName::kProportional;
  std::optional<Proportions> proportions;
  std::optional<std::vector<std::string>> target_order;
  std::optional<Fallback> fallback;
  /// A label's key; empty for one level.
  std::string group_by;
  /// The price of an hour under `spec.replicas`.
  std::optional<double> shortfall_cost;

  bool operator==(const Policy&) const = default;
};

struct Rollout {
  /// Of the groups.
  Amount at_once{.value = 1};
  std::chrono::seconds pause{};

  bool operator==(const Rollout&) const = default;
};

struct Strategy {
  Amount max_unavailable;
  Amount max_surge{.value = 100, .percent = true};
  Rollout rollout;

  bool operator==(const Strategy&) const = default;
};

/// Replicas that are kept Ready above `spec.replicas`.
struct Spare {
  /// The loss that they are to make up for, in place of an amount.
  enum class Survives { kNothing, kLargestTarget, kLargestGroup };

  Amount amount;
  Survives survives = Survives::kNothing;

  bool operator==(const Spare&) const = default;
};

struct BalancerSpec {
  std::optional<Replicas> replicas;
  Selector selector;
  Policy policy;
  std::vector<Target> targets;
  Strategy strategy;
  bool paused = false;
  Spare spare;

  bool operator==(const BalancerSpec&) const = default;
};

struct TargetStatus {
  std::string name;
  std::string workload;
  Replicas desired = 0;
  Replicas ready = 0;
  Replicas starting = 0;
  Replicas failing = 0;
  Replicas stuck = 0;
  Replicas substitutes = 0;
  /// Pods on nodes that are leaving, and on nodes that are lost.
  Replicas leaving = 0;
  Replicas lost = 0;
  /// Words from docs/runbook.md, and the cluster's own explanation where it gave one.
  std::string cause;
  std::string obstacle;
  std::string message;

  // What the controller remembers of the target; see policy::Estimate.
  std::string state;
  std::optional<Replicas> capacity;
  Replicas short_by = 0;
  std::optional<Time> short_since;
  Replicas probes = 0;
  Replicas bystanders = 0;
  std::optional<Replicas> full_at;
  std::optional<Replicas> reset_to;
  /// While it cannot be read, the most that it had or was being given when it last could.
  std::optional<Replicas> last_size;
  /// `KEY=VALUE` under `groupBy`, and the Evacuation that matches it. They stand in for what cannot be read.
  std::string group;
  std::string evacuation;
  /// Its own over its workload's node labels; absent if there are none.
  Boxed<Labels> labels;
  bool drained = false;
  Worth worth;
  /// Only under the cheapest policy.
  Boxed<Experience> experience;

  Replicas size() const { return ready + starting + failing + stuck; }
  /// The most that the workload is known to hold, or to have been asked to.
  Replicas largest_size() const { return last_size.value_or(std::max(desired, size())); }
  bool operator==(const TargetStatus&) const = default;
};

/// The original or a copy, in a release.
struct ReleaseTarget {
  std::string name;
  std::string deployment;
  /// Of the template that it has; empty if it does not exist.
  std::string version;
  std::string state;

  bool operator==(const ReleaseTarget&) const = default;
};

struct ReleaseStatus {
  /// The original's.
  std::string version;
  std::string state;
  /// What it waits for, or why it has halted.
  std::string message;
  /// Empty once only retired copies are left.
  std::optional<ReleaseTarget> original;
  std::vector<ReleaseTarget> copies;

  bool operator==(const ReleaseStatus&) const = default;
};

struct BalancerStatus {
  /// Ballast's CRD defaults this to -1. Upstream's prunes it, with every other field that upstream lacks.
  std::optional<std::int64_t> observed_generation;
  Replicas replicas = 0;
  Replicas ready_replicas = 0;
  Replicas missing = 0;
  Replicas overflow = 0;
  Replicas spare = 0;
  /// For an hour; only if some target has a cost.
  std::optional<double> cost;
  std::optional<double> fallback_cost;
  std::string selector;
  std::vector<TargetStatus> targets;
  std::vector<Condition> conditions;
  /// Only for a Balancer with copies.
  Boxed<ReleaseStatus> release;
  History history;

  bool operator==(const BalancerStatus&) const = default;
};

struct Balancer {
  Metadata metadata;
  BalancerSpec spec;
  BalancerStatus status;
  /// What reading and validating the spec found. With an error here, the spec must not be acted on.
  Problems problems;
  /// Its own `metadata.labels`.
  Labels labels;
};

}  // namespace ballast::api
