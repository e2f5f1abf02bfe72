#include "api/manifest/admission.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>
#include <set>

#include "api/manifest/field.h"
#include "api/manifest/labels_json.h"

namespace ballast::api {
namespace {

constexpr std::size_t kMaxNamespaceLength = 63;
constexpr std::size_t kMaxAnnotationBytes = std::size_t{256} << 10;

void check_key(const Field& field, std::string key) {
  if (const auto fault = Requirement{.key = std::move(key), .op = Operator::kExists}.fault()) {
    field.report(*fault);
  }
}

void check_annotations(const Field& annotations) {
  std::size_t bytes = 0;
  annotations.each_member([&](std::string_view key, const Field& value) {
    check_key(value, boost::algorithm::to_lower_copy(std::string(key)));
    bytes += key.size() + value.text().value_or("").size();
  });
  if (bytes > kMaxAnnotationBytes) {
    annotations.report(fmt::format("must take at most {} bytes, not {}", kMaxAnnotationBytes, bytes));
  }
}

void check_owner(const Field& owner) {
  owner.is_object_of({"apiVersion", "kind", "name", "uid", "controller", "blockOwnerDeletion"});
  for (const std::string_view key : {"apiVersion", "kind", "name", "uid"}) {
    if (const Field field = owner.required(key); field.text() == "") {
      field.report("must not be empty");
    }
  }
}

/// A value of the wrong type has been reported by `read_metadata`.
const boost::json::string* text_at(const boost::json::value& object, std::string_view pointer) {
  boost::json::error_code absent;
  const boost::json::value* value = object.find_pointer(pointer, absent);
  return value != nullptr ? value->if_string() : nullptr;
}

void report_once(Problems& problems, const std::string& field, std::string message) {
  if (std::ranges::find(problems, field, &Problem::field) == problems.end()) {
    problems.push_back({.field = field, .message = std::move(message)});
  }
}

void admit_order(const std::vector<std::string>& order, Problems& problems) {
  const std::string field = "spec.policy.priorities.targetOrder";
  if (order.empty() || order.size() > kMaxTargets) {
    return report_once(problems, field, fmt::format("must list 1 to {} names, not {}", kMaxTargets, order.size()));
  }
  std::set<std::string_view> names;
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (order[i].size() > kMaxNameLength) {
      report_once(problems, fmt::format("{}[{}]", field, i), quote(order[i]) + " is too long for a target's name");
    } else if (!names.insert(order[i]).second) {
      report_once(problems, fmt::format("{}[{}]", field, i), quote(order[i]) + " is listed twice");
    }
  }
}

void admit_queue(const QueueRef& queue, const std::string& field, Problems& problems) {
  if (queue.path.empty()) {
    report_once(problems, field + ".path", "must not be empty");
  }
  if (queue.partition.size() > kMaxNameLength) {
    report_once(problems, field + ".partition", quote(queue.partition) + " is too long for a partition's name");
  }
}

}  // namespace

bool is_namespace_name(std::string_view text) {
  return is_dns_subdomain(text) && text.size() <= kMaxNamespaceLength && text.find('.') == std::string_view::npos;
}

void admit_metadata(const boost::json::value& object, Problems& problems) {
  const Field root(object, problems);
  const Field metadata = root["metadata"];
  if (const auto* name = text_at(object, "/metadata/name"); name != nullptr && !is_dns_subdomain(*name)) {
    metadata["name"].report(
        fmt::format("must be 1 to {} lower-case letters, digits, dashes and dots, with a letter or "
                    "digit at each end and around each dot, not {}",
                    kMaxNameLength, quote(*name)));
  }
  if (const auto* ns = text_at(object, "/metadata/namespace");
      ns != nullptr && !ns->empty() && !is_namespace_name(*ns)) {
    metadata["namespace"].report(
        fmt::format("must be 1 to {} lower-case letters, digits and dashes, with no dash at either end, not {}",
                    kMaxNamespaceLength, quote(*ns)));
  }
  read_labels(metadata["labels"]);
  check_annotations(metadata["annotations"]);
  metadata["finalizers"].each_item([](const Field& item) {
    if (const auto name = item.text()) {
      check_key(item, *name);
    }
  });
  metadata["ownerReferences"].each_item(check_owner);
}

void admit_spec(const BalancerSpec& spec, Problems& problems) {
  if (const auto& proportions = spec.policy.proportions;
      proportions && (proportions->weights.empty() || proportions->weights.size() > kMaxTargets)) {
    report_once(problems, "spec.policy.proportions.targetProportions",
                fmt::format("must have 1 to {} weights, not {}", kMaxTargets, proportions->weights.size()));
  }
  if (spec.policy.target_order) {
    admit_order(*spec.policy.target_order, problems);
  }
  for (std::size_t i = 0; i < spec.targets.size(); ++i) {
    if (const auto& queue = spec.targets[i].queue) {
      admit_queue(*queue, fmt::format("spec.targets[{}].queue", i), problems);
    }
  }
}

}  // namespace ballast::api
