#include "controller/pools/pools.h"

#include "controller/pools/locator.h"
#include "controller/pools/passed_over.h"
#include "controller/pools/status.h"

// The pools themselves, and when they are allocated and their status stored. bids.cpp has the claimants' side.
namespace ballast::controller {
namespace {

using namespace std::chrono_literals;

/// Allocations are a millisecond apart for every so many claims, so a storm of changes leaves the loop mostly free.
constexpr std::size_t kClaimsPerMillisecond = 400;
/// A large status is a large write, so it is made less often.
constexpr auto kTallyInterval = 2s;
constexpr auto kTallyIntervalPerQueue = 10ms;

void collect_namespaces(const std::vector<api::Queue>& queues, std::vector<std::string_view>& names) {
  for (const api::Queue& queue : queues) {
    names.insert(names.end(), queue.namespaces.begin(), queue.namespaces.end());
    collect_namespaces(queue.queues, names);
  }
}

/// Instances that split a cluster have scopes that do not overlap, so at most one of them passes this for any pool.
std::string why_out_of_scope(const api::CapacityPool& pool, const PoolScope& scope) {
  if (!scope.selector.matches(pool.labels)) {
    return "the pool's labels do not match its --selector, " + scope.selector.to_string();
  }
  if (scope.ns.empty()) {
    return {};
  }
  std::vector<std::string_view> admitted;
  collect_namespaces(pool.spec.queues, admitted);
  if (admitted.empty() || std::ranges::count(admitted, scope.ns) != std::ssize(admitted)) {
    return "it runs with --namespace, so the pool's queues must list " + scope.ns + " and no other namespace";
  }
  return {};
}

/// Whether every claim has the same place in both, whatever their numbers.
bool has_same_shape(const api::CapacityPool& one, const api::CapacityPool& other) {
  const auto name = [](const auto& partition) { return std::string_view(partition.first); };
  const auto place = [](const api::ResolvedQueue& queue) {
    return std::tie(queue.path, queue.stopped, queue.namespaces);
  };
  return std::ranges::equal(one.spec.partitions, other.spec.partitions, {}, name, name) &&
         std::ranges::equal(one.tree, other.tree, {}, place, place);
}

}  // namespace

Pools::Pools(const Workloads& workloads, Hooks hooks) : workloads_(workloads), hooks_(std::move(hooks)) {}

void Pools::put(api::CapacityPool pool) {
  const std::string name = pool.metadata.key.name;
  if (const auto known = pools_.find(name);
      pool.metadata.deleting || (known != pools_.end() && known->second.pool.metadata.uid != pool.metadata.uid)) {
    erase(name);
  }
  if (pool.metadata.deleting) {
    return;
  }
  const auto [entry, fresh] = pools_.try_emplace(name);
  PoolRecord& record = entry->second;
  api::CapacityPool& kept = record.pool;
  // Once we store its status, the watch may be behind our own last write. Until then another leader may be writing it.
  if (!record.status) {
    kept.status = pool.status;
  }
  // A file's pool has no generation to tell an edit by.
  if (!fresh && pool.metadata.generation != 0 && pool.metadata.generation == kept.metadata.generation &&
      pool.labels == kept.labels) {
    return;
  }
  pool.status = std::move(kept.status);
  const bool reshaped = fresh || (!api::has_errors(pool.problems) && !has_same_shape(pool, kept));
  if (api::has_errors(pool.problems)) {
    pool.tree = std::move(kept.tree);
    if (!pool.tree.empty()) {
      pool.spec = std::move(kept.spec);
    }
  }
  if (pool.metadata.generation != kept.metadata.generation) {
    forget_passed_over(kept, claimants_);
  }
  kept = std::move(pool);
  const std::string before = std::exchange(record.out_of_scope, why_out_of_scope(kept, options_.scope));
  if (!record.out_of_scope.empty()) {
    record.status.reset();
  }
  redo(reshaped || before != record.out_of_scope ? Step::kLocate : Step::kLayOut);
}

void Pools::erase(const std::string& name) {
  if (pools_.erase(name) > 0) {
    redo(Step::kLocate);
  }
}

void Pools::set_freshness(Freshness freshness, std::string trouble) {
  trouble_ = std::move(trouble);
  if (std::exchange(freshness_, freshness) != freshness) {
    redo(Step::kAllocate);
  }
}

void Pools::set_sees_pods(bool sees) {
  redo(std::exchange(sees_pods_, sees) != sees && !claimants_.empty() ? Step::kUpdate : Step::kNone);
}

void Pools::redo(Step step) {
  if (step != Step::kNone) {
    due_ = std::min(due_, step);
    hooks_.on_work();
  }
}

Time Pools::run() {
  if (!can_grant() || (due_ > Step::kLayOut && pools_.empty() && claimants_.empty())) {
    wake_deferred();
    return api::kNever;
  }
  const Time now = hooks_.clock();
  const Time next = reallocate(now);
  if (due_ < Step::kTally || freshness_ != Freshness::kFresh) {
    return next;
  }
  if (due_ == Step::kTally && now >= next_tally_) {
    tally();
  }
  return std::min({next, due_ == Step::kTally ? next_tally_ : api::kNever, store_statuses(now)});
}

void Pools::lay_out(bool reshaped) {
  Locator locator(pools_);
  std::vector<policy::Claimant*> in_order;
  in_order.reserve(claimants_.size());
  for (auto& [key, claimant] : claimants_) {
    for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
      if (!std::exchange(claimant.records[i].located, true) || reshaped) {
        claimant.claims[i].refusal = locator.locate(claimant.claims[i], claimant.records[i], key.ns);
        recall_passed_over(claimant.claims[i], claimant.records[i]);
      }
    }
    in_order.push_back(&claimant);
  }
  grants_.lay_out(std::move(in_order));
}

