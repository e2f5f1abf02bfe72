#include "test/bench/fleet/trial.h"

#include <fmt/core.h>

#include <algorithm>

// The order of a trial, and the phases in which no pod or spec changes.
namespace ballast::bench {

using namespace std::chrono_literals;

const std::vector<Trial::Phase> Trial::kPhases{
    {"idle", &Trial::idle},
    {"scrape", &Trial::scrape, true},
    {"react", &Trial::react},
    {"churn", &Trial::churn},
    {"batch", &Trial::batch},
    {"rollout", &Trial::rollout, true},
    {"soak", &Trial::soak, true},
    {"relist", &Trial::relist, true},
    {"heartbeats", &Trial::heartbeats, true},
    {"nodes", &Trial::lose_nodes, true},
    {"evacuate", &Trial::evacuate, true},
    // These two leave pods Pending.
    {"fallback", &Trial::fallback},
    {"outage", &Trial::outage, true},
    // By now the Balancers have histories.
    {"commands", &Trial::commands, true},
};

double milliseconds(Seconds duration) { return duration.count() * 1000; }

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values.at(values.size() / 2);
}

Trial::Trial(Fleet& fleet, const Effort& effort, Side side, Table& table)
    : fleet_(fleet),
      shape_(fleet.shape()),
      effort_(effort),
      side_(side),
      table_(table),
      audit_(fleet.plane() / "audit.log", Fleet::kControllerUser) {}

std::set<std::string> Trial::phases() {
  std::set<std::string> names;
  for (const Phase& phase : kPhases) {
    names.insert(phase.name);
  }
  return names;
}

void Trial::run(const test::Strings& command, const std::set<std::string>& chosen) {
  fmt::print(stderr, "Measuring {}\n", command.front());
  fleet_.reset();
  program_ = command.front();
  floor();
  if (side_ == Side::kBallast) {
    fleet_floors(chosen);
  }
  try {
    cold(test::concat(command, {"--kubeconfig=" + fleet_.controller_kubeconfig()}));
    for (const Phase& phase : kPhases) {
      if (chosen.contains(phase.name) && (side_ == Side::kBallast || !phase.ballast_only)) {
        audit_.clear();
        (this->*phase.run)();
        settle();
      }
    }
  } catch (const std::exception&) {
    if (controller_) {
      controller_->check_running();
    }
    throw;
  }
  report("peak memory, all phases (MiB)", controller_->peak_mib());
}

Seconds Trial::settle() {
  Seconds cpu = controller_->cpu();
  int writes = audit_.count().writes();
  Instant last_write = now();
  fleet_.poll("writes to stop", [&] {
    if (const int seen = audit_.count().writes(); std::exchange(writes, seen) != seen) {
      cpu = controller_->cpu();
      last_write = now();
    }
    return now() > last_write + 1500ms;
  });
  return cpu;
}

void Trial::cold(const test::Strings& command) {
  const auto port = side_ == Side::kBallast ? std::optional(test::free_port()) : std::nullopt;
  audit_.clear();
  const Instant began = now();
  controller_.emplace(fleet_.client().loop(), command, port);
  const Seconds took = fleet_.await_size(0, shape_.balancers, shape_.pods_per_target) - began;
  report("cold: to size (s)", took.count());
  if (side_ == Side::kBallast) {
    report("cold: times the floor", took / floors_.cold);
  }
  report("cold: CPU until writes stop (s)", settle().count());
  report("cold: reads", audit_.count().reads);
  report("cold: writes", audit_.count().writes());
  report("cold: peak memory (MiB)", controller_->peak_mib());
}

void Trial::idle() {
  const Seconds cpu = controller_->cpu();
  fleet_.pause(std::chrono::seconds(effort_.idle_seconds));
  const double minutes = effort_.idle_seconds / 60.0;
  report("idle: requests a minute", audit_.count().all() / minutes);
  report("idle: CPU a minute (ms)", milliseconds(controller_->cpu() - cpu) / minutes);
}

void measure_scrape(Contender& controller, const std::function<void(const std::string&, double)>& report) {
  constexpr int kScrapes = 9;
  kube::Client& http = controller.http();
  const double resident = controller.resident_mib();
  controller.restart_recent_peak();
  std::vector<double> times;
  std::vector<double> hold_ups;
  for (int scrape = 0; scrape < kScrapes; ++scrape) {
    const Instant began = now();
    std::optional<bool> ok;
    const auto on_done = [&](const kube::Response& response) {
      times.push_back(milliseconds(now() - began));
      ok = response.ok();
    };
    const kube::Call call = http.start({.path = "/metrics"}, on_done, {.on_bytes = [](std::string_view) {}});
    // /healthz is answered by the loop that reconciles.
    for (hold_ups.push_back(0); !ok; http.loop().run_for(2ms)) {
      const Instant asked = now();
      http.fetch({.path = "/healthz"});
      hold_ups.back() = std::max(hold_ups.back(), milliseconds(now() - asked));
    }
    if (!*ok) {
      throw std::runtime_error("a scrape failed");
    }
  }
  report("scrape: time (ms)", median(times));
  report("scrape: longest hold-up (ms)", median(hold_ups));
  report("scrape: more memory (MiB)", std::max(controller.recent_peak_mib() - resident, 0.0));
}

void Trial::scrape() {
  measure_scrape(*controller_, [this](const std::string& row, double value) { report(row, value); });
}

void Trial::relist() {
  constexpr std::string_view kPodRelists = R"(ballast_watch_restarts_total{reason="relist",resource="pods")";
  const double relists = controller_->metric(kPodRelists);
  const Seconds cpu = controller_->cpu();
  controller_->restart_recent_peak();
  fleet_.expire_watches();
  fleet_.poll("the controller to be ready", [&] { return controller_->http().fetch({.path = "/readyz"}).ok(); });
  report("relist: CPU (s)", (controller_->cpu() - cpu).count());
  report("relist: peak memory (MiB)", controller_->recent_peak_mib());
  settle();
  report("relist: writes", audit_.count().writes());
  if (controller_->metric(kPodRelists) == relists) {
    throw std::runtime_error("the restart of the API server caused no relist");
  }
}

}  // namespace ballast::bench
