#include "controller/cache/pod_index.h"

#include <boost/range/adaptor/transformed.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "controller/cache/node_index.h"
#include "controller/cache/pod_history.h"
#include "controller/cache/postings.h"
#include "controller/cache/relist.h"
#include "controller/shelf/shelf.h"

namespace ballast::controller {
namespace {

/// Past either of these, a query forgets the older half of its departed pods.
constexpr std::size_t kMostDeparted = 1024;
constexpr std::chrono::hours kDepartedAge{1};

/// Kubernetes gives each pod of a StatefulSet or an indexed Job its own value for these. They are kept with the pod, so
/// that such pods still share a group.
constexpr auto kOwnKeys = std::to_array<std::string_view>(
    {"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "batch.kubernetes.io/job-completion-index"});

bool is_own_key(std::string_view key) { return std::ranges::find(kOwnKeys, key) != kOwnKeys.end(); }

/// Whether it may select only some of a group's pods.
bool splits_groups(const api::Selector& selector) {
  return std::ranges::any_of(selector.requirements, is_own_key, &api::Requirement::key);
}

/// Removes the first of some texts that are each ended by a NUL.
std::string_view take_text(std::string_view& packed) {
  const std::string_view text = packed.substr(0, packed.find('\0'));
  packed.remove_prefix(std::min(text.size() + 1, packed.size()));
  return text;
}

/// Grows by a quarter, where doubling would leave a third of the index unused.
template <typename Item>
void append(std::vector<Item>& items, const Item& item) {
  if (items.size() == items.capacity()) {
    items.reserve(items.size() + (items.size() / 4) + 1);
  }
  items.push_back(item);
}

struct Namespace;

struct Group {
  Namespace* home = nullptr;
  /// The workload's kind and name, then keys and values, each ended by a NUL. An own key has an empty value here.
  std::string labels;
  std::vector<policy::Pod> pods;
  std::vector<PodId> ids;
  /// Each pod's values for the own keys, packed likewise. Empty if `labels` has no such key.
  std::vector<std::string> own_values;
  std::vector<PodIndex::Query*> queries;

  std::string_view kind() const { return labels.c_str(); }
  std::string_view workload() const { return labels.c_str() + kind().size() + 1; }

  std::string_view own_values_of(std::size_t pod) const {
    return own_values.empty() ? std::string_view() : own_values[pod];
  }

  void unpack_labels(std::string_view own, std::vector<LabelView>& out) const {
    out.clear();
    for (std::string_view rest = std::string_view(labels).substr(kind().size() + workload().size() + 2);
         !rest.empty();) {
      const std::string_view key = take_text(rest);
      const std::string_view value = take_text(rest);
      out.emplace_back(key, !own.empty() && is_own_key(key) ? take_text(own) : value);
    }
  }
};

/// Where a pod is. It is found by the id that its group holds.
struct Place {
  Group* group = nullptr;
  mutable std::uint32_t index = 0;
  /// This fills what would be padding.
  mutable NodeId node = kNoNode;

  PodId id() const { return group->ids[index]; }
};

/// Both the hash and the equality of places.
struct ById {
  using is_transparent = void;

  std::size_t operator()(PodId id) const { return id; }
  std::size_t operator()(const Place& place) const { return place.id(); }
  bool operator()(const auto& left, const auto& right) const { return (*this)(left) == (*this)(right); }
};

struct Namespace {
  std::string name;
  /// Keyed by each group's own `labels`.
  boost::unordered_flat_map<std::string_view, std::unique_ptr<Group>, std::hash<std::string_view>> groups;
  /// Under all their terms.
  Postings<Group> groups_by_term;
  /// Under terms of which each of their pods has one.
  Postings<PodIndex::Query> queries_by_term;
};

}  // namespace

struct PodIndex::Query {
  Namespace* home = nullptr;
  Shelved<api::Selector> selector;
  /// For a selector that splits groups, what is left of it without the own keys.
  std::unique_ptr<api::Selector> coarse;
  std::function<void()> on_change;
  std::vector<Term> terms;
  std::vector<Group*> groups;
  /// The last finished pods to be deleted, by workload. A StatefulSet deletes a failed pod before any decision can see
  /// it.
  std::map<std::pair<std::string, std::string>, std::vector<policy::Pod>> departed;

  const api::Selector& group_selector() const { return coarse ? *coarse : *selector; }
};

class PodIndex::Impl {
 public:
  void put(const PodRecord& record, api::Time now) {
    relist_.saw(record.id);
    pack(record);
    const auto known = places_.find(record.id);
    policy::Pod* before = known == places_.end() ? nullptr : &known->group->pods[known->index];
    policy::Pod pod = with_history(record, before, relist_.under_way(), now);
    const NodeId node = nodes.move_pod(before == nullptr ? kNoNode : known->node,
                                       record.pod.phase == policy::Phase::kFinished ? "" : record.node);
    const bool stays = before != nullptr && std::exchange(known->node, node) == node;
    pod.footing = nodes.footing(node, stays ? before->footing : policy::Footing::kSound);
    // Erasing a finished pod is what keeps it on record.
    const bool departs = record.terminating && before != nullptr && before->phase == policy::Phase::kFinished;
    if (before != nullptr && !departs && known->group->labels == packed_ &&
        known->group->own_values_of(known->index) == own_values_) {
      if (*before != pod) {
        *before = pod;
        notify(*known->group);
      }
      return;
    }
    remove(record.id);
    Group& group = group_for(record.ns);
    append(group.ids, record.id);
    places_.insert({.group = &group, .index = static_cast<std::uint32_t>(group.pods.size()), .node = node});
    append(group.pods, pod);
    if (!own_values_.empty()) {
      append(group.own_values, own_values_);
    }
    notify(group);
  }

  void erase(PodId id) {
    if (const auto known = places_.find(id); known != places_.end()) {
      nodes.move_pod(known->node, {});
      remove(id);
    }
  }

  void follow_nodes(api::Time now) {
    const std::vector<bool> changed = nodes.take_changes();
    if (changed.empty()) {
      return;
    }
    for (const Place& place : places_) {
      if (place.node < changed.size() && changed[place.node]) {
        policy::Pod& pod = place.group->pods[place.index];
        if (const policy::Footing footing = nodes.footing(place.node, pod.footing); footing != pod.footing) {
          set_footing(pod, footing, now);
          notify(*place.group);
        }
      }
    }
  }

  void mark() { relist_.begin(); }

  void sweep() {
    const auto keyed = [](const Place& place) { return std::pair(place.id(), &place); };
    relist_.sweep(boost::adaptors::transform(places_, keyed), [this](PodId id) { erase(id); });
  }

  std::size_t size() const { return places_.size(); }

  void file(Query& query, std::string_view ns) {
    if (splits_groups(*query.selector)) {
      query.coarse = std::make_unique<api::Selector>(*query.selector);
      std::erase_if(query.coarse->requirements, [](const api::Requirement& part) { return is_own_key(part.key); });
    }
    Namespace& home = namespace_for(ns);
    query.home = &home;
    query.terms = home.queries_by_term.rarest_terms(query.group_selector());
    for (const Term term : query.terms) {
      home.queries_by_term.add(term, &query);
    }
    for (const Term term : home.groups_by_term.rarest_terms(query.group_selector())) {
      for (Group* group : home.groups_by_term[term]) {
        group->unpack_labels({}, labels_);
        link_if_selected(query, *group);
      }
    }
  }

  void unfile(Query& query) {
    for (Group* group : query.groups) {
      remove_one(group->queries, &query);
    }
    for (const Term term : query.terms) {
      query.home->queries_by_term.remove(term, &query);
    }
    drop_if_empty(*query.home);
  }

  /// Calls `visit` with each run of selected pods: a whole group if it can, unless `one_by_one`.
  template <typename Visit>
  void each_run(const Query& query, bool one_by_one, Visit visit) {
    for (const Group* group : query.groups) {
      if (!one_by_one && !query.coarse) {
        visit(*group, 0, group->pods.size());
        continue;
      }
      for (std::size_t pod = 0; pod < group->pods.size(); ++pod) {
        if (matches(*group, pod, *query.selector)) {
          visit(*group, pod, 1);
        }
      }
    }
  }

  bool matches(const Group& group, std::size_t pod, const api::Selector& selector) {
    group.unpack_labels(group.own_values_of(pod), labels_);
    return selector.matches(labels_);
  }

  NodeIndex nodes;

 private:
  void remove(PodId id) {
    const auto known = places_.find(id);
    if (known == places_.end()) {
      return;
    }
    Group& group = *known->group;
    const std::uint32_t index = known->index;
    places_.find(group.ids.back())->index = index;
    places_.erase(known);
    if (group.pods[index].phase == policy::Phase::kFinished) {
      note_departure(group, index);
    }
    remove_at(group.pods, index);
    remove_at(group.ids, index);
    if (!group.own_values.empty()) {
      remove_at(group.own_values, index);
    }
    notify(group);
    if (group.pods.empty()) {
      drop(group);
    }
  }

  static void notify(const Group& group) {
    for (const Query* query : group.queries) {
      query->on_change();
    }
  }

  void note_departure(const Group& group, std::size_t index) {
    const policy::Pod& pod = group.pods[index];
    for (Query* query : group.queries) {
      if (!matches(group, index, *query->selector)) {
        continue;
      }
      std::erase_if(query->departed,
                    [&](const auto& entry) { return entry.second.back().created + kDepartedAge < pod.created; });
      std::vector<policy::Pod>& departed = query->departed[{std::string(group.kind()), std::string(group.workload())}];
      if (departed.size() == kMostDeparted ||
          (!departed.empty() && departed.front().created + kDepartedAge < pod.created)) {
        departed.erase(departed.begin(), departed.begin() + (std::ssize(departed) + 1) / 2);
      }
      departed.push_back(pod);
    }
  }

  Namespace& namespace_for(std::string_view name) {
    auto found = namespaces_.find(name);
    if (found == namespaces_.end()) {
      found = namespaces_.emplace(name, Namespace{.name = std::string(name)}).first;
    }
    return found->second;
  }

  void pack(const PodRecord& record) {
    packed_.assign(record.kind).push_back('\0');
    packed_.append(record.workload).push_back('\0');
    own_values_.clear();
    for (const auto& [key, value] : record.labels) {
      packed_.append(key).push_back('\0');
      if (is_own_key(key)) {
        own_values_.append(value).push_back('\0');
      } else {
        packed_.append(value);
      }
      packed_.push_back('\0');
    }
  }

  /// The group with the labels in `packed_`.
  Group& group_for(std::string_view ns) {
    Namespace& home = namespace_for(ns);
    if (const auto found = home.groups.find(packed_); found != home.groups.end()) {
      return *found->second;
    }
    auto owned = std::make_unique<Group>(Group{.home = &home, .labels = packed_});
    Group& group = *owned;
    home.groups.emplace(group.labels, std::move(owned));
    group.unpack_labels({}, labels_);
    for (const Term term : terms_of(labels_)) {
      home.groups_by_term.add(term, &group);
      for (Query* query : home.queries_by_term[term]) {
        link_if_selected(*query, group);
      }
    }
    return group;
  }

  /// The group's labels are in `labels_`.
  void link_if_selected(Query& query, Group& group) const {
    if (query.group_selector().matches(labels_)) {
      query.groups.push_back(&group);
      group.queries.push_back(&query);
    }
  }

  void drop(Group& group) {
    for (Query* query : group.queries) {
      remove_one(query->groups, &group);
    }
    Namespace& home = *group.home;
    group.unpack_labels({}, labels_);
    for (const Term term : terms_of(labels_)) {
      home.groups_by_term.remove(term, &group);
    }
    home.groups.erase(home.groups.find(group.labels));
    drop_if_empty(home);
  }

  void drop_if_empty(const Namespace& home) {
    if (home.groups.empty() && home.queries_by_term.empty()) {
      namespaces_.erase(namespaces_.find(home.name));
    }
  }

  std::map<std::string, Namespace, std::less<>> namespaces_;
  boost::unordered_flat_set<Place, ById, ById> places_;
  Relist<PodId> relist_;
  // Scratch space, so that an update allocates nothing.
  std::string packed_;
  std::string own_values_;
  std::vector<LabelView> labels_;
};

PodIndex::PodIndex() : impl_(std::make_unique<Impl>()) {}
PodIndex::~PodIndex() = default;

void PodIndex::put(const PodRecord& record, api::Time now) { impl_->put(record, now); }
void PodIndex::erase(PodId id) { impl_->erase(id); }
void PodIndex::mark() { impl_->mark(); }
void PodIndex::sweep() { impl_->sweep(); }
std::size_t PodIndex::size() const { return impl_->size(); }
NodeIndex& PodIndex::nodes() { return impl_->nodes; }
void PodIndex::follow_nodes(api::Time now) { impl_->follow_nodes(now); }

PodIndex::Subscription PodIndex::subscribe(std::string_view ns, api::Selector selector,
                                           std::function<void()> on_change) {
  auto query = std::make_unique<Query>(Query{.selector = std::move(selector), .on_change = std::move(on_change)});
  impl_->file(*query, ns);
  return {query.release(), [impl = impl_.get()](Query* ended) {
            const std::unique_ptr<Query> owned(ended);
            impl->unfile(*owned);
          }};
}

std::vector<std::span<const policy::Pod>> PodIndex::pods(const Query& query, const Filter& filter) {
  std::vector<std::span<const policy::Pod>> result;
  result.reserve(query.groups.size());
  impl_->each_run(query, /*one_by_one=*/false, [&](const Group& group, std::size_t first, std::size_t count) {
    if (!filter || filter(group.kind(), group.workload())) {
      result.push_back(std::span(group.pods).subspan(first, count));
    }
  });
  for (const auto& [workload, departed] : query.departed) {
    if (!filter || filter(workload.first, workload.second)) {
      result.emplace_back(departed);
    }
  }
  return result;
}

bool PodIndex::all_match(const Query& query, const api::Selector& selector, const Filter& filter) {
  const auto is_implied = [&](const api::Requirement& requirement) {
    return std::ranges::find(query.selector->requirements, requirement) != query.selector->requirements.end();
  };
  const auto is_terminating = [](const policy::Pod& pod) { return pod.phase == policy::Phase::kTerminating; };
  bool all = true;
  if (!std::ranges::all_of(selector.requirements, is_implied)) {
    impl_->each_run(query, splits_groups(selector), [&](const Group& group, std::size_t first, std::size_t count) {
      all = all && (impl_->matches(group, first, selector) || (filter && !filter(group.kind(), group.workload())) ||
                    std::ranges::all_of(std::span(group.pods).subspan(first, count), is_terminating));
    });
  }
  return all;
}

const api::Selector& PodIndex::selector_of(const Query& query) { return *query.selector; }

}  // namespace ballast::controller
