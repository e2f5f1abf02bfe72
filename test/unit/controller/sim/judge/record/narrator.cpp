#include "test/unit/controller/sim/judge/record/narrator.h"

#include "test/unit/controller/sim/judge/record/census.h"
#include "test/unit/controller/sim/judge/record/trace.h"

namespace ballast::sim::judge {
namespace {

constexpr auto kKindNames = std::to_array<std::string_view>(
    {"Deployment", "parallel StatefulSet", "ordered StatefulSet", "custom workload", "set of bare pods"});
constexpr std::string_view kStageLetters = "-!pwucRF";

std::string describe_standing(const api::Policy& policy, const api::Target& target) {
  if (const auto& order = policy.target_order) {
    return fmt::format("rank {}", std::ranges::find(*order, target.name) - order->begin());
  }
  return policy.proportions ? fmt::format("weight {}", policy.proportions->weights.at(target.name))
                            : fmt::format("costs {}{}", *target.cost, target.interruptible ? ", interruptible" : "");
}

std::string describe_target(const api::BalancerSpec& spec, const api::Target& target) {
  std::string text = describe_standing(spec.policy, target);
  text += target.min_replicas > 0 ? fmt::format(", min {}", target.min_replicas) : "";
  text += target.max_replicas < api::kMaxReplicas ? fmt::format(", max {}", target.max_replicas) : "";
  text += target.max_percent ? fmt::format(", max {}%", *target.max_percent) : "";
  text += target.queue ? fmt::format(", claims {} of pool {}", target.queue->path, target.queue->pool) : "";
  return fmt::format("; {} {}{}{}", target.name, text, target.standby ? ", standby" : "",
                     target.drain ? ", drained" : "");
}

std::string describe_spec(const api::BalancerSpec& spec) {
  std::string text =
      fmt::format("replicas {}, surge {}, unavailable {}{}", *spec.replicas, spec.strategy.max_surge.to_string(),
                  spec.strategy.max_unavailable.to_string(), spec.paused ? ", paused" : "");
  if (const auto& fallback = spec.policy.fallback) {
    const auto given = [](const auto& time) { return time ? std::to_string(time->count()) : "default"; };
    text += fmt::format(", startup {}, readiness {}, recovery {}, probes {}", fallback->startup_timeout.count(),
                        given(fallback->readiness_timeout), given(fallback->recovery),
                        fallback->probe_replicas.to_string());
  }
  text += spec.policy.shortfall_cost ? fmt::format(", shortfall {}", *spec.policy.shortfall_cost) : "";
  for (const api::Target& target : spec.targets) {
    text += describe_target(spec, target);
  }
  return text;
}

std::string describe_pool(const api::CapacityPool& pool) {
  std::string text = fmt::format("pool {}, grace {}", pool.metadata.key.name, pool.spec.reclaim_grace.count());
  for (const api::ResolvedQueue& queue : pool.tree) {
    text += fmt::format("; {} {}..{}{}", queue.path.empty() ? "size" : queue.path, queue.quotas[0].guaranteed,
                        queue.quotas[0].max, queue.stopped ? " stopped" : "");
  }
  return text;
}

std::string describe_pods(const Workload& workload) {
  std::vector<Pod*> pods = workload.pods;
  std::ranges::sort(pods, {}, [](const Pod* pod) { return std::pair(pod->ordinal, pod->id); });
  std::string text;
  for (const Pod* pod : pods) {
    const bool young = pod->ready() && !pod->lasted;
    text += pod->stranded ? "*" : "";
    text += pod->terminating ? 't' : (young ? 'r' : kStageLetters[static_cast<std::size_t>(pod->stage)]);
    text += pod->live() && workload.is_outdated(*pod) ? "'" : "";
  }
  return text;
}

}  // namespace

Narrator::Narrator(Simulation& simulation, std::ostream* out) : simulation_(simulation), out_(out) {
  if (out == nullptr) {
    return;
  }
  simulation.balancers.on_change.add(
      [this, generations = std::map<api::ObjectKey, std::int64_t>()](const api::Balancer& balancer) mutable {
        const api::Metadata& metadata = balancer.metadata;
        if (std::exchange(generations[metadata.key], metadata.generation) != metadata.generation) {
          note("{}: {}", metadata.key.name, describe_spec(balancer.spec));
        }
      });
  simulation.daemon.on_pool.add([this](const api::CapacityPool& pool) { write(describe_pool(pool)); });
  simulation.daemon.on_reconciled.add([this, last = std::map<std::string, std::string>()](const auto& report) mutable {
    const std::string line = describe(report);
    if (std::exchange(last[line.substr(0, line.find(' '))], line) != line) {
      note("    {}", line);
    }
  });
  simulation.daemon.on_not_scaled.add([this](const Workload& to) { note("  a write to {} fails", name_of(to)); });
  simulation.daemon.on_scaling.add([this](const Scaling& /*scaling*/) { show_cluster(); });
  simulation.daemon.on_scaled.add([this](const Scaling& scaling) {
    note("  SCALES {} from {} to {}, leaving [{}]; decided at {:.3f}, having heard until {:.3f}",
         name_of(scaling.workload), scaling.size_before, scaling.write.to, describe_pods(scaling.workload),
         seconds(scaling.sent - kEpoch), seconds(scaling.heard.cluster - kEpoch));
  });
}

void Narrator::introduce() const {
  if (out_ == nullptr) {
    return;
  }
  note(
      "pods: - no node, p pulling, ! cannot start, w warming up, u unready, c crash-looping, r newly Ready, R Ready, "
      "F Failed, t terminating, ' of an old revision, * on a deleted node");
  const Network& network = simulation_.daemon.network;
  note("delays in ms: pods {}, workloads {}, Balancers {}, writes {}; {}% of writes fail", network.pod_delay.count(),
       network.workload_delay.count(), network.balancer_delay.count(), network.write_delay.count(),
       network.write_failures);
  const Fleet& fleet = simulation_.cluster.fleet();
  for (const Workload& workload : simulation_.cluster.workloads()) {
    const WorkloadSpec& spec = workload.spec;
    const HostGroup& group = zone_of(fleet, spec);
    note("{} is a {}{} in zone {}{}; in s: Pending {}, warm-up {}, min ready {}, shutdown {}", name_of(workload),
         spec.recreate ? "Recreate " : "", kKindNames.at(static_cast<std::size_t>(spec.kind)), group.zone,
         group.supply_delay ? fmt::format(", whose hosts come in {} s", seconds(*group.supply_delay)) : "",
         seconds(group.start_delay + spec.pull), seconds(spec.warm_up), spec.min_ready.count(), seconds(spec.shutdown));
  }
}

void Narrator::show_cluster() const {
  if (out_ == nullptr) {
    return;
  }
  std::string text = "  truly";
  for (const Workload& workload : simulation_.cluster.workloads()) {
    text += fmt::format(" | {} {} of {} [{}]", name_of(workload), workload.serving(), workload.state.size,
                        describe_pods(workload));
  }
  write(text);
}

void Narrator::write(const std::string& text) const {
  *out_ << fmt::format("{:9.3f} {}\n", seconds(simulation_.agenda.now() - kEpoch), text);
}

}  // namespace ballast::sim::judge
