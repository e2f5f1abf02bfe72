#pragma once

#include <span>

#include "policy/cost/learn.h"
#include "policy/decision.h"
#include "policy/pacing/back_off.h"

// observe -> estimate -> (bid, and the queues' grants) -> place -> pace
namespace ballast::policy {

struct Situation {
  /// Valid, and with `replicas` set.
  const api::BalancerSpec& spec;
  const api::ObjectKey& key;
  std::span<const TargetView> targets;
  std::int64_t generation = 0;
  /// Whether a target's own stuck replicas may be cut to probes.
  bool may_trim = true;
  /// False while the view is known to be stale.
  bool may_shrink = true;
};

/// Stuck pods that were given up for its siblings' sake.
struct Concession {
  Replicas size = 0;
  /// At the time: its own steady replicas, and what the siblings had gained.
  Replicas own = 0;
  Replicas served = 0;
  /// The pods that it had, which a rollout may keep up at a smaller size.
  Replicas live = 0;
  Time until{};
  /// Digests of how the targets stood each time that it was begun. It is not tried twice in the same straits.
  std::vector<std::size_t> straits;
};

/// A spell in which a target's probes use up a budget.
struct Rest {
  Time since = api::kNever;
  /// Of the service, throughout: its pods on leaving nodes, and whether it is short.
  Replicas leaving = 0;
  bool is_short = false;
};

/// A spell without the substitutes that a quota has refused.
struct StandBack {
  Time since = api::kNever;
  /// The most pods that it has had in the spell, or its share if that is more.
  Replicas admitted = 0;
};

/// What one pass leaves the next of a target. Status stores the estimate.
struct Memory {
  Ledger ledger;
  Estimate estimate;
  /// How many of its replicas above its share were asked for as cover.
  Replicas substitutes = 0;
  std::optional<Concession> concession;
  /// What it served when a quota first crowded it out, since the service was last whole.
  std::optional<Replicas> crowded_out_at;
  /// The pods that it had before a shrink of ours, until those that it dropped have gone.
  Replicas freeing_from = 0;
  /// Its size before a shrink that was only to make it try again.
  Replicas nudged_from = 0;
  StandBack stand_back;
  Rest rest;
  BackOff back_off;
  /// Only under the cheapest policy.
  api::Boxed<Lessons> lessons;
};

struct Assessment {
  std::vector<Observation> seen;
  Demand demand;
  /// Empty but under the cheapest policy.
  std::vector<double> loss_rates;
};

/// Observes and estimates. It reads no grant.
Assessment assess(const Situation& situation, std::span<Memory> memory, Clock& clock);

/// Places and paces.
Decision decide(const Situation& situation, Assessment assessment, std::span<Memory> memory, Clock& clock);

}  // namespace ballast::policy
