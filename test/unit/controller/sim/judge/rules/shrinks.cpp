#include "test/unit/controller/sim/judge/rules/shrinks.h"

#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

/// The earliest and the latest that the daemon can date a pod's turning Ready. It has only the stamp for what happened
/// before it started.
std::pair<Time, Time> dating_of(const Daemon& daemon, const Pod& pod) {
  if (pod.since > daemon.started()) {
    return {pod.since, daemon.heard_by(pod.since)};
  }
  const Time stamp = std::chrono::floor<std::chrono::seconds>(pod.since + pod.skew);
  return {std::min(pod.since, stamp), std::max(pod.since, std::min(stamp, daemon.started()))};
}

Replicas may_have_lasted(const Simulation& simulation, const Workload& workload) {
  return std::min(workload.serving(), count_kept(workload, [&](const Pod& pod) {
                    return pod.ready() &&
                           dating_of(simulation.daemon, pod).first + workload.spec.min_ready <= simulation.agenda.now();
                  }));
}

Replicas least_guarantee(std::span<const PoolTerms> pools, const api::QueueRef& claim) {
  return lowest(pools, [&](const PoolTerms& pool) { return pool.guarantee(claim); });
}

/// Whether all that it cost lay above the claim's guarantee, where the claim already was a grace ago.
bool is_reclaim(const Landing& landing, Replicas cost) {
  const std::optional<api::QueueRef>& claim = landing.target.queue;
  if (!claim) {
    return false;
  }
  const Workload& workload = landing.workload();
  const Replicas guarantee = landing.guarantee_of(landing.target);
  const bool drops_ready_last =
      workload.spec.kind == Kind::kDeployment && highest(landing.lately(workload), &Sample::outdated) == 0;
  if (landing.to() < guarantee && (drops_ready_last || cost > landing.scaling.size_before - guarantee)) {
    return false;
  }
  const Network& network = landing.simulation.daemon.network;
  const Timeline<PoolTerms>& pool = landing.chronicle.pool_of(*claim);
  const Time begun = landing.scaling.sent - lowest(pool.all(), &PoolTerms::grace);
  const auto sizes =
      landing.chronicle.of(workload).since(begun - network.cluster_delay(), begun + network.landing_delay());
  const Replicas then = least_guarantee(pool.since(begun - network.balancer_delay, begun), *claim);
  const bool is_scaled = guarantee < least_guarantee(landing.lately(*claim), *claim);
  return highest(sizes, &Sample::size) > (is_scaled ? std::min(then, guarantee) : then);
}

std::optional<Foul> judge_floor(const Landing& landing, Replicas lasted_cost) {
  const Replicas serving = landing.terms.serving();
  Replicas lasted = 0;
  Replicas unheard_losses = 0;
  for (const TargetTerms& target : landing.terms.targets) {
    lasted += may_have_lasted(landing.simulation, *target.workload);
    unheard_losses += landing.unheard(*target.workload, &Sample::lost);
  }
  const Replicas floor = landing.terms.floor;
  const Replicas cost = landing.scaling.serving_before - landing.workload().serving();
  const Replicas known_cost = cost - landing.unheard(landing.workload(), &Sample::gained);
  const Replicas counted = lasted_cost > 0 ? lasted : serving;
  if (known_cost <= 0 || counted + unheard_losses >= floor || is_reclaim(landing, known_cost)) {
    return {};
  }
  return Foul(Rule::kFloor, "leaves {} serving, {} of them for long enough, under {}", serving, lasted, floor);
}

/// The most that the decision can have seen it serve.
Replicas seen_serving(const Landing& landing, const Workload& workload) {
  return std::min(highest(landing.lately(workload), &Sample::serving),
                  workload.serving() + landing.unheard(workload, &Sample::lost));
}

Replicas seen_missing(const Landing& landing) {
  Replicas missing = landing.terms.whole;
  for (const TargetTerms& target : landing.terms.targets) {
    missing -= seen_serving(landing, *target.workload);
  }
  return missing;
}

