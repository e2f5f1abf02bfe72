#include <fmt/format.h>

#include <boost/json/serialize.hpp>
#include <set>

#include "api/manifest/balancer_json.h"
#include "api/text.h"
#include "cmd/simulate/scenario.h"

// The `events` of a scenario file.
namespace ballast::cmd {
namespace {

namespace json = boost::json;
using api::Duration;
using api::Field;

constexpr auto kActions = std::to_array<std::string_view>({"outage", "reclaim", "maintenance", "release", "dependency",
                                                           "quota", "refuse", "rival", "demand", "edit", "evacuate"});
constexpr auto kReleaseWords =
    std::to_array<std::string_view>({"a good", "a never-starting", "an unready", "a crash-looping"});
constexpr auto kModeWords =
    std::to_array<std::string_view>({"end of", "scheduled", "cordon for", "drain for", "drain for"});

/// RFC 7386, but that a map patches the items of a list by name.
void merge(json::value& base, const json::value& patch) {
  if (!patch.is_object()) {
    base = patch;
    return;
  }
  for (const auto& [key, change] : patch.get_object()) {
    if (json::array* items = base.if_array()) {
      const auto is_named = [name = key](const json::value& item) {
        return item.is_object() && item.get_object().contains("name") && item.at("name") == json::value(name);
      };
      auto* item = std::ranges::find_if(*items, is_named);
      item = item != items->end() ? item : &items->emplace_back(json::object{{"name", key}});
      change.is_null() ? void(items->erase(item)) : merge(*item, change);
    } else if (json::object& members = base.is_object() ? base.get_object() : base.emplace_object(); change.is_null()) {
      members.erase(key);
    } else {
      merge(members[key], change);
    }
  }
}

class IncidentReader {
 public:
  IncidentReader(const Subjects& subjects, const sim::Fleet* fleet, sim::Scenario& scenario)
      : subjects_(subjects), fleet_(fleet), scenario_(scenario) {}

  void read(const Field& event) {
    if (!event.is_object_of({"at", "for", "every", "outage", "reclaim", "maintenance", "release", "dependency", "quota",
                             "refuse", "rival", "demand", "edit", "evacuate"})) {
      return;
    }
    incident_ = {.at = read_duration(event.required("at")).value_or(Duration{}),
                 .lasts = read_period(event["for"]),
                 .every = read_period(event["every"])};
    if (std::ranges::count_if(kActions, [&](std::string_view name) { return bool(event[name]); }) != 1) {
      return event.report(fmt::format("must have exactly one of {}", fmt::join(kActions, ", ")));
    }
    read_action(event);
    check_timing(event);
    scenario_.incidents.push_back(std::move(incident_));
  }

 private:
  void read_action(const Field& event) {
    if (const Field outage = event["outage"]; outage.is_object_of({"zone", "rack", "labels", "hosts", "deleted"})) {
      const bool deleted = outage["deleted"].flag().value_or(false);
      incident_.action =
          sim::HostOutage{.hosts = read_hosts(outage, deleted ? "deletion of" : "outage of"), .deleted = deleted};
    } else if (const Field reclaim = event["reclaim"];
               reclaim.is_object_of({"zone", "rack", "labels", "hosts", "notice"})) {
      const Duration notice = read_duration(reclaim["notice"]).value_or(Duration{});
      incident_.action = sim::HostReclaim{.hosts = read_hosts(reclaim, "reclaim of"), .notice = notice};
      incident_.description += notice > Duration{} ? " after a notice of " + format_duration(notice) : "";
    } else if (const Field work = event["maintenance"];
               work.is_object_of({"zone", "rack", "labels", "hosts", "mode"})) {
      read_maintenance(work);
    } else if (const Field release = event["release"]; release.is_object_of({"balancer", "target", "pods"})) {
      read_release(release);
    } else if (const Field needed = event["dependency"]; needed.is_object_of({"balancer", "target", "spread"})) {
      incident_.action = sim::DependencyOutage{.workloads = read_workloads(needed, "dependency outage"),
                                               .spread = read_duration(needed["spread"]).value_or(Duration{})};
    } else if (const Field quota = event["quota"]; quota.is_object_of({"balancer", "target", "pods"})) {
      read_quota(quota);
    } else if (const Field refuse = event["refuse"]; refuse.is_object_of({"balancer", "target", "above"})) {
      read_refusal(refuse);
    } else if (const Field rival = event["rival"]; rival.is_object_of({"balancer", "target", "replicas", "period"})) {
      read_rival(rival);
    } else if (const Field demand = event["demand"]; demand.is_object_of({"balancer", "replicas"})) {
      read_demand(demand);
    } else if (const Field edit = event["edit"]; edit.is_object_of({"balancer", "spec"})) {
      read_edit(edit);
    } else if (const Field evacuate = event["evacuate"]; evacuate.is_object_of({"zone", "labels"})) {
      read_evacuation(evacuate);
    }
  }

