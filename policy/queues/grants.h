#pragma once

#include <functional>
#include <map>
#include <string>

#include "policy/queues/claim.h"
#include "policy/queues/transfer.h"

namespace ballast::policy {

/// Turns every claimant's bid into a verdict for each of its claims. All pools are solved together, because what one
/// refuses spills into another.
class Grants {
 public:
  struct Occasion {
    Time now{};
    /// False while the pools may be out of date: each claim then stays within the grant that it had.
    bool trusted = true;
    /// False while the pods may be out of date: no real room is then moved.
    bool sees_pods = true;
    /// How long a new claim waits for a queue that may have been created with it.
    api::Duration pool_lag{};
    /// Told of each claimant with a changed verdict.
    std::function<void(const Claimant&)> on_change;
  };

  // Three steps, each of which needs the one before it to be up to date.
  /// The claimants' order, which must be by namespace, breaks ties.
  void lay_out(std::vector<Claimant*> claimants);
  /// Works out the grants. With `has_news`, of a pool or a bid, room that was not freed is asked for again.
  void allocate(bool trusted, bool has_news, Time now);
  /// Whether what spills depends on room that is not being freed, so that a change in sizes calls for `allocate` too.
  bool is_jammed(Time now) { return jammed_ || note_squatters(now) || lower_reach(now); }
  /// Hands out room and verdicts. Returns when the passing of time alone next changes one.
  Time update(const Occasion& occasion);

  std::size_t claims() const { return claims_; }
  /// What a partition has been found to hold, while that is less than its size.
  std::optional<Replicas> real_size(const api::CapacityPool& pool, std::size_t partition) const;
  /// Whether any claim's footprint matters, and not just those with refused pods.
  bool watches_footprints() const { return watches_footprints_; }

 private:
  struct Placed {
    Claimant* claimant = nullptr;
    Claim* claim = nullptr;
    ShareTree::Node node = 0;
    /// What it may have now, and once those that yield have done so.
    Replicas room = 0;
    Replicas prospect = 0;
    bool yields = true;
    Replicas due = api::kMaxReplicas;
  };
  struct Partition {
    const api::CapacityPool* pool = nullptr;
    std::size_t index = 0;
    ShareTree::Node root = 0;
    std::vector<Placed> claims;
    Transfer* transfer = nullptr;
    /// For each queue, the namespace that joined last, and its node.
    std::vector<std::pair<std::string_view, ShareTree::Node>> last_namespace;

    const api::Quota& quota(std::size_t queue) const { return pool->tree[queue].quotas[index]; }
  };

  void join(Partition& partition, Claimant& claimant, Claim& claim);
  /// Returns whether any claim is held differently.
  bool advance_transfers(const Occasion& occasion, Clock& clock);
  static bool share_room(Partition& partition, Clock& clock);
  /// Returns whether what any claim squats on has changed.
  bool note_squatters(Time now);
  bool lower_reach(Time now);
  void reclaim(Partition& partition, bool contended, bool trusted, Clock& clock) const;
  static void deliver(const Placed& placed, const Occasion& occasion, Clock& clock);

  ShareTree tree_;
  std::vector<Claimant*> claimants_;
  std::vector<Partition> partitions_;
  /// Claims that are in no partition.
  std::vector<Placed> strays_;
  /// By the names of pool and partition, so that they outlast a layout.
  std::map<std::pair<std::string, std::string>, Transfer> transfers_;
  bool watches_footprints_ = false;
  std::size_t claims_ = 0;
  bool jammed_ = false;
};

}  // namespace ballast::policy
