#include "api/manifest/capacity_pool_json.h"

#include <fmt/core.h>
#include <boost/json/value.hpp>

#include <cmath>

#include "api/manifest/admission.h"
#include "api/manifest/field.h"

namespace ballast::api {
namespace {

namespace json = boost::json;

void check_name(const Field& field, std::string_view name) {
  if (!is_queue_name(name)) {
    field.report(fmt::format("must have 1 to {} letters, digits, - and _, not {}", kMaxQueueNameLength, quote(name)));
  }
}

Shares read_shares(const Field& field) {
  Shares shares;
  field.each_member([&](std::string_view partition, const Field& value) {
    if (const auto amount = value.amount()) {
      shares.emplace(partition, *amount);
    }
  });
  return shares;
}

std::vector<std::string> read_namespaces(const Field& field) {
  std::vector<std::string> names;
  field.each_item([&](const Field& item) {
    const auto name = item.text();
    if (name && (is_namespace_name(*name) || name == kAnyNamespace)) {
      names.push_back(*name);
    } else if (name) {
      item.report(quote(*name) + " is neither a namespace's name nor \"*\"");
    }
  });
  return names;
}

std::vector<Queue> read_queues(const Field& list) {
  std::vector<Queue> queues;
  list.each_item([&](const Field& field) {
    field.is_object_of({"name", "state", "guaranteed", "max", "namespaces", "namespaceMax", "queues"});
    const auto name = field.required("name").text();
    if (name) {
      check_name(field["name"], *name);
    }
    queues.push_back({.name = name.value_or(""),
                      .stopped = field["state"].choice<bool>({"Running", "Stopped"}).value_or(false),
                      .guaranteed = read_shares(field["guaranteed"]),
                      .max = read_shares(field["max"]),
                      .namespaces = read_namespaces(field["namespaces"]),
                      .namespace_max = read_shares(field["namespaceMax"]),
                      .queues = read_queues(field["queues"])});
  });
  return queues;
}

PoolSpec read_spec(const Field& field) {
  PoolSpec spec;
  field.is_object_of({"partitions", "queues", "reclaimGraceSeconds"});
  field.required("partitions").each_member([&](std::string_view name, const Field& size) {
    check_name(size, name);
    if (size) {
      spec.partitions.emplace(name, size.integer().value_or(0));
    }
  });
  spec.queues = read_queues(field.required("queues"));
  spec.reclaim_grace =
      std::chrono::seconds(field["reclaimGraceSeconds"].integer().value_or(spec.reclaim_grace.count()));
  return spec;
}

/// Sums over many claims may pass 32 bits.
Replicas count(const Field& field) { return field.integer(0, std::numeric_limits<Replicas>::max()).value_or(0); }

Usage read_usage(const Field& field) {
  return {.demand = count(field["demand"]),
          .granted = count(field["granted"]),
          .used = count(field["used"]),
          .active_claims = count(field["activeClaims"]),
          .waiting_claims = count(field["waitingClaims"])};
}

std::vector<NamespaceUse> read_uses(const Field& list) {
  std::vector<NamespaceUse> uses;
  list.each_item([&](const Field& item) {
    uses.push_back({.name = item["name"].text().value_or(""), .used = count(item["used"])});
  });
  return uses;
}

void write_uses(json::object& object, std::string_view key, const std::vector<NamespaceUse>& uses) {
  if (!uses.empty()) {
    json::array& list = object[key].emplace_array();
    for (const NamespaceUse& use : uses) {
      list.push_back({{"name", use.name}, {"used", use.used}});
    }
  }
}

ShareStatus read_share_status(const Field& field) {
  return {.partition = field["name"].text().value_or(""),
          .guaranteed = count(field["guaranteed"]),
          .max = count(field["max"]),
          .usage = read_usage(field),
          .namespaces = read_uses(field["namespaces"]),
          .omitted_namespaces = count(field["omittedNamespaces"])};
}

PoolStatus read_status(const Field& field) {
  PoolStatus status{.observed_generation =
                        field["observedGeneration"].integer(-1, std::numeric_limits<std::int64_t>::max()).value_or(-1),
                    .omitted_queues = count(field["omittedQueues"]),
                    .conditions = read_conditions(field["conditions"])};
  field["partitions"].each_item([&](const Field& item) {
    status.partitions.push_back({.name = item["name"].text().value_or(""),
                                 .size = count(item["size"]),
                                 .real_size = item["realSize"].integer(0, kMaxReplicas),
                                 .usage = read_usage(item),
                                 .unqueued = count(item["unqueued"]),
                                 .unqueued_namespaces = read_uses(item["unqueuedNamespaces"])});
    item["passedOver"].each_item([&](const Field& claim) {
      status.partitions.back().passed_over.push_back({claim["workload"].text().value_or(""), count(claim["ready"])});
    });
  });
  field["queues"].each_item([&](const Field& item) {
    QueueStatus& queue = status.queues.emplace_back();
    queue.path = item["path"].text().value_or("");
    queue.children = item["children"].texts();
    queue.state = item["state"].choice<QueueState>({"Running", "Draining", "Stopped"}).value_or(QueueState::kRunning);
    item["partitions"].each_item([&](const Field& share) { queue.partitions.push_back(read_share_status(share)); });
    queue.partitions.resize(status.partitions.size());
  });
  return status;
}

void write_shares(json::object& queue, std::string_view key, const Shares& shares) {
  for (const auto& [partition, amount] : shares) {
    json::object& object = queue.emplace(key, json::object()).first->value().get_object();
    object[partition] = amount.percent ? json::value(amount.to_string()) : json::value(amount.value);
  }
}

json::array write_queues(const std::vector<Queue>& queues) {
  json::array list;
  for (const Queue& queue : queues) {
    json::object object;
    object["name"] = queue.name;
    if (queue.stopped) {
      object["state"] = "Stopped";
    }
    write_shares(object, "guaranteed", queue.guaranteed);
    write_shares(object, "max", queue.max);
    write_shares(object, "namespaceMax", queue.namespace_max);
    if (queue.queues.empty()) {
      object["namespaces"] = json::array(queue.namespaces.begin(), queue.namespaces.end());
    } else {
      object["queues"] = write_queues(queue.queues);
    }
    list.emplace_back(std::move(object));
  }
  return list;
}

void write_usage(json::object& object, const Usage& usage) {
  object["demand"] = usage.demand;
  object["granted"] = usage.granted;
  object["used"] = usage.used;
  object["activeClaims"] = usage.active_claims;
  object["waitingClaims"] = usage.waiting_claims;
}

json::object write_percentages(const ShareStatus& part, const ShareStatus& whole) {
  const auto percent = [](Replicas some, Replicas all) -> json::value {
    const double exact = all == 0 ? 0 : 100.0 * static_cast<double>(some) / static_cast<double>(all);
    const double rounded = std::round(exact * 10) / 10;
    return rounded == std::floor(rounded) ? json::value(static_cast<std::int64_t>(rounded)) : json::value(rounded);
  };
  return {{"guaranteed", percent(part.guaranteed, whole.guaranteed)},
          {"max", percent(part.max, whole.max)},
          {"used", percent(part.usage.used, whole.usage.used)}};
}

/// `parent` is null at the top.
json::object write_share_status(const ShareStatus& share, const ShareStatus* parent, const PartitionStatus& partition) {
  json::object object{{"name", share.partition}, {"guaranteed", share.guaranteed}, {"max", share.max}};
  write_usage(object, share.usage);
  object["borrowed"] = share.borrowed();
  ShareStatus whole{.guaranteed = partition.size, .max = partition.size, .usage = partition.usage};
  object["percentOfParent"] = write_percentages(share, parent != nullptr ? *parent : whole);
  whole.usage.used = partition.size;
  object["percentOfPartition"] = write_percentages(share, whole);
  write_uses(object, "namespaces", share.namespaces);
  if (share.omitted_namespaces > 0) {
    object["omittedNamespaces"] = share.omitted_namespaces;
  }
  return object;
}

json::array write_queue_statuses(const PoolStatus& status) {
  std::map<std::string_view, const QueueStatus*> by_path;
  json::array list;
  for (const QueueStatus& queue : status.queues) {
    const QueueStatus* parent = by_path[queue.parent()];
    by_path[queue.path] = &queue;
    json::object object{{"path", queue.path},
                        {"parent", queue.parent()},
                        {"children", json::array(queue.children.begin(), queue.children.end())},
                        {"state", to_string(queue.state)}};
    json::array& shares = object["partitions"].emplace_array();
    for (std::size_t p = 0; p < status.partitions.size(); ++p) {
      shares.emplace_back(write_share_status(queue.partitions[p], parent != nullptr ? &parent->partitions[p] : nullptr,
                                             status.partitions[p]));
    }
    list.emplace_back(std::move(object));
  }
  return list;
}

}  // namespace

CapacityPool read_pool(const json::value& object) {
  CapacityPool pool;
  const Field root(object, pool.problems);
  root.is_object_of({"apiVersion", "kind", "metadata", "spec", "status"});
  pool.metadata = read_metadata(root.required("metadata"));
  pool.metadata.key.ns.clear();
  pool.spec = read_spec(root.required("spec"));
  // A field that could not be read would only raise false faults between fields.
  if (!has_errors(pool.problems)) {
    pool.tree = resolve_queues(pool.spec, pool.problems);
  }

  // The API server checks labels, and status is ours to overwrite, so a fault in them must not stall the pool.
  Problems ignored;
  const Field lenient(object, ignored);
  lenient["metadata"]["labels"].each_member(
      [&](std::string_view key, const Field& value) { pool.labels.emplace_back(key, value.text().value_or("")); });
  std::ranges::sort(pool.labels);
  pool.status = read_status(lenient["status"]);
  return pool;
}

json::object write_pool(std::string_view name, const PoolSpec& spec) {
  json::object body;
  body["partitions"] = json::object(spec.partitions.begin(), spec.partitions.end());
  body["reclaimGraceSeconds"] = spec.reclaim_grace.count();
  body["queues"] = write_queues(spec.queues);
  json::object metadata;
  metadata["name"] = name;
  return {{"apiVersion", kApiVersion}, {"kind", kPoolKind}, {"metadata", metadata}, {"spec", body}};
}

json::object write_status(const PoolStatus& status) {
  json::array partitions;
  for (const PartitionStatus& partition : status.partitions) {
    json::object object{{"name", partition.name}, {"size", partition.size}};
    if (partition.real_size) {
      object["realSize"] = *partition.real_size;
    }
    write_usage(object, partition.usage);
    object["unqueued"] = partition.unqueued;
    write_uses(object, "unqueuedNamespaces", partition.unqueued_namespaces);
    for (const PassedOverClaim& claim : partition.passed_over) {
      object.emplace("passedOver", json::array())
          .first->value()
          .get_array()
          .push_back({{"workload", claim.workload}, {"ready", claim.ready}});
    }
    partitions.emplace_back(std::move(object));
  }
  return {{"observedGeneration", status.observed_generation},
          {"partitions", std::move(partitions)},
          {"queues", write_queue_statuses(status)},
          {"omittedQueues", status.omitted_queues},
          {"conditions", write_conditions(status.conditions)}};
}

}  // namespace ballast::api
