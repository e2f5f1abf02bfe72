#include "policy/rollout/room.h"

#include <algorithm>
#include <chrono>

namespace ballast::policy {
namespace {

/// No pod is given up for one that finds no node only for a moment, as while it preempts another.
constexpr std::chrono::seconds kSchedulerTime{10};

bool is_rolling(const Deployment& deployment) { return deployment.has_old_pods || !deployment.observed; }

/// Whether only the loss of an old pod would let its rollout go on.
bool is_wedged(const Member& member, const Track& track, Clock& clock) {
  const Deployment& seen = *member.deployment;
  return track.standing != Standing::kCurrent && !track.sent && seen.observed && seen.has_old_pods && !seen.paused &&
         seen.available > 0 && member.fitness.size > 0 && member.fitness.out_of_room && !member.fitness.failing &&
         Disruption(seen, member.fitness.size).unavailable == 0 &&
         (member.fitness.over_quota || clock.has_passed(track.crowded_since + kSchedulerTime));
}

/// How many more replicas may become unavailable, once the rollouts that are under way have done their worst.
Replicas slack_in(const Release& release, std::span<const std::size_t> copies, const ReleaseMemory& memory) {
  const auto assured = [&](std::size_t i) {
    const Member& member = release.members[i];
    const bool may_dip = is_rolling(*member.deployment) || memory.tracks[i].sent;
    return std::min<Replicas>(member.deployment->available,
                              member.fitness.size - (may_dip ? disruption_of(release, memory, i).unavailable : 0));
  };
  Replicas serving = assured(kOriginal);
  for (const std::size_t copy : copies) {
    serving += assured(copy);
  }
  return Disruption(*release.members[kOriginal].deployment, release.replicas).unavailable -
         std::max(release.replicas - serving, memory.tracks[kOriginal].leeway);
}

}  // namespace

Disruption disruption_of(const Release& release, const ReleaseMemory& memory, std::size_t member) {
  const Track& track = memory.tracks[member];
  const Replicas size = release.members[member].fitness.size;
  if (member == kOriginal || track.version != memory.wanted[member]) {
    return {*release.members[kOriginal].deployment, size};
  }
  Disruption own(*release.members[member].deployment, size);
  own.unavailable = std::clamp(track.leeway, own.unavailable, size);
  return own;
}

Replicas unavailable_in(const Release& release) {
  Replicas available = 0;
  for (const Member& member : release.members) {
    available +=
        member.deployment == nullptr ? 0 : std::min<Replicas>(member.deployment->available, member.fitness.size);
  }
  return std::max<Replicas>(release.replicas - available, 0);
}

void make_room(const Release& release, std::span<const std::size_t> copies, bool may_borrow, ReleaseMemory& memory,
               Clock& clock, ReleasePlan& plan) {
  const Member& original = release.members[kOriginal];
  Replicas& loan = memory.tracks[kOriginal].leeway;
  loan = is_rolling(*original.deployment) ? loan : 0;
  if (loan == 0 && may_borrow && is_wedged(original, memory.tracks[kOriginal], clock) &&
      slack_in(release, copies, memory) > 0) {
    // Replicas that have no pod free no room.
    loan = unavailable_in(release) + 1;
  }
  plan.lent = std::min(loan, Disruption(*original.deployment, release.replicas).unavailable);

  for (const std::size_t copy : copies) {
    const Member& member = release.members[copy];
    Track& track = memory.tracks[copy];
    if (track.version != memory.wanted[copy] || !is_wedged(member, track, clock)) {
      continue;
    }
    if (track.leeway == 0 && slack_in(release, copies, memory) > 0) {
      track.leeway = std::max<Replicas>(member.fitness.size - member.deployment->available, 0) + 1;
    }
    if (track.leeway > 0) {
      plan.steps.push_back({.kind = Step::kEase, .member = copy, .unavailable = track.leeway});
    }
  }
}

}  // namespace ballast::policy
