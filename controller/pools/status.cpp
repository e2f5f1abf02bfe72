#include "controller/pools/status.h"

#include <numeric>

#include "controller/pools/passed_over.h"
#include "controller/status/conditions.h"

namespace ballast::controller {
namespace {

// The JSON of each part of a status, less its names and with long numbers.
constexpr std::size_t kQueueBytes = 72;
constexpr std::size_t kShareBytes = 330;
constexpr std::size_t kNamespaceBytes = 32;

/// A pool's status with every queue in it, the root first.
std::vector<api::QueueStatus> blank_rows(const api::CapacityPool& pool) {
  std::vector<api::QueueStatus> rows(pool.tree.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const api::ResolvedQueue& queue = pool.tree[i];
    rows[i].path = queue.path;
    for (const auto& partition : pool.spec.partitions) {
      const api::Quota& quota = queue.quotas[rows[i].partitions.size()];
      rows[i].partitions.push_back({.partition = partition.first, .guaranteed = quota.guaranteed, .max = quota.max});
    }
  }
  return rows;
}

void count_claim(const Claim& claim, const std::string& ns, api::ShareStatus& share) {
  const Replicas used = *claim.size;
  if (used > 0) {
    // Claimants come in order of namespace.
    if (share.namespaces.empty() || share.namespaces.back().name != ns) {
      share.namespaces.push_back({.name = ns});
    }
    share.namespaces.back().used += used;
  }
  if (claim.refusal != Limit::kNone) {
    share.usage += {.used = used};
    return;
  }
  const Replicas room = claim.verdict ? claim.verdict->grant.room : 0;
  const Replicas demand = claim.fixed() ? used : claim.demand;
  share.usage += {.demand = demand,
                  .granted = claim.grant,
                  .used = used,
                  .active_claims = used > 0 ? 1 : 0,
                  .waiting_claims = room < demand ? 1 : 0};
}

void put_largest_first(std::vector<api::NamespaceUse>& uses) {
  std::ranges::sort(uses, {}, [](const auto& use) { return std::pair(-use.used, std::string_view(use.name)); });
}

void sum_upward(const api::QueueTree& tree, std::vector<api::QueueStatus>& rows) {
  for (std::size_t i = rows.size(); i-- > 1;) {
    bool in_use = false;
    for (std::size_t p = 0; p < rows[i].partitions.size(); ++p) {
      rows[tree[i].parent].partitions[p].usage += rows[i].partitions[p].usage;
      in_use |= rows[i].partitions[p].usage.used > 0;
    }
    if (tree[i].stopped) {
      rows[i].state = in_use ? api::QueueState::kDraining : api::QueueState::kStopped;
    }
  }
}

/// The queues that fit, nearest the top first. Takes their size from `budget`.
std::vector<bool> choose_queues(const api::CapacityPool& pool, std::size_t& budget) {
  std::size_t row = kQueueBytes;
  for (const auto& partition : pool.spec.partitions) {
    row += kShareBytes + partition.first.size();
  }
  std::vector<bool> shown(pool.tree.size());
  for (std::size_t depth = 1; depth <= api::kMaxQueueDepth; ++depth) {
    for (std::size_t i = 1; i < shown.size(); ++i) {
      if (pool.tree[i].depth != depth) {
        continue;
      }
      // Its parent's path and its name among its parent's children make its path once more.
      const std::size_t bytes = row + 2 * pool.tree[i].path.size();
      if (bytes > budget) {
        return shown;
      }
      budget -= bytes;
      shown[i] = true;
    }
  }
  return shown;
}

/// Keeps each share's largest users, and as many in each as the budget allows.
void trim_namespaces(std::vector<api::QueueStatus>& queues, std::size_t budget) {
  std::vector<std::size_t> bytes_by_rank(kMaxNamespacesShown);
  for (api::QueueStatus& queue : queues) {
    for (api::ShareStatus& share : queue.partitions) {
      put_largest_first(share.namespaces);
      for (std::size_t rank = 0; rank < std::min(share.namespaces.size(), kMaxNamespacesShown); ++rank) {
        bytes_by_rank[rank] += kNamespaceBytes + share.namespaces[rank].name.size();
      }
    }
  }
  std::partial_sum(bytes_by_rank.begin(), bytes_by_rank.end(), bytes_by_rank.begin());
  const auto most = std::ranges::upper_bound(bytes_by_rank, budget) - bytes_by_rank.begin();
  for (api::QueueStatus& queue : queues) {
    for (api::ShareStatus& share : queue.partitions) {
      share.omitted_namespaces = std::max<Replicas>(std::ssize(share.namespaces) - most, 0);
      share.namespaces.resize(share.namespaces.size() - share.omitted_namespaces);
    }
  }
}

api::PoolStatus figures_of(const api::CapacityPool& pool, std::vector<api::QueueStatus> rows,
                           PassedOverByPartition passed_over) {
  api::PoolStatus status{.observed_generation = pool.metadata.generation};
  if (rows.empty()) {
    return status;
  }
  std::size_t budget = kMaxPoolStatusBytes;
  for (api::ShareStatus& root : rows[0].partitions) {
    put_largest_first(root.namespaces);
    root.namespaces.resize(std::min(root.namespaces.size(), kMaxUnqueuedNamespaces));
    for (const api::NamespaceUse& use : root.namespaces) {
      budget -= kNamespaceBytes + use.name.size();
    }
    std::vector<api::PassedOverClaim>& claims = passed_over[status.partitions.size()];
    for (const api::PassedOverClaim& claim : claims) {
      budget -= kNamespaceBytes + claim.workload.size();
    }
    status.partitions.push_back({.name = root.partition,
                                 .size = root.max,
                                 .unqueued = root.usage.used,
                                 .unqueued_namespaces = std::move(root.namespaces),
                                 .passed_over = std::move(claims)});
  }
  sum_upward(pool.tree, rows);
  for (std::size_t p = 0; p < status.partitions.size(); ++p) {
    status.partitions[p].usage = rows[0].partitions[p].usage;
  }

  const std::vector<bool> shown = choose_queues(pool, budget);
  std::vector<std::size_t> place(rows.size());
  for (std::size_t i = 1; i < rows.size(); ++i) {
    if (!shown[i]) {
      ++status.omitted_queues;
      continue;
    }
    if (const std::size_t parent = pool.tree[i].parent; parent != 0) {
      status.queues[place[parent]].children.emplace_back(rows[i].name());
    }
    place[i] = status.queues.size();
    status.queues.push_back(std::move(rows[i]));
  }
  trim_namespaces(status.queues, budget);
  return status;
}

std::vector<api::Condition> conditions_of(const PoolRecord& record, Time now) {
  const api::CapacityPool& pool = record.pool;
  Conditions conditions((record.status ? *record.status : pool.status).conditions, pool.metadata.generation, now);
  if (api::has_errors(pool.problems)) {
    const std::string message = api::describe(pool.problems, api::Severity::kError);
    conditions.set(condition::kReady, false, "InvalidSpec", message);
    conditions.set(condition::kStalled, true, "InvalidSpec", message);
  } else {
    conditions.set(condition::kReady, true, "Granting", "The queues are in force");
  }
  return conditions.take();
}

}  // namespace

void tally_pools(PoolRecords& pools, const Claimants& claimants, const policy::Grants& grants, Time now) {
  std::map<const api::CapacityPool*, std::vector<api::QueueStatus>> rows;
  for (const auto& [name, record] : pools) {
    rows.emplace(&record.pool, blank_rows(record.pool));
  }
  for (const auto& [key, claimant] : claimants) {
    for (const Claim& claim : claimant.claims) {
      if (claim.pool != nullptr && claim.size) {
        count_claim(claim, key.ns, rows.at(claim.pool)[claim.queue].partitions[claim.partition]);
      }
    }
  }
  auto passed_over = list_passed_over(claimants);
  for (auto& [name, record] : pools) {
    if (record.out_of_scope.empty()) {
      api::PoolStatus status =
          figures_of(record.pool, std::move(rows.at(&record.pool)), std::move(passed_over[&record.pool]));
      for (std::size_t p = 0; p < status.partitions.size(); ++p) {
        status.partitions[p].real_size = grants.real_size(record.pool, p);
      }
      status.conditions = conditions_of(record, now);
      record.status = std::move(status);
    }
  }
}

}  // namespace ballast::controller
