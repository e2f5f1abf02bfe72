#include "cmd/simulate/scenario.h"

#include <fmt/core.h>

#include <charconv>
#include <set>

#include "api/file.h"
#include "cmd/simulate/labels.h"
#include "cmd/simulate/trace.h"
#include "controller/kube/yaml/yaml.h"
#include "controller/sim/cluster/cluster.h"
#include "policy/health/timeouts.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using api::Duration;
using api::Field;
using api::Replicas;

constexpr auto kUnits =
    std::to_array<std::pair<char, std::chrono::seconds>>({{'d', 24h}, {'h', 1h}, {'m', 1min}, {'s', 1s}});
constexpr Duration kStartDelay = 10s;
/// The kubelet's default limit.
constexpr Replicas kSlots = 110;

/// Visits each spec that a Balancer starts with or is given.
void each_spec(const sim::Scenario& scenario,
               const std::function<void(const api::ObjectKey&, const api::BalancerSpec&)>& visit) {
  for (const auto& [key, spec] : scenario.balancers) {
    visit(key, spec);
  }
  for (const sim::Incident& incident : scenario.incidents) {
    if (const auto* change = std::get_if<sim::SpecChange>(&incident.action)) {
      std::ranges::for_each(change->specs, [&](const auto& entry) { visit(entry.first, entry.second); });
    }
  }
}

/// The largest size that a rival gives each workload.
std::map<sim::WorkloadKey, Replicas> rivals_peaks(const sim::Scenario& scenario) {
  std::map<sim::WorkloadKey, Replicas> peaks;
  for (const sim::Incident& incident : scenario.incidents) {
    if (const auto* rivalry = std::get_if<sim::Rivalry>(&incident.action)) {
      for (const sim::WorkloadKey& key : rivalry->workloads) {
        peaks[key] = std::max(peaks[key], rivalry->rival.size);
      }
    }
  }
  return peaks;
}

/// The most that each Balancer's workloads may be asked for.
std::map<api::ObjectKey, Replicas> peaks_of(const sim::Scenario& scenario, const Subjects& subjects) {
  std::map<api::ObjectKey, Replicas> peaks;
  std::map<sim::WorkloadKey, Replicas> rivals = rivals_peaks(scenario);
  each_spec(scenario, [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
    Replicas by_target = 0;
    for (const api::Target& target : spec.targets) {
      const sim::WorkloadSpec workload = subjects.workload_for(key, spec, target);
      by_target += std::max({target.min_replicas, workload.size, rivals[workload.key]});
    }
    peaks[key] = std::max({peaks[key], spec.replicas.value_or(0), by_target});
  });
  for (const sim::Incident& incident : scenario.incidents) {
    if (const auto* demand = std::get_if<sim::DemandChange>(&incident.action)) {
      for (const auto& [key, total] : demand->totals) {
        peaks[key] = std::max(peaks[key], total);
      }
    }
  }
  return peaks;
}

/// In order of first use.
std::vector<std::string> target_names(const sim::Scenario& scenario) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  each_spec(scenario, [&](const api::ObjectKey& /*key*/, const api::BalancerSpec& spec) {
    for (const api::Target& target : spec.targets) {
      if (seen.insert(target.name).second) {
        names.push_back(target.name);
      }
    }
  });
  return names;
}

/// A zone for each target name that the trace lacks, with room for all that might be asked of it.
sim::FleetSpec ample_fleet(const sim::Scenario& scenario, const std::map<api::ObjectKey, Replicas>& peaks) {
  std::map<std::string, std::map<api::ObjectKey, Replicas>> users;
  each_spec(scenario, [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
    std::ranges::for_each(spec.targets, [&](const api::Target& target) { users[target.name][key] = peaks.at(key); });
  });
  sim::FleetSpec fleet;
  for (const std::string& name : target_names(scenario)) {
    if (scenario.trace.zones.contains(name)) {
      continue;
    }
    Replicas room = 0;
    for (const auto& entry : users.at(name)) {
      room += 3 * std::min(entry.second, kMaxSimulatedReplicas);
    }
    fleet.groups.push_back({.zone = name,
                            .count = static_cast<std::size_t>(std::max<Replicas>(room / kSlots + 1, 10)),
                            .slots = kSlots,
                            .start_delay = kStartDelay});
  }
  return fleet;
}

