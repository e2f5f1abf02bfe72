#include "policy/rollout/standing.h"

#include <array>

#include "api/names.h"

namespace ballast::policy {
namespace {

constexpr auto kStandingNames = std::to_array<std::string_view>({"Current", "Updating", "Excused", "Halted"});

/// After a rollback, a Deployment keeps its old condition until it next makes progress.
constexpr std::chrono::seconds kStaleCondition{3};
constexpr std::chrono::seconds kWatchLag{3};

Standing next_standing(Track& track, const Deployment& deployment, const Fitness& fitness, bool spreading,
                       Clock& clock) {
  const bool rolled_out =
      deployment.observed && !deployment.has_old_pods && deployment.available >= fitness.size && !fitness.failing;
  switch (track.standing) {
    case Standing::kCurrent:
      return spreading && track.vouches() && fitness.stuck && !fitness.nodes_going ? Standing::kHalted
                                                                                   : Standing::kCurrent;
    case Standing::kExcused:
      return rolled_out ? Standing::kCurrent : Standing::kExcused;
    case Standing::kHalted:
      return rolled_out && fitness.size > 0 ? Standing::kCurrent : Standing::kHalted;
    case Standing::kUpdating:
      break;
  }
  // Evacuating the zone where a release is failing must not send it on to the next.
  if (fitness.size == 0 && track.was_failing) {
    return Standing::kHalted;
  }
  if (rolled_out) {
    return Standing::kCurrent;
  }
  if (fitness.nodes_going) {
    return Standing::kExcused;
  }
  const bool stalled = deployment.stalled || (fitness.stuck && !deployment.paused);
  return clock.has_lasted(stalled, track.stalled_since, kStaleCondition) ? Standing::kHalted : Standing::kUpdating;
}

}  // namespace

std::string_view to_string(Standing standing) { return kStandingNames.at(static_cast<std::size_t>(standing)); }

Standing standing_named(std::string_view name) { return api::named<Standing>(kStandingNames, name); }

void follow(Track& track, const Deployment& deployment, const Fitness& fitness, bool spreading, Clock& clock) {
  const Standing next = next_standing(track, deployment, fitness, spreading, clock);
  if (next != track.standing) {
    const bool vouches = next == Standing::kCurrent && track.standing != Standing::kExcused && fitness.size > 0;
    track.vouched_at = vouches ? clock.now() : api::kNever;
    track.standing = next;
  }
  // A new template's pods can be seen before the template is.
  const bool hampered = fitness.hampered(track.in_rollout() || fitness.awaits_room);
  track.was_hampered = clock.has_lasted(hampered, track.hampered_since, kWatchLag);
  track.was_failing = fitness.size > 0 ? fitness.failing : track.was_failing;
}

void bar_substitutes(const Track& track, const Observation& seen, Estimate& estimate) {
  if (track.standing == Standing::kHalted) {
    estimate.ceiling = std::min({estimate.ceiling, seen.steady, seen.size});
  }
}

}  // namespace ballast::policy
