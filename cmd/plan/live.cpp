#include "cmd/plan/live.h"

#include <fmt/core.h>

#include "cmd/inputs/listing.h"
#include "cmd/term/progress.h"
#include "controller/live/disruptions/disruption_mirror.h"
#include "controller/live/evacuation_mirror.h"
#include "controller/live/log.h"
#include "controller/live/mirror.h"
#include "controller/live/pool_mirror.h"
#include "controller/live/workload_cache.h"
#include "controller/recorder.h"
#include "policy/rollout/version.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

bool claims_a_queue(const api::Balancer& balancer) {
  return std::ranges::any_of(balancer.spec.targets, [](const api::Target& target) { return target.queue.has_value(); });
}

/// The one namespace that bears on the plans, or else all. Claims on a pool come from anywhere.
std::string namespace_to_read(const Inputs& inputs) {
  if (inputs.balancers.empty() || !inputs.evacuations.empty()) {
    return {};
  }
  const std::string& first = inputs.balancers.front().object.metadata.key.ns;
  for (const auto& [balancer, source] : inputs.balancers) {
    if (balancer.metadata.key.ns != first || claims_a_queue(balancer)) {
      return {};
    }
  }
  return first;
}

std::vector<std::string> notes_on_edit(const api::BalancerSpec& before, const api::BalancerSpec& after) {
  std::vector<std::string> notes;
  if (before.replicas && before.replicas != after.replicas) {
    notes.push_back(fmt::format("spec.replicas changes from {} to {}", *before.replicas, after.replicas.value_or(0)));
  }
  for (const api::Target& old : before.targets) {
    if (std::ranges::none_of(after.targets, [&](const api::Target& target) {
          return controller::workload_key({}, target.workload) == controller::workload_key({}, old.workload);
        })) {
      notes.push_back(old.workload.to_string() +
                      (old.copy ? " stops being a target, and is emptied and then deleted"
                                : " stops being a target and keeps its size; drain it first to empty it"));
    }
  }
  for (const api::Target& target : after.targets) {
    const auto old = std::ranges::find(before.targets, target.workload, &api::Target::workload);
    if (target.copy && old == before.targets.end()) {
      notes.push_back(target.workload.to_string() + " is made, as a copy of " + target.copy->of);
    } else if (target.copy && (!old->copy || policy::hash_of(*old->copy) != policy::hash_of(*target.copy))) {
      notes.push_back(target.workload.to_string() + " gets a new template, in a release");
    }
  }
  return notes;
}

/// The cluster's workloads, and those that applying the input would add.
class WorkloadsAfterApply final : public controller::Workloads {
 public:
  WorkloadsAfterApply(controller::Workloads& cluster, const Inputs& inputs) : cluster_(cluster), inputs_(inputs) {}

  void track(const controller::WorkloadKey& key) override { cluster_.track(key); }
  void untrack(const controller::WorkloadKey& key) override { cluster_.untrack(key); }
  controller::Reading read(const controller::WorkloadKey& key) const override {
    const controller::Reading reading = cluster_.read(key);
    const auto added = inputs_.workloads.find(key);
    if (reading.presence != controller::Presence::kMissing || added == inputs_.workloads.end()) {
      return reading;
    }
    return {.presence = controller::Presence::kPresent, .workload = &added->second};
  }
  const controller::Workload* watched(const controller::WorkloadKey& key) const override {
    const controller::Workload* present = cluster_.watched(key);
    const auto added = inputs_.workloads.find(key);
    return present != nullptr || added == inputs_.workloads.end() ? present : &added->second;
  }
  std::vector<std::string> copies_of(const controller::WorkloadKey& original) const override {
    return cluster_.copies_of(original);
  }

 private:
  controller::Workloads& cluster_;
  const Inputs& inputs_;
};

class LivePlanner {
 public:
  LivePlanner(const Inputs& inputs, const kube::Config& config)
      : inputs_(inputs),
        book_(inputs),
        client_(loop_, config),
        discovery_(client_),
        watches_{.client = client_, .ns = namespace_to_read(inputs)},
        workloads_({.watch = watches_,
                    .discovery = discovery_,
                    .poll_period = 1h,
                    .on_change = [this](const controller::WorkloadKey& key) { controller_.workload_changed(key); }}),
        after_apply_(workloads_, inputs),
        controller_(after_apply_, recorder_,
                    {.clock = [this] { return now_; },
                     .on_reconciled = [this](const controller::Report& report) { book_.note(report); }}) {
    client_.set_write_guard([] { return false; });
  }

  std::vector<Plan> run(const std::vector<std::string>& leaving_taints) {
    read_cluster(leaving_taints);
    std::vector<std::vector<std::string>> notes;
    notes.reserve(inputs_.balancers.size());
    for (const auto& [balancer, source] : inputs_.balancers) {
      notes.push_back(apply(balancer));
    }
    if (inputs_.balancers.empty()) {
      add_claimants();
    }
    read_pools();
    read_evacuations();
    read_workloads();
    now_ = live::monotonic_clock();
    std::vector<Plan> plans = book_.settle(controller_, now_, progress_);
    for (std::size_t i = 0; i < notes.size(); ++i) {
      plans[i].notes.insert(plans[i].notes.begin(), notes[i].begin(), notes[i].end());
    }
    return plans;
  }

