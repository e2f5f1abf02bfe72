#include "controller/sim/copies.h"

namespace ballast::sim {

using controller::Outcome;
using policy::Step;

policy::Deployment as_deployment(const WorkloadSpec& spec, const WorkloadState& state) {
  return {.hash = state.rollout.revision + 1,
          .available = static_cast<std::int32_t>(state.rollout.available),
          .generation = state.rollouts,
          .max_surge = spec.max_surge,
          .max_unavailable = spec.max_unavailable,
          .stamp = state.rollout.stamp,
          .observed = true,
          .has_old_pods = state.rolling,
          .stalled = state.rollout.stalled,
          .recreates = spec.recreate};
}

void Copies::doom(const Workload& copy, Health health) {
  fates_[{copy.id, cluster_.find(*copy.spec.original)->revisions.back().id + 1}] = health;
}

controller::WriteResult Copies::apply(const controller::CopyWrite& write) {
  Workload& copy = *cluster_.find({.object = write.copy.key, .type = {.group = "apps", .kind = "Deployment"}});
  const Workload& original = *cluster_.find(*copy.spec.original);
  const Step& step = write.step;
  const bool copy_changed = step.kind == Step::kMake ? copy.exists(copy.state)
                                                     : !copy.exists(copy.state) ||
                                                           write.copy.resource_version != std::to_string(copy.version);
  if (copy_changed || (step.kind != Step::kDelete && write.original.generation != original.state.rollouts)) {
    return {.outcome = Outcome::kConflict};
  }
  on_write.tell(write, copy);
  if (step.kind == Step::kDelete) {
    cluster_.stamp(copy, {});
    return {};
  }
  const bool is_release = step.kind == Step::kMake || step.kind == Step::kUpdate;
  policy::Stamp stamp =
      is_release ? policy::Stamp{.version = step.version, .excused = step.excused} : *copy.state.rollout.stamp;
  stamp.original = original.spec.key.object.name;
  stamp.owner = write.original.uid;
  stamp.balancer = write.balancer;
  // The stamp and the template are one write.
  copy.state.rollout.stamp = stamp;
  if (is_release) {
    copy.spec.max_surge = original.spec.max_surge;
    copy.spec.max_unavailable = original.spec.max_unavailable;
    give(copy, original, step.version);
  } else if (step.kind == Step::kEase) {
    copy.spec.max_surge = {};
    copy.spec.max_unavailable = {.value = step.unavailable};
    // A new generation, as any change to its spec is.
    ++copy.state.rollouts;
  }
  cluster_.stamp(copy, stamp);
  return {};
}

void Copies::give(Workload& copy, const Workload& original, policy::Version version) {
  const auto [known, fresh] = revisions_.try_emplace({copy.id, version.original, version.changes});
  if (!fresh) {
    return cluster_.roll_back(copy, known->second);
  }
  const auto fate = fates_.find({copy.id, version.original});
  const Revision& source = *std::ranges::find(original.revisions, version.original - 1, &Revision::id);
  cluster_.release(copy, fate != fates_.end() ? fate->second : source.health);
  known->second = copy.revisions.back().id;
}

}  // namespace ballast::sim