/// Each outage lasts until it must have been covered, and each lull until the target must have been trusted again.
void take_down_each_target(sim::Scenario& scenario) {
  Duration outage = 10min;
  Duration lull = 10min;
  for (const auto& entry : scenario.balancers) {
    if (const std::optional<api::Fallback>& fallback = entry.second.policy.fallback) {
      const policy::Timeouts timeouts(*fallback);
      const Duration covered = sim::Cluster::kEvictionDelay + timeouts.unready + 2 * timeouts.pending;
      outage = std::max(outage, std::min<Duration>(covered, kMaxSimulatedTime));
      lull = std::max(lull, std::min<Duration>(6 * (timeouts.recovery + kStartDelay), kMaxSimulatedTime));
    }
  }
  scenario.duration = 1min;
  for (const std::string& name : target_names(scenario)) {
    scenario.incidents.push_back({.at = scenario.duration,
                                  .lasts = outage,
                                  .description = "outage of target " + name,
                                  .action = sim::HostOutage{{.selector = sim::zone_selector(name)}}});
    scenario.duration += outage + lull;
  }
}

sim::HostGroup read_host_group(const Field& field) {
  field.is_object_of({"zone", "count", "slots", "startDelay", "labels", "autoscaler"});
  sim::HostGroup group{
      .zone = field["zone"].text().value_or(""),
      .count = static_cast<std::size_t>(field.required("count").integer(1, kMaxSimulatedHosts).value_or(1)),
      .slots = field.required("slots").integer(0, 1000).value_or(0),
      .start_delay = read_duration(field["startDelay"]).value_or(kStartDelay)};
  for (const api::Requirement& label : read_label_map(field["labels"]).requirements) {
    group.labels.emplace_back(label.key, label.values.front());
  }
  if (const Field autoscaler = field["autoscaler"]; autoscaler.is_object_of({"delay", "initial"})) {
    group.supply_delay = read_duration(autoscaler.required("delay"));
    group.held_back =
        group.count - autoscaler["initial"].integer(0, static_cast<std::int64_t>(group.count)).value_or(0);
  }
  return group;
}

/// None if it is too large to build.
std::optional<sim::FleetSpec> read_fleet(const Field& field) {
  sim::FleetSpec fleet;
  field.is_object_of({"hostsPerRack", "hosts"});
  fleet.hosts_per_rack = field["hostsPerRack"].integer(1, kMaxSimulatedHosts).value_or(fleet.hosts_per_rack);
  std::size_t count = 0;
  const Field hosts = field.required("hosts");
  hosts.each_item([&](const Field& item) { count += fleet.groups.emplace_back(read_host_group(item)).count; });
  if (count > kMaxSimulatedHosts || fleet.groups.size() > kMaxHostGroups) {
    hosts.report(fmt::format("has {} hosts in {} groups; the limits are {} and {}", count, fleet.groups.size(),
                             kMaxSimulatedHosts, kMaxHostGroups));
    return std::nullopt;
  }
  return fleet;
}

/// What the scenario says of the targets of one name.
struct TargetTraits {
  std::optional<api::Selector> node_selector;
  Duration pull{};
  Duration warm_up{};
  std::optional<Duration> shutdown;

  void apply_to(sim::WorkloadSpec& workload, std::optional<Duration> grace) const {
    workload.node_selector = node_selector.value_or(workload.node_selector);
    workload.node_labels = node_selector ? api::Labels{} : workload.node_labels;
    workload.pull = pull;
    workload.warm_up = warm_up;
    // The kubelet kills a pod that outstays its grace.
    workload.shutdown = std::min(shutdown.value_or(grace.value_or(Duration{})), grace.value_or(Duration::max()));
  }
};

