#pragma once

#include "test/unit/controller/sim/judge/record/deafness.h"
#include "test/unit/controller/sim/judge/record/terms.h"
#include "test/unit/controller/sim/judge/record/timeline.h"

namespace ballast::sim::judge {

/// A workload at one time.
struct Sample {
  Time time{};
  Replicas size = 0;
  Replicas serving = 0;
  /// Those of them that a daemon which watches nodes knows to be about to go.
  Replicas leaving = 0;
  /// Whether it knows of any pod, terminating or not, on a node that is leaving or lost.
  bool displaced = false;
  Replicas live = 0;
  /// Live pods on hosts that are neither leaving nor lost, and those with no host.
  Replicas housed = 0;
  Replicas homeless = 0;
  /// Live pods that a rollout has yet to replace.
  Replicas outdated = 0;
  Replicas tied = 0;
  Replicas quota_headroom = 0;
  /// When the pod that has been unready for longest was created or last Ready.
  Time unready_since = api::kNever;
  bool obstructed = false;
  /// A rival is at work, or the workload still has the size that one left it, so nothing shows that it has gone.
  bool contested = false;
  bool unreadable = false;
  /// The last write that the controller tried did not succeed.
  bool unwritten = false;
  /// An unready pod was stamped by a slow clock before the daemon was watching, so its age cannot be known.
  bool misdated = false;

  // Running totals of what others than Ballast did.
  Replicas lost = 0;
  Replicas gained = 0;
  Replicas raised = 0;

  bool operator==(const Sample&) const = default;
};

/// A pool of one partition. The judge takes each leaf to have one claim.
struct PoolTerms {
  Time time{};
  Duration grace{};
  api::QueueTree tree;

  Replicas size() const { return tree.front().quotas.front().guaranteed; }
  const api::ResolvedQueue& leaf(const api::QueueRef& claim) const {
    return *std::ranges::find(tree, claim.path, &api::ResolvedQueue::path);
  }
  Replicas guarantee(const api::QueueRef& claim) const { return leaf(claim).quotas.front().guaranteed; }
  /// The part of that which fits in `room`, if each queue's children are cut alike.
  Replicas guarantee_within(const api::QueueRef& claim, Replicas room) const;
};

/// The true past of every workload, Balancer and pool. It must be made before them, and last as long as the simulation
/// runs.
class Chronicle {
 public:
  explicit Chronicle(Simulation& simulation);
  Chronicle(const Chronicle&) = delete;
  Chronicle& operator=(const Chronicle&) = delete;

  const Timeline<Sample>& of(const Workload& workload) const { return workloads_[workload.id]; }
  const Timeline<Terms>& of(const api::ObjectKey& balancer) const { return balancers_.at(balancer).terms; }
  const Timeline<PoolTerms>& pool_of(const api::QueueRef& claim) const { return pools_.at(claim.pool); }
  /// The targets that claim the same pool now, this one included.
  std::vector<const TargetTerms*> neighbours_of(const api::QueueRef& claim) const;

  Listeners<const Workload&, const Sample&> on_sample;
  /// Whoever stops, starts or disconnects the daemon notes it here.
  Deafness deafness;

 private:
  struct Specs {
    std::int64_t generation = 0;
    Timeline<Terms> terms;
  };

  void sample(const Workload& workload, std::optional<bool> unwritten = {});

  Simulation& simulation_;
  std::vector<Timeline<Sample>> workloads_;
  std::map<api::ObjectKey, Specs> balancers_;
  std::map<std::string, Timeline<PoolTerms>> pools_;
  /// Whether a write of Ballast's is landing.
  bool writing_ = false;
};

}  // namespace ballast::sim::judge
