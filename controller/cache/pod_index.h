#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "api/selector.h"
#include "policy/target.h"

namespace ballast::controller {

class NodeIndex;

using LabelView = std::pair<std::string_view, std::string_view>;

/// A hash of the pod's UID.
using PodId = std::uint64_t;

/// A pod on its way into the index, which copies what it keeps.
struct PodRecord {
  PodId id = 0;
  std::string_view ns;
  /// The name of the Deployment, StatefulSet or other workload that runs it; empty if none does.
  std::string_view workload;
  /// Its kind: `Deployment` for a ReplicaSet that is named after the label `pod-template-hash`, and otherwise that of
  /// the pod's controller.
  std::string_view kind;
  /// Empty if it has none.
  std::string_view node;
  /// In the same order for pods with the same labels.
  std::vector<LabelView> labels;
  /// With the cluster's stamps, whatever their clocks. A `since` of zero means that the pod does not say.
  policy::Pod pod;
  bool terminating = false;
  /// A terminating pod's `deletionTimestamp`, which is the end of its grace, and the length of that.
  api::Time deleted{};
  std::chrono::seconds grace{};
};

/// Every pod in a few dozen bytes. Pods with the same labels and workload form a group, and selectors are matched once
/// per group.
class PodIndex {
 public:
  struct Query;
  /// Ends when it is dropped, which must be before the index goes.
  using Subscription = std::shared_ptr<Query>;
  /// Whether to count the pods of the workload with this kind and name. An empty one counts all.
  using Filter = std::function<bool(std::string_view kind, std::string_view name)>;

  PodIndex();
  ~PodIndex();

  /// Tells subscribers only if something that decisions depend on has changed.
  void put(const PodRecord& record, api::Time now);
  void erase(PodId id);
  /// These two enclose a list: `sweep` erases the pods that have not been put since `mark`. Only a pod that a list
  /// brings is timed by its stamps; any other change is timed by `now`.
  void mark();
  void sweep();
  std::size_t size() const;

  NodeIndex& nodes();
  /// Gives pods the footing that `nodes` now says. It may read every pod, so it is called once for many changes.
  void follow_nodes(api::Time now);

  /// `on_change` must not call the index.
  Subscription subscribe(std::string_view ns, api::Selector selector, std::function<void()> on_change);
  /// The selected pods and those that lately finished and went, good until the index next changes.
  std::vector<std::span<const policy::Pod>> pods(const Query& query, const Filter& filter = {});
  /// Whether every selected pod that is not terminating also matches `selector`.
  bool all_match(const Query& query, const api::Selector& selector, const Filter& filter = {});
  static const api::Selector& selector_of(const Query& query);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ballast::controller