 private:
  /// The watches end here, or the stored Balancers would come back over the input's.
  void read_cluster(const std::vector<std::string>& leaving_taints) {
    const live::Mirror mirror(watches_, {}, controller_, [] {});
    const live::DisruptionMirror disruptions(watches_, leaving_taints, controller_, [] {});
    wait_until([&] {
      // A plan is of use before Ballast is installed, too.
      const bool no_crd = mirror.balancers().health().failure == kube::Failure::kNotFound;
      return is_listed(mirror.pods()) && (no_crd || is_listed(mirror.balancers()));
    });
    wait_until([&] {
      const auto is_current = [](const live::Feed* feed) { return is_listed(*feed) && feed->fresh(); };
      return std::ranges::all_of(disruptions.feeds(), is_current) && disruptions.settled();
    });
    controller_.set_fresh(true);
  }

  /// Does to the controller's copy what `kubectl apply` would to the cluster's.
  std::vector<std::string> apply(api::Balancer balancer) {
    std::vector<std::string> notes{"the Balancer is not in the cluster yet"};
    if (const auto found = controller_.balancers().find(balancer.metadata.key);
        found != controller_.balancers().end()) {
      const api::Balancer& stored = *found->second.balancer;
      balancer.metadata = stored.metadata;
      balancer.status = stored.status;
      balancer.spec.replicas = balancer.spec.replicas ? balancer.spec.replicas : stored.spec.replicas;
      notes = notes_on_edit(stored.spec, balancer.spec);
    } else {
      balancer.metadata = {.key = balancer.metadata.key, .created = now_};
      balancer.status = {.observed_generation = -1};
    }
    controller_.put_balancer(std::move(balancer));
    return notes;
  }

  /// The plan for a pool alone is that of the Balancers which claim it.
  void add_claimants() {
    const auto claims_an_input = [&](const api::Target& target) {
      return target.queue && std::ranges::any_of(inputs_.pools, [&](const auto& pool) {
               return pool.object.metadata.key.name == target.queue->pool;
             });
    };
    for (const auto& [key, record] : controller_.balancers()) {
      if (record.valid() && std::ranges::any_of(record.balancer->spec.targets, claims_an_input)) {
        book_.add(key);
      }
    }
  }

  /// The input's pools take the place of the cluster's.
  void read_pools() {
    controller::Pools& pools = controller_.pools();
    const bool matter =
        inputs_.balancers.empty() || !inputs_.evacuations.empty()
            ? pools.has_claims()
            : std::ranges::any_of(inputs_.balancers, [](const auto& input) { return claims_a_queue(input.object); });
    if (!matter) {
      return;
    }
    for (const auto& [pool, source] : inputs_.pools) {
      pools.put(pool);
    }
    for (api::CapacityPool& pool : live::list_pools(client_).value_or(std::vector<api::CapacityPool>())) {
      if (!pools.records().contains(pool.metadata.key.name)) {
        pools.put(std::move(pool));
      }
    }
  }

  /// Likewise. Where the cluster's cannot be listed, the Balancers' statuses say which targets they match.
  void read_evacuations() {
    controller::Evacuations& evacuations = controller_.evacuations();
    evacuations.set_whole(
        live::list_evacuations(client_, [&](api::Evacuation one) { evacuations.put(std::move(one)); }));
    for (const auto& [evacuation, source] : inputs_.evacuations) {
      evacuations.put(evacuation);
    }
  }

  void read_workloads() {
    for (const auto& [key, record] : controller_.balancers()) {
      for (const controller::WorkloadRecord* workload : record.workloads) {
        wait_until([&] {
          const controller::Reading reading = workloads_.read(*workload->key);
          return reading.presence != controller::Presence::kUnread && reading.fresh;
        });
      }
    }
  }

  void wait_until(const std::function<bool()>& done) {
    while (!done() && !loop_.run_until(done, 100ms)) {
      progress_.update([&] {
        return fmt::format("Reading {}: {} Balancers and {} pods so far", client_.config().server,
                           controller_.balancers().size(), controller_.pods().size());
      });
    }
  }

  const Inputs& inputs_;
  api::Time now_ = live::monotonic_clock();
  Progress progress_;
  PlanBook book_;
  kube::Loop loop_;
  kube::Client client_;
  kube::Discovery discovery_;
  live::WatchContext watches_;
  live::WorkloadCache workloads_;
  WorkloadsAfterApply after_apply_;
  controller::Recorder recorder_;
  controller::Controller controller_;
};

}  // namespace

std::vector<Plan> plan_live(const Inputs& inputs, const kube::Config& config,
                            const std::vector<std::string>& leaving_taints) {
  live::log::configure(live::log::Level::kWarning, live::log::Format::kText);
  return LivePlanner(inputs, config).run(leaving_taints);
}

}  // namespace ballast::cmd
