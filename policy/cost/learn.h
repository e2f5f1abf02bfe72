#pragma once

#include <span>
#include <vector>

#include "api/balancer.h"
#include "policy/clock.h"
#include "policy/target.h"

// What the cheapest policy learns from watching pods come and go.
namespace ballast::policy {

struct Lessons {
  /// Status stores this part.
  api::Experience experience;

  bool watched = false;
  bool out_of_room = false;
  /// As last seen: its pods that had a sound node, and when the newest that has been Ready was created.
  Replicas housed = 0;
  Time last_gain{};
  /// The pods of one loss go one by one.
  struct Loss {
    Time at{};
    Replicas of = 0;
    std::size_t calm = 0;
  } loss;
  /// Its share when the service was last whole, and the units that the Balancer needed at the last choice.
  Replicas chosen_when_whole = 0;
  Replicas needed = 0;
};

/// The pods that have a node and so are paid for, less those that are to go with it if `sound_only`.
Replicas pods_with_nodes(const TargetView& target, bool sound_only);

/// Which of Experience's counts a target is adding to.
std::size_t calm_of(const api::Experience& experience, Time now);

/// Takes in what has happened since the last pass. The spans follow `spec.targets`.
void learn(const api::BalancerSpec& spec, std::span<const TargetView> targets, std::span<Lessons> lessons,
           Clock& clock);

/// Starts a target's calm afresh.
void note_trouble(Lessons& lessons, Time now);

}  // namespace ballast::policy
