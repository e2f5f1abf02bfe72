#include "test/unit/controller/sim/judge/plays/mishap.h"

#include <cmath>
#include <numeric>

#include "test/unit/controller/sim/judge/plays/draws.h"

namespace ballast::sim::judge {
namespace {

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"an outage", "a reclaim", "a drain of hosts", "a broken dependency", "a new total", "a Recreate release",
     "a release", "ill pods", "a rival", "a cordon", "a reclaim with notice", "a deletion of nodes"});

/// Shorter than any incident lasts.
constexpr std::chrono::seconds kNoticeTime{14};

}  // namespace

Mishap::Mishap(std::uint64_t seed) {
  Random random(~seed);
  const Replicas scale = 2 * draw_scale(random);
  const Names targets = draw_targets(random);
  network = draw_network(random);
  spec = draw_spec(random, kKey.name, targets, scale / 2);
  replicas = *spec.replicas;
  using enum Kind;
  kind = one_of(random, {kOutage, kOutage, kReclaim, kReclaim, kHostDrain, kDependency, kDependency, kScale, kScale,
                         kScale, kRecreate, kRelease, kRelease, kIllness, kIllness, kRival});
  watches_nodes = seed % 3 == 0;
  if (watches_nodes && random.percent(60)) {
    kind = one_of(random, {kHostDrain, kHostDrain, kCordon, kNotice, kNodeDeletion});
  }
  if (watches_nodes && random.percent(50)) {
    budget = draw_budget(random, kKey, spec);
  }
  const bool alike = random.percent(50);
  const WorkloadSpec common = draw_workload(random);
  for (const std::string& target : targets) {
    fleet.groups.push_back(draw_zone(random, target, scale));
    WorkloadSpec workload = alike ? common : draw_workload(random);
    if (kind == kRecreate || (kind == kRelease && workload.kind == sim::Kind::kCustom)) {
      workload.kind = sim::Kind::kDeployment;
      workload.recreate = kind == kRecreate;
    }
    workloads.push_back(for_target(kKey.name, target, std::move(workload)));
  }
  hit = {random.below(targets.size())};
  if (kind == kDependency || (kind != kRival && random.percent(45))) {
    hit.resize(targets.size());
    std::iota(hit.begin(), hit.end(), 0);
  }
  stagger = one_of(random, {0s, 0s, 2s, 10s});
  lasts = random.percent(90) ? std::optional(15s + random.up_to(random.percent(70) ? 4min : 15min)) : std::nullopt;
  host_percent = one_of(random, {30, 60, 100, 100});
  health = kind == kRecreate || (kind == kRelease && random.percent(25)) ? Health::kHealthy : draw_illness(random);
  rival_size = random.between(0, replicas);
  draw_circumstances(random, scale);
  if (seed >= kCheapestSeeds) {
    draw_prices(random, spec);
    // Only prices alone say what the shares of a new total would have been.
    spec.policy.shortfall_cost = kind == Kind::kScale ? 0 : spec.policy.shortfall_cost;
    // With no surge, each of this policy's moves takes `maxUnavailable` away, which is a documented limit.
    spec.strategy.max_surge.value += spec.strategy.max_surge.value == 0 ? 1 : 0;
  }
}

void Mishap::draw_circumstances(Random& random, Replicas scale) {
  if (kind == Kind::kScale) {
    replicas = random.between(random.percent(90) ? replicas + 1 : 1, scale);
    admission.most = random.percent(15) ? random.between(0, replicas) : api::kMaxReplicas;
  }
  if (kind == Kind::kDependency) {
    dependency = {.workload_stagger = stagger, .pod_stagger = one_of(random, {0s, 8s})};
    dependency.needs_running = random.percent(30) ? (replicas + 2) / 3 : 0;
  }
  const Duration slow = one_of(random, {70s, 130s, 240s});
  const std::int64_t roll = random.between(1, 100);
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    if (kind == Kind::kRecreate && roll <= 70) {
      workloads[i].shutdown = slow;
    } else if (roll <= 15) {
      workloads[i].pull = slow;
    } else if (roll <= 30) {
      workloads[i].warm_up = slow;
    } else if (roll <= 45) {
      fleet.groups[i].supply_delay = slow;
      fleet.groups[i].held_back = fleet.groups[i].count;
    }
  }
  skew = random.percent(15) ? one_of(random, {-300s, 300s}) : 0s;
  if (random.percent(12)) {
    quota = random.between(0, 3);
  }
}

