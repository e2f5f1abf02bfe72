#include "api/copies.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace ballast::api {
namespace {

/// The names of the original and of each copy are the values of labels.
constexpr std::size_t kLongestName = 63;

bool is_deployment(const WorkloadRef& ref) { return ref.group() == "apps" && ref.kind == "Deployment"; }

/// Empty if `of` can be copied.
std::string why_not_copied(const BalancerSpec& spec, const std::string& of) {
  const auto original = std::ranges::find(spec.targets, of, &Target::name);
  if (original == spec.targets.end()) {
    std::vector<std::string_view> names;
    names.reserve(spec.targets.size());
    for (const Target& target : spec.targets) {
      names.emplace_back(target.name);
    }
    return quote(of) + " is no target" + suggest(of, names);
  }
  if (original->copy) {
    return quote(of) + " is itself a copy; name its original";
  }
  if (!is_deployment(original->workload)) {
    return fmt::format("only an apps/v1 Deployment can be copied, not {}", quote(original->workload.to_string()));
  }
  if (original->workload.name.size() > kLongestName) {
    return fmt::format("the name of {} has more than {} characters", quote(original->workload.to_string()),
                       kLongestName);
  }
  if (const Target* first = original_of(spec); first != &*original && first != nullptr) {
    return fmt::format("a Balancer has one original, and another target is a copy of {}", quote(first->name));
  }
  return {};
}

}  // namespace

const Target* original_of(const BalancerSpec& spec) {
  const auto copy =
      std::ranges::find_if(spec.targets, [](const Target& target) { return target.copy && !target.copy->retired; });
  if (copy == spec.targets.end()) {
    return nullptr;
  }
  const auto original = std::ranges::find(spec.targets, copy->copy->of, &Target::name);
  return original == spec.targets.end() || original->copy ? nullptr : &*original;
}

void resolve_copies(BalancerSpec& spec, Problems& problems) {
  for (std::size_t i = 0; i < spec.targets.size() && i < kMaxTargets; ++i) {
    Target& target = spec.targets[i];
    if (!target.copy || target.copy->of.empty()) {
      continue;
    }
    const auto report = [&](std::string_view field, std::string message) {
      problems.push_back({.field = fmt::format("spec.targets[{}].{}", i, field), .message = std::move(message)});
    };
    if (std::string why = why_not_copied(spec, target.copy->of); !why.empty()) {
      report("copy.of", std::move(why));
      continue;
    }
    const bool named = target.workload != WorkloadRef{};
    if (!named) {
      const Target& original = *std::ranges::find(spec.targets, target.copy->of, &Target::name);
      target.workload = deployment_ref(original.workload.name + "-" + target.name);
    }
    const std::string& name = target.workload.name;
    if (!is_deployment(target.workload)) {
      report("scaleTargetRef", "a copy is an apps/v1 Deployment, not " + quote(target.workload.to_string()));
    } else if (name.size() > kLongestName || !is_dns_subdomain(name)) {
      report(named ? "scaleTargetRef.name" : "name",
             fmt::format("the copy would be called {}, but its name must be at most {} lower-case letters, digits, "
                         "dashes and dots{}",
                         quote(name), kLongestName, named ? "" : "; rename the target, or give it a scaleTargetRef"));
    }
  }
}

}  // namespace ballast::api
