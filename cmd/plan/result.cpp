#include "cmd/plan/result.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <set>

#include "cmd/term/text.h"
#include "controller/status/conditions.h"
#include "controller/status/explain.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;

std::string reason_for(const controller::Report& report, const policy::Limits& limits, std::size_t index) {
  const controller::TargetNote& note = report.survey->notes[index];
  if (note.obstacle != controller::Obstacle::kNone) {
    return fmt::format("{}: {}", to_string(note.obstacle), note.message);
  }
  if (!note.queue_reason.empty()) {
    return note.queue_message;
  }
  const policy::TargetDecision& target = report.decision->targets[index];
  std::string reason = controller::explain_reason(report.spec, *report.decision, index);
  if (target.reason == policy::Reason::kDrain) {
    return reason;
  }
  if (target.desired == limits.max) {
    return reason + "; at its maximum";
  }
  if (target.desired == limits.min && limits.min > 0) {
    return reason + "; at its minimum";
  }
  return report.spec.targets[index].standby && target.desired == 0 ? "it is a standby, and is not needed" : reason;
}

Text change_of(const TargetPlan& target) {
  if (target.operations.empty()) {
    return {"-", Colour::kDim};
  }
  return {controller::explain_operations(target.operations),
          target.to > target.from ? Colour::kGreen : Colour::kYellow};
}

Plan plan_of(const controller::Report& report) {
  const policy::Decision& decision = *report.decision;
  Plan plan{.key = report.record.balancer->metadata.key,
            .policy = report.spec.policy.name,
            .replicas = *report.spec.replicas,
            .missing = decision.placement.missing.count(),
            .overflow = decision.placement.overflow.count(),
            .unplaced = decision.unplaced.count(),
            .measure = controller::measure_of(report.spec)};
  const policy::Rules rules = policy::resolve(report.spec, plan.key);
  for (std::size_t i = 0; i < decision.targets.size(); ++i) {
    const policy::TargetView& view = report.survey->views[i];
    const policy::TargetDecision& target = decision.targets[i];
    const bool waits = view.known() && target.size != target.desired;
    plan.targets.push_back({.status = report.record.status->targets[i],
                            .placed = decision.placement.replicas[i],
                            .from = view.known() ? std::optional(view.size) : std::nullopt,
                            .to = target.size,
                            .operations = target.operations,
                            .reason = reason_for(report, rules.limits[i], i),
                            .wait = waits ? controller::explain_wait(report.spec, decision, i) : ""});
  }
  return plan;
}

/// For a spec that only its workloads show to be bad, or a stored one that an Evacuation matches.
Plan stalled_plan_of(const controller::Report& report) {
  return {.key = report.record.balancer->metadata.key,
          .policy = report.spec.policy.name,
          .replicas = report.spec.replicas.value_or(0),
          .error = api::find_condition(report.record.status->conditions, controller::condition::kStalled)->message};
}

void note_evacuee(const std::string& evacuation, const controller::Evacuee& evacuee, Plan& plan) {
  if (!evacuee.reason.empty()) {
    plan.notes.push_back(fmt::format("{} cannot empty {}: {}", evacuation, evacuee.target, evacuee.message));
  } else if (evacuee.remaining > 0) {
    plan.notes.push_back(
        fmt::format("{} moves {} out of {}", evacuation, counted(evacuee.remaining, "replica"), evacuee.target));
  }
}

}  // namespace

PlanBook::PlanBook(const Inputs& inputs) {
  for (const auto& [balancer, source] : inputs.balancers) {
    add(balancer.metadata.key);
  }
  for (const auto& [evacuation, source] : inputs.evacuations) {
    evacuations_.push_back(evacuation.metadata.key.name);
  }
}

void PlanBook::add(const api::ObjectKey& key) {
  order_.push_back(key);
  plans_[key];
}

void PlanBook::note(const controller::Report& report) {
  const api::ObjectKey& key = report.record.balancer->metadata.key;
  if (plans_.contains(key) || !evacuations_.empty()) {
    plans_[key] = report.decision != nullptr ? plan_of(report) : stalled_plan_of(report);
  }
}

