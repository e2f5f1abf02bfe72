#include "controller/pools/explain.h"
#include "controller/pools/pools.h"

// What claimants hold and ask for, and what they are told.
namespace ballast::controller {
namespace {

/// A Balancer whose bid keeps changing must still get its turn.
constexpr int kMostDeferrals = 3;

std::vector<ClaimRecord> claims_of(const BalancerRecord& record, const std::vector<api::Target>& targets) {
  std::vector<ClaimRecord> claims;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].queue) {
      claims.push_back({.target = i, .workload = record.workloads[i], .ref = *targets[i].queue});
    }
  }
  std::ranges::sort(claims, {}, [&](const ClaimRecord& claim) { return std::string_view(targets[claim.target].name); });
  return claims;
}

/// A workload that stays in its queue keeps its claim. One that moves takes along what it holds.
void carry_over(const ClaimantRecord& before, ClaimRecord& source, Claim& claim) {
  const auto old = std::ranges::find(before.records, source.workload, &ClaimRecord::workload);
  if (old == before.records.end()) {
    return;
  }
  const Claim& had = before.claims[old - before.records.begin()];
  claim.size = had.size;
  if (old->ref == source.ref) {
    claim = had;
    source.located = old->located;
    source.admitted_once = old->admitted_once;
  }
}

/// The size in the stored status, for a workload that has been unreadable since we started.
std::optional<Replicas> stored_size(const BalancerRecord& record, const WorkloadKey& key) {
  const std::vector<api::TargetStatus>& stored = record.balancer->status.targets;
  const std::string workload = api::WorkloadRef{.kind = key.type.kind, .name = key.object.name}.to_string();
  const auto target = std::ranges::find(stored, workload, &api::TargetStatus::workload);
  return target == stored.end() ? std::nullopt : std::optional(target->largest_size());
}

/// The size of a workload that its Balancer cannot resize; none if it holds nothing for that Balancer.
std::optional<Replicas> fixed_size(WorkloadRecord& workload, const BalancerRecord& record, const Reading& reading,
                                   std::optional<Replicas> last, Time now) {
  if (reading.presence == Presence::kMissing) {
    workload.scale = {};
    return std::nullopt;
  }
  if (workload.owner != nullptr && workload.owner != &record) {
    return std::nullopt;
  }
  if (reading.workload != nullptr) {
    // This adds our own writes that the cache has yet to show.
    workload.scale.observe(*reading.workload, /*defended=*/false, now);
  } else if (workload.scale.uid().empty()) {
    return last ? last : stored_size(record, *workload.key);
  }
  return workload.scale.size();
}

}  // namespace

void Pools::assign(BalancerRecord& record, const std::vector<api::Target>& targets) {
  const api::ObjectKey& key = record.balancer->metadata.key;
  const auto known = claimants_.find(key);
  if (known == claimants_.end() && std::ranges::none_of(targets, [](const auto& t) { return t.queue.has_value(); })) {
    return;
  }
  ClaimantRecord next{{.key = key}, &record, claims_of(record, targets)};
  next.claims.assign(next.records.size(), {.created = hooks_.clock()});
  if (known != claimants_.end()) {
    const auto identity = [](const ClaimRecord& claim) { return std::tie(claim.target, claim.workload, claim.ref); };
    if (std::ranges::equal(next.records, known->second.records, {}, identity, identity)) {
      return;
    }
    for (std::size_t i = 0; i < next.claims.size(); ++i) {
      carry_over(known->second, next.records[i], next.claims[i]);
    }
    unsurveyed_ -= known->second.surveyed ? 0 : 1;
    claimants_.erase(known);
  } else if (claimants_.empty()) {
    options_.on_first_claim();
  }
  if (!next.claims.empty()) {
    std::vector<std::size_t> indexes;
    std::ranges::transform(next.records, std::back_inserter(indexes), &ClaimRecord::target);
    next.bid = policy::Bid(std::move(indexes));
    claimants_.emplace(key, std::move(next));
    ++unsurveyed_;
  }
  redo(Step::kLayOut);
}

void Pools::hold(const BalancerRecord& record) {
  const auto known = claimants_.find(record.balancer->metadata.key);
  if (known != claimants_.end() && std::ranges::none_of(known->second.records, [&](const ClaimRecord& claim) {
        return workloads_.read(*claim.workload->key).presence == Presence::kUnread;
      })) {
    read_claims(known->second, {}, {});
    redo(known->second.bid.renew(std::nullopt) ? Step::kAllocate : Step::kNone);
  }
}

bool Pools::bid(const BalancerRecord& record, const policy::Assessment& assessment, Survey& survey) {
  const auto known = claimants_.find(record.balancer->metadata.key);
  if (known == claimants_.end()) {
    return true;
  }
  ClaimantRecord& claimant = known->second;
  const bool lost_room = read_claims(claimant, survey.views, assessment.seen);
  const std::optional<api::Fallback>& fallback = record.balancer->spec.policy.fallback;
  const auto patience = fallback ? std::optional(policy::Timeouts(*fallback).vacant) : std::nullopt;
  redo(std::exchange(claimant.patience, patience) != patience ? Step::kUpdate : Step::kNone);
  for (Claim& claim : claimant.claims) {
    claim.node_timeout = patience.value_or(policy::kDefaultNodeTimeout);
  }
  const bool changed = claimant.bid.renew(assessment.demand);
  redo(changed ? Step::kAllocate : Step::kNone);
  if (!std::ranges::all_of(claimant.claims, [](const Claim& claim) { return claim.verdict.has_value(); }) ||
      ((changed || lost_room) && defer(claimant))) {
    return false;
  }
  claimant.deferrals = 0;
  apply_verdicts(claimant, survey);
  return true;
}

