#pragma once

#include <functional>

#include "controller/cache/survey.h"
#include "controller/pools/record.h"
#include "policy/queues/grants.h"

namespace ballast::controller {

/// The Balancers that this instance sees. It grants a pool only if no instance with another scope would.
struct PoolScope {
  /// Empty for all.
  std::string ns;
  api::Selector selector;
};

using PoolStatusWriter = std::function<void(const api::Metadata&, const api::PoolStatus&, WriteDone)>;

struct PoolOptions {
  PoolScope scope;
  /// How long a new claim waits for a queue that may have been created with it, since two watches keep no order.
  api::Duration pool_lag{};
  /// Without it, no status is stored.
  PoolStatusWriter write_status;
  /// Told when the first Balancer claims a queue. It may call `set_loading`.
  std::function<void()> on_first_claim = [] {};
};

/// Shares CapacityPools out among the Balancers that claim their queues. Each reconcile of a claimant renews its bid
/// and acts on the grants that it has; `run` allocates again if any bid has changed, and wakes those it concerns.
class Pools {
 public:
  struct Hooks {
    std::function<Time()> clock;
    std::function<void(BalancerRecord&)> wake;
    std::function<void()> on_work;
  };

  Pools(const Workloads& workloads, Hooks hooks);
  void configure(PoolOptions options) { options_ = std::move(options); }

  // The cache of pools. It starts out whole and fresh.
  void put(api::CapacityPool pool);
  void erase(const std::string& name);
  /// Nothing is granted until one of the next two is called.
  void set_loading() { set_freshness(Freshness::kLoading, {}); }
  void set_fresh() { set_freshness(Freshness::kFresh, {}); }
  /// Grants stay as they were, and nothing is reclaimed.
  void set_stale(std::string cause) { set_freshness(Freshness::kStale, std::move(cause)); }

  // The controller's side.
  void set_sees_pods(bool sees);
  /// Brings the record's claims on queues into line with `targets`, which its claims on workloads already follow.
  void assign(BalancerRecord& record, const std::vector<api::Target>& targets);
  /// Notes what a Balancer with a bad spec holds.
  void hold(const BalancerRecord& record);
  /// Takes a Balancer's bid, and puts its grants into the survey. False if it must wait for
  /// them; it is then woken.
  bool bid(const BalancerRecord& record, const policy::Assessment& assessment, Survey& survey);
  /// Call before the write is sent.
  void on_write(const ScaleWrite& write);
  /// Returns when to call again.
  Time run();

  const PoolRecords& records() const { return pools_; }
  bool has_claims() const { return !claimants_.empty(); }
  /// Brings each record's `status` up to date now, if the grants are. `run` does so only every few seconds.
  void tally();

 private:
  enum class Freshness { kLoading, kFresh, kStale };
  /// Each makes those after it out of date.
  enum class Step { kLocate, kLayOut, kAllocate, kUpdate, kTally, kNone };

  void set_freshness(Freshness freshness, std::string trouble);
  void redo(Step step);
  /// Both spans are empty for a bad spec. Returns whether a claim must be told its room afresh.
  bool read_claims(ClaimantRecord& claimant, std::span<const policy::TargetView> views,
                   std::span<const policy::Observation> seen);
  void read_footprint(Claim& claim, const policy::Footprint& footprint);
  void lay_out(bool reshaped);
  bool can_grant() const { return freshness_ != Freshness::kLoading && unsurveyed_ == 0; }
  void apply_verdicts(const ClaimantRecord& claimant, Survey& survey) const;
  bool defer(ClaimantRecord& claimant);
  void wake_deferred();
  Time reallocate(Time now);
  Time store_statuses(Time now);
  void send_status(PoolRecord& record);

  const Workloads& workloads_;
  Hooks hooks_;
  PoolOptions options_;
  PoolRecords pools_;
  Claimants claimants_;
  policy::Grants grants_;
  Freshness freshness_ = Freshness::kFresh;
  std::string trouble_;
  bool sees_pods_ = true;
  std::size_t unsurveyed_ = 0;
  /// Those that wait for the next allocation.
  std::vector<api::ObjectKey> deferred_;

  /// The first step that has to be done again.
  Step due_ = Step::kNone;
  Time next_deadline_ = api::kNever;
  Time last_allocation_{};
  Time next_tally_{};
  Time next_store_ = api::kNever;
};

}  // namespace ballast::controller