std::map<std::string, TargetTraits> read_traits(const Field& field, const std::vector<std::string>& names) {
  std::map<std::string, TargetTraits> traits;
  field.each_member([&](std::string_view name, const Field& member) {
    if (std::ranges::find(names, name) == names.end()) {
      member.report("no Balancer has this target" +
                    api::suggest(name, std::vector<std::string_view>(names.begin(), names.end())));
    }
    member.is_object_of({"nodeSelector", "pull", "warmUp", "shutdown"});
    const Field selector = member["nodeSelector"];
    traits[std::string(name)] = {.node_selector = selector ? std::optional(read_label_map(selector)) : std::nullopt,
                                 .pull = read_duration(member["pull"]).value_or(Duration{}),
                                 .warm_up = read_duration(member["warmUp"]).value_or(Duration{}),
                                 .shutdown = read_duration(member["shutdown"])};
  });
  return traits;
}

/// `root` is absent for the default scenario.
void add_workloads(const Field& root, const Subjects& subjects, sim::Scenario& scenario) {
  std::map<std::string, TargetTraits> traits = read_traits(root["targets"], target_names(scenario));
  const sim::Fleet fleet(scenario.fleet);
  const Field given = root["fleet"];
  std::set<controller::WorkloadKey> added;
  std::set<std::string> checked;
  each_spec(scenario, [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
    for (const api::Target& target : spec.targets) {
      sim::WorkloadSpec workload = subjects.workload_for(key, spec, target);
      // An original may run anywhere.
      if (!given || (workload.node_selector.requirements.empty() && !workload.in_releases)) {
        workload.node_selector = sim::zone_selector(target.name);
      }
      traits[target.name].apply_to(workload, subjects.grace_of(workload.original.value_or(workload.key)));
      // A target with no hosts is more likely a slip than a plan, and would make any result meaningless.
      const std::string needs = workload.node_selector.to_string();
      if (checked.insert(needs).second && fleet.matching(workload.node_selector).empty()) {
        given.report(
            fmt::format("has no host with {} for target {} of {}; add one, or give it a nodeSelector in targets",
                        api::quote(needs), api::quote(target.name), key.to_string()));
      }
      if (added.insert(workload.key).second) {
        scenario.workloads.push_back(std::move(workload));
      }
    }
  });
}

void check_size(const sim::Scenario& scenario, const Subjects& subjects) {
  Replicas total = 0;
  for (const auto& entry : peaks_of(scenario, subjects)) {
    total += entry.second;
  }
  if (total > kMaxSimulatedReplicas) {
    throw std::runtime_error(fmt::format("the Balancers ask for {} replicas in all; at most {} can be simulated", total,
                                         kMaxSimulatedReplicas));
  }
}

/// Adds the hosts of the trace's zones, which must have no others.
sim::FleetSpec with_traced(sim::FleetSpec fleet, const std::vector<sim::HostGroup>& traced, const Field& given) {
  for (const sim::HostGroup& group : traced) {
    if (std::ranges::count(fleet.groups, group.zone, &sim::HostGroup::zone) > 0) {
      given.report("has hosts in zone " + api::quote(group.zone) + ", whose hosts the trace supplies");
    }
    fleet.groups.push_back(group);
  }
  return fleet;
}

