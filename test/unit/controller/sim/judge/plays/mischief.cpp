#include "test/unit/controller/sim/judge/plays/mischief.h"

#include <cmath>

namespace ballast::sim::judge {

Mischief::Mischief(Arena& arena, const std::string& app, const Names& targets, Replicas scale,
                   std::span<const api::QueueRef> claims, bool shops)
    : arena_(arena),
      cluster_(arena.cluster),
      random_(arena.random),
      narrator_(arena.narrator),
      key_{"default", app},
      scale_(scale) {
  api::BalancerSpec spec = draw_spec(random_, app, targets, scale);
  if (shops) {
    draw_prices(random_, spec);
  } else if (random_.percent(8)) {
    spec.policy.fallback.reset();
  }
  std::vector<Workload*> workloads;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    WorkloadSpec like = draw_workload(random_);
    like.size = random_.between(0, scale / 3);
    workloads.push_back(&cluster_.add(for_target(app, targets[i], std::move(like))));
    targets_.push_back({.workload = workloads.back(), .hosts = cluster_.fleet().in_zone(targets[i])});
    spec.targets[i].workload = reference_to(*workloads.back());
    spec.targets[i].queue = i < claims.size() ? std::optional(claims[i]) : std::nullopt;
  }
  if (random_.percent(35)) {
    cluster_.add_quota(workloads, api::kMaxReplicas);
  } else {
    std::ranges::for_each(workloads, [&](Workload* workload) { cluster_.add_quota({workload}, api::kMaxReplicas); });
  }
  dependency_ = &cluster_.add_dependency({.workloads = std::move(workloads),
                                          .workload_stagger = one_of(random_, {0s, 3s}),
                                          .pod_stagger = one_of(random_, {0s, 0s, 8s})});
  if (arena.daemon.watches_nodes) {
    prepare_for_nodes(spec);
  }
  arena.balancers.apply(key_, std::move(spec));
}

void Mischief::prepare_for_nodes(api::BalancerSpec& spec) {
  if (random_.percent(50)) {
    const controller::DisruptionBudget budget = draw_budget(random_, key_, spec);
    narrator_.note("{} has a budget of {} {}", key_.name, budget.is_minimum ? "at least" : "at most",
                   budget.amount.to_string());
    cluster_.apply_budget(budget);
  }
  if (spec.targets.size() > 2 && spec.policy.name != api::PolicyName::kCheapest && random_.percent(30)) {
    narrator_.note("every other target of {} is in the same group", key_.name);
    spec.policy.group_by = "group";
    for (std::size_t i = 0; i < spec.targets.size(); ++i) {
      if (!spec.targets[i].standby) {
        spec.targets[i].labels = {{"group", i % 2 == 0 ? "even" : "odd"}};
      }
    }
  }
}

void Mischief::strike() {
  const Target& target = targets_[random_.below(targets_.size())];
  const std::int64_t roll = random_.between(1, 100);
  if (arena_.daemon.watches_nodes && random_.percent(25)) {
    disrupt_nodes(target);
  } else if (roll <= 27) {
    edit([this](api::BalancerSpec& spec) { edit_spec(spec); });
  } else if (roll <= 47) {
    harm_hosts(target);
  } else if (roll <= 66) {
    harm_pods(*target.workload);
  } else if (roll <= 78) {
    obstruct(*target.workload);
  } else if (roll <= 83) {
    mislead(target);
  } else if (roll <= 86) {
    break_dependency();
  } else {
    repair(target);
  }
}

void Mischief::edit_spec(api::BalancerSpec& spec) {
  api::Target& target = spec.targets[random_.below(spec.targets.size())];
  const std::int64_t roll = random_.between(1, 100);
  if (spec.paused || roll <= 5) {
    spec.paused = !spec.paused;
  } else if (roll <= 48) {
    spec.replicas = random_.between(0, scale_);
  } else if (roll <= 68) {
    shuffle_policy(random_, spec);
  } else if (roll <= 76) {
    target.max_replicas = random_.between(3, scale_);
  } else if (roll <= 84) {
    remove_or_restore_target(spec);
  } else {
    target.drain = !target.drain;
  }
}

void Mischief::remove_or_restore_target(api::BalancerSpec& spec) {
  auto& order = spec.policy.target_order;
  if (removed_) {
    spec.targets.push_back(*std::exchange(removed_, std::nullopt));
    if (order) {
      order->push_back(spec.targets.back().name);
    } else if (spec.policy.proportions) {
      spec.policy.proportions->weights[spec.targets.back().name] = 1;
    }
  } else if (spec.targets.size() > 2 && !spec.targets.back().queue) {
    removed_ = spec.targets.back();
    spec.targets.pop_back();
    if (order) {
      std::erase(*order, removed_->name);
    } else if (spec.policy.proportions) {
      spec.policy.proportions->weights.erase(removed_->name);
    }
  }
}

