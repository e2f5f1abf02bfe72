#include "controller/sim/rehearsal.h"

namespace ballast::sim {
namespace {

using namespace std::chrono_literals;

/// Quiet time costs nothing, and a long ordered StatefulSet is slow to start.
constexpr auto kSettling = 7 * 24h;
/// The cheapest policy would learn from a quiet week.
constexpr auto kSettlingWhileLearning = 1h;

Duration settling_of(const Scenario& scenario) {
  const bool learns = std::ranges::any_of(
      scenario.balancers, [](const auto& entry) { return entry.second.policy.name == api::PolicyName::kCheapest; });
  return learns ? kSettlingWhileLearning : kSettling;
}

/// What incidents have set. Where they overlap, the latest that is still in force holds.
template <typename Key, typename Value>
class Settings {
 public:
  /// `present` is what goes back into force once every incident is over.
  void set(const Key& key, const Value& present, const Value& value, Time until) {
    std::vector<std::pair<Value, Time>>& layers = layers_[key];
    if (layers.empty()) {
      layers.emplace_back(present, api::kNever);
    }
    std::erase_if(layers, [&](const auto& layer) { return layer.second <= until; });
    layers.emplace_back(value, until);
  }

  Value in_force(const Key& key, Time now) {
    std::vector<std::pair<Value, Time>>& layers = layers_.at(key);
    std::erase_if(layers, [&](const auto& layer) { return layer.second <= now; });
    return layers.back().first;
  }

 private:
  std::map<Key, std::vector<std::pair<Value, Time>>> layers_;
};

/// Carries out incidents, and arranges for their undoing.
class Actor {
 public:
  explicit Actor(Simulation& simulation) : simulation_(simulation), cluster_(simulation.cluster) {}

  void play(const Incident& incident) {
    until_ = incident.lasts ? now() + *incident.lasts : api::kNever;
    std::visit(*this, incident.action);
  }

  void operator()(const HostOutage& outage) {
    const std::vector<Id> hosts = choose(outage.hosts);
    outage.deleted ? cluster_.delete_hosts(hosts, until_) : cluster_.fail_hosts(hosts, until_);
  }

  void operator()(const HostReclaim& reclaim) {
    const std::vector<Id> hosts = choose(reclaim.hosts);
    if (reclaim.notice == Duration{}) {
      return cluster_.reclaim_hosts(hosts, until_);
    }
    const Time back = until_ == api::kNever ? until_ : until_ + reclaim.notice;
    until_ = now() + reclaim.notice;
    at_end([this, hosts, back] { cluster_.reclaim_hosts(hosts, back); });
    maintain(hosts, Maintenance::kDraining);
  }

  void operator()(const HostMaintenance& work) { maintain(choose(work.hosts), work.mode); }

  void operator()(const Release& release) {
    // A copy gets its releases through its original.
    std::map<WorkloadKey, Health> released;
    for (const WorkloadKey& key : release.workloads) {
      const std::optional<WorkloadKey>& original = cluster_.find(key)->spec.original;
      original ? void(released.try_emplace(*original, Health::kHealthy)) : void(released[key] = release.health);
    }
    for (const auto& [key, health] : released) {
      Workload& workload = *cluster_.find(key);
      const std::uint32_t before = workload.revisions.back().id;
      cluster_.release(workload, health);
      revisions_.set(workload.id, before, workload.revisions.back().id, until_);
      at_end([this, &workload] { cluster_.roll_back(workload, revisions_.in_force(workload.id, now())); });
    }
    for (const WorkloadKey& key : release.workloads) {
      if (const Workload& workload = *cluster_.find(key); workload.spec.original) {
        simulation_.daemon.copies.doom(workload, release.health);
      }
    }
  }

  void operator()(const DependencyOutage& outage) {
    for (const WorkloadKey& key : outage.workloads) {
      // Each workload has its own, since outages may overlap in only some of their workloads.
      Workload* workload = cluster_.find(key);
      if (workload->dependency == nullptr) {
        cluster_.add_dependency({.workloads = {workload}});
      }
      impose(dependencies_, key, true, false, [this, workload, spread = outage.spread](bool up) {
        if (up != workload->dependency->up) {
          workload->dependency->pod_stagger = spread;
          cluster_.set_up(*workload->dependency, up);
        }
      });
    }
  }

  void operator()(const PodQuota& quota) {
    const Workload* first = cluster_.find(quota.workloads.front());
    if (first->quota == nullptr) {
      std::vector<Workload*> members(quota.workloads.size());
      std::ranges::transform(quota.workloads, members.begin(), [this](const auto& key) { return cluster_.find(key); });
      cluster_.add_quota(std::move(members), api::kMaxReplicas);
    }
    impose(limits_, first->spec.key, api::kMaxReplicas, quota.pods,
           [this, first](Replicas limit) { cluster_.set_limit(*first->quota, limit); });
  }

  void operator()(const Refusal& refusal) {
    for (const WorkloadKey& key : refusal.workloads) {
      impose(admissions_, key, Admission{}, refusal.admission,
             [this, &key](Admission admission) { cluster_.set_admission(*cluster_.find(key), admission); });
    }
  }

  void operator()(const Rivalry& rivalry) {
    for (const WorkloadKey& key : rivalry.workloads) {
      impose(rivals_, key, {}, std::optional(rivalry.rival),
             [this, &key](const std::optional<Rival>& rival) { cluster_.set_rival(*cluster_.find(key), rival); });
    }
  }

