#include "policy/decide.h"

#include <algorithm>

#include "policy/cost/shop.h"
#include "policy/pacing/pace.h"

namespace ballast::policy {

namespace {

/// Whether the service is short, with replicas that are out of time and do not serve.
bool is_in_outage(const api::BalancerSpec& spec, std::span<const Observation> targets) {
  Units serving;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    serving += spec.targets[i].worth.of(targets[i].ready + targets[i].leaving);
  }
  return serving < needed_by(spec) &&
         std::ranges::any_of(targets, [](const Observation& seen) { return seen.stuck > seen.leaving; });
}

}  // namespace

Assessment assess(const Situation& situation, std::span<Memory> memory, Clock& clock) {
  const std::optional<api::Fallback>& fallback = situation.spec.policy.fallback;
  const std::optional<Timeouts> timeouts = fallback ? std::optional(Timeouts(*fallback)) : std::nullopt;
  Assessment result{.demand = {.rules = resolve(situation.spec, situation.key),
                               .probes = fallback ? fallback->probe_replicas : api::Amount{}}};
  result.seen.reserve(memory.size());
  result.demand.estimates.reserve(memory.size());
  const bool shops = situation.spec.policy.name == api::PolicyName::kCheapest;
  Time recovering_at{};
  for (std::size_t i = 0; i < memory.size(); ++i) {
    const Observation& seen = result.seen.emplace_back(
        observe(situation.targets[i], timeouts, !memory[i].estimate.healthy(), memory[i].ledger, clock));
    recovering_at = seen.stuck > 0 ? std::max(recovering_at, seen.last_gain) : recovering_at;
  }
  const bool only_slow = std::ranges::all_of(
      result.seen, [](const Observation& seen) { return seen.stuck == 0 || (seen.wasted == 0 && seen.keeps.all > 0); });
  const bool in_outage = is_in_outage(situation.spec, result.seen);
  for (std::size_t i = 0; i < memory.size(); ++i) {
    // A budget is used up already, so it is no reason to leave a target untried.
    result.seen[i].bystanders += in_outage ? result.seen[i].held_by_budget : 0;
    // A StatefulSet's rollout would wait for its substitutes, which is not worth it for pods that are on their way.
    result.seen[i].doubtful |= only_slow && result.seen[i].shrink_spurs_rollout;
    Estimate& last = memory[i].estimate;
    const Estimate next = timeouts ? estimate(result.seen[i], last, recovering_at, *timeouts, clock) : Estimate{};
    last = shops ? with_room_recalled(next, last, situation.targets[i], result.seen[i], clock.now()) : next;
    result.demand.estimates.push_back(last);
  }
  if (shops) {
    shop(situation, memory, clock, result);
  }
  return result;
}

Decision decide(const Situation& situation, Assessment assessment, std::span<Memory> memory, Clock& clock) {
  std::vector<Replicas> caps(memory.size());
  std::ranges::transform(situation.targets, caps.begin(), [](const TargetView& view) { return view.grant.replicas; });
  const Duties duties = assign_duties(assessment.demand, caps);

  // A release may have lent some.
  const Units needed = std::min(needed_by(situation.spec), assessment.demand.rules.replicas);
  const Units spare = assessment.demand.rules.replicas - needed;
  Decision decision{.unplaced = (duties.unplaced - spare).at_least_none(),
                    .spare = (spare - duties.unplaced).at_least_none()};
  decision.targets.reserve(caps.size());
  Rules& rules = assessment.demand.rules;
  std::vector<PodCounts> pods;
  pods.reserve(caps.size());
  for (std::size_t i = 0; i < caps.size(); ++i) {
    Observation& seen = assessment.seen[i];
    rules.limits[i].cap(caps[i]);
    if (seen.size > 0 || duties.targets[i].most > 0) {
      decision.largest = std::max(decision.largest, rules.limits[i].worth);
    }
    pods.push_back({.total = seen.asked(), .stuck = seen.stuck - seen.leaving});
    decision.whole += rules.limits[i].worth.of(maximum_of(situation.spec.targets[i], rules.replicas));
    decision.targets.push_back({.seen = std::move(seen), .estimate = memory[i].estimate, .duty = duties.targets[i]});
    if (!assessment.loss_rates.empty()) {
      decision.targets.back().loss_rate = assessment.loss_rates[i];
      // A restart must not lose the shares that a short service holds, and can choose its cover again.
      api::Experience experience = memory[i].lessons->experience;
      experience.chosen = memory[i].lessons->chosen_when_whole;
      decision.targets.back().experience = std::move(experience);
    }
  }
  decision.placement = place(rules, pods);
  decision.total = rules.total();
  decision.whole = std::min(decision.whole, needed);
  pace(situation, memory, clock, decision);
  return decision;
}

}  // namespace ballast::policy
