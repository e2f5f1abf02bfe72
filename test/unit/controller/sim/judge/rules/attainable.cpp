#include "test/unit/controller/sim/judge/rules/attainable.h"

#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

struct Prospect {
  const TargetTerms* target = nullptr;
  /// What it could serve but for its quota.
  Replicas capacity = 0;
  /// Pods that will never serve and that it is not expected to get rid of.
  Replicas dead_weight = 0;
};

class Surveyor {
 public:
  Surveyor(const Simulation& simulation, const Chronicle& chronicle, const Terms& terms)
      : simulation_(simulation), cluster_(simulation.cluster), chronicle_(chronicle), terms_(terms) {
    for (const TargetTerms& target : terms.targets) {
      prospects_.push_back(prospect_of(target));
    }
  }

  Replicas total() const {
    Replicas total = 0;
    std::set<const Quota*> counted;
    for (const Prospect& prospect : prospects_) {
      const Quota* quota = prospect.target->workload->quota;
      if (quota == nullptr) {
        total += prospect.capacity;
      } else if (counted.insert(quota).second) {
        total += capacity_under(*quota);
      }
    }
    return std::min(total, terms_.replicas);
  }

 private:
  bool is_bad(const Pod& pod) const {
    return pod.host && !pod.ready() && (pod.fate() != Health::kHealthy || cluster_.is_down(pod));
  }

  /// Whether the laws expect no more of it than it serves.
  bool is_spent(const Workload& workload) const {
    const auto is_in_use_and_bad = [&](const Revision& revision) {
      return revision.health != Health::kHealthy && (revision.size > 0 || &revision == &workload.revisions.back());
    };
    if (workload.health != Health::kHealthy || std::ranges::any_of(workload.revisions, is_in_use_and_bad) ||
        (workload.dependency != nullptr && !workload.dependency->up)) {
      return true;
    }
    const Pod* newest = nullptr;
    Replicas failing = 0;
    for (const Pod* pod : workload.pods) {
      const bool blocks =
          workload.spec.kind == Kind::kOrderedStatefulSet || (workload.spec.recreate && workload.is_outdated(*pod));
      if (blocks && is_bad(*pod)) {
        return true;
      }
      failing += pod->live() && is_bad(*pod) ? 1 : 0;
      newest = pod->live() && (newest == nullptr || pod->id > newest->id) ? pod : newest;
    }
    return newest != nullptr && (failing == workload.state.live || (is_bad(*newest) && !newest->has_served));
  }

  /// The largest size that the spec, the queue and other writers leave it.
  Replicas largest_size(const TargetTerms& target) const {
    const Workload& workload = *target.workload;
    const Replicas size = workload.state.size;
    Replicas most = std::min(target.maximum, workload.rival ? workload.rival->size : api::kMaxReplicas);
    most = std::min(most, workload.admission.read_only ? size : std::max(size, workload.admission.most));
    if (target.queue) {
      const PoolTerms& pool = chronicle_.pool_of(*target.queue).now();
      const bool blocked = pool.leaf(*target.queue).stopped ||
                           std::ranges::any_of(chronicle_.neighbours_of(*target.queue), [](const TargetTerms* other) {
                             return is_obstructed(*other->workload);
                           });
      most = std::min({most, pool.guarantee(*target.queue), blocked ? size : api::kMaxReplicas});
    }
    return most;
  }

  Replicas room_for(const Workload& workload) const {
    Replicas room = 0;
    for (const Id id : cluster_.fleet().matching(workload.spec.node_selector)) {
      const Host& host = cluster_.fleet().host(id);
      const bool usable = host.available_at <= simulation_.agenda.now() && host.maintenance < Maintenance::kCordoned;
      room += usable ? cluster_.fleet().group_of(id).slots : 0;
    }
    return room;
  }

  Prospect prospect_of(const TargetTerms& target) const {
    const Workload& workload = *target.workload;
    Replicas most = largest_size(target);
    Replicas room = room_for(workload);
    Replicas bad = 0;
    for (const Pod* pod : workload.pods) {
      if (is_bad(*pod)) {
        room -= cluster_.is_down(*pod) ? 0 : 1;
        most -= pod->live() || workload.spec.has_ordinals() ? 1 : 0;
        bad += pod->live() ? 1 : 0;
      } else if (pod->live() && pod->host && !workload.keeps(*pod)) {
        // An ordered StatefulSet drops no pod while one below it is not Ready.
        --room;
      }
    }
    const bool spent = is_spent(workload);
    const Replicas capacity = std::min({most, spent ? workload.serving() : room, workload.state.ready_limit});
    return {.target = &target, .capacity = std::max<Replicas>(capacity, 0), .dead_weight = spent ? 0 : bad};
  }

  /// The places in a shared quota that a target keeps from the others though it cannot serve from them.
  Replicas withheld_by(const Prospect& prospect) const {
    const TargetTerms& target = *prospect.target;
    const Workload& workload = *target.workload;
    const Replicas spared =
        std::min(target.share, workload.serving() + terms_.whole - terms_.serving()) - terms_.few(target);
    Replicas least = std::max({harmless_size(workload), target.minimum, spared});
    if (is_obstructed(workload)) {
      least = std::max({least, workload.state.size, workload.rival ? workload.rival->size : 0});
    }
    // No shrink is sure to remove a rollout's surge, or the pods of a blocked StatefulSet.
    if (workload.state.live > workload.state.size || workload.spec.kind == Kind::kOrderedStatefulSet) {
      least = std::max(least, workload.state.live);
    }
    return std::max(least - prospect.capacity, prospect.dead_weight);
  }

  Replicas capacity_under(const Quota& quota) const {
    Replicas places = quota.limit;
    Replicas capacity = 0;
    Replicas serving = 0;
    for (const Workload* member : quota.workloads) {
      const auto prospect =
          std::ranges::find(prospects_, member, [](const Prospect& one) { return one.target->workload; });
      places -= std::ssize(member->pods) - member->state.live;
      if (prospect == prospects_.end()) {
        places -= std::max(member->state.size, member->state.live);
        continue;
      }
      places -= quota.workloads.size() == 1 ? prospect->dead_weight : withheld_by(*prospect);
      capacity += prospect->capacity;
      serving += std::min(prospect->capacity, member->serving());
    }
    return std::clamp(places, serving, capacity);
  }

  const Simulation& simulation_;
  const Cluster& cluster_;
  const Chronicle& chronicle_;
  const Terms& terms_;
  std::vector<Prospect> prospects_;
};

}  // namespace

Replicas attainable(const Simulation& simulation, const Chronicle& chronicle, const Terms& terms) {
  return Surveyor(simulation, chronicle, terms).total();
}

}  // namespace ballast::sim::judge