/// Whether the workload's last growth was Ballast's, under the spec that still holds.
bool was_asked_for(const Landing& landing) {
  const std::span<const Sample> samples = landing.chronicle.of(landing.workload()).since(landing.terms.time);
  for (std::size_t i = samples.size() - 1; i > 0; --i) {
    if (samples[i].size > samples[i - 1].size) {
      return samples[i].raised == samples[i - 1].raised;
    }
  }
  return false;
}

/// Down to which a shrink may cancel no progress. A policy that moves shares by itself could excuse anything by them,
/// so while the service is short each of its targets is held to what law 2 says of substitutes.
Replicas guarded_size(const Landing& landing) {
  const TargetTerms& target = landing.target;
  // A grant moves shares under any policy.
  if (!landing.terms.shops || landing.terms.has_claims() || seen_missing(landing) <= 0 || !was_asked_for(landing)) {
    return target.share;
  }
  const api::Fallback& fallback = *landing.simulation.balancers.at(landing.scaling.write.balancer).spec.policy.fallback;
  const Duration slow_start =
      fallback.readiness_timeout ? *fallback.readiness_timeout : landing.terms.timeouts->longest;
  const bool outlasted =
      lowest(landing.lately(landing.workload()), &Sample::unready_since) <= landing.scaling.sent - slow_start;
  return outlasted ? target.share : std::clamp(landing.terms.replicas, target.share, target.maximum);
}

std::optional<Foul> judge_harm(const Landing& landing) {
  const TargetTerms& own = landing.target;
  const Replicas missing = seen_missing(landing);
  const Replicas serving = seen_serving(landing, *own.workload);
  Replicas headroom = api::kMaxReplicas;
  for (const TargetTerms& target : landing.terms.targets) {
    headroom = std::min(headroom, lowest(landing.lately(*target.workload), &Sample::quota_headroom));
  }
  const Replicas share = own.queue ? std::min(own.share, landing.guarantee_of(own)) : own.share;
  const Replicas yielded = own.queue || headroom < missing ? landing.terms.few(own) : 0;
  // Replicas with no pod hold no quota, and would take what their own target frees. The few are counted from its pods.
  const std::span<const Sample> lately = landing.lately(landing.workload());
  const Replicas pods =
      headroom < missing ? std::min(lowest(lately.first(lately.size() - 1), &Sample::live), landing.scaling.size_before)
                         : api::kMaxReplicas;
  if (missing <= 0 || landing.to() + yielded >= std::min({share, serving + missing, pods})) {
    return {};
  }
  return Foul(Rule::kHarm, "the service lacks {}, and the target serves {} of its share of {}", missing, serving,
              share);
}

}  // namespace

Spared spared_in(const Simulation& simulation, const Scaling& scaling) {
  const Workload& workload = scaling.workload;
  const Time heard = scaling.heard.cluster;
  const auto has_lasted = [&](const Pod& pod) {
    return pod.ready() && dating_of(simulation.daemon, pod).second + workload.spec.min_ready < heard;
  };
  const auto progresses = [&](const Pod& pod) {
    return looks_progressing(pod) && pod.fate() == Health::kHealthy && !simulation.cluster.is_down(pod);
  };
  return {.lasted = std::min(workload.serving(), count_kept(workload, has_lasted)),
          .progressing = count_kept(workload, progresses),
          .unheard = count_kept(workload, [&](const Pod& pod) { return pod.changed >= heard; })};
}

std::optional<Foul> judge_shrink(const Landing& landing, const Spared& before) {
  const Spared after = spared_in(landing.simulation, landing.scaling);
  if (auto foul = judge_floor(landing, before.lasted - after.lasted)) {
    return foul;
  }
  const Replicas cancelled = before.progressing - after.progressing;
  const Replicas share = guarded_size(landing);
  if (!landing.target.queue && landing.to() < share && cancelled > before.unheard) {
    return Foul(Rule::kProgress, "cancels {} that were starting, within a share of {}", cancelled, share);
  }
  return judge_harm(landing);
}

}  // namespace ballast::sim::judge
