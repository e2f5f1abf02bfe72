#include "cmd/status/fleet.h"

#include <fmt/core.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>
#include <functional>
#include <set>
#include <utility>

#include "api/labels.h"
#include "cmd/status/view.h"
#include "controller/status/conditions.h"
#include "controller/status/explain.h"
#include "policy/history/incident.h"
#include "policy/history/trouble.h"
#include "policy/placement/place.h"

namespace ballast::cmd {
namespace {

namespace condition = controller::condition;
using api::Replicas;

constexpr auto kStandingNames = std::to_array<std::string_view>(
    {"Down", "Short", "Stalled", "Contested", "Unknown", "Covered", "Moving", "Paused", "Healthy"});

Replicas wanted_by(const api::Balancer& balancer) { return balancer.spec.replicas.value_or(0); }

Standing standing_of(const api::Balancer& balancer) {
  const api::BalancerStatus& status = balancer.status;
  const auto holds = [&](std::string_view type) {
    const api::Condition* found = api::find_condition(status.conditions, type);
    return found != nullptr && found->status;
  };
  if (!policy::is_counted(status)) {
    return holds(condition::kStalled) ? Standing::kStalled : Standing::kUnknown;
  }
  if (status.ready_replicas < wanted_by(balancer)) {
    return status.ready_replicas == 0 ? Standing::kDown : Standing::kShort;
  }
  const api::Condition* balancing = api::find_condition(status.conditions, condition::kBalancing);
  const bool obstructed = balancing != nullptr && !balancing->status && balancing->reason != "Paused";
  if (holds(condition::kStalled) || obstructed) {
    return Standing::kStalled;
  }
  if (holds(condition::kContested)) {
    return Standing::kContested;
  }
  if (std::ranges::any_of(status.targets, policy::is_in_trouble)) {
    return Standing::kCovered;
  }
  if (balancer.spec.paused) {
    return Standing::kPaused;
  }
  const bool leaving = std::ranges::any_of(status.targets, [](const auto& target) { return target.leaving > 0; });
  return leaving || (!status.conditions.empty() && !holds(condition::kReady)) ? Standing::kMoving : Standing::kHealthy;
}

void note_incident(Glance& glance) {
  const api::BalancerStatus& status = glance.balancer->status;
  const std::vector<api::TurningPoint> history = status.history.points();
  const api::Condition* ready = api::find_condition(status.conditions, condition::kReady);
  if (const auto incidents = policy::incidents_in(history); !incidents.empty() && !incidents.back().ended) {
    glance.since = history[incidents.back().points.front()].at;
    glance.lacking = glance.standing <= Standing::kShort && history.back().short_by() > 0;
  } else if (ready != nullptr && !ready->status) {
    glance.since = ready->last_transition;
  }
}

/// How many replicas of its share a short service is waiting for, before any timeout has given a cause.
Replicas awaited(const Glance& glance, const api::TargetStatus& target) {
  return glance.lacking ? std::max<Replicas>(target.desired - target.substitutes - target.ready, 0) : 0;
}

std::string note_of(const Glance& glance) {
  const api::Balancer& balancer = *glance.balancer;
  const Standing standing = glance.standing;
  const api::BalancerStatus& status = balancer.status;
  std::vector<std::string> phrases;
  const api::Condition* told = api::find_condition(
      status.conditions, standing == Standing::kContested ? condition::kContested : condition::kReady);
  // The line's own figures already say that replicas are not Ready.
  if (told != nullptr && (standing == Standing::kContested || !told->status) && told->reason != "ReplicasNotReady") {
    phrases.push_back(told->reason);
  }
  for (const api::TargetStatus& target : status.targets) {
    std::string state = target.obstacle;
    if (policy::is_in_trouble(target)) {
      state = (is_recovering(target) ? "recovering from " : "") + target.cause;
    } else if (state.empty() && awaited(glance, target) > 0) {
      state = fmt::format("{} not Ready", awaited(glance, target));
    } else if (state.empty()) {
      state = target.leaving > 0 ? "NodeLeaving" : emptying_of(target);
    }
    if (!state.empty()) {
      phrases.push_back(target.name + ": " + state);
    }
  }
  if (glance.lacking && !balancer.spec.policy.fallback) {
    phrases.emplace_back("no fallback to cover it");
  }
  if (std::string caveat = caveat_of(balancer); !caveat.empty()) {
    phrases.push_back(std::move(caveat));
  }
  return controller::join_few(phrases);
}

/// Upstream's CRD stores none, which leaves those in the spec.
const api::Labels& labels_of(const api::Balancer& balancer, const api::TargetStatus& target) {
  static const api::Labels none;
  if (target.labels) {
    return *target.labels;
  }
  const auto spec = std::ranges::find(balancer.spec.targets, target.name, &api::Target::name);
  return spec == balancer.spec.targets.end() ? none : spec->labels;
}

struct Tally {
  std::set<const api::Balancer*> balancers;
  std::map<std::string_view, std::size_t> causes;
  std::set<const api::Balancer*> troubled;
  PodCounts pods;
  Replicas substitutes = 0;
  Replicas leaving = 0;
  std::size_t emptying = 0;

  void add(const Glance& glance, const api::TargetStatus& target) {
    balancers.insert(glance.balancer);
    pods.add(target);
    substitutes += target.substitutes;
    leaving += target.leaving;
    emptying += target.drained || !target.evacuation.empty() ? 1 : 0;
    if (const bool has_cause = policy::is_in_trouble(target); has_cause || awaited(glance, target) > 0) {
      troubled.insert(glance.balancer);
      ++causes[has_cause ? std::string_view(target.cause) : "PodsLost"];
    }
  }

