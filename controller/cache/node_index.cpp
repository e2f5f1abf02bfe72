#include "controller/cache/node_index.h"

#include <algorithm>

namespace ballast::controller {

using policy::Footing;

void NodeIndex::set_view(NodeView view) {
  if (std::exchange(view_, view) == view) {
    return;
  }
  for (NodeId id = 1; id < nodes_.size(); ++id) {
    if (nodes_[id].state != State::kShown || nodes_[id].footing != Footing::kSound) {
      note_change(id);
    }
    if (view == NodeView::kNone && nodes_[id].state != State::kUnseen) {
      set_state(id, State::kUnseen);
    }
  }
  on_change();
}

void NodeIndex::put(std::string_view name, Footing footing) {
  const NodeId id = id_for(name);
  Node& node = nodes_[id];
  relist_.saw(node.name);
  if (node.state != State::kShown || node.footing != footing) {
    node.footing = footing;
    note_change(id);
    set_state(id, State::kShown);
  }
}

void NodeIndex::erase(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end()) {
    note_change(found->second);
    set_state(found->second, State::kGone);
  }
}

void NodeIndex::sweep() {
  relist_.sweep(ids_, [this](const std::string& name) {
    // One that was never shown may be newer than the list.
    if (nodes_[ids_.at(name)].state == State::kShown) {
      erase(name);
    }
  });
}

std::vector<std::string> NodeIndex::unseen() const {
  std::vector<std::string> names;
  names.reserve(unseen_.size());
  for (const NodeId id : unseen_) {
    names.push_back(nodes_[id].name);
  }
  return names;
}

void NodeIndex::confirm_gone(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end() && unseen_.contains(found->second)) {
    erase(name);
  }
}

std::size_t NodeIndex::count(Footing footing) const {
  return std::ranges::count_if(
      nodes_, [&](const Node& node) { return node.state == State::kShown && node.footing == footing; });
}

NodeId NodeIndex::move_pod(NodeId from, std::string_view name) {
  if (nodes_[from].name == name) {
    return from;
  }
  if (from != kNoNode && --nodes_[from].pods == 0) {
    set_state(from, nodes_[from].state);
  }
  if (name.empty()) {
    return kNoNode;
  }
  const NodeId id = id_for(name);
  ++nodes_[id].pods;
  // A new pod on a deleted node may mean that its name is in use again.
  if (nodes_[id].state != State::kShown) {
    set_state(id, State::kUnseen);
  }
  return id;
}

Footing NodeIndex::footing(NodeId id, Footing before) const {
  const Node& node = nodes_[id];
  if (view_ == NodeView::kNone || id == kNoNode) {
    return Footing::kSound;
  }
  if (node.state == State::kShown) {
    // A node that was out of reach may be back, and its pods' own status will tell.
    return node.footing == Footing::kLost && view_ == NodeView::kStale ? Footing::kSound : node.footing;
  }
  return node.state == State::kGone && view_ == NodeView::kFresh ? Footing::kLost : before;
}

NodeId NodeIndex::id_for(std::string_view name) {
  if (const auto found = ids_.find(name); found != ids_.end()) {
    return found->second;
  }
  if (free_ids_.empty()) {
    free_ids_.push_back(static_cast<NodeId>(nodes_.size()));
    nodes_.emplace_back();
  }
  const NodeId id = free_ids_.back();
  free_ids_.pop_back();
  nodes_[id].name = name;
  ids_.emplace(name, id);
  return id;
}

void NodeIndex::set_state(NodeId id, State state) {
  Node& node = nodes_[id];
  node.state = state;
  if (state == State::kUnseen && node.pods > 0) {
    if (unseen_.insert(id).second) {
      on_unseen();
    }
    return;
  }
  if (unseen_.erase(id) > 0) {
    on_change();
  }
  if (state != State::kShown && node.pods == 0) {
    ids_.erase(node.name);
    node = {};
    free_ids_.push_back(id);
  }
}

void NodeIndex::note_change(NodeId id) {
  if (nodes_[id].pods > 0) {
    changes_.resize(nodes_.size());
    changes_[id] = true;
    on_change();
  }
}

}  // namespace ballast::controller
