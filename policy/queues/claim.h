#pragma once

#include <optional>
#include <string_view>

#include "api/capacity_pool.h"
#include "policy/backlog.h"
#include "policy/queues/bid.h"
#include "policy/queues/footprint.h"
#include "policy/queues/share_tree.h"

namespace ballast::policy {

/// Why a queue holds a target back. The words are those of the condition, and of docs/runbook.md.
enum class Limit : std::uint8_t {
  kNone,
  kGrantShort,
  kWaitingForRoom,
  kMakingRoom,
  kQueueStopped,
  // With these no queue admits the claim, so it keeps what it has and cannot grow.
  kUnknownQueue,
  kQueueForbidden,
  kPoolInvalid,
  kPoolUnreadable,
  kPoolOutOfScope,
};

/// What a claim is told. Its Balancer is woken when this changes, and only then.
struct Verdict {
  Grant grant;
  Replicas granted = 0;
  Limit limit = Limit::kNone;
  /// A reclaim was under way when the pool went out of sight.
  bool suspended = false;

  bool operator==(const Verdict&) const = default;
};

/// How long after its grace a claim is still expected to shrink. After that, those who wait for it look elsewhere.
inline constexpr std::chrono::seconds kOverstay{30};
/// How long the pods of a Balancer with no fallback wait for a node before room is made for them.
inline constexpr std::chrono::seconds kDefaultNodeTimeout{60};

/// A claim's part in the transfer of real room that is under way.
struct TransferPart {
  /// Its pods on nodes at the start, and how many it is to gain or to lose.
  Replicas had = 0;
  Replicas takes = 0;
  Replicas gives = 0;
  /// Caps its size, and leaves its grant alone.
  Replicas hold = api::kMaxReplicas;
  /// Whether the grace for falling to that is up.
  bool due = false;
};

/// A claim's footprint when it left unused the room that was freed for it.
struct PassedOver {
  Replicas steady = 0;
  std::optional<std::uint32_t> revision;
};

/// A target's place in a queue.
struct Claim {
  // Where it is. It has no pool unless a valid one has the partition. One that is refused sits at the root.
  const api::CapacityPool* pool = nullptr;
  std::size_t partition = 0;
  std::size_t queue = 0;
  Limit refusal = Limit::kNone;
  bool stopped = false;
  Time created{};

  // What it has.
  /// None if its workload is missing or another Balancer's.
  std::optional<Replicas> size;
  /// False while it is paused, stalled or unreadable.
  bool resizable = false;
  /// The size that a rival keeps giving it, which is not free between the rival's writes.
  Replicas pinned = 0;
  /// The room that it takes: its size, a write that may yet grow it, and pods that it has given up until they go.
  Replicas held = 0;
  Footprint footprint;
  /// How long its pods wait for a node before room is made for them.
  api::Duration node_timeout = kDefaultNodeTimeout;

  // The allocation's part.
  std::optional<ShareTree::Node> node;
  /// It gets no more than this, as in a stopped queue.
  Replicas ceiling = api::kMaxReplicas;
  /// The most that it asked for, with what spilled onto it.
  Replicas demand = 0;
  Replicas grant = 0;
  /// Its grant if that is short, else no limit.
  Replicas cap = api::kMaxReplicas;
  /// No limit, unless it will get no room above this. It keeps its grant, so that those who hold the room still owe
  /// it, but its Balancer asks for the rest elsewhere.
  Replicas reach = api::kMaxReplicas;

  // What one allocation leaves the next.
  /// How far under api::kMaxReplicas it has been told to go, while it holds more than that and that matters.
  Backlog debt;
  /// Likewise for the part of that which can be taken from it.
  Backlog forfeit;
  /// Whether others were sent elsewhere because it would not pay that debt.
  bool in_the_way = false;
  /// What it holds, once it has overstayed and until it is down to its grant. The tree counts that as its demand, so
  /// that borrowers make the room that it does not.
  Replicas squats = 0;
  /// Since when it has had less room than its grant.
  Time waiting_since = api::kNever;
  /// Its grant when the pools were last known to be up to date.
  std::optional<Replicas> trusted_grant;
  std::optional<Verdict> verdict;

  // What transfers keep.
  TransferPart part;
  /// The most room that is freed for it at once. It doubles as the claim takes all of that.
  Replicas stride = 1;
  std::optional<PassedOver> passed_over;

  /// It holds exactly its size, whatever it is granted.
  bool fixed() const { return size && (!resizable || refusal != Limit::kNone); }
  /// One that has lost pods since may only want its own room back.
  bool is_passed_over() const { return passed_over && passed_over->steady == footprint.steady; }
  bool capped() const { return cap != api::kMaxReplicas; }
  bool shares_partition_with(const Claim& other) const { return pool == other.pool && partition == other.partition; }
};

/// A Balancer with at least one claim.
struct Claimant {
  api::ObjectKey key;
  /// In order of target name. The bid follows them.
  std::vector<Claim> claims;
  Bid bid;
  /// How long a replica waits for room before its fallback covers for it; none with no fallback.
  std::optional<api::Duration> patience;
};

}  // namespace ballast::policy
