#include "controller/live/metrics/pool_series.h"

#include "controller/live/metrics/series.h"

namespace ballast::live {
namespace {

using prometheus::MetricFamily;

MetricFamily gauge(const char* name, const char* help) { return {name, help, prometheus::MetricType::Gauge, {}}; }

void add(MetricFamily& family, api::Replicas value, MetricLabels labels, const MetricLabels& more = {}) {
  labels.insert(labels.end(), more.begin(), more.end());
  family.metric.push_back(sample(static_cast<double>(value), std::move(labels)));
}

struct Families {
  MetricFamily valid = gauge("ballast_pool_valid", "1 while a pool's spec is valid.");
  MetricFamily size = gauge("ballast_pool_size_replicas", "A partition's size.");
  MetricFamily real_size =
      gauge("ballast_pool_real_size_replicas", "The room that a partition has been found to have.");
  MetricFamily taken = gauge("ballast_pool_used_replicas", "Replicas that all claims hold in a partition.");
  MetricFamily unqueued = gauge("ballast_pool_unqueued_replicas", "Replicas held by claims that no queue admits.");
  MetricFamily stopped = gauge("ballast_queue_stopped", "1 while a queue is Stopped or Draining.");
  MetricFamily guaranteed = gauge("ballast_queue_guaranteed_replicas", "A queue's guarantee.");
  MetricFamily max = gauge("ballast_queue_max_replicas", "A queue's maximum.");
  MetricFamily demand = gauge("ballast_queue_demand_replicas", "What a queue's claims ask for.");
  MetricFamily granted = gauge("ballast_queue_granted_replicas", "What a queue's claims are granted.");
  MetricFamily used = gauge("ballast_queue_used_replicas", "What a queue's claims hold.");
  MetricFamily borrowed = gauge("ballast_queue_borrowed_replicas", "What a queue holds above its guarantee.");
  MetricFamily claims = gauge("ballast_queue_claims", "A queue's claims that hold replicas, and that lack some.");
  MetricFamily by_namespace = gauge("ballast_queue_namespace_used_replicas", "What a namespace holds in a leaf queue.");

  void add_share(const api::ShareStatus& share, MetricLabels labels) {
    labels.push_back({"partition", share.partition});
    add(guaranteed, share.guaranteed, labels);
    add(max, share.max, labels);
    add(demand, share.usage.demand, labels);
    add(granted, share.usage.granted, labels);
    add(used, share.usage.used, labels);
    add(borrowed, share.borrowed(), labels);
    add(claims, share.usage.active_claims, labels, {{"state", "active"}});
    add(claims, share.usage.waiting_claims, labels, {{"state", "waiting"}});
    for (const api::NamespaceUse& use : share.namespaces) {
      add(by_namespace, use.used, labels, {{"namespace", use.name}});
    }
  }

  void add_pool(const api::CapacityPool& pool, const api::PoolStatus& status) {
    const std::string& name = pool.metadata.key.name;
    add(valid, api::has_errors(pool.problems) ? 0 : 1, {{"pool", name}});
    for (const api::PartitionStatus& partition : status.partitions) {
      const MetricLabels labels{{"pool", name}, {"partition", partition.name}};
      add(size, partition.size, labels);
      add(real_size, partition.real_size.value_or(partition.size), labels);
      add(taken, partition.usage.used, labels);
      add(unqueued, partition.unqueued, labels);
    }
    for (const api::QueueStatus& queue : status.queues) {
      const MetricLabels labels{{"pool", name}, {"queue", queue.path}, {"parent", std::string(queue.parent())}};
      add(stopped, queue.state == api::QueueState::kRunning ? 0 : 1, labels);
      for (const api::ShareStatus& share : queue.partitions) {
        add_share(share, labels);
      }
    }
  }
};

}  // namespace

std::vector<MetricFamily> pool_series(const controller::Pools& pools) {
  Families all;
  for (const auto& [name, record] : pools.records()) {
    if (record.status) {
      all.add_pool(record.pool, *record.status);
    }
  }
  std::vector<MetricFamily> families;
  for (MetricFamily* family :
       {&all.valid, &all.size, &all.real_size, &all.taken, &all.unqueued, &all.stopped, &all.guaranteed, &all.max,
        &all.demand, &all.granted, &all.used, &all.borrowed, &all.claims, &all.by_namespace}) {
    if (!family->metric.empty()) {
      families.push_back(std::move(*family));
    }
  }
  return families;
}

}  // namespace ballast::live