std::vector<Workload*> Mishap::set_up(Arena& arena) const {
  Cluster& cluster = arena.cluster;
  api::BalancerSpec named = spec;
  std::vector<Workload*> added;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    added.push_back(&cluster.add(workloads[i]));
    named.targets[i].workload = reference_to(*added.back());
  }
  arena.balancers.apply(kKey, std::move(named));
  const Terms& terms = arena.terms_of(kKey);
  for (const TargetTerms& target : terms.targets) {
    cluster.scale(*target.workload, target.share, "owner");
  }
  for (const std::size_t i : hit) {
    cluster.set_admission(*added[i], admission);
    cluster.set_skew(cluster.fleet().matching(workloads[i].node_selector), skew);
  }
  if (budget) {
    cluster.apply_budget(*budget);
    arena.narrator.note("a budget of {} {}", budget->is_minimum ? "at least" : "at most", budget->amount.to_string());
  }
  if (quota) {
    cluster.add_quota(added, std::max(terms.total, replicas) + *quota);
  }
  arena.narrator.introduce();
  arena.narrator.note("a shared quota of {}; targets that are hit may grow to {}, and their clocks are {} s ahead",
                      quota ? added.front()->quota->limit : api::kMaxReplicas, admission.most, seconds(skew));
  return added;
}

void Mishap::strike(Arena& arena, const std::vector<Workload*>& added, bool alone) const {
  Cluster& cluster = arena.cluster;
  arena.narrator.note("{} hits {} of {} targets, {} s apart, for {} s", kKindNames.at(static_cast<std::size_t>(kind)),
                      hit.size(), added.size(), seconds(stagger), lasts ? seconds(*lasts) : INFINITY);
  if (kind == Kind::kScale) {
    arena.balancers.edit(kKey, [&](api::BalancerSpec& edited) { edited.replicas = replicas; });
    for (const TargetTerms& target : arena.terms_of(kKey).targets) {
      if (alone && !target.workload->admission.refuses(target.workload->state.size, target.share)) {
        cluster.scale(*target.workload, target.share, "owner");
      }
    }
  } else if (kind == Kind::kDependency) {
    Dependency shared = dependency;
    shared.workloads = added;
    shared.needs_running = std::min(shared.needs_running, arena.terms_of(kKey).whole);
    arena.narrator.note("readiness needs {} pods to run", shared.needs_running);
    Dependency& broken = cluster.add_dependency(std::move(shared));
    cluster.set_up(broken, false);
    arena.agenda.at(lasts ? arena.agenda.now() + *lasts : api::kNever, [&] { cluster.set_up(broken, true); });
  } else {
    for (std::size_t turn = 0; turn < hit.size(); ++turn) {
      arena.agenda.after(static_cast<int>(turn) * stagger,
                         [this, &arena, workload = added[hit[turn]], hosts = hosts_hit(cluster, *added[hit[turn]])] {
                           hit_target(arena, *workload, hosts);
                         });
    }
  }
}

/// Every host of the first pods, so that the same pods are hit however they were scheduled. Substitutes that start
/// during the incident must not widen it.
std::vector<Id> Mishap::hosts_hit(const Cluster& cluster, const Workload& workload) const {
  if (host_percent == 100) {
    return cluster.fleet().matching(workload.spec.node_selector);
  }
  std::vector<Id> hosts;
  for (const Pod* pod : std::span(workload.pods).first((workload.pods.size() * host_percent + 99) / 100)) {
    if (pod->host) {
      hosts.push_back(*pod->host);
    }
  }
  return hosts;
}

void Mishap::hit_target(Arena& arena, Workload& workload, const std::vector<Id>& hosts) const {
  Cluster& cluster = arena.cluster;
  const Time until = lasts ? arena.agenda.now() + *lasts : api::kNever;
  arena.narrator.note("it hits {}: {} hosts, or pods that are {}", name_of(workload), hosts.size(), name_of(health));
  Agenda::Task undo = [] {};
  if (kind == Kind::kOutage) {
    cluster.fail_hosts(hosts, until);
  } else if (kind == Kind::kReclaim) {
    cluster.reclaim_hosts(hosts, until);
  } else if (kind == Kind::kNodeDeletion) {
    cluster.delete_hosts(hosts, until);
  } else if (kind == Kind::kHostDrain || kind == Kind::kCordon || kind == Kind::kNotice) {
    cluster.set_maintenance(hosts, kind == Kind::kHostDrain ? Maintenance::kDraining : Maintenance::kCordoned);
    undo = [&cluster, hosts] { cluster.set_maintenance(hosts, Maintenance::kNone); };
    if (kind == Kind::kNotice) {
      arena.agenda.after(kNoticeTime, [&cluster, hosts, until] { cluster.reclaim_hosts(hosts, until); });
    }
  } else if (kind == Kind::kIllness) {
    cluster.set_health(workload, health);
    undo = [&] { cluster.set_health(workload, Health::kHealthy); };
  } else if (kind == Kind::kRival) {
    cluster.set_rival(workload, Rival{.size = rival_size});
  } else {
    cluster.release(workload, health);
    if (health != Health::kHealthy) {
      undo = [&] { cluster.roll_back(workload, 0); };
    }
  }
  arena.agenda.at(until, std::move(undo));
}

}  // namespace ballast::sim::judge
