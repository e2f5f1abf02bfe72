#include "policy/queues/share_tree.h"

#include <algorithm>

namespace ballast::policy {

ShareTree::Node ShareTree::add_partition(const api::QueueTree& queues, std::size_t partition) {
  const auto root = static_cast<Node>(nodes_.size());
  roots_.push_back(root);
  nodes_.push_back({.max = queues.front().quotas[partition].max});
  for (const api::ResolvedQueue& queue : std::span(queues).subspan(1)) {
    const api::Quota& quota = queue.quotas[partition];
    const Node node = add(root + static_cast<Node>(queue.parent), quota.max);
    nodes_[node].guaranteed = quota.guaranteed;
  }
  return root;
}

ShareTree::Node ShareTree::add(Node parent, Replicas max) {
  const auto node = static_cast<Node>(nodes_.size());
  nodes_.push_back({.max = max});
  Entry& above = nodes_[parent];
  (above.first_child == 0 ? above.first_child : nodes_[above.last_child].next_sibling) = node;
  above.last_child = node;
  return node;
}

void ShareTree::ask(Node claim, Replicas demand, bool fixed) {
  nodes_[claim].demand = demand;
  nodes_[claim].base = fixed ? demand : 0;
}

// A parent always comes before its children.
void ShareTree::allocate() {
  for (std::size_t i = nodes_.size(); i-- > 0;) {
    if (nodes_[i].first_child != 0) {
      gather(nodes_[i]);
    }
  }
  for (const Node root : roots_) {
    nodes_[root].grant = nodes_[root].demand;
  }
  for (const Entry& node : nodes_) {
    if (node.first_child != 0) {
      hand_down(node);
    }
  }
}

void ShareTree::gather(Entry& node) {
  Replicas demand = 0;
  Replicas base = 0;
  for (Node child = node.first_child; child != 0; child = nodes_[child].next_sibling) {
    demand += nodes_[child].demand;
    base += nodes_[child].base;
  }
  node.demand = std::max(base, std::min(demand, node.max));
  node.base = std::max(base, std::min(demand, node.guaranteed));
}

void ShareTree::hand_down(const Entry& node) {
  parties_.clear();
  Replicas spare = node.grant;
  Replicas unmet = 0;
  for (Node child = node.first_child; child != 0; child = nodes_[child].next_sibling) {
    const Entry& entry = nodes_[child];
    parties_.push_back({.weight = std::max<Replicas>(entry.guaranteed, 1), .max = entry.demand - entry.base});
    spare -= entry.base;
    unmet += entry.demand - entry.base;
  }
  if (spare < unmet) {
    apportion(parties_, api::Worth{}.of(spare));
  }
  auto party = parties_.begin();
  for (Node child = node.first_child; child != 0; child = nodes_[child].next_sibling, ++party) {
    nodes_[child].grant = nodes_[child].base + (spare < unmet ? party->seats : party->max);
  }
}

}  // namespace ballast::policy
