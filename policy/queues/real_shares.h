#pragma once

#include <span>
#include <vector>

#include "api/capacity_pool.h"

namespace ballast::policy {

/// What a claim has of the room that is really there.
struct Holding {
  /// An index into the tree. The root's own claims are those that no queue admits.
  std::size_t queue = 0;
  api::Replicas held = 0;
  /// The part of that which cannot be taken from it.
  api::Replicas firm = 0;
  bool wants_more = false;
};

/// What each would hold if guarantees decided who has the room that they hold between them and `vacant` more.
/// Guarantees that do not fit are cut in proportion. Room moves only to a queue that is under its guarantee, and from
/// one that is over, so what is merely borrowed stays where it is. Gains exceed losses where a
/// queue owes room that is firm.
std::vector<api::Replicas> real_shares(const api::QueueTree& tree, std::size_t partition,
                                       std::span<const Holding> holdings, api::Replicas vacant = 0);

/// Splits `count` in proportion to `amounts`, none getting more than its amount.
std::vector<api::Replicas> prorate(std::span<const api::Replicas> amounts, api::Replicas count);

}  // namespace ballast::policy
