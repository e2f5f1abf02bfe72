#include "controller/cache/budget_index.h"

#include <map>
#include <string>

#include "controller/cache/postings.h"
#include "controller/cache/relist.h"

namespace ballast::controller {
namespace {

struct Entry {
  DisruptionBudget budget;
  std::uint64_t id = 0;
  std::vector<Term> terms;
};

using ByTerm = Postings<Entry>;

bool has_pods(const policy::TargetView& view) {
  return std::ranges::any_of(view.pods, [](const auto pods) {
    return std::ranges::any_of(pods, [](const policy::Pod& pod) { return pod.phase < policy::Phase::kFinished; });
  });
}

/// The eviction API refuses a pod that several budgets select, so any of them will do.
const Entry* selecting(const ByTerm& budgets, const api::Labels& labels) {
  for (const Term term : terms_of(std::vector<LabelView>(labels.begin(), labels.end()))) {
    for (const Entry* entry : budgets[term]) {
      if (entry->budget.selector->matches(labels)) {
        return entry;
      }
    }
  }
  return nullptr;
}

}  // namespace

struct BudgetIndex::Impl {
  /// For a kind whose template cannot be read.
  const Entry* selecting_pods(const std::string& ns, PodIndex& pods, const PodIndex::Query& query) const {
    for (auto entry = entries.lower_bound({.ns = ns}); entry != entries.end() && entry->first.ns == ns; ++entry) {
      const api::Selector& selector = *entry->second.budget.selector;
      if (!selector.excludes(PodIndex::selector_of(query)) && pods.all_match(query, selector)) {
        return &entry->second;
      }
    }
    return nullptr;
  }

  std::function<void(const DisruptionBudget&)> on_change;
  std::map<api::ObjectKey, Entry> entries;
  std::map<std::string, ByTerm> by_namespace;
  std::uint64_t last_id = 0;
  Relist<api::ObjectKey> relist;
};

BudgetIndex::BudgetIndex(std::function<void(const DisruptionBudget&)> on_change) : impl_(std::make_unique<Impl>()) {
  impl_->on_change = std::move(on_change);
}

BudgetIndex::~BudgetIndex() = default;

void BudgetIndex::put(DisruptionBudget budget) {
  const api::ObjectKey key = budget.key;
  impl_->relist.saw(key);
  if (const auto known = impl_->entries.find(key); known != impl_->entries.end() && known->second.budget == budget) {
    return;
  }
  erase(key);
  if (!budget.selector || (budget.is_minimum && !budget.amount.percent)) {
    return;
  }
  ByTerm& by_term = impl_->by_namespace[key.ns];
  Entry& entry = impl_->entries[key] = {.budget = std::move(budget), .id = ++impl_->last_id};
  entry.terms = by_term.rarest_terms(*entry.budget.selector);
  for (const Term term : entry.terms) {
    by_term.add(term, &entry);
  }
  impl_->on_change(entry.budget);
}

void BudgetIndex::erase(const api::ObjectKey& key) {
  const auto node = impl_->entries.extract(key);
  if (node.empty()) {
    return;
  }
  ByTerm& by_term = impl_->by_namespace.at(key.ns);
  for (const Term term : node.mapped().terms) {
    by_term.remove(term, &node.mapped());
  }
  if (by_term.empty()) {
    impl_->by_namespace.erase(key.ns);
  }
  impl_->on_change(node.mapped().budget);
}

void BudgetIndex::mark() { impl_->relist.begin(); }

void BudgetIndex::sweep() {
  impl_->relist.sweep(impl_->entries, [this](const api::ObjectKey& key) { erase(key); });
}

void BudgetIndex::annotate(const BalancerRecord& record, const Workloads& workloads, PodIndex& pods,
                           std::span<policy::TargetView> views) const {
  const auto home = impl_->by_namespace.find(record.balancer->metadata.key.ns);
  if (home == impl_->by_namespace.end()) {
    return;
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    const WorkloadRecord& target = *record.workloads[i];
    const Workload* workload = workloads.read(*target.key).workload;
    const Entry* entry = nullptr;
    if (workload != nullptr && workload->pod_labels) {
      entry = selecting(home->second, *workload->pod_labels);
    } else if (target.pods && !views[i].pods.empty()) {
      entry = impl_->selecting_pods(home->first, pods, *target.pods);
    }
    if (entry != nullptr) {
      views[i].budget = {.id = entry->id,
                         .name = entry->budget.key.name,
                         .amount = entry->budget.amount,
                         .is_minimum = entry->budget.is_minimum};
    }
  }
  // Nothing shows the labels of a custom kind that has no pods. Its probe must not come back for having gone.
  const auto covered =
      std::ranges::find_if(views, [](const policy::TargetView& view) { return view.budget.has_value(); });
  for (std::size_t i = 0; i < views.size() && covered != views.end(); ++i) {
    const Workload* workload = workloads.read(*record.workloads[i]->key).workload;
    if (!views[i].budget && !has_pods(views[i]) && workload != nullptr && !workload->pod_labels) {
      views[i].budget = covered->budget;
    }
  }
}

}  // namespace ballast::controller
