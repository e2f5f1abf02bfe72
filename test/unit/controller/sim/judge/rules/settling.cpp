#include "test/unit/controller/sim/judge/rules/settling.h"

#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

using namespace std::chrono_literals;

/// The wait between restores doubles up to this, and a rival is remembered for twice as long.
constexpr auto kLongestRestoreWait = 5min;
constexpr auto kMostRestores = Settling::kWatch / kLongestRestoreWait + 1;
/// A move may begin a new fight, in which the wait doubles from 5 s.
constexpr int kQuickRestores = 6;
/// Probes go and come back every 20 minutes.
constexpr auto kMostRestWrites = 2 * (Settling::kWatch / 20min + 1);
/// Law 2 keeps a pod that shows no failure for this long.
constexpr auto kLongestProgress = 20min;
/// Probes double, so this many rounds take them to any share here.
constexpr int kProbeRounds = 6;

}  // namespace

Settling::Settling(Arena& arena) : arena_(arena) {
  arena.chronicle.on_sample.add([this](const Workload& workload, const Sample& sample) {
    if (settling_ && states_.emplace(workload.id, sample.size, sample.serving, sample.outdated).second) {
      last_novelty_ = sample.time;
    }
  });
  arena.daemon.on_scaled.add([this](const Scaling& scaling) { on_scaled(scaling); });
}

// Time for an outage to end in evictions, for a rival to be forgotten, and for each target in turn to be tried in vain
// and then probed back to its share.
Duration Settling::patience() const {
  Duration longest{};
  for (const auto& entry : arena_.balancers.all()) {
    const Terms& terms = arena_.terms_of(entry.first);
    const Timeouts timeouts = terms.timeouts.value_or(Timeouts{});
    Duration sum{};
    for (const TargetTerms& target : terms.targets) {
      const WorkloadSpec& spec = target.workload->spec;
      sum += 2 * timeouts.longest + timeouts.recovery +
             kProbeRounds * (turnover_of(zone_of(arena_.cluster.fleet(), spec), spec) + spec.min_ready);
      sum += target.queue ? arena_.chronicle.pool_of(*target.queue).now().grace : 0s;
    }
    longest = std::max(longest, sum);
  }
  return std::max<Duration>(Cluster::kEvictionDelay + 2 * kLongestRestoreWait, kLongestProgress) + longest;
}

void Settling::settle() {
  const Duration wait = patience();
  settling_ = true;
  states_.clear();
  for (last_novelty_ = arena_.agenda.now(); arena_.agenda.now() < last_novelty_ + wait;) {
    arena_.agenda.run_until(last_novelty_ + wait);
  }
  settling_ = false;
}

void Settling::watch(Rule rule, bool backed_off) {
  watching_ = rule;
  backed_off_ = backed_off;
  restores_.clear();
  rests_.clear();
  moves_.clear();
  arena_.agenda.run_for(kWatch);
  watching_.reset();
}

void Settling::on_scaled(const Scaling& scaling) {
  const Workload& workload = scaling.workload;
  if (!watching_) {
    return;
  }
  const bool only_probes = scaling.workload.serving() == scaling.serving_before;
  if (is_under_relative_budget(workload) && only_probes && !workload.rival &&
      ++rests_[workload.id] <= kMostRestWrites) {
    return;
  }
  // A rival that shrinks a custom workload may take a Ready pod, which is a new fault.
  const bool may_be_cover =
      scaling.write.to > scaling.size_before &&
      std::ranges::any_of(arena_.terms_of(scaling.write.balancer).targets, [](const TargetTerms& target) {
        return target.workload->rival && target.workload->spec.kind == Kind::kCustom;
      });
  if (!workload.rival) {
    std::vector<bool>& moves = moves_[workload.id];
    if (const bool grows = scaling.write.to > scaling.size_before; moves.empty() || moves.back() != grows) {
      moves.push_back(grows);
    }
    // Where there are several Balancers, the moves of one change what the pools grant the others.
    const bool odds_change = std::ranges::any_of(
        arena_.balancers.all(), [this](const auto& entry) { return arena_.terms_of(entry.first).weighs_risk; });
    if (may_be_cover || (odds_change && moves.size() <= 2)) {
      return;
    }
    throw Foul(*watching_, "scales {} from {} to {}", name_of(workload), scaling.size_before, scaling.write.to);
  }
  const auto most = kMostRestores + (arena_.terms_of(scaling.write.balancer).weighs_risk ? kQuickRestores : 0);
  if (backed_off_ && scaling.size_before == workload.rival->size && ++restores_[workload.id] > most) {
    throw Foul(*watching_, "restores {} with no back-off", name_of(workload));
  }
}

}  // namespace ballast::sim::judge
