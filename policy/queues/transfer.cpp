#include "policy/queues/transfer.h"

#include <boost/container_hash/hash.hpp>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "policy/queues/real_shares.h"

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;

/// For every claim to be looked at again, once the view is up to date.
constexpr auto kCatchUp = 10s;
/// The scheduler tries a refused pod when another is deleted, after a back-off of at most 10 s.
constexpr auto kOffer = 30s;
/// For a giver to have its room back, after a transfer in vain.
constexpr auto kRest = 60s;
/// After a step that ended before the room was offered, which shows nothing of the takers.
constexpr auto kLongRest = 10min;
/// How long a step that was taken in full vouches for a larger one.
constexpr auto kStrideMemory = 30min;
constexpr auto kLongestStop = 1h;
/// A step that has been in vain this often is not tried again for this long, since each try moves pods that serve.
constexpr std::ptrdiff_t kMostTries = 2;
constexpr auto kGivenUpFor = 6h;

using Claims = std::span<Claim* const>;

template <typename Count>
Replicas total(Claims claims, Count count) {
  return std::transform_reduce(claims.begin(), claims.end(), Replicas{0}, std::plus(),
                               [&](const Claim* claim) -> Replicas { return count(*claim); });
}

Replicas placed_of(const Claim& claim) { return claim.footprint.placed; }
Replicas stopping_of(const Claim& claim) { return claim.footprint.stopping; }
Replicas gain_of(const Claim& claim) {
  return claim.part.takes > 0 ? std::max<Replicas>(claim.footprint.placed - claim.part.had, 0) : 0;
}

/// Whether it has pods that would take any room that is freed.
bool competes(const Claim& claim) { return claim.footprint.refused > 0 && !claim.is_passed_over(); }
bool can_yield(const Claim& claim) { return claim.footprint.can_yield && !claim.fixed() && !claim.stopped; }
bool can_take(const Claim& claim) {
  return competes(claim) && claim.footprint.starts_well && !claim.fixed() && claim.pinned == 0;
}
bool has_waited(const Claim& claim, Clock& clock) {
  return competes(claim) && clock.has_passed(claim.footprint.refused_since + claim.node_timeout);
}

/// A claim gets another try once it has gained a pod unaided, or has a new template. A change in its demand is no
/// reason, since a transfer's own spills can cause one.
void reconsider(Claim& claim) {
  const Footprint& now = claim.footprint;
  if (!claim.passed_over) {
    return;
  }
  PassedOver& then = *claim.passed_over;
  then.revision = then.revision ? then.revision : now.revision;
  if (now.steady > then.steady || (now.revision && now.revision != then.revision)) {
    claim.passed_over.reset();
  }
}

std::vector<Replicas> shares_in(const Transfer::Scene& scene) {
  std::vector<Holding> holdings;
  holdings.reserve(scene.claims.size());
  for (const Claim* claim : scene.claims) {
    holdings.push_back({.queue = claim->queue,
                        .held = placed_of(*claim),
                        .firm = can_yield(*claim) ? 0 : placed_of(*claim),
                        .wants_more = can_take(*claim)});
  }
  return real_shares(scene.pool.tree, scene.partition, holdings, total(scene.claims, stopping_of));
}

/// The scheduler serves pods of one priority in no order that can be foreseen, so only the takers may have any waiting.
void hold_rivals(Claims claims) {
  for (Claim* claim : claims) {
    if (claim->part.takes == 0 && (competes(*claim) || claim->part.gives > 0) && can_yield(*claim)) {
      claim->part.hold = std::min(claim->part.hold, placed_of(*claim));
    }
  }
}

std::size_t digest_of(Claims claims, std::span<const Replicas> steps, std::span<const Replicas> gifts) {
  std::size_t digest = 0;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (steps[i] + gifts[i] > 0) {
      boost::hash_combine(digest,
                          std::tuple(i, steps[i] - gifts[i], placed_of(*claims[i]), claims[i]->footprint.revision));
    }
  }
  return digest;
}

bool still_waits(const Claim* claim) { return claim->part.takes > 0 && claim->size > placed_of(*claim); }

bool is_in_the_way(const Claim* claim) {
  return claim->part.takes == 0 && (competes(*claim) || claim->size > claim->part.hold);
}

}  // namespace

bool Transfer::advance(const Scene& scene, Clock& clock) {
  std::vector<Replicas> holds;
  holds.reserve(scene.claims.size());
  for (Claim* claim : scene.claims) {
    holds.push_back(claim->part.hold);
    reconsider(*claim);
  }
  in_sight_since_ = scene.in_sight ? std::min(in_sight_since_, clock.now()) : api::kNever;
  // A step is justified by the guarantees that it began under.
  const bool edited = std::exchange(generation_, scene.pool.metadata.generation) != scene.pool.metadata.generation;
  if (!scene.in_sight || edited) {
    enter(Stage::kIdle, clock);
    in_vain_.resize(edited ? 0 : in_vain_.size());
  } else if (stage_ != Stage::kIdle) {
    carry_on(scene, clock);
  }
  measure(scene, clock);
  if (stage_ == Stage::kIdle) {
    std::ranges::for_each(scene.claims, [](Claim* claim) { claim->part = {}; });
    if (is_full_ && scene.in_sight && clock.has_passed(std::max(in_sight_since_ + kCatchUp, rests_until_))) {
      begin(scene, clock);
    }
  }
  return !std::ranges::equal(holds, scene.claims, {}, {}, [](const Claim* claim) { return claim->part.hold; });
}