Time Pools::reallocate(Time now) {
  if (now >= next_deadline_) {
    due_ = std::min(due_, Step::kUpdate);
  }
  if (due_ > Step::kUpdate) {
    return next_deadline_;
  }
  // A clock that stands still, as in a plan, or that has been set back, must not put it off.
  const Time earliest = last_allocation_ + api::Duration(grants_.claims() / kClaimsPerMillisecond);
  if (now > last_allocation_ && now < earliest) {
    return earliest;
  }
  const bool trusted = freshness_ == Freshness::kFresh;
  if (due_ <= Step::kLayOut) {
    lay_out(due_ == Step::kLocate);
  }
  if (due_ <= Step::kAllocate || grants_.is_jammed(now)) {
    grants_.allocate(trusted, /*has_news=*/due_ <= Step::kAllocate, now);
  }
  next_deadline_ = grants_.update(
      {.now = now,
       .trusted = trusted,
       .sees_pods = sees_pods_,
       .pool_lag = options_.pool_lag,
       .on_change = [this](const policy::Claimant& claimant) { hooks_.wake(*claimants_.at(claimant.key).record); }});
  wake_deferred();
  last_allocation_ = now;
  due_ = Step::kTally;
  return next_deadline_;
}

void Pools::tally() {
  if (due_ < Step::kTally) {
    return;
  }
  const Time now = hooks_.clock();
  tally_pools(pools_, claimants_, grants_, now);
  std::int64_t queues = 0;
  for (const auto& [name, record] : pools_) {
    queues = std::max<std::int64_t>(queues, std::ssize(record.pool.tree));
  }
  due_ = Step::kNone;
  next_tally_ = now + kTallyInterval + queues * kTallyIntervalPerQueue;
  next_store_ = now;
}

Time Pools::store_statuses(Time now) {
  if (!options_.write_status) {
    return api::kNever;
  }
  if (now < next_store_) {
    return next_store_;
  }
  next_store_ = api::kNever;
  for (auto& [name, record] : pools_) {
    if (!record.status || record.status_in_flight || *record.status == record.pool.status) {
      continue;
    }
    if (now < record.status_retry.at) {
      next_store_ = std::min(next_store_, record.status_retry.at);
    } else {
      send_status(record);
    }
  }
  return next_store_;
}

void Pools::send_status(PoolRecord& record) {
  record.status_in_flight = true;
  options_.write_status(record.pool.metadata, *record.status,
                        [this, metadata = record.pool.metadata, sent = *record.status](const WriteResult& result) {
                          const auto known = pools_.find(metadata.key.name);
                          if (known == pools_.end() || known->second.pool.metadata.uid != metadata.uid) {
                            return;
                          }
                          PoolRecord& written = known->second;
                          written.status_in_flight = false;
                          if (result.outcome == Outcome::kDone || result.outcome == Outcome::kSkipped) {
                            written.pool.status = sent;
                            written.status_retry = {};
                          } else {
                            // It may have landed, so what is stored is no longer known.
                            written.pool.status.observed_generation = -1;
                            written.status_retry.fail(hooks_.clock());
                          }
                          next_store_ = hooks_.clock();
                          hooks_.on_work();
                        });
}

}  // namespace ballast::controller