void Mischief::harm_hosts(const Target& target) {
  const std::string& name = name_of(*target.workload);
  if (random_.percent(55)) {
    const auto room = static_cast<std::size_t>(random_.percent(40) ? 0 : random_.between(1, scale_ / 2));
    narrator_.note("{} has room for {}", name, room);
    set_room(cluster_, target.hosts, room);
    return;
  }
  const std::vector<Id> hosts = sample(random_, target.hosts, target.hosts.size() / one_of(random_, {5, 2, 1}));
  if (random_.percent(30)) {
    narrator_.note("{} of the {} hosts of {} are drained", hosts.size(), target.hosts.size(), name);
    cluster_.set_maintenance(hosts, Maintenance::kDraining);
  } else if (random_.percent(50)) {
    narrator_.note("{} of the {} hosts of {} fail", hosts.size(), target.hosts.size(), name);
    cluster_.fail_hosts(hosts, api::kNever);
  } else {
    const Duration lasts = random_.up_to(8min);
    narrator_.note("{} of the {} hosts of {} fail for {} s", hosts.size(), target.hosts.size(), name, seconds(lasts));
    cluster_.fail_hosts(hosts, arena_.agenda.now() + lasts);
  }
}

void Mischief::disrupt_nodes(const Target& target) {
  const std::vector<Id> hosts = sample(random_, target.hosts, target.hosts.size() / one_of(random_, {5, 2, 1}));
  const std::string which =
      fmt::format("{} of the {} hosts of {}", hosts.size(), target.hosts.size(), name_of(*target.workload));
  const std::int64_t roll = random_.between(1, 100);
  if (roll <= 25) {
    narrator_.note("{} are cordoned", which);
    cluster_.set_maintenance(hosts, Maintenance::kCordoned);
  } else if (roll <= 55) {
    narrator_.note("{} are drained", which);
    cluster_.set_maintenance(hosts, Maintenance::kDraining);
  } else if (roll <= 75) {
    const Duration notice = one_of(random_, {5s, 30s, 120s});
    narrator_.note("{} have {} s of notice", which, seconds(notice));
    cluster_.set_maintenance(hosts, Maintenance::kCordoned);
    arena_.agenda.after(notice, [this, hosts] { cluster_.delete_hosts(hosts, api::kNever); });
  } else {
    const Duration lasts = random_.up_to(8min);
    const bool for_good = random_.percent(50);
    narrator_.note("{} are deleted for {} s", which, for_good ? INFINITY : seconds(lasts));
    cluster_.delete_hosts(hosts, for_good ? api::kNever : arena_.agenda.now() + lasts);
  }
}

void Mischief::harm_pods(Workload& workload) {
  const Health health = random_.percent(8) ? Health::kFails : draw_illness(random_);
  const bool rolls = workload.spec.kind != Kind::kCustom;
  const std::int64_t roll = random_.between(1, 100);
  if (roll <= 25) {
    narrator_.note("all pods of {} are {}", name_of(workload), name_of(health));
    cluster_.set_health(workload, health);
  } else if (roll <= 60 && rolls) {
    const Health released = roll <= 45 ? health : Health::kHealthy;
    narrator_.note("{} rolls out a release that is {}", name_of(workload), name_of(released));
    cluster_.release(workload, released);
  } else if (roll <= 75) {
    narrator_.note("the unready pods of {} are deleted", name_of(workload));
    for (Pod* pod : workload.pods) {
      if (!pod->ready()) {
        cluster_.delete_pod(*pod);
      }
    }
  } else if (!workload.pods.empty()) {
    narrator_.note("a pod of {} crash-loops", name_of(workload));
    cluster_.set_health(*workload.pods[random_.below(workload.pods.size())], Health::kCrashLoop);
  }
}