void PlanBook::add_evacuees(const controller::Evacuations& evacuations) {
  std::set<api::ObjectKey> listed(order_.begin(), order_.end());
  for (const auto& [name, record] : evacuations.records()) {
    const bool is_input = std::ranges::count(evacuations_, name) > 0;
    if (is_input && record.evacuees.empty() && !record.expired) {
      print_line(stderr,
                 Text("warning: no target matches " + record.evacuation.spec.targets.to_string(), Colour::kYellow));
    }
    for (const auto& [key, evacuees] : record.evacuees) {
      if (is_input && listed.insert(key).second) {
        order_.push_back(key);
      }
      if (listed.contains(key)) {
        for (const controller::Evacuee& evacuee : evacuees) {
          note_evacuee(name, evacuee, *plans_.at(key));
        }
      }
    }
  }
}

std::vector<Plan> PlanBook::settle(controller::Controller& controller, api::Time now, Progress& progress) {
  while (controller.run() <= now) {
    progress.update([&] { return fmt::format("Planning: {} Balancers to go", controller.queue_depth()); });
  }
  add_evacuees(controller.evacuations());
  std::vector<Plan> plans;
  for (const api::ObjectKey& key : order_) {
    std::optional<Plan>& plan = plans_.at(key);
    if (!plan) {
      throw std::runtime_error("the controller reached no decision on " + key.to_string());
    }
    plans.push_back(*std::move(plan));
  }
  return plans;
}

void print_tables(const std::vector<Plan>& plans) {
  const bool coloured = takes_colour(stdout);
  for (const Plan& plan : plans) {
    fmt::print("{}{}", &plan == plans.data() ? "" : "\n", to_table(plan, coloured));
  }
}

json::value to_json(const Plan& plan) {
  json::object placement;
  json::array operations;
  json::array targets;
  for (const TargetPlan& target : plan.targets) {
    const api::TargetStatus& status = target.status;
    placement[status.name] = target.placed;
    for (const policy::Operation& operation : target.operations) {
      operations.push_back({{"target", status.name}, {"kind", to_string(operation.kind)}, {"count", operation.count}});
    }
    targets.push_back({{"name", status.name},
                       {"workload", status.workload},
                       {"ready", status.ready},
                       {"starting", status.starting},
                       {"stuck", status.stuck},
                       {"desired", status.desired},
                       {"units", status.worth.units},
                       {"group", status.group},
                       {"evacuation", status.evacuation},
                       {"reason", target.reason},
                       {"waiting", target.wait}});
  }
  return {{"namespace", plan.key.ns},
          {"name", plan.key.name},
          {"replicas", plan.replicas},
          {"placement", std::move(placement)},
          {"missing", plan.missing},
          {"overflow", plan.overflow},
          {"operations", std::move(operations)},
          {"targets", std::move(targets)},
          {"error", plan.error}};
}

std::string to_table(const Plan& plan, bool coloured) {
  Table table({"TARGET", "WORKLOAD", "NOW", "DESIRED", "CHANGE", "REASON"});
  std::vector<std::string> notes;
  for (const TargetPlan& target : plan.targets) {
    const api::TargetStatus& status = target.status;
    const Text stuck(status.stuck > 0 ? fmt::format(" ({} stuck)", status.stuck) : "", Colour::kRed);
    table.add({status.name, status.workload, target.from ? Text(*target.from) + stuck : Text("?"),
               Text(status.desired, Colour::kBold), change_of(target), target.reason});
    if (!target.wait.empty()) {
      notes.push_back(fmt::format("{} waits at {}: {}", status.name, target.to, target.wait));
    }
  }
  if (plan.missing > 0) {
    notes.push_back(
        fmt::format("missing {}: the targets' minimums add up to more than {}", plan.missing, plan.replicas));
  }
  if (plan.unplaced > 0) {
    notes.push_back(fmt::format("overflow {}: no target can take them", plan.unplaced));
  }
  notes.insert(notes.end(), plan.notes.begin(), plan.notes.end());

  const Text heading =
      Text(plan.key.to_string(), Colour::kBold) +
      fmt::format(": {} by {}", counted(plan.replicas, plan.measure.substr(0, plan.measure.size() - 1)),
                  controller::basis_of(plan.policy));
  std::string text =
      heading.render(coloured) + '\n' +
      (plan.error.empty() ? table.render(coloured, "  ")
                          : "  " + Text("InvalidSpec: " + plan.error, Colour::kRed).render(coloured) + '\n');
  for (const std::string& note : notes) {
    text += "  " + Text(note, Colour::kYellow).render(coloured) + '\n';
  }
  return text;
}

}  // namespace ballast::cmd