  std::string note() const {
    std::vector<std::string> phrases;
    phrases.reserve(causes.size());
    for (const auto& [cause, targets] : causes) {
      phrases.push_back(fmt::format("{} in {}", cause, counted(targets, "target")));
    }
    if (emptying > 0) {
      phrases.push_back(counted(emptying, "target") + " drained or evacuated");
    }
    if (leaving > 0) {
      phrases.push_back(fmt::format("{} on leaving nodes", leaving));
    }
    if (substitutes > 0) {
      phrases.push_back(counted(substitutes, "substitute"));
    }
    return controller::join_few(phrases);
  }
};

}  // namespace

std::string_view to_string(Standing standing) { return kStandingNames.at(static_cast<std::size_t>(standing)); }

void PodCounts::add(const api::TargetStatus& target) {
  desired += target.desired;
  ready += target.ready;
  starting += target.starting;
  stuck += target.failing + target.stuck;
}

std::string fraction(Replicas ready, Replicas wanted, bool in_units) {
  return fmt::format("{}/{}{}", ready, wanted, in_units ? " units" : "");
}

std::string Glance::ready_of_wanted() const {
  return fmt::format("{}/{}{}",
                     policy::is_counted(balancer->status) ? std::to_string(balancer->status.ready_replicas) : "?",
                     balancer->spec.replicas ? std::to_string(*balancer->spec.replicas) : "?",
                     policy::counts_units(balancer->spec) ? " units" : "");
}

Glance glance_at(const api::Balancer& balancer) {
  Glance glance{.balancer = &balancer, .standing = standing_of(balancer)};
  for (const api::TargetStatus& target : balancer.status.targets) {
    glance.pods.add(target);
  }
  if (glance.standing != Standing::kHealthy) {
    note_incident(glance);
  }
  glance.note = note_of(glance);
  return glance;
}

std::vector<Glance> fleet_of(const BalancerMap& balancers) {
  std::vector<Glance> fleet;
  fleet.reserve(balancers.size());
  for (const auto& [key, balancer] : balancers) {
    fleet.push_back(glance_at(balancer));
  }
  std::ranges::stable_sort(fleet, {}, [](const Glance& glance) {
    const auto ready = static_cast<double>(glance.balancer->status.ready_replicas);
    return std::pair(glance.standing, glance.standing == Standing::kShort
                                          ? ready / static_cast<double>(wanted_by(*glance.balancer))
                                          : 0);
  });
  return fleet;
}

std::string summary_of(std::span<const Glance> fleet) {
  std::map<Standing, std::size_t> counts;
  // Ready and wanted, by whether they count units.
  std::map<bool, std::pair<Replicas, Replicas>> totals;
  for (const Glance& glance : fleet) {
    const api::Balancer& balancer = *glance.balancer;
    ++counts[glance.standing];
    if (policy::is_counted(balancer.status) && wanted_by(balancer) > 0) {
      auto& [ready, wanted] = totals[policy::counts_units(balancer.spec)];
      // One service's extra replicas make up for no other's lack.
      ready += std::min(balancer.status.ready_replicas, wanted_by(balancer));
      wanted += wanted_by(balancer);
    }
  }
  std::string text = counted(fleet.size(), "Balancer");
  for (const char* separator = ":"; const auto& [standing, count] : counts) {
    text += fmt::format("{} {} {}", std::exchange(separator, ","), count,
                        boost::to_lower_copy(std::string(to_string(standing))));
  }
  for (const char* separator = "."; const auto& [in_units, total] : totals) {
    text += fmt::format("{} {} of {} {}", std::exchange(separator, " and"), total.first, total.second,
                        in_units ? "units" : "replicas");
  }
  return text + (totals.empty() ? "." : " Ready.");
}

std::vector<LabelSum> sum_by(std::span<const Glance> fleet, std::string_view key) {
  std::map<std::optional<std::string_view>, Tally> tallies;
  for (const Glance& glance : fleet) {
    for (const api::TargetStatus& target : glance.balancer->status.targets) {
      tallies[api::value_named(labels_of(*glance.balancer, target), key)].add(glance, target);
    }
  }
  std::vector<LabelSum> sums;
  sums.reserve(tallies.size());
  for (const auto& [value, tally] : tallies) {
    sums.push_back({.value = std::optional<std::string>(value),
                    .balancers = tally.balancers.size(),
                    .troubled = tally.troubled.size(),
                    .pods = tally.pods,
                    .note = tally.note()});
  }
  std::ranges::stable_sort(sums, std::greater(),
                           [](const LabelSum& sum) { return std::pair(sum.troubled, sum.value.has_value()); });
  return sums;
}

std::vector<std::string> label_keys(std::span<const Glance> fleet) {
  std::set<std::string> keys;
  for (const Glance& glance : fleet) {
    for (const api::TargetStatus& target : glance.balancer->status.targets) {
      for (const auto& [key, value] : labels_of(*glance.balancer, target)) {
        keys.insert(key);
      }
    }
  }
  return {keys.begin(), keys.end()};
}

boost::json::object to_json(const PodCounts& pods) {
  return {{"desired", pods.desired}, {"ready", pods.ready}, {"starting", pods.starting}, {"stuck", pods.stuck}};
}

boost::json::array to_json(std::span<const LabelSum> sums) {
  boost::json::array list;
  for (const LabelSum& sum : sums) {
    list.push_back({{"value", sum.value ? boost::json::value(*sum.value) : boost::json::value()},
                    {"balancers", sum.balancers},
                    {"troubled", sum.troubled},
                    {"replicas", to_json(sum.pods)},
                    {"note", sum.note}});
  }
  return list;
}

}  // namespace ballast::cmd
