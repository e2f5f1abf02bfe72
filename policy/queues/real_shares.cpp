#include "policy/queues/real_shares.h"

#include <algorithm>
#include <numeric>

#include "policy/placement/apportion.h"

namespace ballast::policy {
namespace {

/// A queue, or a claim, which has no guarantee.
struct Holder {
  Replicas guaranteed = 0;
  Replicas held = 0;
  Replicas firm = 0;
  bool wants_more = false;
  std::vector<std::size_t> children;
  /// Its guarantee as it is cut to fit. Its share falls short of that if the room is firm elsewhere.
  Replicas due = 0;
  Replicas share = 0;
};

Replicas sum(std::span<const Replicas> amounts) { return std::reduce(amounts.begin(), amounts.end()); }

void hand_down(const Holder& parent, std::span<Holder> all) {
  std::vector<Party> dues;
  for (const std::size_t index : parent.children) {
    const Holder& child = all[index];
    dues.push_back({.weight = child.guaranteed,
                    .max = child.wants_more ? child.guaranteed : std::min(child.guaranteed, child.held)});
  }
  apportion(dues, api::Worth{}.of(std::max(parent.share, parent.due)));
  std::vector<Replicas> lacks;
  std::vector<Replicas> surpluses;
  for (std::size_t i = 0; i < dues.size(); ++i) {
    const Holder& child = all[parent.children[i]];
    lacks.push_back(std::max<Replicas>(dues[i].seats - child.held, 0));
    surpluses.push_back(std::max<Replicas>(child.held - std::max(dues[i].seats, child.firm), 0));
  }
  const Replicas gained = parent.share - parent.held;
  const std::vector<Replicas> losses = prorate(surpluses, sum(lacks) - gained);
  const std::vector<Replicas> gains = prorate(lacks, sum(losses) + gained);
  // What the parent gains beyond its children's guarantees goes to any that want it.
  std::vector<Party> extras;
  extras.reserve(dues.size());
  for (const std::size_t index : parent.children) {
    extras.push_back({.weight = all[index].wants_more ? 1 : 0});
  }
  apportion(extras, api::Worth{}.of(std::max<Replicas>(gained - sum(gains), 0)));
  for (std::size_t i = 0; i < dues.size(); ++i) {
    Holder& child = all[parent.children[i]];
    child.due = dues[i].seats;
    child.share = child.held - losses[i] + gains[i] + extras[i].seats;
  }
}

}  // namespace

std::vector<Replicas> prorate(std::span<const Replicas> amounts, Replicas count) {
  std::vector<Party> parties;
  parties.reserve(amounts.size());
  for (const Replicas amount : amounts) {
    parties.push_back({.weight = amount, .max = amount});
  }
  apportion(parties, api::Worth{}.of(std::max<Replicas>(count, 0)));
  std::vector<Replicas> parts(amounts.size());
  std::ranges::transform(parties, parts.begin(), &Party::seats);
  return parts;
}

std::vector<Replicas> real_shares(const api::QueueTree& tree, std::size_t partition, std::span<const Holding> holdings,
                                  Replicas vacant) {
  std::vector<Holder> all(tree.size());
  for (std::size_t i = 1; i < tree.size(); ++i) {
    all[i].guaranteed = tree[i].quotas[partition].guaranteed;
    all[tree[i].parent].children.push_back(i);
  }
  for (const Holding& holding : holdings) {
    all[holding.queue].children.push_back(all.size());
    all.push_back({.held = holding.held, .firm = holding.firm, .wants_more = holding.wants_more});
  }
  // A parent always comes before its children.
  for (std::size_t i = tree.size(); i-- > 0;) {
    for (const std::size_t child : all[i].children) {
      all[i].held += all[child].held;
      all[i].firm += all[child].firm;
      all[i].wants_more |= all[child].wants_more;
    }
  }
  all.front().share = all.front().held + vacant;
  for (std::size_t i = 0; i < tree.size(); ++i) {
    hand_down(all[i], all);
  }
  std::vector<Replicas> shares(holdings.size());
  std::ranges::transform(std::span(all).subspan(tree.size()), shares.begin(), &Holder::share);
  return shares;
}

}  // namespace ballast::policy