  void check_timing(const Field& event) {
    const bool edits = bool(event["edit"]);
    if (incident_.at >= scenario_.duration) {
      event["at"].report("must be before the scenario ends at " + format_duration(scenario_.duration));
    } else if (edits && incident_.at < last_edit_) {
      event["at"].report("must not be before an edit that is listed earlier");
    } else if (edits && (incident_.lasts || incident_.every)) {
      event.report("an edit takes neither for nor every; undo it with another edit");
    } else if (occurrences_ <= kMaxOccurrences) {
      const Duration period = incident_.every.value_or(scenario_.duration);
      occurrences_ += (scenario_.duration - incident_.at + period - Duration(1)) / period;
      if (occurrences_ > kMaxOccurrences) {
        event.report(fmt::format("takes the scenario past its limit of {} events, counting repeats", kMaxOccurrences));
      }
    }
    last_edit_ = edits ? incident_.at : last_edit_;
  }

  sim::HostChoice read_hosts(const Field& field, std::string_view what) {
    sim::HostChoice choice{.selector = read_label_map(field["labels"]),
                           .rack = field["rack"].integer(0, kMaxSimulatedHosts),
                           .count = field["hosts"].amount(1)};
    std::vector<std::string> places;
    if (field["labels"]) {
      places.push_back(choice.selector.to_string());
    }
    if (const std::optional<std::string> zone = field["zone"].text()) {
      choice.selector.requirements.push_back(sim::zone_selector(*zone).requirements.front());
      places.push_back(zone->starts_with("zone") ? *zone : "zone " + *zone);
    }
    if (choice.rack) {
      places.push_back(fmt::format("rack {}", *choice.rack));
    }
    const std::string place = places.empty() ? "the fleet" : fmt::format("{}", fmt::join(places, ", "));
    if (fleet_ != nullptr && choice.candidates(*fleet_).empty()) {
      field.report("there is no host in " + api::quote(place) +
                   (field["zone"] ? "; use a zone of the fleet, or with no fleet a target's name" : ""));
    }
    const std::string count =
        choice.count ? choice.count->to_string() + (choice.count->percent ? " of" : " hosts in") : "";
    incident_.description = fmt::format("{} {}{}{}", what, count, count.empty() ? "" : " ", place);
    return choice;
  }

  void read_maintenance(const Field& field) {
    const auto mode = field["mode"]
                          .choice<sim::Maintenance>({"None", "Scheduled", "Cordoned", "Draining", "Drained"})
                          .value_or(sim::Maintenance::kDraining);
    const std::string what = fmt::format("{} maintenance of", kModeWords.at(static_cast<std::size_t>(mode)));
    incident_.action = sim::HostMaintenance{.hosts = read_hosts(field, what), .mode = mode};
  }

  /// Visits the Balancers that the event names, by default all of them, with their first specs.
  void each_balancer(const Field& field,
                     const std::function<void(const api::ObjectKey&, const api::BalancerSpec&)>& visit) {
    const std::optional<std::string> name = field["balancer"].text();
    std::vector<std::string_view> others;
    for (const auto& [key, spec] : scenario_.balancers) {
      if (!name || *name == key.name || *name == key.to_string()) {
        visit(key, spec);
      } else {
        others.push_back(key.name);
      }
    }
    if (name && others.size() == scenario_.balancers.size()) {
      field["balancer"].report("there is no Balancer " + api::quote(*name) + api::suggest(*name, others));
    }
    incident_.description += name ? " for " + *name : "";
  }

  /// Those of the targets that the event names, by default all of them. Sorted.
  std::vector<sim::WorkloadKey> read_workloads(const Field& field, const std::string& what) {
    const std::optional<std::string> name = field["target"].text();
    incident_.description = what + (name ? " on " + *name : "");
    std::set<sim::WorkloadKey> workloads;
    std::vector<std::string_view> known;
    each_balancer(field, [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
      for (const api::Target& target : spec.targets) {
        known.push_back(target.name);
        if (!name || target.name == name) {
          workloads.insert(controller::workload_key(key.ns, target.workload));
        }
      }
    });
    if (name && workloads.empty() && !known.empty()) {
      field["target"].report("there is no target " + api::quote(*name) + api::suggest(*name, known));
    }
    return {workloads.begin(), workloads.end()};
  }

  void read_release(const Field& field) {
    const auto health = field["pods"]
                            .choice<sim::Health>({"Healthy", "NeverStart", "Unready", "CrashLoop"})
                            .value_or(sim::Health::kCrashLoop);
    const std::string what = fmt::format("{} release", kReleaseWords.at(static_cast<std::size_t>(health)));
    incident_.action = sim::Release{.workloads = read_workloads(field, what), .health = health};
  }

