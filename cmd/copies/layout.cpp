#include "cmd/copies/layout.h"

#include <fmt/core.h>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include <set>

#include "api/copies.h"
#include "api/labels.h"
#include "api/manifest/balancer_json.h"
#include "api/manifest/labels_json.h"
#include "cmd/flags.h"
#include "policy/rollout/disruption.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;

constexpr std::string_view kOriginalName = "original";
/// Long enough for a node autoscaler to answer.
constexpr int kStartupTimeout = 120;

/// One copy.
struct Cell {
  std::string name;
  json::object node_selector;
  std::int64_t weight = 1;
};

Axis::Value parse_value(const std::string& key, const std::string& word) {
  const std::size_t colon = word.find(':');
  Axis::Value value{.text = word.substr(0, colon),
                    .weight = colon == std::string::npos ? 1 : parse_count("by", word.substr(colon + 1))};
  const auto fault = api::Requirement{.key = key, .values = {value.text}}.fault();
  if (fault || value.text.empty()) {
    throw UsageError("--by: " + fault.value_or("a value of " + api::quote(key) + " is empty"));
  }
  return value;
}

Axis parse_axis(const std::string& flag) {
  const std::size_t equals = flag.find('=');
  Axis axis{.key = flag.substr(0, equals)};
  if (const auto fault = api::Requirement{.key = axis.key, .op = api::Operator::kExists}.fault()) {
    throw UsageError("--by: " + *fault);
  }
  if (equals == std::string::npos) {
    return axis;
  }
  std::vector<std::string> words;
  boost::split(words, flag.substr(equals + 1), boost::is_any_of(","));
  if (const auto weights = std::ranges::count(flag, ':'); weights != 0 && weights != std::ssize(words)) {
    throw UsageError("--by: give every value of " + api::quote(axis.key) + " a weight, or none");
  }
  for (const std::string& word : words) {
    axis.values.push_back(parse_value(axis.key, word));
  }
  return axis;
}

/// A label's value may have capitals and underscores, and a Deployment's name may not.
std::string as_name(std::string value) {
  std::ranges::transform(value, value.begin(), [](unsigned char c) { return c == '_' ? '-' : std::tolower(c); });
  return value;
}

std::vector<Cell> cells_of(const std::vector<Axis>& axes) {
  std::vector<Cell> cells(1);
  for (const Axis& axis : axes) {
    if (cells.size() * axis.values.size() >= api::kMaxTargets) {
      throw std::runtime_error(fmt::format("the values of {} make more than {} copies; name fewer with --by",
                                           api::quote(axis.key), api::kMaxTargets - 1));
    }
    std::vector<Cell> finer;
    for (const Cell& cell : cells) {
      for (const Axis::Value& value : axis.values) {
        Cell& part = finer.emplace_back(cell);
        part.name += (part.name.empty() ? "" : "-") + as_name(value.text);
        part.node_selector[axis.key] = value.text;
        part.weight = std::min(part.weight * value.weight, api::kMaxReplicas + 1);
      }
    }
    cells = std::move(finer);
  }
  return cells;
}

void check_adoptable(const api::Field& deployment) {
  const api::Field spec = deployment["spec"];
  if (spec["strategy"]["type"].text() == "Recreate") {
    throw std::runtime_error("the Deployment's strategy is Recreate, and only one that rolls can be copied");
  }
  if (const auto original = deployment["metadata"]["labels"][api::kCopyOfLabel].text()) {
    throw std::runtime_error("the Deployment is itself a copy, of " + api::quote(*original));
  }
  if (spec["replicas"].integer() == 0) {
    throw std::runtime_error(
        "the Deployment has no replicas, and a total of 0 would turn an HPA off; scale it up first");
  }
}

/// The fewest replicas of which one must turn Ready before a rollout counts as available, which is all that Helm 3
/// waits for. If not even all of them would have to, there is no such failure to keep.
api::Replicas canaries_for(const api::Field& spec) {
  const api::Field strategy = spec["strategy"];
  const api::Field rolling = strategy["rollingUpdate"];
  const api::Amount usual{.value = 25, .percent = true};
  const policy::Deployment original{.max_surge = rolling["maxSurge"].amount(0, api::kMaxReplicas).value_or(usual),
                                    .max_unavailable = rolling["maxUnavailable"].amount().value_or(usual)};
  const api::Replicas total = spec["replicas"].integer().value_or(1);
  for (api::Replicas size = 1; size <= total; ++size) {
    if (policy::Disruption(original, size).unavailable < size) {
      return size;
    }
  }
  return 1;
}

}  // namespace

