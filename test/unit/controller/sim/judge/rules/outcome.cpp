#include "test/unit/controller/sim/judge/rules/outcome.h"

#include "test/unit/controller/sim/judge/record/census.h"
#include "test/unit/controller/sim/judge/rules/attainable.h"

namespace ballast::sim::judge {
namespace {

using namespace std::chrono_literals;

/// The fewest that served in each minute, in rising order.
std::vector<Replicas> lows_since(const Arena& arena, const Terms& terms, Time from) {
  std::vector<Replicas> lows;
  for (Time minute = from; minute < arena.agenda.now(); minute += 1min) {
    Replicas& low = lows.emplace_back();
    for (const TargetTerms& target : terms.targets) {
      low += lowest(arena.chronicle.of(*target.workload).since(minute, minute + 1min), &Sample::serving);
    }
  }
  std::ranges::sort(lows);
  return lows;
}

void check_claim(const Arena& arena, const TargetTerms& target, bool all_can_move) {
  const PoolTerms& pool = arena.chronicle.pool_of(*target.queue).now();
  const Replicas size = target.workload->state.size;
  const Replicas due = std::min(target.share, pool.guarantee(*target.queue));
  if (size < due && !pool.leaf(*target.queue).stopped) {
    throw Foul(Rule::kGuarantee, "{} has {} of the {} that it is due", name_of(*target.workload), size, due);
  }
  Replicas held = 0;
  for (const TargetTerms* neighbour : arena.chronicle.neighbours_of(*target.queue)) {
    held += neighbour->workload->state.size;
  }
  if (all_can_move && (held > pool.size() || size > pool.leaf(*target.queue).quotas.front().max)) {
    throw Foul(Rule::kAstray, "{} keeps {} of the {} in a partition of {}", name_of(*target.workload), size, held,
               pool.size());
  }
}

/// Otherwise a move away from a target may rightly wait for ever.
bool has_somewhere_to_go(const Arena& arena, const Terms& terms) {
  return attainable(arena, arena.chronicle, terms) >= terms.whole;
}

void check_status(const api::Balancer& balancer, const Terms& terms) {
  const api::BalancerStatus& status = balancer.status;
  const Replicas serving = terms.serving();
  const api::Condition* ready = api::find_condition(status.conditions, "Ready");
  if (status.replicas != std::min(terms.replicas, serving) || ready == nullptr ||
      ready->status != (serving >= terms.replicas)) {
    throw Foul(Rule::kStatus, "{} serves {}, and reports {} replicas and Ready as {}", balancer.metadata.key.name,
               serving, status.replicas, ready == nullptr ? "absent" : ready->reason);
  }
  for (const std::string_view type : {"Fallback", "Contested"}) {
    if (const api::Condition* condition = api::find_condition(status.conditions, type)) {
      throw Foul(Rule::kStatus, "{} still reports {}: {}", balancer.metadata.key.name, type, condition->message);
    }
  }
}

}  // namespace

void check_serving(const Arena& arena, const api::ObjectKey& balancer, Time from, Replicas expected) {
  const Terms& terms = arena.terms_of(balancer);
  const std::vector<Replicas> lows = lows_since(arena, terms, from);
  // Each restore gives a rival something to undo, so against one it is the usual minute that counts.
  const bool contested =
      std::ranges::any_of(terms.targets, [](const TargetTerms& target) { return target.workload->rival.has_value(); });
  // A custom workload may give the rival any pod, so it is whole only for a while before the next restore.
  const bool at_random = std::ranges::any_of(terms.targets, [](const TargetTerms& target) {
    return target.workload->rival && target.workload->spec.kind == Kind::kCustom;
  });
  // So it is where risk is weighed, since the lows of both ends of a move fall in one minute.
  const Replicas serving = at_random ? lows.back() : lows[contested || terms.weighs_risk ? lows.size() / 2 : 0];
  if (serving < expected && serving < attainable(arena, arena.chronicle, terms)) {
    throw Foul(Rule::kShort, "{} serves {}, and {} are attainable", balancer.name, serving, expected);
  }
}

void check_drains(const Arena& arena, const api::ObjectKey& balancer) {
  const Terms& terms = arena.terms_of(balancer);
  const Workload* waiting = nullptr;
  Replicas size = 0;
  Replicas unready = 0;
  for (const TargetTerms& target : terms.targets) {
    const Workload& workload = *target.workload;
    const Replicas kept =
        is_obstructed(workload)
            ? workload.state.size
            : std::min(workload.state.size,
                       std::max({harmless_size(workload), target.minimum, count_kept(workload, [](const Pod& pod) {
                                                                            return pod.has_served;
                                                                          }) + blocked_ordinals(workload)}));
    size += kept;
    unready += kept - std::min(kept, workload.state.ready);
    const auto is_held = [&](const Pod& pod) {
      return pod.ready() && arena.cluster.fleet().host(*pod.host).maintenance == Maintenance::kDraining &&
             !workload.budget->allows_evicting(pod);
    };
    waiting = is_under_relative_budget(workload) && count_kept(workload, is_held) > 0 ? &workload : waiting;
  }
  if (waiting == nullptr || !terms.timeouts || terms.serving() < terms.whole ||
      waiting->budget->workloads.size() > terms.targets.size()) {
    return;
  }
  const api::Amount amount = waiting->budget->spec.amount;
  const Replicas tolerated =
      waiting->budget->spec.is_minimum ? size - amount.rounded_up(size) : amount.rounded_up(size);
  if (unready < tolerated) {
    throw Foul(Rule::kBlocked, "a pod of {} cannot be evicted, though only {} replicas need be unready",
               name_of(*waiting), unready);
  }
}

void check_repaired(const Arena& arena, const api::ObjectKey& balancer) {
  const Terms& terms = arena.terms_of(balancer);
  const bool claims = terms.has_claims();
  const bool all_can_move = std::ranges::all_of(arena.balancers.all(), [&](const auto& entry) {
    return has_somewhere_to_go(arena, arena.terms_of(entry.first));
  });
  Replicas surplus = terms.weighs_risk ? -terms.total : 0;
  for (const TargetTerms& target : terms.targets) {
    const Workload& workload = *target.workload;
    const Replicas size = workload.state.size;
    surplus += size - (terms.weighs_risk ? 0 : target.share);
    const bool is_share = size >= target.share && size <= target.largest_share;
    if (workload.serving() != size || (!claims && !is_share)) {
      throw Foul(Rule::kAstray, "{} serves {} of {}, and its share is {}", name_of(workload), workload.serving(), size,
                 target.share);
    }
    if (target.queue) {
      check_claim(arena, target, all_can_move);
    }
  }
  if (has_somewhere_to_go(arena, terms)) {
    if (surplus > 0) {
      throw Foul(Rule::kAstray, "{} keeps {} more than its shares", balancer.name, surplus);
    }
    check_status(arena.balancers.at(balancer), terms);
  }
}

bool is_constrained(const Terms& terms) {
  const Replicas missing = std::max<Replicas>(terms.whole - terms.serving(), 0);
  return std::ranges::any_of(terms.targets, [&](const TargetTerms& target) {
    return quota_headroom(*target.workload) < std::max<Replicas>(missing, 1) ||
           (target.queue && (missing > 0 || target.workload->state.size != target.share));
  });
}

}  // namespace ballast::sim::judge