void Transfer::measure(const Scene& scene, Clock& clock) {
  // It stays full while new pods take the place of those that had waited.
  is_full_ = std::ranges::any_of(scene.claims, [&](const Claim* claim) {
    return has_waited(*claim, clock) || (is_full_ && !claim->is_passed_over() && claim->grant > placed_of(*claim));
  });
  const Replicas room = total(scene.claims, placed_of) + total(scene.claims, stopping_of);
  if (!is_full_ || room >= scene.pool.tree.front().quotas[scene.partition].max) {
    real_size_.reset();
  } else if (stage_ == Stage::kIdle) {
    real_size_ = room;
  }
}

void Transfer::begin(const Scene& scene, Clock& clock) {
  const auto is_ready_to_take = [&](const Claim* claim) {
    return can_take(*claim) && stopping_of(*claim) == 0 && has_waited(*claim, clock);
  };
  if (std::ranges::none_of(scene.claims, is_ready_to_take)) {
    return;
  }
  const std::vector<Replicas> shares = shares_in(scene);
  std::vector<Replicas> steps;
  std::vector<Replicas> surpluses;
  std::set<std::size_t> trying;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    Claim& claim = *scene.claims[i];
    claim.stride = clock.now() > rests_until_ + kStrideMemory ? 1 : claim.stride;
    const Replicas lack = shares[i] - placed_of(claim);
    // Many claims that fit nowhere must not cost a pod each at once.
    const bool takes = lack > 0 && is_ready_to_take(&claim) && (claim.stride > 1 || trying.insert(claim.queue).second);
    if (!takes && competes(claim) && !can_yield(claim)) {
      return;
    }
    steps.push_back(takes ? std::min({lack, claim.stride, claim.footprint.refused}) : 0);
    surpluses.push_back(std::max<Replicas>(-lack, 0));
  }
  const std::vector<Replicas> gifts = prorate(surpluses, std::reduce(steps.begin(), steps.end()));
  moved_ = std::reduce(gifts.begin(), gifts.end());
  step_ = digest_of(scene.claims, steps, gifts);
  std::erase_if(in_vain_, [&](const auto& step) { return clock.has_passed(step.second); });
  if (moved_ == 0 || std::ranges::count(in_vain_ | std::views::keys, step_) >= kMostTries) {
    return;
  }
  for (std::size_t i = 0; i < shares.size(); ++i) {
    Claim& claim = *scene.claims[i];
    claim.part = {.had = placed_of(claim), .takes = steps[i], .gives = gifts[i]};
    // One taker must not pass its share with what is freed for another.
    if (steps[i] > 0 && placed_of(claim) + moved_ > shares[i] && can_yield(claim)) {
      claim.part.hold = shares[i];
    }
  }
  placed_ = total(scene.claims, placed_of);
  enter(Stage::kClearing, clock);
  carry_on(scene, clock);
}

void Transfer::carry_on(const Scene& scene, Clock& clock) {
  const Claims claims = scene.claims;
  if (total(claims, gain_of) >= moved_ || std::ranges::none_of(claims, still_waits)) {
    return judge(scene, clock);
  }
  hold_rivals(claims);
  if (stage_ == Stage::kClearing && std::ranges::none_of(claims, is_in_the_way)) {
    for (Claim* claim : claims) {
      TransferPart& part = claim->part;
      part.hold = part.gives > 0 ? std::min(part.hold, part.had - part.gives) : part.hold;
    }
    enter(Stage::kFreeing, clock);
  }
  const auto keeps_pods = [](const Claim* claim) {
    return claim->part.gives > 0 && std::max(placed_of(*claim), claim->size.value_or(0)) > claim->part.hold;
  };
  const auto stops_pods = [](const Claim* claim) { return claim->part.gives > 0 && stopping_of(*claim) > 0; };
  const api::Duration grace = scene.pool.spec.reclaim_grace;
  api::Duration limit = grace + kOverstay;
  if (stage_ == Stage::kFreeing && std::ranges::none_of(claims, keeps_pods)) {
    limit += kLongestStop;
    if (std::ranges::none_of(claims, stops_pods)) {
      enter(Stage::kOffering, clock);
    }
  }
  if (clock.has_passed(since_ + (stage_ == Stage::kOffering ? api::Duration(kOffer) : limit))) {
    return judge(scene, clock);
  }
  const bool is_due = stage_ != Stage::kClearing && (stage_ == Stage::kOffering || clock.has_passed(since_ + grace));
  std::ranges::for_each(claims, [&](Claim* claim) { claim->part.due = is_due && claim->part.gives > 0; });
}

void Transfer::judge(const Scene& scene, Clock& clock) {
  const Replicas gained = total(scene.claims, gain_of);
  // Room that another claim took says nothing of the takers' pods.
  const bool offered = stage_ == Stage::kOffering;
  const bool left_unused = offered && gained < moved_ && total(scene.claims, placed_of) < placed_;
  for (Claim* claim : scene.claims) {
    if (claim->part.takes == 0) {
      continue;
    }
    claim->stride = gain_of(*claim) >= claim->part.takes ? 2 * claim->part.takes : 1;
    if (gain_of(*claim) == 0 && left_unused) {
      claim->passed_over = PassedOver{.steady = claim->footprint.steady, .revision = claim->footprint.revision};
    }
  }
  if (gained >= moved_) {
    in_vain_.clear();
  } else if (std::ranges::any_of(scene.claims, still_waits)) {
    in_vain_.emplace_back(step_, clock.now() + kGivenUpFor);
  }
  rests_until_ = clock.now() + (gained >= moved_ ? 0s : (offered ? kRest : kLongRest));
  enter(Stage::kIdle, clock);
}

void Transfer::enter(Stage stage, const Clock& clock) {
  stage_ = stage;
  since_ = clock.now();
}

}  // namespace ballast::policy
