#include "policy/pacing/keep.h"

#include <algorithm>
#include <cassert>

#include "policy/pacing/give_way.h"
#include "policy/pacing/nudge.h"
#include "policy/pacing/rest.h"
#include "policy/pacing/stand_back.h"

namespace ballast::policy {
namespace {

/// The smallest size that cancels no pod on its way, within what the target is still to run.
Replicas keeping_progress(const TargetDecision& target, Replicas progress, Replicas substitutes) {
  const Duty& duty = target.duty;
  const Replicas dropped_last = duty.counted > target.seen.steady ? target.seen.wasted : 0;
  return std::min(progress, std::max(duty.share + substitutes, duty.counted + dropped_last) + target.seen.displaced);
}

class Keeper {
 public:
  Keeper(const Situation& situation, const Decision& decision, std::span<const Memory> memory)
      : situation_(situation), decision_(decision), memory_(memory) {
    Units serving;
    Units failing;
    Units leaving;
    for (std::size_t i = 0; i < decision.targets.size(); ++i) {
      const TargetDecision& target = decision.targets[i];
      serving += target.worth().of(lasting(situation.targets[i], target));
      failing += target.worth().of(std::min(target.seen.failing, target.seen.rival_size));
      leaving += target.worth().of(target.seen.leaving);
    }
    missing_ = (decision.whole - serving).at_least_none();
    unreplaced_ = (decision.whole - serving + leaving).at_least_none();
    lacking_ = std::min(missing_, decision.unplaced + failing);
  }

  Range range_of(std::size_t i) const {
    const TargetDecision& target = decision_.targets[i];
    const Duty& duty = target.duty;
    // A probe that has rested or given way comes back, though above its share a target is otherwise given no new ones.
    const bool had_to_yield = situation_.targets[i].budget || memory_[i].concession;
    const Replicas probing = had_to_yield && duty.wanted > duty.needed ? std::min(duty.most, duty.bare + 1) : 0;
    Range range{.least = std::max(duty.least, probing), .most = duty.most};
    restore(i, memory_[i].concession ? probing : 0, range);
    // A node autoscaler may yet answer a replacement that has no node.
    const Replicas substitutes = unreplaced_.any() ? memory_[i].substitutes : 0;
    // Those that a quota refuses would race the shares for the next room that is freed.
    const Replicas admitted = target.seen.over_quota ? std::max(duty.share, target.seen.live) : api::kMaxReplicas;
    const Replicas most = std::min(duty.share + substitutes + target.seen.displaced, admitted);
    keep(target, std::max(std::min(with_missing(target, unreplaced_), most), progress_of(target, substitutes)), range);
    return range;
  }

  /// With no probe, and nothing unready above its share but pods on their way. To cancel one of those for an eviction
  /// would only start it again.
  Range rested_range_of(std::size_t i) const {
    const TargetDecision& target = decision_.targets[i];
    const Duty& duty = target.duty;
    const Replicas most = std::min(duty.most, duty.bare);
    Range range{.least = std::min(duty.least, most), .most = most, .resting = true};
    restore(i, 0, range);
    keep(target, std::min(with_missing(target, missing_), duty.share), range);
    keep(target, progress_of(target, unreplaced_.any() ? memory_[i].substitutes : 0), range);
    return range;
  }

  /// Stuck substitutes stay while they may yet start, unless another target is to be asked and the bound is used up.
  void withdraw(std::span<Range> ranges) const {
    Units excess = -decision_.most();
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const TargetView& view = situation_.targets[i];
      const TargetDecision& target = decision_.targets[i];
      excess += target.worth().of(unready_substitutes(view, target, ranges[i].nearest(view.size)));
    }
    for (std::size_t i = 0; i < ranges.size() && excess.any(); ++i) {
      const TargetView& view = situation_.targets[i];
      const TargetDecision& target = decision_.targets[i];
      const Replicas size = ranges[i].nearest(view.size);
      const Replicas withdrawn = std::min(target.worth().covering(excess), unready_substitutes(view, target, size));
      const Replicas kept = std::max({ranges[i].least, target.duty.most, size - withdrawn,
                                      keeping_progress(target, target.seen.keeps.fresh, memory_[i].substitutes)});
      if (kept < size) {
        excess -= target.worth().of(size - kept);
        ranges[i].most = kept;
        ranges[i].giving_way = true;
      }
    }
  }

