#include "policy/queues/grants.h"

#include <cassert>
#include <map>

#include "policy/queues/spill.h"

namespace ballast::policy {
namespace {

std::pair<std::string, std::string> name_of(const api::CapacityPool& pool, std::size_t partition) {
  return {pool.metadata.key.name, std::next(pool.spec.partitions.begin(), static_cast<int>(partition))->first};
}

/// The least size that a claim has been told to fall to for at least `wait`; no limit if there is none.
Replicas due_after(const Backlog& debt, api::Duration wait, Clock& clock) {
  return api::kMaxReplicas - debt.older_than(wait, clock);
}

/// Sets what bounds a claim in the allocation, besides its queue.
void enter(Claim& claim, std::optional<ShareTree::Node> node, bool trusted) {
  const bool keeps_last_grant = !trusted && claim.size && !claim.fixed();
  claim.node = claim.size && !keeps_last_grant ? node : std::nullopt;
  claim.ceiling = claim.size && (claim.fixed() || claim.stopped) ? *claim.size : api::kMaxReplicas;
  if (keeps_last_grant) {
    claim.ceiling = std::min(claim.ceiling, claim.trusted_grant.value_or(*claim.size));
  }
}

Limit limit_of(const Claim& claim, const Verdict& verdict, bool trusted) {
  if (claim.refusal != Limit::kNone) {
    return claim.refusal == Limit::kUnknownQueue && !trusted ? Limit::kPoolUnreadable : claim.refusal;
  }
  if (!claim.resizable) {
    return Limit::kNone;
  }
  if (claim.part.hold < claim.grant && claim.part.takes == 0) {
    return Limit::kMakingRoom;
  }
  if (verdict.grant.room < verdict.granted || claim.reach < claim.grant) {
    return Limit::kWaitingForRoom;
  }
  if (claim.grant >= claim.demand) {
    return Limit::kNone;
  }
  // A claim that was short already keeps its reason, or every break in the watch would rewrite its status.
  if (!trusted && (!claim.verdict || claim.verdict->limit != Limit::kGrantShort)) {
    return Limit::kPoolUnreadable;
  }
  return claim.stopped ? Limit::kQueueStopped : Limit::kGrantShort;
}

Replicas grant_of(const Claim& claim) { return claim.size ? claim.grant : 0; }

}  // namespace

void Grants::lay_out(std::vector<Claimant*> claimants) {
  claimants_ = std::move(claimants);
  tree_.clear();
  strays_.clear();
  partitions_.clear();
  claims_ = 0;
  auto transfers = std::exchange(transfers_, {});
  std::map<std::pair<const api::CapacityPool*, std::size_t>, std::size_t> places;
  for (Claimant* claimant : claimants_) {
    claims_ += claimant->claims.size();
    for (Claim& claim : claimant->claims) {
      if (claim.pool == nullptr) {
        claim.part = {};
        strays_.push_back({.claimant = claimant, .claim = &claim});
        continue;
      }
      const auto [place, fresh] = places.try_emplace({claim.pool, claim.partition}, partitions_.size());
      if (fresh) {
        partitions_.push_back({.pool = claim.pool,
                               .index = claim.partition,
                               .root = tree_.add_partition(claim.pool->tree, claim.partition)});
        partitions_.back().last_namespace.resize(claim.pool->tree.size());
        const auto name = name_of(*claim.pool, claim.partition);
        partitions_.back().transfer = &(transfers_[name] = transfers[name]);
      }
      join(partitions_[place->second], *claimant, claim);
    }
  }
}

void Grants::join(Partition& partition, Claimant& claimant, Claim& claim) {
  auto& [last, node] = partition.last_namespace[claim.queue];
  if (node == 0 || last != claimant.key.ns) {
    last = claimant.key.ns;
    node = tree_.add(partition.root + static_cast<ShareTree::Node>(claim.queue),
                     partition.quota(claim.queue).namespace_max);
  }
  partition.claims.push_back({.claimant = &claimant, .claim = &claim, .node = tree_.add(node)});
}

void Grants::allocate(bool trusted, bool has_news, Time now) {
  for (const Partition& partition : partitions_) {
    for (const Placed& placed : partition.claims) {
      Claim& claim = *placed.claim;
      if (std::exchange(claim.in_the_way, false) && has_news && claim.verdict && claim.held <= claim.verdict->granted) {
        claim.debt = {};
      }
      tree_.ask(placed.node, 0);
      enter(claim, placed.node, trusted);
    }
  }
  for (const Placed& stray : strays_) {
    enter(*stray.claim, std::nullopt, trusted);
  }
  jammed_ = false;
  note_squatters(now);
  allocate_with_spill(tree_, claimants_, [&] { return lower_reach(now); });
}

// Hands what is free to the claims below their grants, in order. However many of them grow to their room, and whether
// or not any other shrinks, the partition goes no further over its size. Returns whether any is left short.
bool Grants::share_room(Partition& partition, Clock& clock) {
  const api::Duration patience = partition.pool->spec.reclaim_grace + kOverstay;
  Replicas free_now = partition.quota(0).max;
  Replicas free_later = free_now;
  for (Placed& placed : partition.claims) {
    const Claim& claim = *placed.claim;
    placed.yields = !claim.fixed() && claim.pinned <= grant_of(claim) &&
                    claim.size.value_or(0) <= due_after(claim.debt, patience, clock);
    free_now -= claim.held;
    free_later -= placed.yields ? std::min(claim.held, grant_of(claim)) : claim.held;
  }
  const bool overfull = free_now < 0;
  bool any_short = false;
  for (Placed& placed : partition.claims) {
    const Claim& claim = *placed.claim;
    const Replicas kept = std::min(claim.held, grant_of(claim));
    const auto take_from = [&](Replicas& free) {
      const Replicas taken = std::clamp<Replicas>(free, 0, grant_of(claim) - kept);
      free -= taken;
      return kept + taken;
    };
    // A failed write keeps its room, but is not tried again in a partition that has shrunk since.
    placed.room = overfull ? std::min(kept, claim.size.value_or(0)) : take_from(free_now);
    placed.prospect = take_from(free_later);
    any_short |= placed.room < grant_of(claim);
    assert(placed.room <= placed.prospect && placed.prospect <= grant_of(claim));
  }
  return any_short;
}

bool Grants::note_squatters(Time now) {
  Clock clock(now);
  bool changed = false;
  for (Partition& partition : partitions_) {
    for (const Placed& placed : partition.claims) {
      Claim& claim = *placed.claim;
      const Replicas size = claim.size.value_or(0);
      const bool overstays =
          claim.squats > 0 || size > due_after(claim.debt, partition.pool->spec.reclaim_grace + kOverstay, clock);
      const Replicas stays = std::max(overstays ? size : 0, claim.pinned);
      const Replicas squats = !claim.fixed() && stays > grant_of(claim) ? stays : 0;
      changed |= std::exchange(claim.squats, squats) != squats;
    }
  }
  return changed;
}

bool Grants::lower_reach(Time now) {
  Clock clock(now);
  bool lowered = false;
  for (Partition& partition : partitions_) {
    for (const Placed& placed : partition.claims) {
      lowered |= placed.claim->part.hold < placed.claim->reach;
      placed.claim->reach = std::min(placed.claim->reach, placed.claim->part.hold);
    }
    if (!share_room(partition, clock)) {
      continue;
    }
    for (const Placed& placed : partition.claims) {
      Claim& claim = *placed.claim;
      claim.in_the_way |= !placed.yields && claim.held > grant_of(claim);
      if (placed.claimant->claims.size() == 1 || placed.prospect >= std::min(grant_of(claim), claim.reach)) {
        continue;
      }
      // Its other claims on this partition have no room for what spills either.
      for (Claim& sibling : placed.claimant->claims) {
        sibling.reach = sibling.shares_partition_with(claim) ? std::min(sibling.reach, sibling.grant) : sibling.reach;
      }
      claim.reach = placed.prospect;
      lowered = jammed_ = true;
    }
  }
  return lowered;
}

// A capped claim falls to its grant when the grace is up. One that is leaving by its own choice is hurried only out of
// what its queue has borrowed, and only as far as others wait.
void Grants::reclaim(Partition& partition, bool contended, bool trusted, Clock& clock) const {
  Replicas lack = -partition.quota(0).max;
  std::vector<Replicas> borrowed(contended ? partition.pool->tree.size() : 0);
  for (ShareTree::Node queue = 0; queue < borrowed.size(); ++queue) {
    borrowed[queue] = -std::max(tree_.grant(partition.root + queue), partition.quota(queue).guaranteed);
  }
  for (const Placed& placed : std::span(partition.claims).first(contended ? partition.claims.size() : 0)) {
    const Claim& claim = *placed.claim;
    const Replicas size = claim.size.value_or(0);
    const Replicas kept = claim.capped() && !claim.fixed() ? std::min(size, claim.grant) : size;
    borrowed[claim.queue] += kept;
    lack += std::max(kept, grant_of(claim));
  }
  for (Placed& placed : partition.claims) {
    Claim& claim = *placed.claim;
    placed.due = api::kMaxReplicas;
    if (claim.size <= grant_of(claim) || claim.fixed() || !(claim.capped() || contended)) {
      // Where others were sent can raise its own grant. To forgive it then would only bring them back.
      claim.debt = claim.in_the_way ? claim.debt : Backlog{};
      claim.forfeit = {};
      continue;
    }
    claim.debt.set(api::kMaxReplicas - claim.grant, clock.now());
    due_after(claim.debt, partition.pool->spec.reclaim_grace + kOverstay, clock);
    Replicas taken = *claim.size - claim.grant;
    if (!claim.capped()) {
      taken = std::max<Replicas>(std::min({taken, lack, borrowed[claim.queue]}), 0);
      lack -= taken;
      borrowed[claim.queue] -= taken;
    }
    claim.forfeit.set(taken > 0 ? api::kMaxReplicas - (*claim.size - taken) : 0, clock.now());
    const Replicas due = due_after(claim.forfeit, partition.pool->spec.reclaim_grace, clock);
    placed.due = due < claim.size && trusted ? due : api::kMaxReplicas;
  }
}

bool Grants::advance_transfers(const Occasion& occasion, Clock& clock) {
  bool changed = false;
  watches_footprints_ = false;
  std::vector<Claim*> claims;
  for (const Partition& partition : partitions_) {
    claims.resize(partition.claims.size());
    std::ranges::transform(partition.claims, claims.begin(), &Placed::claim);
    changed |= partition.transfer->advance(
        {*partition.pool, partition.index, claims, occasion.trusted && occasion.sees_pods}, clock);
    watches_footprints_ |= partition.transfer->is_watching();
  }
  return changed;
}

std::optional<Replicas> Grants::real_size(const api::CapacityPool& pool, std::size_t partition) const {
  const auto found = transfers_.find(name_of(pool, partition));
  return found == transfers_.end() ? std::nullopt : found->second.real_size();
}

Time Grants::update(const Occasion& occasion) {
  Clock clock(occasion.now);
  if (advance_transfers(occasion, clock)) {
    allocate(occasion.trusted, /*has_news=*/false, occasion.now);
  }
  for (Partition& partition : partitions_) {
    reclaim(partition, share_room(partition, clock), occasion.trusted, clock);
    for (const Placed& placed : partition.claims) {
      Claim& claim = *placed.claim;
      claim.waiting_since = placed.room < grant_of(claim) ? std::min(claim.waiting_since, occasion.now) : api::kNever;
      claim.trusted_grant = occasion.trusted ? std::optional(grant_of(claim)) : claim.trusted_grant;
    }
  }
  for (Placed& stray : strays_) {
    stray.claim->debt = stray.claim->forfeit = {};
    stray.claim->waiting_since = api::kNever;
    stray.room = stray.claim->size.value_or(0);
    stray.prospect = api::kMaxReplicas;
    deliver(stray, occasion, clock);
  }
  for (const Partition& partition : partitions_) {
    for (const Placed& placed : partition.claims) {
      deliver(placed, occasion, clock);
    }
  }
  return clock.wake();
}

void Grants::deliver(const Placed& placed, const Occasion& occasion, Clock& clock) {
  Claim& claim = *placed.claim;
  if (!claim.verdict && claim.refusal != Limit::kNone && !clock.has_passed(claim.created + occasion.pool_lag)) {
    return;
  }
  const Replicas granted = claim.pool != nullptr ? grant_of(claim) : placed.room;
  Verdict verdict{
      .grant = {.replicas = std::min(placed.prospect < granted ? placed.prospect : claim.cap, claim.reach),
                .room = placed.room,
                .due = std::min(placed.due, claim.part.due ? claim.part.hold : api::kMaxReplicas),
                .frozen =
                    claim.refusal != Limit::kNone || claim.stopped || (!occasion.trusted && !claim.trusted_grant)},
      .granted = granted,
      .suspended = !occasion.trusted && claim.pool != nullptr && claim.capped() && claim.size > claim.ceiling};
  // A Balancer that is short keeps unready replicas above its bid, unless it is capped.
  verdict.grant.replicas = std::min(verdict.grant.replicas, placed.due);
  const std::optional<api::Duration> patience = placed.claimant->patience;
  for (const Claim& sibling : placed.claimant->claims) {
    if (sibling.waiting_since == api::kNever) {
      continue;
    }
    verdict.grant.in_siblings_way |= claim.size > granted && sibling.shares_partition_with(claim);
    if (patience && clock.has_passed(sibling.waiting_since + *patience) && claim.resizable) {
      // Its fallback covers with what has room now. The bid stays as it is, so the room is still freed.
      verdict.grant.replicas = std::min(verdict.grant.replicas, std::max(placed.room, *claim.size));
    }
  }
  verdict.limit = limit_of(claim, verdict, occasion.trusted);
  if (std::exchange(claim.verdict, verdict) != verdict) {
    occasion.on_change(*placed.claimant);
  }
}

}  // namespace ballast::policy
