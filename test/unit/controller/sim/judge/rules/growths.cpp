#include "test/unit/controller/sim/judge/rules/growths.h"

#include "test/unit/controller/sim/judge/record/census.h"

namespace ballast::sim::judge {
namespace {

/// The API server rounds stamps down to this.
constexpr std::chrono::seconds kStampGrain{1};

/// Only silence shows that a rival has gone.
constexpr std::chrono::minutes kRivalMemory{10};

/// If a target has been in trouble and has not since been calm for the recovery time, the fewest that it has served in
/// that spell. All that it has beyond those is stuck or a probe.
std::optional<Replicas> low_point(const Landing& landing, const Workload& workload) {
  const Daemon& daemon = landing.simulation.daemon;
  const Duration lag = daemon.network.cluster_delay() + daemon.network.landing_delay() + kStampGrain;
  const Deafness& deaf = landing.chronicle.deafness;
  const Timeline<Terms>& specs = landing.chronicle.of(landing.scaling.write.balancer);
  const Timeouts timeouts = landing.terms.timeouts.value_or(Timeouts{.shortest = Duration::max()});
  const std::span<const Sample> samples = landing.chronicle.of(workload).all();
  std::optional<Replicas> low;
  Time lacking_since = api::kNever;
  Time served_since = api::kNever;
  Time calm_since = api::kNever;
  Time contested_until{};
  Time hurried_until{};
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    const Time end = i + 1 < samples.size() ? samples[i + 1].time : landing.simulation.agenda.now();
    const Replicas share = highest(specs.since(sample.time, end), [&](const Terms& terms) {
      return terms.find(workload) == nullptr ? 0 : terms.find(workload)->largest_share;
    });
    const bool lacks = sample.serving < sample.size ||
                       (sample.unwritten && (low || lacking_since != api::kNever || sample.serving < share));
    const bool calm = !lacks && !sample.obstructed && !sample.displaced && sample.serving >= share;
    contested_until = sample.contested ? end + kRivalMemory : contested_until;
    // A replica that served for too short a time to be heard of is still on its old clock.
    served_since = lacks ? api::kNever : std::min(served_since, sample.time);
    const bool heard = !lacks && end > deaf.after_listening(served_since, lag);
    lacking_since = lacks ? std::min(lacking_since, sample.time) : (heard ? api::kNever : lacking_since);
    calm_since = calm ? std::min(calm_since, sample.time) : api::kNever;
    // A replacement for a displaced pod has no timeout.
    hurried_until = sample.displaced ? end + timeouts.vacancy + lag : hurried_until;
    const bool is_hurried = landing.terms.timeouts && sample.time <= hurried_until;
    const bool is_late =
        lacks && (is_hurried || end - std::min(lacking_since, sample.unready_since) + lag >= timeouts.shortest);
    if (low || sample.obstructed || sample.misdated || is_late) {
      low = std::min(low.value_or(sample.serving), sample.serving);
    }
    // A restart or a broken watch delays the daemon's count of calm time.
    if (calm && std::min(end, landing.scaling.heard.cluster) >
                    deaf.after_listening(std::max(calm_since, contested_until), timeouts.recovery + lag)) {
      low.reset();
    }
  }
  return low;
}

bool was_obstructed(const Landing& landing, const Workload& workload) {
  return highest(landing.lately(workload), &Sample::obstructed) ||
         highest(landing.chronicle.of(workload).since(landing.scaling.heard.cluster - kRivalMemory),
                 &Sample::contested);
}

/// A write to a target that has since left the spec is not to blame for what the others were given in its place.
Replicas size_when_decided(const Landing& landing, const TargetTerms& target) {
  const Replicas size = target.workload->state.size;
  const bool has_left = landing.chronicle.of(landing.scaling.write.balancer).now().find(landing.workload()) == nullptr;
  return has_left && &target != &landing.target ? std::min(size, landing.lately(*target.workload).front().size) : size;
}

std::optional<Foul> judge_surge(const Landing& landing) {
  const Terms& terms = landing.terms;
  Replicas held = 0;
  for (const TargetTerms& target : terms.targets) {
    held += size_when_decided(landing, target);
  }
  if (held <= terms.total + terms.surge || low_point(landing, landing.workload())) {
    return {};
  }
  for (const TargetTerms& target : terms.targets) {
    const Replicas size = size_when_decided(landing, target);
    held -=
        size - (was_obstructed(landing, *target.workload) ? 0 : low_point(landing, *target.workload).value_or(size));
  }
  if (held <= terms.total + terms.surge) {
    return {};
  }
  return Foul(Rule::kSurge, "holds {} for {}, with a surge of {}", held, terms.total, terms.surge);
}

std::optional<Foul> judge_runaway(const Landing& landing) {
  // Shares that follow the room may be anywhere, and still add up to the total.
  const bool shops = landing.terms.shops;
  Replicas substitutes = shops ? -landing.terms.total : 0;
  for (const TargetTerms& target : landing.terms.targets) {
    const Workload& workload = *target.workload;
    const bool written = &target == &landing.target;
    // What this write adds is tied by nothing.
    const std::span<const Sample> lately = landing.lately(workload);
    const Replicas tied = highest(lately.first(lately.size() - (written ? 1 : 0)), &Sample::tied);
    const Replicas size = workload.state.size - landing.unheard(workload, &Sample::raised);
    const Replicas share = shops ? 0 : target.largest_share;
    const Replicas kept = std::max({share, tied, workload.serving() + blocked_ordinals(workload)});
    const Replicas unready = std::max<Replicas>(size - kept - 1, 0);
    if (written && unready == 0) {
      return {};
    }
    substitutes += written || !was_obstructed(landing, workload) ? unready : 0;
  }
  if (substitutes <= landing.terms.total) {
    return {};
  }
  return Foul(Rule::kRunaway, "makes {} unready substitutes for {}", substitutes, landing.terms.total);
}

/// Whether a queue may be taking some of the target's share away.
bool may_be_capped(const Landing& landing, const TargetTerms& target) {
  return target.queue && landing.guarantee_of(target) < target.share;
}

std::optional<Foul> judge_needless(const Landing& landing) {
  const auto surely_serves = [&](const TargetTerms& target) {
    return !may_be_capped(landing, target) &&
           std::ranges::all_of(landing.lately(*target.workload), [&](const Sample& sample) {
             // A rollout is about to drop what serves above its size.
             return std::min(sample.serving, sample.size) - sample.leaving >= target.share && !sample.unreadable;
           });
  };
  // Against a risk any target may be worth growing, within the surge bound.
  if (landing.terms.weighs_risk || landing.to() <= landing.target.share ||
      !std::ranges::all_of(landing.terms.targets, surely_serves)) {
    return {};
  }
  return Foul(Rule::kNeedless, "passes a share of {}, though every share serves", landing.target.share);
}

std::optional<Foul> judge_over(const Landing& landing) {
  const std::optional<api::QueueRef>& claim = landing.target.queue;
  if (!claim) {
    return {};
  }
  Replicas held = 0;
  for (const TargetTerms* neighbour : landing.chronicle.neighbours_of(*claim)) {
    held += neighbour->workload->state.size - landing.unheard(*neighbour->workload, &Sample::raised);
  }
  const Replicas size = highest(landing.lately(*claim), &PoolTerms::size);
  if (held <= size) {
    return {};
  }
  return Foul(Rule::kOver, "leaves {} in a partition of {}", held, size);
}

}  // namespace

std::optional<Foul> judge_growth(const Landing& landing) {
  if (landing.to() > landing.target.maximum) {
    return Foul(Rule::kMaximum, "passes {}", landing.target.maximum);
  }
  for (const auto judge : {judge_over, judge_needless, judge_runaway, judge_surge}) {
    if (auto foul = judge(landing)) {
      return foul;
    }
  }
  return {};
}

}  // namespace ballast::sim::judge