  bool is_short() const { return missing_.any(); }

 private:
  /// What it would have had with no controller comes back for the replicas that nothing is starting.
  void restore(std::size_t i, Replicas conceded, Range& range) const {
    const TargetDecision& target = decision_.targets[i];
    const TargetView& view = situation_.targets[i];
    const Duty& duty = target.duty;
    range.urgent = range.least;
    if (target.estimate.healthy()) {
      return;
    }
    const bool may_trim = situation_.may_trim && !view.grant.frozen && !view.behaviour.deletes_volumes;
    const Replicas lacking = target.worth().covering(lacking_);
    range.restored =
        std::max(lacking > 0 ? std::min(duty.share, duty.needed + target.seen.bystanders + lacking) : 0, conceded);
    range.least = std::max({range.least, range.restored, may_trim ? 0 : duty.share});
    range.urgent = duty.needed > target.seen.ready ? range.least : std::max(range.restored, duty.limits.min);
  }

  /// Its size with an unready replica for all that is `missing`; 0 if nothing is.
  static Replicas with_missing(const TargetDecision& target, Units missing) {
    return missing.any() ? target.seen.ready + target.seen.bystanders + target.worth().covering(missing) : 0;
  }

  Replicas progress_of(const TargetDecision& target, Replicas substitutes) const {
    return keeping_progress(target, is_short() ? target.seen.keeps.all : target.seen.keeps.hopeful, substitutes);
  }

  static void keep(const TargetDecision& target, Replicas size, Range& range) {
    range.most = std::min(std::max({range.most, range.least, size}), target.duty.limits.max);
  }

  const Situation& situation_;
  const Decision& decision_;
  std::span<const Memory> memory_;
  /// How far the service is from whole, and how much of that nothing is starting in time for.
  Units missing_;
  Units lacking_;
  /// How far it would be without the pods on leaving nodes.
  Units unreplaced_;
};

}  // namespace

Replicas lasting(const TargetView& view, const TargetDecision& target) {
  const Observation& seen = target.seen;
  return view.reset_to ? std::min({seen.serving, *view.reset_to,
                                   std::min(seen.left_by_rival, target.duty.counted) + seen.leaving})
                       : seen.serving;
}

Replicas unready_substitutes(const TargetDecision& target, Replicas size) {
  const Estimate& estimate = target.estimate;
  const Replicas kept = std::max(target.duty.share, target.seen.ready + estimate.tied);
  return std::max<Replicas>(size - kept - (estimate.healthy() ? 0 : 1), 0);
}

Replicas unready_substitutes(const TargetView& view, const TargetDecision& target, Replicas size) {
  const Replicas uncut = view.reset_to ? size : (!view.known() || view.refused ? view.size : 0);
  return std::min(unready_substitutes(target, size),
                  std::max<Replicas>(size - uncut - (target.estimate.healthy() ? 0 : 1), 0));
}

std::vector<Range> ranges_for(const Situation& situation, const Decision& decision, std::span<Memory> memory,
                              Clock& clock) {
  std::vector<Range> ranges;
  ranges.reserve(decision.targets.size());
  if (!situation.spec.policy.fallback) {
    for (const TargetDecision& target : decision.targets) {
      ranges.push_back({.least = target.duty.least, .most = target.duty.most, .urgent = target.duty.least});
    }
    return ranges;
  }
  const Keeper keeper(situation, decision, memory);
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    ranges.push_back(keeper.range_of(i));
    assert(ranges[i].least <= ranges[i].most);
  }
  if (std::ranges::any_of(situation.targets, [](const TargetView& view) { return view.budget.has_value(); })) {
    std::vector<Range> rested = ranges;
    for (std::size_t i = 0; i < rested.size(); ++i) {
      rested[i] = decision.targets[i].estimate.healthy() ? rested[i] : keeper.rested_range_of(i);
    }
    rest(situation, decision, keeper.is_short(), rested, memory, clock, ranges);
  }
  give_way(situation, decision, keeper.is_short(), memory, clock, ranges);
  stand_back(situation, decision, memory, clock, ranges);
  nudge(decision, keeper.is_short(), memory, ranges);
  keeper.withdraw(ranges);
  return ranges;
}

}  // namespace ballast::policy
