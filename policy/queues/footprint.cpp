#include "policy/queues/footprint.h"

#include <algorithm>
#include <utility>

#include "policy/health/census.h"
#include "policy/pacing/shrink.h"

namespace ballast::policy {

namespace {

constexpr std::chrono::minutes kShortLife{10};

/// Whether its newest pod to have had a node has failed soon after, as one that is evicted for its disk does.
bool dies_young(const TargetView& view, Time replaced_by) {
  const Pod* newest = nullptr;
  for (const auto pods : view.pods) {
    for (const Pod& pod : pods) {
      const bool has_run = pod.phase != Phase::kPending && pod.phase != Phase::kTerminating;
      newest = has_run && (newest == nullptr || pod.created > newest->created) ? &pod : newest;
    }
  }
  return newest != nullptr && newest->phase == Phase::kFinished && newest->created + kShortLife > replaced_by;
}

}  // namespace

Footprint footprint_of(const TargetView& view, const Observation& seen) {
  Footprint result{.steady = seen.steady, .stopping = seen.stopping};
  Time newest{};
  Replicas top_place = 0;
  bool displaced = false;
  each_member(view, [&](const Pod& pod, std::int32_t place) {
    if (pod.phase == Phase::kTerminating) {
      return;
    }
    if (!result.revision || std::pair(pod.created, pod.owner) > std::pair(newest, *result.revision)) {
      newest = pod.created;
      result.revision = pod.owner;
    }
    if (pod.footing != Footing::kSound) {
      displaced = true;
    } else if (pod.phase != Phase::kPending || pod.has_node) {
      ++result.placed;
      top_place = std::max<Replicas>(top_place, place + 1);
    } else if (pod.trouble == Trouble::kUnschedulable) {
      ++result.refused;
      result.refused_since = std::min(result.refused_since, pod.created);
    }
  });
  result.starts_well =
      result.placed - seen.steady <= seen.bystanders - seen.displaced && !dies_young(view, result.refused_since);
  const bool drops_in_order = seen.victims != Victims::kAny || result.placed == view.size;
  result.can_yield = drops_in_order && std::max(top_place, smallest_size(seen, 0)) <= result.placed && !displaced &&
                     view.access == Access::kWritable && !view.refused && !view.reset_to &&
                     !view.behaviour.deletes_volumes;
  return result;
}

}  // namespace ballast::policy