void Mischief::obstruct(Workload& workload) {
  const std::string& name = name_of(workload);
  const Replicas count = random_.between(0, scale_ / 2);
  const std::int64_t roll = random_.between(1, 100);
  if (roll <= 45) {
    const bool shared = workload.quota->workloads.size() > 1;
    const Replicas limit = shared ? *arena_.balancers.at(key_).spec.replicas + random_.between(0, 4) - 1 : count;
    cluster_.set_limit(*workload.quota, std::max<Replicas>(limit, 0));
    narrator_.note("{} has a{} quota of {}", name, shared ? " shared" : "", workload.quota->limit);
  } else if (roll <= 65) {
    const Duration lasts = random_.up_to(2min);
    narrator_.note("{} cannot be read for {} s", name, seconds(lasts));
    cluster_.set_unreadable(workload, true);
    arena_.agenda.after(lasts, [this, &workload] { cluster_.set_unreadable(workload, false); });
  } else if (roll <= 78) {
    narrator_.note("{} may not grow beyond {}", name, count);
    cluster_.set_admission(workload, {.most = count});
  } else if (roll <= 84) {
    narrator_.note("{} may not be written", name);
    cluster_.set_admission(workload, {.read_only = true});
  } else {
    const Rival rival{.size = count, .period = one_of(random_, {5s, 30s, 60s})};
    narrator_.note("a rival sets {} to {} every {} s", name, count, seconds(rival.period));
    cluster_.set_rival(workload, rival);
  }
}

void Mischief::mislead(const Target& target) {
  Workload& workload = *target.workload;
  if (workload.spec.kind == Kind::kCustom && random_.percent(80)) {
    cluster_.set_ready_limit(workload, random_.between(0, scale_ / 3));
    narrator_.note("{} calls at most {} ready", name_of(workload), workload.state.ready_limit);
  } else if (random_.percent(50)) {
    const Duration skew = one_of(random_, {-300s, -20s, 20s, 300s});
    narrator_.note("the clocks of {} are {} s ahead", name_of(workload), seconds(skew));
    cluster_.set_skew(target.hosts, skew);
  } else {
    WorkloadSpec foreign{.key = workload.spec.key,
                         .size = random_.between(1, 3),
                         .labels = workload.spec.labels,
                         .node_selector = zone_selector(kElsewhere)};
    std::tie(foreign.kind, foreign.key.type) =
        one_of<std::pair<Kind, controller::GroupKind>>(random_, {{Kind::kCustom, {"batch", "Job"}},
                                                                 {Kind::kBare, {"", "Pod"}},
                                                                 {Kind::kStatefulSet, {"apps", "StatefulSet"}},
                                                                 {Kind::kDeployment, {"apps", "Deployment"}}});
    // A custom workload's pods may belong to anything that it makes, so nothing tells them from these.
    if (workload.spec.kind != Kind::kCustom && cluster_.find(foreign.key) == nullptr) {
      narrator_.note("{} pods of a {} carry the name and labels of {}", foreign.size, foreign.key.type.kind,
                     name_of(workload));
      cluster_.add(std::move(foreign));
    }
  }
}

void Mischief::break_dependency() {
  const Duration lasts = 15s + random_.up_to(5min);
  narrator_.note("the dependency of {} is down for {} s", key_.name, seconds(lasts));
  cluster_.set_up(*dependency_, false);
  arena_.agenda.after(lasts, [this] { cluster_.set_up(*dependency_, true); });
}

void Mischief::repair(const Target& target) {
  Workload& workload = *target.workload;
  narrator_.note("{} is repaired", name_of(workload));
  cluster_.set_maintenance(target.hosts, Maintenance::kNone);
  cluster_.restore_hosts(target.hosts);
  cluster_.set_limit(*workload.quota, api::kMaxReplicas);
  cluster_.set_admission(workload, {});
  cluster_.set_rival(workload, {});
  cluster_.set_ready_limit(workload, api::kMaxReplicas);
  cluster_.set_health(workload, Health::kHealthy);
  if (workload.revisions.back().health != Health::kHealthy) {
    cluster_.release(workload, Health::kHealthy);
  }
  for (Pod* pod : workload.pods) {
    pod->health = Health::kHealthy;
    // A StatefulSet does not replace a broken pod by itself.
    if (workload.spec.has_ordinals() && (pod->stage == Stage::kFailed || pod->fate() != Health::kHealthy)) {
      cluster_.delete_pod(*pod);
    }
  }
}

void Mischief::repair() {
  std::ranges::for_each(targets_, [this](const Target& target) { repair(target); });
}

void Mischief::resume() {
  edit([](api::BalancerSpec& spec) { spec.paused = false; });
}

void Mischief::undrain() {
  edit([](api::BalancerSpec& spec) {
    std::ranges::for_each(spec.targets, [](api::Target& target) { target.drain = false; });
  });
}

}  // namespace ballast::sim::judge
