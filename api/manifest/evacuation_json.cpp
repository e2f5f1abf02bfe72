#include "api/manifest/evacuation_json.h"

#include <boost/json/value.hpp>
#include <limits>
#include <utility>

#include "api/manifest/admission.h"
#include "api/manifest/field.h"

namespace ballast::api {
namespace {

namespace json = boost::json;

constexpr std::size_t kMaxReason = 1024;
constexpr std::int64_t kMaxCount = std::numeric_limits<std::int64_t>::max();

std::size_t characters_in(std::string_view text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0) != 0x80; });
}

std::vector<std::string> read_namespaces(const Field& field) {
  std::vector<std::string> names;
  field.each_item([&](const Field& item) {
    const std::optional<std::string> name = item.text();
    if (name && !is_namespace_name(*name)) {
      item.report(quote(*name) + " cannot be the name of a namespace");
    }
    names.push_back(name.value_or(""));
  });
  // A template that rendered no names must not come to mean all of them.
  if (field && field.raw()->is_array() && names.empty()) {
    field.report("must not be empty; leave it out to mean every namespace");
  }
  return names;
}

EvacuationSpec read_spec(const Field& field, const Problems& problems) {
  field.is_object_of({"targets", "namespaces", "balancers", "reason", "expires"});
  const Field targets = field.required("targets");
  EvacuationSpec spec{.targets = read_selector(targets)};
  if (spec.targets.requirements.empty() && !has_errors(problems)) {
    targets.report("must not be empty, since it would match every target");
  }
  spec.namespaces = read_namespaces(field["namespaces"]);
  spec.balancers = read_selector(field["balancers"]);
  spec.reason = field["reason"].text().value_or("");
  if (characters_in(spec.reason) > kMaxReason) {
    field["reason"].report("must have at most " + std::to_string(kMaxReason) + " characters");
  }
  spec.expires = field["expires"].time();
  return spec;
}

EvacuationStatus read_status(const Field& field) {
  const auto count = [&](std::string_view key) { return field[key].integer(0, kMaxCount).value_or(0); };
  EvacuationStatus status{.observed_generation = field["observedGeneration"].integer(-1, kMaxCount).value_or(-1),
                          .balancers = count("balancers"),
                          .targets = count("targets"),
                          .empty_targets = count("emptyTargets"),
                          .blocked_targets = count("blockedTargets"),
                          .moved = count("movedReplicas"),
                          .remaining = count("remainingReplicas"),
                          .conditions = read_conditions(field["conditions"])};
  field["blocked"].each_item([&](const Field& item) {
    const auto text = [&](std::string_view key) { return item[key].text().value_or(""); };
    status.blocked.push_back({.balancer = text("balancer"),
                              .target = text("target"),
                              .replicas = item["replicas"].integer().value_or(0),
                              .reason = text("reason"),
                              .message = text("message")});
  });
  return status;
}

std::string_view expression_name(Operator op) {
  if (op == Operator::kExists || op == Operator::kDoesNotExist) {
    return op == Operator::kExists ? "Exists" : "DoesNotExist";
  }
  return op == Operator::kEquals || op == Operator::kIn ? "In" : "NotIn";
}

json::object write_selector(const Selector& selector) {
  json::object labels;
  json::array expressions;
  for (const Requirement& test : selector.requirements) {
    if (test.op == Operator::kEquals && !labels.contains(test.key)) {
      labels[test.key] = test.values.front();
    } else {
      expressions.push_back({{"key", test.key},
                             {"operator", expression_name(test.op)},
                             {"values", json::array(test.values.begin(), test.values.end())}});
    }
  }
  json::object object;
  if (!labels.empty()) {
    object["matchLabels"] = std::move(labels);
  }
  if (!expressions.empty()) {
    object["matchExpressions"] = std::move(expressions);
  }
  return object;
}

}  // namespace

Evacuation read_evacuation(const json::value& object) {
  Evacuation evacuation;
  const Field root(object, evacuation.problems);
  root.is_object_of({"apiVersion", "kind", "metadata", "spec", "status"});
  evacuation.spec = read_spec(root.required("spec"), evacuation.problems);
  evacuation.metadata = read_metadata(root.required("metadata"));
  if (!std::exchange(evacuation.metadata.key.ns, {}).empty()) {
    root["metadata"]["namespace"].report("is ignored; an Evacuation is cluster-wide unless spec.namespaces narrows it",
                                         Severity::kWarning);
  }
  Problems ignored;
  evacuation.status = read_status(Field(object, ignored)["status"]);
  return evacuation;
}

json::object write_evacuation(std::string_view name, const EvacuationSpec& spec) {
  json::object fields;
  fields["targets"] = write_selector(spec.targets);
  if (!spec.namespaces.empty()) {
    fields["namespaces"] = json::array(spec.namespaces.begin(), spec.namespaces.end());
  }
  if (!spec.balancers.requirements.empty()) {
    fields["balancers"] = write_selector(spec.balancers);
  }
  if (!spec.reason.empty()) {
    fields["reason"] = spec.reason;
  }
  if (spec.expires) {
    fields["expires"] = format_time(*spec.expires);
  }
  return {{"apiVersion", kApiVersion},
          {"kind", kEvacuationKind},
          {"metadata", json::object{{"name", name}}},
          {"spec", std::move(fields)}};
}

json::object write_status(const EvacuationStatus& status) {
  json::array blocked;
  for (const BlockedTarget& target : status.blocked) {
    blocked.push_back({{"balancer", target.balancer},
                       {"target", target.target},
                       {"replicas", target.replicas},
                       {"reason", target.reason},
                       {"message", target.message}});
  }
  return {{"observedGeneration", status.observed_generation},
          {"balancers", status.balancers},
          {"targets", status.targets},
          {"emptyTargets", status.empty_targets},
          {"blockedTargets", status.blocked_targets},
          {"movedReplicas", status.moved},
          {"remainingReplicas", status.remaining},
          {"blocked", std::move(blocked)},
          {"conditions", write_conditions(status.conditions)}};
}

}  // namespace ballast::api
