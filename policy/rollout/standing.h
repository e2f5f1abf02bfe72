#pragma once

#include <string_view>

#include "policy/clock.h"
#include "policy/rollout/deployment.h"
#include "policy/rollout/fitness.h"

// How far one Deployment has got with the template that it has.
//
//   from                      to        when
//   any                       Updating  it gets a template
//   any                       Excused   it gets one while it is hampered or serves nothing
//   Updating                  Excused   its nodes are going, or it is the original and is shut out
//   Updating                  Halted    it stalls, is stuck, or is emptied while it fails
//   Current                   Halted    it is stuck, having vouched for a release that is not over
//   Updating, Excused         Current   it has rolled the template out
//   Halted                    Current   likewise, with a pod to show for it
namespace ballast::policy {

enum class Standing : std::uint8_t { kCurrent, kUpdating, kExcused, kHalted };

std::string_view to_string(Standing standing);
/// kCurrent for a word that names none.
Standing standing_named(std::string_view name);

/// What one pass leaves the next of a Deployment. Status stores the first two.
struct Track {
  std::optional<Version> version;
  Standing standing = Standing::kCurrent;
  /// Since when its pods have vouched for the present release.
  Time vouched_at = api::kNever;
  Time stalled_since = api::kNever;
  Time hampered_since = api::kNever;
  /// Since when it has had no room, with its present template.
  Time crowded_since = api::kNever;
  /// The `maxUnavailable` that a copy is given for want of room, or the replicas that the original borrows.
  Replicas leeway = 0;
  /// As last seen, and as last seen with pods.
  bool was_hampered = false;
  bool was_failing = false;
  /// A version that it is being given, and that the cache has yet to show.
  std::optional<Version> sent;
  bool sent_excused = false;

  bool vouches() const { return vouched_at != api::kNever; }
  bool in_rollout() const { return standing == Standing::kUpdating || standing == Standing::kHalted; }
};

/// `spreading` is whether some copy has yet to be given the release.
void follow(Track& track, const Deployment& deployment, const Fitness& fitness, bool spreading, Clock& clock);

/// A target where a release has halted is asked for no more substitutes than it runs.
void bar_substitutes(const Track& track, const Observation& seen, Estimate& estimate);

}  // namespace ballast::policy
