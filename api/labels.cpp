#include "api/labels.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace ballast::api {
namespace {

constexpr auto kKey = &Labels::value_type::first;

Labels pinned_by(const Selector& selector) {
  Labels labels;
  for (const Requirement& requirement : selector.requirements) {
    if (requirement.lists_values() && requirement.values.size() == 1) {
      labels.emplace_back(requirement.key, requirement.values.front());
    }
  }
  return labels;
}

}  // namespace

std::optional<std::string_view> value_of(const Labels& labels, std::string_view key) {
  const auto found = std::ranges::find(labels, key, kKey);
  return found == labels.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

std::optional<std::string_view> value_named(const Labels& labels, std::string_view name) {
  if (const auto exact = value_of(labels, name)) {
    return exact;
  }
  const auto found = std::ranges::find(
      labels, name, [](const auto& label) { return std::string_view(label.first).substr(label.first.find('/') + 1); });
  return found == labels.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

Labels overlay(Labels over, const Labels& under) {
  over.insert(over.end(), under.begin(), under.end());
  std::ranges::stable_sort(over, {}, kKey);
  over.erase(std::ranges::unique(over, {}, kKey).begin(), over.end());
  return over;
}

Labels node_labels(const Selector& node_selector, std::span<const Selector> terms) {
  Labels common = terms.empty() ? Labels{} : pinned_by(terms.front());
  for (const Selector& term : terms) {
    const Labels pinned = pinned_by(term);
    std::erase_if(common, [&](const auto& label) { return value_of(pinned, label.first) != label.second; });
  }
  return overlay(pinned_by(node_selector), common);
}

std::shared_ptr<const Labels> shared(Labels labels) {
  constexpr std::size_t kFewSets = 64;
  static std::mutex mutex;
  static std::map<Labels, std::weak_ptr<const Labels>> sets;
  static std::size_t sweep_at = kFewSets;

  const std::scoped_lock lock(mutex);
  if (sets.size() >= sweep_at) {
    std::erase_if(sets, [](const auto& entry) { return entry.second.expired(); });
    sweep_at = kFewSets + 2 * sets.size();
  }
  std::weak_ptr<const Labels>& known = sets[labels];
  std::shared_ptr<const Labels> held = known.lock();
  if (!held) {
    known = held = std::make_shared<const Labels>(std::move(labels));
  }
  return held;
}

}  // namespace ballast::api
