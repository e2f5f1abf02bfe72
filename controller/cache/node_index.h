#pragma once

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "controller/cache/relist.h"
#include "policy/target.h"

namespace ballast::controller {

/// Good for as long as a pod is on the node.
using NodeId = std::uint32_t;
inline constexpr NodeId kNoNode = 0;

enum class NodeView : std::uint8_t {
  /// Nodes are not watched, and every pod is sound.
  kNone,
  /// Only the pods of a node that was already known to be deleted are lost.
  kStale,
  kFresh,
};

/// The nodes that the cluster shows or that pods name, and the footing that each gives its pods.
class NodeIndex {
 public:
  /// kNone forgets every node.
  void set_view(NodeView view);
  void put(std::string_view name, policy::Footing footing);
  void erase(std::string_view name);
  /// These two enclose a list: `sweep` erases the nodes that have not been put since `mark`.
  void mark() { relist_.begin(); }
  void sweep();

  /// The nodes that pods name and the cache has not shown. Each is either new or long gone, and only the server can
  /// tell which.
  std::vector<std::string> unseen() const;
  /// The server, asked after `unseen` named it, has no such node.
  void confirm_gone(std::string_view name);
  /// False while a pod that counts as sound may not be.
  bool is_sure() const { return view_ == NodeView::kNone || (view_ == NodeView::kFresh && unseen_.empty()); }
  /// How many of the nodes that the cluster shows give this footing.
  std::size_t count(policy::Footing footing) const;

  /// A footing or `is_sure` may have changed. Neither of these may call the index.
  std::function<void()> on_change = [] {};
  /// `unseen` has grown.
  std::function<void()> on_unseen = [] {};

  // For the pod index.

  /// Moves a pod from one node to another, which is none if `name` is empty.
  NodeId move_pod(NodeId from, std::string_view name);
  /// Of a pod on this node that had the footing `before`.
  policy::Footing footing(NodeId id, policy::Footing before) const;
  /// By id, the nodes whose pods' footing may have changed since the last call. Empty if there is none.
  std::vector<bool> take_changes() { return std::exchange(changes_, {}); }

 private:
  enum class State : std::uint8_t { kUnseen, kShown, kGone };

  struct Node {
    std::string name;
    std::uint32_t pods = 0;
    State state = State::kUnseen;
    policy::Footing footing = policy::Footing::kSound;
  };

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  NodeId id_for(std::string_view name);
  void set_state(NodeId id, State state);
  void note_change(NodeId id);

  NodeView view_ = NodeView::kNone;
  /// By id. The first stands for no node.
  std::vector<Node> nodes_{1};
  std::vector<NodeId> free_ids_;
  std::unordered_map<std::string, NodeId, Hash, std::equal_to<>> ids_;
  std::set<NodeId> unseen_;
  std::vector<bool> changes_;
  Relist<std::string> relist_;
};

}  // namespace ballast::controller
