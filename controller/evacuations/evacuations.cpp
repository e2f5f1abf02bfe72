#include "controller/evacuations/evacuations.h"

#include <algorithm>
#include <utility>

#include "controller/cache/labels.h"
#include "policy/rollout/original.h"

namespace ballast::controller {
namespace {

using policy::Match;

constexpr std::chrono::seconds kStatusInterval{1};

std::string_view evacuation_in(const api::BalancerStatus& status, const api::Target& target) {
  const api::TargetStatus* found = status_of(target, status);
  return found == nullptr ? std::string_view() : found->evacuation;
}

}  // namespace

void Evacuations::put(api::Evacuation evacuation) {
  const std::string name = evacuation.metadata.key.name;
  if (evacuation.metadata.deleting) {
    return erase(name);
  }
  const auto [entry, fresh] = records_.try_emplace(name);
  EvacuationRecord& record = entry->second;
  const api::Evacuation& before = record.evacuation;
  const bool replaced = fresh || before.metadata.uid != evacuation.metadata.uid;
  const bool edited = replaced || before.metadata.generation != evacuation.metadata.generation ||
                      before.spec != evacuation.spec || before.problems != evacuation.problems;
  if (replaced) {
    record = {};
  }
  record.evacuation = std::move(evacuation);
  if (edited) {
    record.expired = !policy::is_in_force(record.evacuation.spec, hooks_.clock());
    record.status.reset();
    rematch();
  }
  hooks_.on_work();
}

void Evacuations::erase(const std::string& name) {
  if (records_.erase(name) > 0) {
    rematch();
  }
}

void Evacuations::set_whole(bool whole) {
  if (std::exchange(whole_, whole) != whole) {
    rematch();
  }
}

void Evacuations::rematch() {
  awaited_ = hooks_.wake_all();
  has_news_ = true;
}

bool Evacuations::may_concern(const api::BalancerStatus& previous) const {
  return std::ranges::any_of(records_, [](const auto& entry) { return !entry.second.expired; }) ||
         std::ranges::any_of(previous.targets, [](const auto& target) { return !target.evacuation.empty(); });
}

Match Evacuations::match(const EvacuationRecord& record, const api::Balancer& balancer, std::size_t index,
                         const policy::TargetLabels& labels, const api::BalancerStatus& previous) const {
  const api::Evacuation& evacuation = record.evacuation;
  const auto matched_before = [&] {
    return evacuation_in(previous, balancer.spec.targets[index]) == evacuation.metadata.key.name;
  };
  if (!policy::is_in_force(evacuation.spec, hooks_.clock())) {
    return Match::kNo;
  }
  // A bad edit neither ends it nor widens it.
  if (api::has_errors(evacuation.problems)) {
    return matched_before() ? Match::kYes : Match::kNo;
  }
  if (!policy::concerns(evacuation.spec, balancer)) {
    return Match::kNo;
  }
  const Match found = policy::match(evacuation.spec.targets, labels);
  if (found == Match::kNo && policy::may_share_nodes(evacuation.spec.targets, balancer.spec, index, labels)) {
    return Match::kYes;
  }
  return found == Match::kUnknown && matched_before() ? Match::kYes : found;
}

bool Evacuations::mark(const api::Balancer& balancer, std::span<const policy::TargetLabels> labels,
                       const api::BalancerStatus& previous, api::BalancerSpec& spec) const {
  bool changed = false;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    api::Target& target = spec.targets[i];
    const std::string_view before = evacuation_in(previous, target);
    const auto found = std::ranges::find_if(records_, [&](const auto& entry) {
      return match(entry.second, balancer, i, labels[i], previous) == Match::kYes;
    });
    if (found != records_.end()) {
      target.evacuation = found->first;
    } else if (!whole_ && !records_.contains(before)) {
      target.evacuation = before;
    }
    changed |= target.is_evacuated() == before.empty();
  }
  return changed;
}

void Evacuations::note(BalancerId id, const Outlook& outlook, std::span<const policy::TargetLabels> labels) {
  awaited_.erase(id);
  const api::ObjectKey& key = outlook.balancer.metadata.key;
  for (auto& [name, record] : records_) {
    std::vector<Evacuee> evacuees;
    for (std::size_t i = 0; i < labels.size(); ++i) {
      const Match found = match(record, outlook.balancer, i, labels[i], outlook.status);
      if (auto evacuee = found == Match::kNo ? std::nullopt : evacuee_of(outlook, i, found == Match::kYes)) {
        evacuees.push_back(*std::move(evacuee));
      }
    }
    if (evacuees.empty()) {
      has_news_ |= record.evacuees.erase(key) > 0;
    } else if (std::vector<Evacuee>& known = record.evacuees[key]; known != evacuees) {
      known = std::move(evacuees);
      has_news_ = true;
    }
  }
}

void Evacuations::await(BalancerId id) {
  if (!records_.empty()) {
    awaited_.insert(id);
  }
}

void Evacuations::forget(const BalancerRecord& record) {
  awaited_.erase(record.id);
  for (auto& entry : records_) {
    has_news_ |= entry.second.evacuees.erase(record.balancer->metadata.key) > 0;
  }
  hooks_.on_work();
}

Time Evacuations::run() {
  const Time now = hooks_.clock();
  Time next = api::kNever;
  for (auto& [name, record] : records_) {
    if (policy::is_in_force(record.evacuation.spec, now)) {
      next = std::min(next, record.evacuation.spec.expires.value_or(api::kNever));
    } else if (!std::exchange(record.expired, true)) {
      rematch();
    }
  }
  const bool tallying = awaited_.empty() && std::exchange(has_news_, false);
  for (auto& [name, record] : records_) {
    const api::Evacuation& evacuation = record.evacuation;
    if (tallying) {
      record.status = status_of(evacuation, record.evacuees, record.status.value_or(evacuation.status), now);
    }
    if (!write_status_ || !record.status || record.status_in_flight || *record.status == evacuation.status) {
      continue;
    }
    if (now < record.status_retry.at) {
      next = std::min(next, record.status_retry.at);
    } else {
      send_status(record);
    }
  }
  return next;
}

void Evacuations::send_status(EvacuationRecord& record) {
  record.status_in_flight = true;
  write_status_(record.evacuation, *record.status,
                [this, metadata = record.evacuation.metadata, sent = *record.status](const WriteResult& result) {
                  const auto known = records_.find(metadata.key.name);
                  if (known == records_.end() || known->second.evacuation.metadata.uid != metadata.uid) {
                    return;
                  }
                  EvacuationRecord& written = known->second;
                  written.status_in_flight = false;
                  if (result.outcome == Outcome::kDone || result.outcome == Outcome::kSkipped) {
                    written.evacuation.status = sent;
                    written.status_retry = {.at = hooks_.clock() + kStatusInterval};
                  } else {
                    written.status_retry.fail(hooks_.clock());
                  }
                  hooks_.on_work();
                });
}

}  // namespace ballast::controller
