#include "controller/cache/pod_history.h"

#include <algorithm>
#include <utility>

namespace ballast::controller {
namespace {

using policy::Phase;
using policy::Trouble;
using std::chrono::seconds;

/// A moment of being Ready between crashes does not restart a pod's clock.
void see_through_blips(policy::Pod& pod, const policy::Pod& before) {
  const bool was_restarting = before.trouble == Trouble::kRestarted;
  const seconds lasted = std::chrono::floor<seconds>(pod.since - before.since);
  if (pod.phase == Phase::kReady) {
    pod.troubled_for = was_restarting
                           ? static_cast<std::uint16_t>(std::clamp<std::int64_t>(lasted.count(), 1, UINT16_MAX))
                           : before.troubled_for;
  } else if (pod.trouble == Trouble::kRestarted && before.troubled_for > 0 && lasted < policy::kLongestBlip) {
    pod.since = before.since - seconds(before.troubled_for);
  }
}

}  // namespace

policy::Pod with_history(const PodRecord& record, const policy::Pod* before, bool listed, api::Time now) {
  if (record.terminating) {
    const api::Time gone = listed ? std::min(record.deleted, now + record.grace) : now + record.grace;
    const bool known = before != nullptr && before->phase == Phase::kTerminating;
    return {.since = known ? before->since : gone, .ordinal = record.pod.ordinal, .phase = Phase::kTerminating};
  }
  policy::Pod pod = record.pod;
  if (before == nullptr) {
    pod.created = listed ? std::min(pod.created, now) : now;
    pod.since = std::clamp(pod.since, pod.created, now);
    return pod;
  }
  // That a running pod was Ready is otherwise told by comparing the stamps of two clocks.
  if (pod.phase == Phase::kRunning && pod.trouble != Trouble::kRestarted &&
      (!listed || pod.trouble == Trouble::kNone)) {
    const bool was_ready = before->phase == Phase::kReady || before->trouble == Trouble::kWasReady;
    pod.trouble = was_ready ? Trouble::kWasReady : Trouble::kNone;
  }
  pod.created = before->created;
  const bool began_to_fail =
      before->trouble == Trouble::kNone && pod.phase == Phase::kRunning && pod.trouble != Trouble::kNone;
  const bool got_a_node = pod.phase == Phase::kPending && pod.has_node && !before->has_node;
  pod.since = pod.phase == before->phase && !began_to_fail && !got_a_node ? before->since : now;
  see_through_blips(pod, *before);
  return pod;
}

void set_footing(policy::Pod& pod, policy::Footing footing, api::Time now) {
  if (std::exchange(pod.footing, footing) == policy::Footing::kLost && pod.phase == Phase::kReady) {
    pod.since = now;
    pod.troubled_for = 1;
  }
}

}  // namespace ballast::controller