void fill(const Field& root, const std::filesystem::path& folder, const Subjects& subjects,
          const api::Problems& problems, sim::Scenario& scenario) {
  root.is_object_of({"duration", "fleet", "trace", "targets", "events", "watchNodes"});
  scenario.watches_nodes = root["watchNodes"].flag().value_or(true);
  const Field given = root["fleet"];
  const std::vector<std::string> names = target_names(scenario);
  const std::vector<sim::HostGroup> traced =
      read_trace(root["trace"], folder, given ? nullptr : &names, kStartDelay, scenario.trace);
  const Duration recorded = scenario.trace.length();
  const bool needs_duration = recorded == Duration{} && (!root["trace"] || !traced.empty());
  scenario.duration = read_period(needs_duration ? root.required("duration") : root["duration"])
                          .value_or(recorded > Duration{} ? recorded : kMaxSimulatedTime);
  const auto default_fleet = [&] {
    return with_traced(ample_fleet(scenario, peaks_of(scenario, subjects)), traced, given);
  };
  std::optional<sim::FleetSpec> spec = given ? read_fleet(given) : default_fleet();
  if (given && spec) {
    spec = with_traced(*spec, traced, given);
  }
  check_size(scenario, subjects);
  const std::optional<sim::Fleet> fleet(spec);
  read_incidents(root["events"], subjects, fleet ? &*fleet : nullptr, scenario);
  check_size(scenario, subjects);
  if (!root) {
    take_down_each_target(scenario);
  }
  if (!root["fleet"] && target_names(scenario).size() > kMaxHostGroups) {
    throw std::runtime_error(
        fmt::format("the targets have over {} different names, too many for a zone each; give a scenario with a fleet",
                    kMaxHostGroups));
  }
  if (spec && !api::has_errors(problems)) {
    scenario.fleet = root["fleet"] ? *spec : default_fleet();
    add_workloads(root, subjects, scenario);
    check_labels(root, scenario);
  }
}

}  // namespace

std::optional<Duration> read_duration(const Field& field) {
  const std::optional<std::string> text = field.text();
  if (!text) {
    return std::nullopt;
  }
  Duration total{};
  const char* next = text->data();
  const char* const end = next + text->size();
  for (const auto& [letter, unit] : kUnits) {
    std::uint32_t count = 0;
    if (const auto [stop, error] = std::from_chars(next, end, count); error == std::errc{} && *stop == letter) {
      total += count * unit;
      next = stop + 1;
    }
  }
  if (text->empty() || next != end || total > kMaxSimulatedTime) {
    field.report(fmt::format("must be a duration such as 90s or 1h30m, up to {}, not {}",
                             format_duration(kMaxSimulatedTime), api::quote(*text)));
    return std::nullopt;
  }
  return total;
}

std::optional<Duration> read_period(const Field& field) {
  const std::optional<Duration> period = read_duration(field);
  if (period == Duration{}) {
    field.report("must be above 0s");
    return std::nullopt;
  }
  return period;
}

std::string format_duration(Duration duration) {
  std::string text;
  std::chrono::seconds left = std::chrono::round<std::chrono::seconds>(duration);
  for (const auto& [letter, unit] : kUnits) {
    text += left >= unit ? fmt::format("{}{}", left / unit, letter) : "";
    left %= unit;
  }
  return text.empty() ? "0s" : text;
}

sim::Scenario read_scenario(const std::string& path, const Subjects& subjects, Inputs& inputs) {
  sim::Scenario scenario{.budgets = subjects.budgets};
  for (const auto& [balancer, source] : inputs.balancers) {
    scenario.balancers.emplace_back(balancer.metadata.key, balancer.spec);
  }
  for (const auto& [pool, source] : inputs.pools) {
    scenario.pools.emplace_back(pool.metadata.key.name, pool.spec);
  }
  for (const auto& [evacuation, source] : inputs.evacuations) {
    inputs.findings.push_back(source.locate(
        {"kind", "an Evacuation is not played; give the scenario an evacuate event", api::Severity::kWarning}));
  }
  std::vector<kube::Document> documents(1);
  try {
    documents = path.empty() ? documents : kube::read_yaml(api::read_file(path));
    if (documents.size() != 1) {
      throw kube::YamlError(documents.empty() ? 1 : documents[1].line_of(), "a scenario must be exactly one document");
    }
  } catch (const kube::YamlError& error) {
    inputs.findings.push_back({.file = path, .line = error.line(), .problem = {.message = error.cause()}});
    return scenario;
  }
  api::Problems problems;
  fill(Field(documents[0].value, problems), std::filesystem::path(path).parent_path(), subjects, problems, scenario);
  const Source source{.file = path, .lines = documents[0].lines};
  for (api::Problem& problem : problems) {
    inputs.findings.push_back(source.locate(std::move(problem)));
  }
  return scenario;
}

}  // namespace ballast::cmd
