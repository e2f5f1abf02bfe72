#include "api/validate.h"

#include <fmt/core.h>

#include <set>
#include <tuple>

namespace ballast::api {
namespace {

constexpr std::size_t kMinTargets = 1;

class Validator {
 public:
  explicit Validator(Balancer& balancer)
      : name_(balancer.metadata.key.name), spec_(balancer.spec), problems_(balancer.problems) {
    for (const Problem& problem : problems_) {
      if (problem.severity == Severity::kError) {
        unreadable_.insert(problem.field);
      }
    }
  }

  void run() {
    if (spec_.targets.size() < kMinTargets || spec_.targets.size() > kMaxTargets) {
      return report("spec.targets",
                    fmt::format("must list {} to {} targets, not {}", kMinTargets, kMaxTargets, spec_.targets.size()));
    }
    check_targets();
    if (spec_.policy.name == PolicyName::kProportional && spec_.policy.proportions) {
      check_weights(*spec_.policy.proportions);
    }
    if (spec_.policy.name == PolicyName::kPriority && spec_.policy.target_order) {
      check_order(*spec_.policy.target_order);
    }
    if (spec_.policy.name == PolicyName::kCheapest) {
      check_prices();
    }
    if (spec_.spare.survives == Spare::Survives::kLargestGroup && spec_.policy.group_by.empty()) {
      report("spec.spare", "LargestGroup needs policy.groupBy");
    }
    if (spec_.strategy.max_surge.value == 0 && spec_.strategy.max_unavailable.value == 0) {
      report("spec.strategy", "maxSurge and maxUnavailable are both 0, so no replica could ever move");
    }
  }

 private:
  void check_targets() {
    std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::string_view> workloads;
    for (const Target& target : spec_.targets) {
      const auto at = [&, index = names_.size()](std::string_view key) {
        return fmt::format("spec.targets[{}].{}", index, key);
      };
      if (is_target(target.name)) {
        report(at("name"), quote(target.name) + " names two targets");
      }
      names_.push_back(target.name);

      const WorkloadRef& ref = target.workload;
      const auto [first, fresh] = workloads.try_emplace({ref.group(), ref.kind, ref.name}, target.name);
      if (!fresh && !ref.name.empty()) {
        report(at("scaleTargetRef"), quote(ref.to_string()) + " is already the workload of " + quote(first->second));
      }
      if (ref.group() == kGroup && ref.kind == "Balancer" && ref.name == name_) {
        report(at("scaleTargetRef"), quote(ref.to_string()) + " is this Balancer, which cannot be its own target");
      }
      if (ref.name == "." || ref.name == ".." || ref.name.find_first_of("/%") != std::string::npos) {
        report(at("scaleTargetRef.name"), quote(ref.name) + " cannot be the name of an object");
      }
      if (target.min_replicas > target.max_replicas) {
        report(at("minReplicas"), fmt::format("{} is above maxReplicas, {}", target.min_replicas, target.max_replicas));
      }
      if (target.min_percent > target.max_percent.value_or(100)) {
        report(at("minPercent"), fmt::format("{} is above maxPercent, {}", target.min_percent, *target.max_percent));
      }
    }
  }

  void check_weights(const Proportions& proportions) {
    const std::string field = "spec.policy.proportions.targetProportions";
    std::vector<std::string_view> unweighted;
    bool any_takes_replicas = false;
    for (const Target& target : spec_.targets) {
      const auto weight = proportions.weights.find(target.name);
      if (weight == proportions.weights.end() && !target.standby) {
        unweighted.push_back(target.name);
      }
      any_takes_replicas |= weight != proportions.weights.end() && weight->second > 0;
    }
    bool mistyped = false;
    for (const auto& [name, weight] : proportions.weights) {
      if (is_target(name)) {
        continue;
      }
      const std::string at = fmt::format("{}.{}", field, name);
      mistyped = !unweighted.empty();
      if (mistyped) {
        report(at, fmt::format("{} is no target, and target {} has no weight{}", quote(name), quote(unweighted.front()),
                               suggest(name, unweighted)));
      } else {
        report(at, quote(name) + " is no target, so its weight is ignored", Severity::kWarning);
      }
    }
    if (!any_takes_replicas && !mistyped) {
      report(field, "every target's weight is 0; at least one must be above 0");
    }
  }

  void check_prices() {
    if (spec_.targets.size() > kMaxCheapestTargets) {
      report("spec.targets", fmt::format("the cheapest policy takes at most {} targets, not {}", kMaxCheapestTargets,
                                         spec_.targets.size()));
    }
    if (!spec_.policy.group_by.empty()) {
      report("spec.policy.groupBy", "the cheapest policy takes no groups; it learns which targets fail together");
    }
    for (std::size_t i = 0; i < spec_.targets.size(); ++i) {
      if (!spec_.targets[i].cost) {
        report(fmt::format("spec.targets[{}].cost", i), "the cheapest policy needs a cost for every target");
      }
    }
  }

  void check_order(const std::vector<std::string>& order) {
    const std::string field = "spec.policy.priorities.targetOrder";
    if (order.empty() || order.size() > kMaxTargets) {
      return report(field, fmt::format("must list 1 to {} names, not {}", kMaxTargets, order.size()));
    }
    for (auto name = order.begin(); name != order.end(); ++name) {
      const auto at = [&] { return fmt::format("{}[{}]", field, name - order.begin()); };
      if (!is_target(*name)) {
        report(at(), quote(*name) + " is no target" + suggest(*name, names_));
      } else if (std::find(order.begin(), name, *name) != name) {
        report(at(), quote(*name) + " is listed twice");
      }
    }
  }

  bool is_target(std::string_view name) const { return std::ranges::find(names_, name) != names_.end(); }

  void report(std::string field, std::string message, Severity severity = Severity::kError) {
    if (!unreadable_.contains(field) && !unreadable_.contains("spec")) {
      problems_.push_back({.field = std::move(field), .message = std::move(message), .severity = severity});
    }
  }

  std::string_view name_;
  const BalancerSpec& spec_;
  Problems& problems_;
  std::set<std::string> unreadable_;
  std::vector<std::string_view> names_;
};

}  // namespace

void validate(Balancer& balancer) { Validator(balancer).run(); }

}  // namespace ballast::api
