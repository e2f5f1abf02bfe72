#pragma once

#include "test/unit/controller/sim/judge/plays/arena.h"

namespace ballast::sim::judge {

/// A healthy service and one thing that happens to it, with nothing left to chance.
struct Mishap {
  enum class Kind : std::uint8_t {
    kOutage,
    kReclaim,
    kHostDrain,
    kDependency,
    kScale,
    kRecreate,
    kRelease,
    kIllness,
    kRival,
    kCordon,
    kNotice,
    kNodeDeletion,
  };

  explicit Mishap(std::uint64_t seed);

  /// Creates the Balancer, and the workloads at their shares.
  std::vector<Workload*> set_up(Arena& arena) const;
  /// `alone` scales the workloads directly, where the total changes.
  void strike(Arena& arena, const std::vector<Workload*>& workloads, bool alone) const;

  /// Whether the service may stay in trouble for good.
  bool is_endless() const {
    return kind == Kind::kRival || admission != Admission{} || (!lasts && kind != Kind::kScale);
  }

  static inline const api::ObjectKey kKey{"default", "web"};

  FleetSpec fleet;
  Network network;
  std::vector<WorkloadSpec> workloads;
  api::BalancerSpec spec;
  /// A quota that the workloads share leaves this many places beyond the total.
  std::optional<Replicas> quota;
  /// These two apply to the targets that are hit, from the start.
  Admission admission;
  Duration skew{};
  bool watches_nodes = false;
  std::optional<controller::DisruptionBudget> budget;
  /// It has no workloads here.
  Dependency dependency;

  Kind kind = Kind::kOutage;
  /// Indexes of targets, which are hit one `stagger` after another.
  std::vector<std::size_t> hit;
  Duration stagger{};
  /// None for good.
  std::optional<Duration> lasts;
  int host_percent = 100;
  Health health = Health::kHealthy;
  /// The total from then on.
  Replicas replicas = 0;
  Replicas rival_size = 0;

 private:
  void draw_circumstances(Random& random, Replicas scale);
  std::vector<Id> hosts_hit(const Cluster& cluster, const Workload& workload) const;
  void hit_target(Arena& arena, Workload& workload, const std::vector<Id>& hosts) const;
};

}  // namespace ballast::sim::judge
