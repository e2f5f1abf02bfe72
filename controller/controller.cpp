#include "controller/controller.h"

#include "controller/cache/node_index.h"
#include "controller/copies/copies.h"
#include "controller/copies/identity.h"

// How news becomes work. reconcile.cpp has the work itself.
namespace ballast::controller {
namespace {

using namespace std::chrono_literals;

/// A burst of pod or workload events costs a Balancer one reconcile in this time.
constexpr auto kDebounce = 25ms;
/// After this many reconciles the event loop gets a turn.
constexpr int kBatch = 32;

}  // namespace

Controller::Controller(Workloads& workloads, Handler& handler, ControllerOptions options)
    : workloads_(workloads),
      handler_(handler),
      options_(std::move(options)),
      budgets_([this](const DisruptionBudget& budget) { budget_changed(budget); }),
      ownership_(workloads, pods_, [this](BalancerRecord& record) { wake(record, news_lane_); }),
      statuses_(
          handler, options_.concurrency,
          {.clock = options_.clock, .find = [this](BalancerId id) { return find(id); }, .on_work = options_.on_work}),
      pools_(workloads, {.clock = options_.clock,
                         .wake = [this](BalancerRecord& record) { wake(record, Lane::kDeadline); },
                         .on_work = options_.on_work}),
      evacuations_({.clock = options_.clock,
                    .wake_all = [this] { return wake_all(started_ ? Lane::kDeadline : Lane::kRoutine); },
                    .on_work = options_.on_work}),
      copies_(std::make_shared<Copies>(workloads, handler, options_.copier,
                                       Copies::Hooks{.clock = options_.clock, .wake = [this](BalancerId id) {
                                                       wake(*find(id), Lane::kDeadline);
                                                     }})) {
  nodes().on_change = options_.on_work;
}

void Controller::put_balancer(api::Balancer balancer) {
  const api::ObjectKey key = balancer.metadata.key;
  const auto known = records_.find(key);
  if (balancer.metadata.deleting ||
      (known != records_.end() && known->second.balancer->metadata.uid != balancer.metadata.uid)) {
    erase_balancer(key);
  }
  if (balancer.metadata.deleting) {
    return;
  }
  const auto [entry, fresh] = records_.try_emplace(key);
  BalancerRecord& record = entry->second;
  if (fresh) {
    record.id = BalancerId{next_id_++};
    record.key = &entry->first;
    by_id_.emplace(record.id, &record);
    evacuations_.await(record.id);
  } else if (record.superseded.is_behind(balancer.metadata.resource_version)) {
    return;
  }

  if (!api::has_errors(balancer.problems)) {
    add_retired(balancer.spec, record.status ? *record.status : balancer.status);
  }
  const bool same_crd = record.stores_full_status() == balancer.status.observed_generation.has_value();
  const bool edited = fresh || balancer.metadata.generation != record.balancer->metadata.generation ||
                      balancer.spec != record.balancer->spec || balancer.problems != record.balancer->problems;
  const bool relabelled = balancer.labels != record.balancer->labels;
  if (!fresh && same_crd && balancer.metadata.resource_version == record.own_version) {
    // Whatever the server made of our status, writing it again would do no better.
    balancer.status = std::move(record.balancer->status);
  }
  if (!fresh && balancer.metadata.generation != record.balancer->metadata.generation) {
    record.edits.add(record.balancer->spec, balancer.spec);
  }
  record.balancer = std::move(balancer);
  // A bad edit gives up no workload and no memory.
  if (edited && (record.valid() || (fresh && record.balancer->spec.targets.size() <= api::kMaxTargets))) {
    ownership_.assign(record, record.balancer->spec.targets);
    pools_.assign(record, record.balancer->spec.targets);
  }
  if (edited || relabelled || !same_crd) {
    // What the first list brings is a batch, not an edit.
    wake(record, started_ ? Lane::kEdit : Lane::kRoutine);
  }
  statuses_.review(record);
}

void Controller::erase_balancer(const api::ObjectKey& key) {
  const auto known = records_.find(key);
  if (known == records_.end()) {
    return;
  }
  BalancerRecord& record = known->second;
  ownership_.assign(record, {});
  pools_.assign(record, {});
  evacuations_.forget(record);
  queue_.remove(record.id);
  statuses_.forget(record.id);
  copies_->forget(record.id);
  by_id_.erase(record.id);
  records_.erase(known);
}

void Controller::set_fresh(bool fresh) {
  pools_.set_sees_pods(fresh);
  if (fresh && stale_since_) {
    stale_since_.reset();
    for (auto& entry : records_) {
      wake(entry.second, Lane::kRoutine);
    }
  } else if (!fresh && !stale_since_) {
    stale_since_ = options_.clock();
  }
}

BalancerRecord* Controller::find(BalancerId id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

void Controller::workload_changed(const WorkloadKey& key) {
  ownership_.workload_changed(key);
  if (key.type.group == api::kGroup) {
    if (const auto scaled = records_.find(key.object); scaled != records_.end()) {
      wake(scaled->second, Lane::kRoutine);
    }
  }
}

void Controller::wake(BalancerRecord& record, Lane lane) {
  if (record.writes_in_flight > 0) {
    record.next_lane = std::min(record.next_lane, lane);
    return;
  }
  if (const Time now = options_.clock();
      lane == Lane::kRoutine && now >= record.reconciled && now < record.reconciled + kDebounce) {
    queue_.add_at(record.id, lane, record.reconciled + kDebounce);
  } else {
    queue_.add(record.id, lane);
  }
  options_.on_work();
}

std::set<BalancerId> Controller::wake_all(Lane lane) {
  std::set<BalancerId> woken;
  for (auto& entry : records_) {
    wake(entry.second, lane);
    woken.insert(entry.second.id);
  }
  return woken;
}

void Controller::follow_nodes() {
  news_lane_ = Lane::kDeadline;
  pods_.follow_nodes(options_.clock());
  news_lane_ = Lane::kRoutine;
  if (nodes().is_sure()) {
    for (const BalancerId id : std::exchange(waiting_for_nodes_, {})) {
      if (BalancerRecord* record = find(id)) {
        wake(*record, Lane::kRoutine);
      }
    }
  }
}

bool Controller::is_sure_of_nodes(const BalancerRecord& record) {
  if (nodes().is_sure() || !record.balancer->spec.policy.fallback) {
    return true;
  }
  waiting_for_nodes_.insert(record.id);
  return false;
}

void Controller::budget_changed(const DisruptionBudget& budget) {
  // Before the first pass, every Balancer is due anyway.
  auto entry = started_ ? records_.lower_bound({.ns = budget.key.ns}) : records_.end();
  for (; entry != records_.end() && entry->first.ns == budget.key.ns; ++entry) {
    if (!budget.selector->excludes(std::as_const(entry->second).balancer->spec.selector)) {
      wake(entry->second, Lane::kRoutine);
    }
    Shelf::make_room();
  }
}

std::optional<Lane> Controller::open_lane() const {
  if (busy_ < options_.concurrency) {
    return Lane::kRoutine;
  }
  return busy_ < 2 * options_.concurrency ? std::optional(Lane::kEdit) : std::nullopt;
}

Time Controller::run() {
  follow_nodes();
  started_ = true;
  const Time now = options_.clock();
  queue_.advance(now);
  const auto can_serve = [this] { return open_lane() && queue_.has_work(*open_lane()); };
  for (int served = 0; served < kBatch && can_serve(); ++served) {
    const WorkQueue::Item item = *queue_.pop(*open_lane());
    if (BalancerRecord& record = *find(item.id); record.writes_in_flight > 0) {
      wake(record, item.lane);
    } else {
      reconcile(record, item.lane);
    }
  }
  const Time next_grant = pools_.run();
  const Time next_evacuation = evacuations_.run();
  const Time next_status = statuses_.run(/*yielding=*/queue_.has_work());
  return can_serve() ? now : std::min({queue_.next_time(), next_status, next_grant, next_evacuation});
}

std::function<void(Outcome)> Controller::begin_writes(BalancerRecord& record, int count) {
  ++busy_;
  record.writes_in_flight = count;
  record.next_lane = Lane::kRoutine;
  return [this, id = record.id, left = std::make_shared<int>(count)](Outcome outcome) {
    if (--*left > 0) {
      return;
    }
    --busy_;
    if (BalancerRecord* written = find(id)) {
      written->writes_in_flight = 0;
      if (outcome != Outcome::kSkipped) {
        wake(*written, written->next_lane);
      }
    }
    options_.on_work();
  };
}

}  // namespace ballast::controller
