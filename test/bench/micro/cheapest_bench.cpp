#include <benchmark/benchmark.h>

#include <string>
#include <vector>

#include "policy/decide.h"

namespace ballast::bench {
namespace {

using namespace std::chrono_literals;

/// The last target is safe. With `bounded`, each of the others can take only a 40th of the replicas.
api::BalancerSpec cheapest_spec(api::Replicas replicas, int targets, bool bounded) {
  api::BalancerSpec spec{
      .replicas = replicas,
      .policy = {.name = api::PolicyName::kCheapest, .fallback = api::Fallback{.startup_timeout = 60s}}};
  for (int i = 0; i < targets; ++i) {
    const bool spot = i + 1 < targets;
    spec.targets.push_back({.name = "zone-" + std::to_string(i),
                            .max_replicas = bounded && spot ? replicas / 40 + i : api::kMaxReplicas,
                            .interruptible = spot,
                            .cost = spot ? 1 + (i * 37 % 100) / 200.0 : 3});
  }
  return spec;
}

/// As much as status keeps of a target.
policy::Lessons lessons_of(const api::BalancerSpec& spec, std::size_t target) {
  const auto losses = static_cast<double>(target % 7);
  api::Experience known{.hours = {5, 10, 30, 200},
                        .losses = {losses, 3, 3, losses},
                        .contagion = {.losses = 20, .shared = 19},
                        .start_seconds = 120};
  for (std::size_t step = 1; step <= 16; ++step) {
    known.company[spec.targets[(target + step) % spec.targets.size()].name] = {.losses = 20,
                                                                               .shared = static_cast<double>(step % 4)};
  }
  return {.experience = known};
}

/// A whole pass, from the pods to the sizes, of a service that runs what was chosen.
void cheapest(benchmark::State& state) {
  const api::BalancerSpec spec = cheapest_spec(state.range(0), static_cast<int>(state.range(1)), state.range(2) != 0);
  const api::ObjectKey key{.ns = "shop", .name = "web"};
  const api::Time now{1000h};
  std::vector<policy::TargetView> views(spec.targets.size());
  std::vector<policy::Memory> memory(views.size());
  const auto pass = [&] {
    const policy::Situation situation{.spec = spec, .key = key, .targets = views};
    policy::Clock clock(now);
    return policy::decide(situation, policy::assess(situation, memory, clock), memory, clock);
  };
  for (std::size_t i = 0; i < views.size(); ++i) {
    memory[i].lessons = lessons_of(spec, i);
  }
  const policy::Decision first = pass();
  std::vector<std::vector<policy::Pod>> pods(views.size());
  for (std::size_t i = 0; i < views.size(); ++i) {
    views[i].size = first.targets[i].duty.share;
    pods[i].assign(views[i].size,
                   {.created = now - 2h, .since = now - 1h, .phase = policy::Phase::kReady, .has_node = true});
    views[i].pods = {pods[i]};
  }
  for ([[maybe_unused]] const auto turn : state) {
    benchmark::DoNotOptimize(pass());
  }
}

BENCHMARK(cheapest)
    ->ArgNames({"replicas", "targets", "bounded"})
    ->Args({12, 4, 0})
    ->Args({10'000, 50, 0})
    ->Args({10'000, 50, 1})
    ->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace ballast::bench
