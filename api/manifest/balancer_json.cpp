#include "api/manifest/balancer_json.h"

#include "api/obstacle.h"

#include <boost/json/value.hpp>

#include "api/copies.h"
#include "api/labels.h"
#include "api/manifest/copy_json.h"
#include "api/manifest/cost_json.h"
#include "api/manifest/field.h"
#include "api/manifest/history_json.h"
#include "api/manifest/labels_json.h"
#include "api/validate.h"

namespace ballast::api {
namespace {

constexpr Replicas kMaxSurgePercent = 1000;

std::optional<std::chrono::seconds> read_seconds(const Field& field) {
  const auto count = field.integer();
  return count ? std::optional(std::chrono::seconds(*count)) : std::nullopt;
}

std::string read_name(const Field& parent, std::string_view key) {
  const Field field = parent.required(key);
  const auto name = field.text();
  if (name && (name->empty() || name->size() > kMaxNameLength)) {
    field.report("must have 1 to " + std::to_string(kMaxNameLength) + " characters, not " + quote(*name));
  }
  return name.value_or("");
}

Worth read_worth(const Field& field) { return {static_cast<std::int32_t>(field.integer(1, kMaxUnits).value_or(1))}; }

Target read_target(const Field& field) {
  field.is_object_of({"name", "scaleTargetRef", "minReplicas", "maxReplicas", "minPercent", "maxPercent", "drain",
                      "standby", "interruptible", "units", "cost", "queue", "labels", "copy"});
  Target target{.name = read_name(field, "name"),
                .min_replicas = field["minReplicas"].integer().value_or(0),
                .max_replicas = field["maxReplicas"].integer().value_or(kMaxReplicas),
                .min_percent = field["minPercent"].integer(0, 100).value_or(0),
                .max_percent = field["maxPercent"].integer(0, 100),
                .drain = field["drain"].flag().value_or(false),
                .standby = field["standby"].flag().value_or(false),
                .interruptible = field["interruptible"].flag().value_or(false),
                .worth = read_worth(field["units"]),
                .cost = field["cost"].number(kMaxPrice),
                .labels = read_labels(field["labels"])};
  target.copy = read_copy(field["copy"]);
  if (target.copy) {
    // So that it has its group before its Deployment is made.
    target.labels = overlay(std::move(target.labels), target.copy->node_selector);
  }
  if (const Field ref = target.copy ? field["scaleTargetRef"] : field.required("scaleTargetRef");
      ref.is_object_of({"apiVersion", "kind", "name"})) {
    target.workload = {.api_version = ref["apiVersion"].text().value_or(""),
                       .kind = read_name(ref, "kind"),
                       .name = read_name(ref, "name")};
  }
  if (const Field queue = field["queue"]; queue.is_object_of({"pool", "path", "partition"})) {
    target.queue = {.pool = read_name(queue, "pool"),
                    .path = queue.required("path").text().value_or(""),
                    .partition = queue["partition"].text().value_or("default")};
  }
  return target;
}

Proportions read_proportions(const Field& field) {
  Proportions proportions{
      .method = field["method"].choice<Method>({"DHondt", "Webster"}).value_or(Method::kDHondt),
      .tie_break = field["tieBreak"].choice<TieBreak>({"Name", "PerBalancer"}).value_or(TieBreak::kName)};
  field.required("targetProportions").each_member([&](std::string_view name, const Field& weight) {
    if (weight) {
      proportions.weights.emplace(name, weight.integer().value_or(1));
    }
  });
  return proportions;
}

Fallback read_fallback(const Field& field) {
  return {.startup_timeout = read_seconds(field.required("startupTimeoutSeconds")).value_or(std::chrono::seconds{}),
          .readiness_timeout = read_seconds(field["readinessTimeoutSeconds"]),
          .recovery = read_seconds(field["recoverySeconds"]),
          .probe_replicas = field["probeReplicas"].amount(1).value_or(Fallback{}.probe_replicas),
          .replace_leaving = field["replaceLeaving"].flag().value_or(true)};
}

Policy read_policy(const Field& field) {
  Policy policy;
  field.is_object_of({"policyName", "proportions", "priorities", "cheapest", "fallback", "groupBy"});
  policy.group_by = read_label_key(field["groupBy"]).value_or("");
  if (const auto name = field.required("policyName").choice<PolicyName>({"proportional", "priority", "cheapest"})) {
    policy.name = *name;
    constexpr auto kNeeds = std::to_array<std::string_view>({"proportions", "priorities", "fallback"});
    field.required(kNeeds.at(static_cast<std::size_t>(*name)));
  }
  if (const Field block = field["cheapest"]; block.is_object_of({"shortfallCost"})) {
    policy.shortfall_cost = block["shortfallCost"].number(kMaxPrice);
  }
  if (const Field block = field["proportions"]; block.is_object_of({"targetProportions", "method", "tieBreak"})) {
    policy.proportions = read_proportions(block);
  }
  if (const Field block = field["priorities"]; block.is_object_of({"targetOrder"})) {
    policy.target_order = block.required("targetOrder").texts();
  }
  if (const Field block = field["fallback"]; block.is_object_of(
          {"startupTimeoutSeconds", "readinessTimeoutSeconds", "recoverySeconds", "probeReplicas", "replaceLeaving"})) {
    policy.fallback = read_fallback(block);
  }
  return policy;
}

BalancerSpec read_spec(const Field& field) {
  field.is_object_of({"replicas", "selector", "policy", "targets", "strategy", "paused", "spare"});
  BalancerSpec spec{.replicas = field["replicas"].integer(),
                    .selector = read_selector(field.required("selector")),
                    .policy = read_policy(field.required("policy")),
                    .paused = field["paused"].flag().value_or(false),
                    .spare = read_spare(field["spare"])};
  field.required("targets").each_item([&](const Field& item) { spec.targets.push_back(read_target(item)); });
  spec.targets.shrink_to_fit();
  if (const Field block = field["strategy"]; block.is_object_of({"maxUnavailable", "maxSurge", "rollout"})) {
    spec.strategy = {.max_unavailable = block["maxUnavailable"].amount().value_or(Strategy{}.max_unavailable),
                     .max_surge = block["maxSurge"].amount(0, kMaxSurgePercent).value_or(Strategy{}.max_surge),
                     .rollout = read_rollout(block["rollout"])};
  }
  return spec;
}

TargetStatus read_target_status(const Field& field) {
  const auto count = [&](std::string_view key) { return field[key].integer().value_or(0); };
  TargetStatus target{.name = field["name"].text().value_or(""),
                      .workload = field["workload"].text().value_or(""),
                      .desired = count("desired"),
                      .ready = count("ready"),
                      .starting = count("starting"),
                      .failing = count("failing"),
                      .stuck = count("stuck"),
                      .substitutes = count("substitutes"),
                      .leaving = count("leaving"),
                      .lost = count("lost"),
                      .cause = field["cause"].text().value_or(""),
                      .obstacle = field["obstacle"].text().value_or(""),
                      .message = field["message"].text().value_or(""),
                      .state = field["state"].text().value_or(""),
                      .capacity = field["capacity"].integer(),
                      .short_by = count("short"),
                      .short_since = field["shortSince"].time(),
                      .probes = count("probes"),
                      .bystanders = count("bystanders"),
                      .full_at = field["fullAt"].integer(),
                      .reset_to = field["resetTo"].integer(),
                      .last_size = field["lastSize"].integer(),
                      .group = field["group"].text().value_or(""),
                      .evacuation = field["evacuation"].text().value_or(""),
                      .drained = field["drained"].flag().value_or(false),
                      .worth = read_worth(field["units"])};
  if (Labels labels = read_labels(field["labels"]); !labels.empty()) {
    target.labels = Boxed<Labels>(shared(std::move(labels)));
  }
  target.experience = read_experience(field["experience"]);
  // Version 0.1.0 kept an obstacle in `cause`.
  if (target.obstacle.empty() && obstacle_named(target.cause) != Obstacle::kNone) {
    target.obstacle = target.cause;
    target.cause = obstacle_named(target.cause) == Obstacle::kWorkloadMissing ? target.cause : "";
  }
  return target;
}

BalancerStatus read_status(const Field& field) {
  const auto count = [&](std::string_view key) { return field[key].integer().value_or(0); };
  BalancerStatus status{
      .observed_generation = field["observedGeneration"].integer(-1, std::numeric_limits<std::int64_t>::max()),
      .replicas = count("replicas"),
      .ready_replicas = count("readyReplicas"),
      .missing = count("missing"),
      .overflow = count("overflow"),
      .spare = count("spare"),
      .cost = field["cost"].number(std::numeric_limits<double>::max()),
      .fallback_cost = field["fallbackCost"].number(std::numeric_limits<double>::max()),
      .selector = field["selector"].text().value_or(""),
      .conditions = read_conditions(field["conditions"]),
      .release = read_release(field["release"])};
  field["targets"].each_item([&](const Field& item) { status.targets.push_back(read_target_status(item)); });
  status.history = read_history(field["history"]);
  return status;
}

boost::json::object write_target_status(const TargetStatus& target) {
  boost::json::object object{{"name", target.name},
                             {"workload", target.workload},
                             {"desired", target.desired},
                             {"ready", target.ready},
                             {"starting", target.starting},
                             {"stuck", target.stuck},
                             {"substitutes", target.substitutes}};
  for (const auto& [key, text] : {std::pair{"cause", &target.cause},
                                  {"obstacle", &target.obstacle},
                                  {"message", &target.message},
                                  {"state", &target.state},
                                  {"group", &target.group},
                                  {"evacuation", &target.evacuation}}) {
    if (!text->empty()) {
      object[key] = *text;
    }
  }
  for (const auto& [key, count] : {std::pair{"failing", target.failing},
                                   {"leaving", target.leaving},
                                   {"lost", target.lost},
                                   {"bystanders", target.bystanders}}) {
    if (count > 0) {
      object[key] = count;
    }
  }
  if (target.labels) {
    boost::json::object& labels = object["labels"].emplace_object();
    for (const auto& [key, value] : *target.labels) {
      labels[key] = value;
    }
  }
  if (target.worth != Worth{}) {
    object["units"] = target.worth.units;
  }
  if (target.drained) {
    object["drained"] = true;
  }
  if (target.experience) {
    object["experience"] = write_experience(*target.experience);
  }
  if (target.short_since) {
    object["short"] = target.short_by;
    object["shortSince"] = format_time(*target.short_since);
    object["probes"] = target.probes;
  }
  for (const auto& [key, count] : {std::pair{"capacity", target.capacity},
                                   {"fullAt", target.full_at},
                                   {"resetTo", target.reset_to},
                                   {"lastSize", target.last_size}}) {
    if (count) {
      object[key] = *count;
    }
  }
  return object;
}

}  // namespace

Balancer read_balancer(const boost::json::value& object) {
  Balancer balancer;
  const Field root(object, balancer.problems);
  root.is_object_of({"apiVersion", "kind", "metadata", "spec", "status"});
  balancer.metadata = read_metadata(root.required("metadata"));
  balancer.spec = read_spec(root.required("spec"));
  resolve_copies(balancer.spec, balancer.problems);
  validate(balancer);

  // Status is ours to overwrite, so a fault in it must not stall the Balancer.
  Problems ignored;
  balancer.status = read_status(Field(object, ignored)["status"]);
  balancer.labels = read_labels(Field(object, ignored)["metadata"]["labels"]);
  return balancer;
}

boost::json::object write_status(const BalancerStatus& status) {
  boost::json::object object{{"replicas", status.replicas},
                             {"selector", status.selector},
                             {"conditions", write_conditions(status.conditions)}};
  if (!status.observed_generation) {
    return object;
  }
  object["observedGeneration"] = *status.observed_generation;
  object["readyReplicas"] = status.ready_replicas;
  object["missing"] = status.missing;
  object["overflow"] = status.overflow;
  if (status.release) {
    object["release"] = write_release(*status.release);
  }
  if (status.spare > 0) {
    object["spare"] = status.spare;
  }
  if (status.cost) {
    object["cost"] = *status.cost;
    object["fallbackCost"] = status.fallback_cost.value_or(0);
  }
  boost::json::array& targets = object["targets"].emplace_array();
  for (const TargetStatus& target : status.targets) {
    targets.emplace_back(write_target_status(target));
  }
  if (!status.history.empty()) {
    object["history"] = write_history(status.history);
  }
  return object;
}

}  // namespace ballast::api