std::vector<Axis> parse_axes(const std::vector<std::string>& flags) {
  if (flags.empty()) {
    throw UsageError("--by is required: name a node label, such as topology.kubernetes.io/zone");
  }
  std::vector<Axis> axes;
  for (const std::string& flag : flags) {
    Axis axis = parse_axis(flag);
    if (std::ranges::find(axes, axis.key, &Axis::key) != axes.end()) {
      throw UsageError("--by names " + api::quote(axis.key) + " twice");
    }
    axes.push_back(std::move(axis));
  }
  return axes;
}

void fill_from_nodes(std::vector<Axis>& axes, const json::value& deployment, std::span<const api::Labels> nodes) {
  api::Problems ignored;
  api::Selector usable;
  for (auto& [key, value] :
       api::read_labels(api::Field(deployment, ignored)["spec"]["template"]["spec"]["nodeSelector"])) {
    if (std::ranges::find(axes, key, &Axis::key) == axes.end()) {
      usable.requirements.push_back({.key = std::move(key), .values = {std::move(value)}});
    }
  }
  for (Axis& axis : axes) {
    if (!axis.values.empty()) {
      continue;
    }
    std::set<std::string_view> values;
    for (const api::Labels& node : nodes) {
      if (const auto value = api::value_of(node, axis.key); value && !value->empty() && usable.matches(node)) {
        values.insert(*value);
      }
    }
    if (values.empty()) {
      throw std::runtime_error("no node that the Deployment may use has the label " + api::quote(axis.key) +
                               "; give its values, as in --by KEY=V1,V2");
    }
    for (const std::string_view value : values) {
      axis.values.push_back({.text = std::string(value)});
    }
  }
}

std::vector<std::string> unknown_values(const std::vector<Axis>& axes, std::span<const api::Labels> nodes) {
  std::vector<std::string> unknown;
  for (const Axis& axis : axes) {
    for (const Axis::Value& value : axis.values) {
      const auto has_it = [&](const api::Labels& node) { return api::value_of(node, axis.key) == value.text; };
      if (std::ranges::none_of(nodes, has_it)) {
        unknown.push_back(axis.key + "=" + value.text);
      }
    }
  }
  return unknown;
}

json::value balancer_over(const json::value& deployment, const std::vector<Axis>& axes) {
  api::Problems ignored;
  const api::Field original(deployment, ignored);
  check_adoptable(original);
  const json::value& metadata = deployment.at("metadata");
  json::array targets;
  targets.emplace_back(json::object{
      {"name", kOriginalName},
      {"scaleTargetRef", {{"apiVersion", "apps/v1"}, {"kind", "Deployment"}, {"name", metadata.at("name")}}},
      {"standby", true},
      {"minReplicas", canaries_for(original["spec"])}});
  json::object weights;
  for (const Cell& cell : cells_of(axes)) {
    targets.emplace_back(
        json::object{{"name", cell.name}, {"copy", {{"of", kOriginalName}, {"nodeSelector", cell.node_selector}}}});
    weights[cell.name] = cell.weight;
  }
  const json::object policy{{"policyName", "proportional"},
                            {"groupBy", axes.front().key},
                            {"proportions", json::object{{"targetProportions", weights}}},
                            {"fallback", json::object{{"startupTimeoutSeconds", kStartupTimeout}}}};
  json::value balancer{{"apiVersion", api::kApiVersion},
                       {"kind", "Balancer"},
                       {"metadata", {{"name", metadata.at("name")}, {"namespace", metadata.at("namespace")}}},
                       {"spec",
                        {{"replicas", deployment.at("spec").at("replicas")},
                         {"selector", deployment.at("spec").at("selector")},
                         {"policy", policy},
                         {"targets", targets}}}};
  if (const api::Problems problems = api::read_balancer(balancer).problems; api::has_errors(problems)) {
    throw std::runtime_error("the Balancer would not be valid: " + api::describe(problems, api::Severity::kError));
  }
  return balancer;
}

}  // namespace ballast::cmd