void Pools::apply_verdicts(const ClaimantRecord& claimant, Survey& survey) const {
  for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
    const policy::Verdict& verdict = *claimant.claims[i].verdict;
    const ClaimRecord& claim = claimant.records[i];
    survey.views[claim.target].grant = verdict.grant;
    survey.fresh &= !verdict.suspended;
    if (verdict.limit != Limit::kNone) {
      survey.notes[claim.target].queue_reason = to_string(verdict.limit);
      survey.notes[claim.target].queue_message = explain_limit(verdict, claim, pools_, trouble_);
    }
  }
}

// A decision on grants that are about to change would be safe, but might have to be undone.
bool Pools::defer(ClaimantRecord& claimant) {
  if (!can_grant() || claimant.deferrals++ >= kMostDeferrals) {
    return false;
  }
  deferred_.push_back(claimant.key);
  return true;
}

void Pools::wake_deferred() {
  for (const api::ObjectKey& key : std::exchange(deferred_, {})) {
    if (const auto known = claimants_.find(key); known != claimants_.end()) {
      hooks_.wake(*known->second.record);
    }
  }
}

bool Pools::read_claims(ClaimantRecord& claimant, std::span<const policy::TargetView> views,
                        std::span<const policy::Observation> seen) {
  const BalancerRecord& record = *claimant.record;
  bool lost_room = false;
  for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
    Claim& claim = claimant.claims[i];
    const std::size_t target = claimant.records[i].target;
    WorkloadRecord& workload = *claimant.records[i].workload;
    const std::optional<Replicas> size = claim.size;
    const Replicas held = claim.held;
    const bool known = !views.empty() && views[target].known();
    const bool resizable = std::exchange(claim.resizable, known && views[target].access != policy::Access::kPaused);
    claim.size =
        known ? views[target].size : fixed_size(workload, record, workloads_.read(*workload.key), size, hooks_.clock());
    if (!known && claim.size && !seen.empty()) {
      // Another writer may have grown it since it was last read.
      claim.size = std::max(*claim.size, seen[target].live);
    }
    const Replicas pinned = std::exchange(claim.pinned, known ? views[target].reset_to.value_or(0) : 0);
    // What a shrink gives up is held until its pods have gone; a rollout's comings and goings are not counted.
    const Replicas with_pods = claim.size.value_or(0) + (seen.empty() ? 0 : seen[target].stopping);
    const Replicas lingering = claim.verdict ? std::min(held, with_pods) : with_pods;
    claim.held = claim.size ? std::max({*claim.size, workload.scale.unconfirmed().most, lingering, claim.pinned}) : 0;

    if (seen.empty() || !claim.size) {
      read_footprint(claim, {.placed = claim.size.value_or(0), .steady = claim.footprint.steady});
    } else {
      read_footprint(claim, policy::footprint_of(views[target], seen[target]));
    }
    // Growing into its room is what the last allocation counted on.
    const bool as_planned =
        claim.verdict && claim.size >= size && claim.held >= held && claim.held <= claim.verdict->grant.room;
    const bool size_is_ceiling = claim.fixed() || claim.stopped || freshness_ != Freshness::kFresh;
    // Room that it had by holding it is not its own to grow into again.
    if (claim.verdict && (claim.held < held || claim.size < size)) {
      lost_room |= claim.verdict->grant.room > claim.size;
      claim.verdict->grant.room = std::min(claim.verdict->grant.room, claim.size.value_or(0));
    }
    if (claim.resizable != resizable || claim.pinned != pinned || claim.size.has_value() != size.has_value() ||
        (claim.size != size && size_is_ceiling)) {
      lost_room |= claim.size > size && claim.stopped;
      redo(Step::kAllocate);
    } else if (claim.size != size || claim.held != held) {
      redo(as_planned ? Step::kTally : Step::kUpdate);
    }
  }
  if (!std::exchange(claimant.surveyed, true)) {
    --unsurveyed_;
  }
  return lost_room;
}

void Pools::read_footprint(Claim& claim, const policy::Footprint& footprint) {
  const bool matters =
      grants_.watches_footprints() || claim.passed_over || footprint.refused_since != claim.footprint.refused_since;
  redo(std::exchange(claim.footprint, footprint) != footprint && matters ? Step::kUpdate : Step::kNone);
}

void Pools::on_write(const ScaleWrite& write) {
  const auto known = claimants_.find(write.balancer);
  if (known == claimants_.end() || write.to <= write.from) {
    return;
  }
  ClaimantRecord& claimant = known->second;
  for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
    if (*claimant.records[i].workload->key == write.workload) {
      claimant.claims[i].held = std::max(claimant.claims[i].held, write.to);
    }
  }
}

}  // namespace ballast::controller
