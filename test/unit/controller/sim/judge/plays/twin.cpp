#include "test/unit/controller/sim/judge/plays/twin.h"

#include "test/unit/controller/sim/judge/plays/mishap.h"
#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

using namespace std::chrono_literals;

/// Each is enough for the longest ordered StatefulSet to start one slow pod after another.
constexpr auto kPrelude = 12h;
constexpr auto kAftermath = 24h;
constexpr auto kDebounce = 25ms;

struct Fate {
  /// From the incident until it was whole for good, or until the end.
  Duration whole_after{};
  Duration replica_time_short{};
  /// Whether a drain was still waiting at the end.
  bool draining = false;
};

/// Keeps the score from the incident on.
class Tally {
 public:
  explicit Tally(Arena& arena) : agenda_(arena.agenda), terms_(arena.terms_of(Mishap::kKey)) {
    arena.chronicle.on_sample.add([this](const Workload& /*workload*/, const Sample& /*sample*/) { update(); });
    update();
  }
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;

  const Fate& update() {
    const Duration passed = agenda_.now() - std::exchange(updated_, agenda_.now());
    if (missing_ > 0 && passed > Duration{}) {
      fate_ = {.whole_after = updated_ - start_, .replica_time_short = fate_.replica_time_short + missing_ * passed};
    }
    missing_ = terms_.whole - terms_.serving();
    return fate_;
  }

 private:
  const Agenda& agenda_;
  const Terms& terms_;
  Time start_ = agenda_.now();
  Time updated_ = start_;
  Replicas missing_ = 0;
  Fate fate_;
};

/// What Ballast cannot help losing: the time to hear of a new total and to write it, and the restart of the few
/// replicas that gave way under a quota or lost the race for it, which takes a timeout to notice.
Fate slack_for(const Mishap& mishap, const Terms& terms) {
  const Network& network = mishap.network;
  const Duration lag = std::max(network.cluster_delay(), network.balancer_delay) + kDebounce + network.landing_delay();
  Fate slack{.whole_after = lag, .replica_time_short = terms.replicas * lag};
  for (std::size_t i = 0; mishap.quota && i < terms.targets.size(); ++i) {
    const Duration turnover = lag + terms.timeouts->shortest + turnover_of(mishap.fleet.groups[i], mishap.workloads[i]);
    slack.whole_after = std::max(slack.whole_after, turnover);
    slack.replica_time_short += terms.few(terms.targets[i]) * turnover;
  }
  return slack;
}

Fate play(const Mishap& mishap, Arena& arena, bool alone) try {
  arena.narrator.note("{}", alone ? "LEFT ALONE" : "WITH BALLAST");
  arena.daemon.network = mishap.network;
  arena.daemon.watches_nodes = mishap.watches_nodes;
  const std::vector<Workload*> workloads = mishap.set_up(arena);
  // Where risk is weighed, the shares are whatever Ballast had chosen before the incident.
  const bool chooses = arena.terms_of(Mishap::kKey).weighs_risk;
  arena.agenda.run_for(chooses ? 0h : kPrelude);
  if (!alone || chooses) {
    arena.daemon.start();
  }
  arena.agenda.run_for((chooses ? kPrelude : 0h) + 1h);
  if (alone && chooses) {
    arena.daemon.stop();
  }
  arena.narrator.show_cluster();
  mishap.strike(arena, workloads, alone);
  Tally tally(arena);
  // Against what never ends, an hour shows as much as a day.
  arena.agenda.run_for(mishap.is_endless() ? 1h : kAftermath);
  arena.narrator.show_cluster();
  Fate fate = tally.update();
  fate.draining = std::ranges::any_of(workloads, [&](const Workload* workload) {
    return count_kept(*workload, [&](const Pod& pod) {
             return pod.host && arena.cluster.fleet().host(*pod.host).maintenance == Maintenance::kDraining;
           }) > 0;
  });
  return fate;
} catch (const Foul&) {
  arena.narrator.show_cluster();
  throw;
}

void compare(const Fate& alone, const Fate& helped, const Fate& slack) {
  if (helped.draining && !alone.draining) {
    throw Foul(Rule::kUndrained, "a pod has yet to be evicted");
  }
  if (helped.whole_after > alone.whole_after + slack.whole_after) {
    throw Foul(Rule::kLater, "whole after {} s, and after {} s when left alone", seconds(helped.whole_after),
               seconds(alone.whole_after));
  }
  if (helped.replica_time_short > alone.replica_time_short + slack.replica_time_short) {
    throw Foul(Rule::kShorter, "short for {} replica-seconds, and for {} when left alone",
               seconds(helped.replica_time_short), seconds(alone.replica_time_short));
  }
}

}  // namespace

std::optional<Foul> play_twins(std::uint64_t seed, std::ostream* trace) try {
  const Mishap mishap(seed);
  Arena first(mishap.fleet, seed, Crd::kBallast, trace);
  const Fate alone = play(mishap, first, /*alone=*/true);
  Arena second(mishap.fleet, seed, Crd::kBallast, trace);
  const Fate helped = play(mishap, second, /*alone=*/false);
  compare(alone, helped, slack_for(mishap, second.terms_of(Mishap::kKey)));
  return {};
} catch (const Foul& foul) {
  return foul;
}

}  // namespace ballast::sim::judge