  void operator()(const DemandChange& demand) {
    for (const auto& [key, total] : demand.totals) {
      impose(totals_, key, simulation_.balancers.at(key).spec.replicas, std::optional(total),
             [this, &balancer = key](std::optional<Replicas> replicas) {
               simulation_.balancers.edit(balancer, [&](api::BalancerSpec& spec) { spec.replicas = replicas; });
             });
    }
  }

  void operator()(const SpecChange& change) {
    for (auto [key, spec] : change.specs) {
      if (spec.replicas) {
        totals_.set(key, spec.replicas, spec.replicas, api::kNever);
      } else {
        spec.replicas = simulation_.balancers.at(key).spec.replicas;
      }
      simulation_.balancers.apply(key, std::move(spec));
    }
  }

  void operator()(const api::EvacuationSpec& spec) {
    const std::string name = "event-" + std::to_string(++evacuations_);
    simulation_.daemon.apply_evacuation(name, spec);
    at_end([this, name] { simulation_.daemon.remove_evacuation(name); });
  }

 private:
  Time now() const { return simulation_.agenda.now(); }

  /// Applies `value` now, and at the incident's end whatever is then in force.
  template <typename Key, typename Value, typename Apply>
  void impose(Settings<Key, Value>& settings, const Key& key, const Value& present, const Value& value, Apply apply) {
    settings.set(key, present, value, until_);
    apply(value);
    at_end([this, &settings, key, apply] { apply(settings.in_force(key, now())); });
  }

  void maintain(const std::vector<Id>& hosts, Maintenance mode) {
    for (const Id host : hosts) {
      impose(modes_, host, Maintenance::kNone, mode,
             [this, host](Maintenance in_force) { cluster_.set_maintenance({&host, 1}, in_force); });
    }
  }

  void at_end(Agenda::Task task) { simulation_.agenda.at(until_, std::move(task)); }

  std::vector<Id> choose(const HostChoice& choice) {
    const Fleet& fleet = cluster_.fleet();
    std::vector<Id> hosts = choice.candidates(fleet);
    if (!choice.count) {
      return hosts;
    }
    return sample(simulation_.random, hosts, choice.count->rounded_up(std::ssize(hosts)),
                  {.available_at = [&](Id id) { return fleet.host(id).available_at; }, .now = now()});
  }

  Simulation& simulation_;
  Cluster& cluster_;
  /// When the incident being played ends.
  Time until_{};
  int evacuations_ = 0;
  Settings<Id, Maintenance> modes_;
  Settings<std::size_t, std::uint32_t> revisions_;
  Settings<WorkloadKey, bool> dependencies_;
  /// By the first of a quota's workloads.
  Settings<WorkloadKey, Replicas> limits_;
  Settings<WorkloadKey, Admission> admissions_;
  Settings<WorkloadKey, std::optional<Rival>> rivals_;
  Settings<api::ObjectKey, std::optional<Replicas>> totals_;
};

std::vector<Occurrence> occurrences_in(const Scenario& scenario) {
  std::vector<Occurrence> occurrences;
  for (std::size_t i = 0; i < scenario.incidents.size(); ++i) {
    const Incident& incident = scenario.incidents[i];
    for (Duration at = incident.at; at < scenario.duration; at += incident.every.value_or(scenario.duration)) {
      occurrences.push_back({.incident = i, .at = at});
    }
  }
  std::ranges::stable_sort(occurrences, {}, &Occurrence::at);
  return occurrences;
}

}  // namespace

std::vector<Id> HostChoice::candidates(const Fleet& fleet) const {
  std::vector<Id> hosts = fleet.matching(selector);
  std::erase_if(hosts, [&](Id id) { return rack && fleet.rack_of(id) != rack; });
  return hosts;
}

Rehearsal rehearse(const Scenario& scenario, std::uint64_t seed, const std::function<void(Duration)>& on_progress) {
  Simulation simulation(scenario.fleet, seed);
  for (const WorkloadSpec& workload : scenario.workloads) {
    simulation.cluster.add(workload);
  }
  for (const auto& [key, spec] : scenario.balancers) {
    simulation.balancers.apply(key, spec);
  }
  for (const auto& [name, spec] : scenario.pools) {
    simulation.daemon.apply_pool(name, spec);
  }
  for (const controller::DisruptionBudget& budget : scenario.budgets) {
    simulation.cluster.apply_budget(budget);
  }
  simulation.daemon.watches_nodes = scenario.watches_nodes;
  Agenda& agenda = simulation.agenda;
  const Time start = agenda.now() + settling_of(scenario);
  replay(scenario.trace, start, simulation);
  simulation.daemon.on_reconciled.add(
      [&](const controller::Report& /*report*/) { on_progress(std::max(agenda.now() - start, Duration{})); });
  simulation.daemon.start();
  agenda.run_until(start);

  Scoreboard scoreboard(simulation);
  Actor actor(simulation);
  Rehearsal rehearsal{.occurrences = occurrences_in(scenario)};
  for (const Occurrence& occurrence : rehearsal.occurrences) {
    // What ends at this time ends first.
    agenda.run_until(start + occurrence.at);
    actor.play(scenario.incidents[occurrence.incident]);
    on_progress(occurrence.at);
  }
  agenda.run_until(start + scenario.duration);
  rehearsal.scores = scoreboard.finish();
  return rehearsal;
}

}  // namespace ballast::sim