  void read_quota(const Field& field) {
    sim::PodQuota quota{.pods = field.required("pods").integer().value_or(0)};
    quota.workloads = read_workloads(field, fmt::format("quota of {} pods", quota.pods));
    const auto is_taken = [this](const sim::WorkloadKey& key) { return first_quotas_.contains(key); };
    const auto taken = std::ranges::find_if(quota.workloads, is_taken);
    if (taken == quota.workloads.end()) {
      for (const sim::WorkloadKey& key : quota.workloads) {
        first_quotas_.emplace(key, scenario_.incidents.size());
      }
    } else if (const sim::Incident& first = scenario_.incidents[first_quotas_.at(*taken)];
               std::get<sim::PodQuota>(first.action).workloads != quota.workloads) {
      field.report(
          fmt::format("shares {} with the {} at {}; two quotas must cover the same workloads, or none in common",
                      taken->object.to_string(), first.description, format_duration(first.at)));
    }
    incident_.action = std::move(quota);
  }

  void read_refusal(const Field& field) {
    const std::optional<api::Replicas> above = field["above"].integer();
    const std::string what = above ? fmt::format("refusal of sizes above {}", *above) : "refusal of writes";
    incident_.action = sim::Refusal{.workloads = read_workloads(field, what),
                                    .admission = {.most = above.value_or(api::kMaxReplicas), .read_only = !above}};
  }

  void read_rival(const Field& field) {
    sim::Rival rival{.size = field.required("replicas").integer(0, kMaxSimulatedReplicas).value_or(0)};
    rival.period = read_period(field["period"]).value_or(rival.period);
    const std::string what = fmt::format("rival writing {} every {}", rival.size, format_duration(rival.period));
    incident_.action = sim::Rivalry{.workloads = read_workloads(field, what), .rival = std::move(rival)};
  }

  void read_demand(const Field& field) {
    const Field replicas = field.required("replicas");
    const api::Amount amount = replicas.amount(0, 10'000).value_or(api::Amount{});
    incident_.description = "demand of " + amount.to_string();
    sim::DemandChange demand;
    each_balancer(field, [&](const api::ObjectKey& key, const api::BalancerSpec& spec) {
      if (amount.percent && !spec.replicas) {
        replicas.report(fmt::format("cannot be a percentage, since {} has no spec.replicas", key.to_string()));
      }
      demand.totals.emplace_back(key, amount.rounded_up(spec.replicas.value_or(0)));
    });
    incident_.action = std::move(demand);
  }

  void read_evacuation(const Field& field) {
    api::EvacuationSpec spec{.targets = read_label_map(field["labels"])};
    if (const std::optional<std::string> zone = field["zone"].text()) {
      spec.targets.requirements.push_back(sim::zone_selector(*zone).requirements.front());
    }
    if (spec.targets.requirements.empty()) {
      field.report("needs a zone or labels");
    }
    incident_.description = "evacuation of " + spec.targets.to_string();
    incident_.action = std::move(spec);
  }

  void read_edit(const Field& field) {
    const Field patch = field.required("spec");
    if (!patch) {
      return;
    }
    incident_.description = fmt::format("edit {}", api::clip(json::serialize(*patch.raw()), 120));
    sim::SpecChange change;
    each_balancer(field, [&](const api::ObjectKey& key, const api::BalancerSpec& /*spec*/) {
      json::value& manifest = edited_.try_emplace(key, subjects_.manifest_of(key)).first->second;
      merge(manifest.at("spec"), *patch.raw());
      api::Balancer balancer = api::read_balancer(manifest);
      for (const api::Problem& problem : balancer.problems) {
        patch.report(fmt::format("in {}, {}: {}", key.to_string(), problem.field, problem.message), problem.severity);
      }
      for (api::Target& target : balancer.spec.targets) {
        const auto is_claimed = [&](const auto& pool) { return target.queue && target.queue->pool == pool.first; };
        target.queue = std::ranges::any_of(scenario_.pools, is_claimed) ? target.queue : std::nullopt;
      }
      balancer.spec.replicas = patch["replicas"] ? balancer.spec.replicas : std::nullopt;
      change.specs.emplace_back(key, std::move(balancer.spec));
    });
    incident_.action = std::move(change);
  }

  const Subjects& subjects_;
  const sim::Fleet* fleet_;
  sim::Scenario& scenario_;
  sim::Incident incident_;
  std::map<api::ObjectKey, json::value> edited_;
  /// The incident that first put each workload under a quota.
  std::map<sim::WorkloadKey, std::size_t> first_quotas_;
  Duration last_edit_{};
  std::int64_t occurrences_ = 0;
};

}  // namespace

void read_incidents(const Field& events, const Subjects& subjects, const sim::Fleet* fleet, sim::Scenario& scenario) {
  IncidentReader reader(subjects, fleet, scenario);
  events.each_item([&](const Field& event) { reader.read(event); });
}

}  // namespace ballast::cmd
