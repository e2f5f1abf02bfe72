#include "controller/live/daemon.h"

#include <fmt/core.h>

#include "controller/cache/node_index.h"
#include "controller/kube/lease.h"
#include "controller/live/api_handler.h"
#include "controller/live/copies/api_copier.h"
#include "controller/live/disruptions/disruption_mirror.h"
#include "controller/live/evacuation_mirror.h"
#include "controller/live/log.h"
#include "controller/live/metrics/metrics.h"
#include "controller/live/mirror.h"
#include "controller/live/pool_mirror.h"
#include "controller/recorder.h"

namespace ballast::live {
namespace {

using namespace std::chrono_literals;

/// Keeps a deadline that never comes within the range of a timer.
constexpr api::Duration kLongestSleep = 1min;
/// Each of the two steps of a clean stop before the Lease is handed over: scale writes, then Events.
constexpr auto kStopStep = 700ms;

class Daemon {
 public:
  explicit Daemon(const DaemonOptions& options)
      : options_(options),
        tidying_(loop_),
        shelf_([this](api::Duration delay) { tidying_.after(delay, [this] { shelf_.tidy(); }); }),
        metrics_(options.version),
        client_(loop_, options.cluster, {.max_in_flight = 4 * options.concurrency}),
        discovery_(client_),
        events_(client_, {.on_failure = [this](const kube::Response& response) { report_lost_event(response); }}),
        watches_{.client = client_,
                 .ns = options.ns,
                 .timeout = options.watch_timeout,
                 .on_restart = [this](const std::string& resource,
                                      kube::Restart why) { metrics_.count_watch_restart(resource, why); }},
        workloads_({.watch = watches_,
                    .discovery = discovery_,
                    .poll_period = options.poll_period,
                    .on_change = [this](const controller::WorkloadKey& key) { controller_.workload_changed(key); }}),
        writer_(client_, workloads_, events_, [this] { return mirror_.fresh(); }),
        copier_(client_),
        recorder_([this](const controller::ScaleWrite& write) { on_dry_write(write); }),
        controller_(workloads_, options.dry_run ? static_cast<controller::Handler&>(recorder_) : writer_,
                    controller_options()),
        mirror_(watches_, options.selector, controller_, [this] { on_health(); }),
        disruptions_(watches_, options.leaving_taints, controller_, [this] { on_health(); }),
        pool_mirror_(watches_, options.selector, controller_.pools(), pool_status_writer()),
        evacuation_mirror_(watches_, options.selector, controller_.evacuations(), evacuation_status_writer(),
                           [this] { request_turn(); }),
        timer_(loop_) {
    client_.set_observer([this](kube::Verb verb, int code) { metrics_.count_request(verb, code); });
    client_.set_write_guard([this] { return is_leader(); });
    if (options.metrics_address) {
      server_.emplace(loop_, *options.metrics_address,
                      [this](std::string_view path, const kube::HttpResponder& respond) { respond(serve(path)); });
      log::info(fmt::format("Serving /metrics, /healthz and /readyz on port {}", server_->port()));
    }
    if (options.lease) {
      elector_.emplace(client_, election_options(*options.lease));
    }
  }

  void run() {
    loop_.on_termination([this] {
      stopping_ = true;
      loop_.stop();
    });
    loop_.run();
    log::info("Stopping");
    loop_.run_until([this] { return !controller_.has_writes_in_flight(); }, kStopStep);
    events_.flush(kStopStep, [] {});
    loop_.run_until([this] { return events_.pending() == 0; }, kStopStep);
    if (elector_) {
      elector_->release([this] { loop_.stop(); });
      loop_.run();
    }
  }

 private:
  controller::ControllerOptions controller_options() {
    return {.concurrency = options_.concurrency,
            .copier = options_.dry_run ? nullptr : &copier_,
            .clock = monotonic_clock,
            .on_work = [this] { request_turn(); },
            .on_reconciled = [this](const controller::Report& report) { on_reconciled(report); },
            .on_scaled =
                [this](const controller::ScaleWrite& write, const controller::WriteResult& result) {
                  metrics_.count_scale_write(result.outcome);
                  if (result.outcome == controller::Outcome::kDone) {
                    metrics_.count_operations(write);
                  }
                },
            .on_turn = [this](const api::TurningPoint& point) { metrics_.count_turn(point); }};
  }

  controller::PoolStatusWriter pool_status_writer() {
    return options_.dry_run ? controller::PoolStatusWriter()
                            : std::bind_front(&ApiHandler::write_pool_status, &writer_);
  }

  controller::Evacuations::StatusWriter evacuation_status_writer() {
    return options_.dry_run ? controller::Evacuations::StatusWriter()
                            : std::bind_front(&ApiHandler::write_evacuation_status, &writer_);
  }

  kube::ElectionOptions election_options(const LeaseName& lease) {
    const std::string& own = options_.cluster.pod_namespace;
    const std::string ns = !lease.ns.empty() ? lease.ns : own.empty() ? "kube-system" : own;
    const std::string name = ns + "/" + lease.name;
    return {
        .name_space = ns,
        .name = lease.name,
        .on_elected =
            [this, name] {
              log::info("Leading, with Lease " + name);
              request_turn();
            },
        // What a former leader remembers is out of date. A new process starts again from the stored status.
        .on_lost =
            [name] {
              throw std::runtime_error("lost Lease " + name + ", so another instance may be leading; stopping");
            },
        .on_holder =
            [name](const std::string& holder) {
              log::info("Lease " + name + (holder.empty() ? " is free" : " is held by " + holder));
            },
        .on_problem = [name](kube::Failure,
                             const std::string& message) { log::error("Cannot use Lease " + name + ": " + message); }};
  }

  bool is_leader() const { return !elector_ || elector_->is_leader(); }

  void request_turn() {
    if (!std::exchange(turn_requested_, true)) {
      loop_.post([this] { take_turn(); });
    }
  }

  void take_turn() {
    turn_requested_ = false;
    if (stopping_ || !synced_ || !evacuation_mirror_.answered() || !is_leader()) {
      return;
    }
    const api::Time next = controller_.run();
    events_.hold(controller_.is_scaling() && !held_events_too_long());
    const api::Time now = monotonic_clock();
    if (next <= now) {
      request_turn();
    } else {
      timer_.after(std::min(next - now, kLongestSleep), [this] { take_turn(); });
    }
  }

  /// Events wait for scale writes, but not for ever.
  bool held_events_too_long() {
    const kube::Clock::time_point now = kube::Clock::now();
    if (events_.pending() == 0) {
      no_events_at_ = now;
    }
    return now > no_events_at_ + 10s;
  }

  void on_health() {
    const std::vector<const Feed*> optional = disruptions_.feeds();
    const bool all_fresh = mirror_.fresh() && std::ranges::all_of(optional, &Feed::fresh);
    if (mirror_.fresh() && disruptions_.settled() && !std::exchange(synced_, true)) {
      log::info(fmt::format("Caches are whole: {} Balancers, {} pods", controller_.balancers().size(),
                            controller_.pods().size()));
    } else if (all_fresh && !reported_.empty()) {
      log::info("The view of the cluster is fresh again");
    }
    if (all_fresh) {
      reported_.clear();
    }
    if (mirror_.fresh()) {
      request_turn();
    }
    report(mirror_.balancers());
    report(mirror_.pods());
    std::ranges::for_each(optional, [this](const Feed* feed) { report(*feed); });
  }

  /// Says once what is wrong with a watch, however often it is retried and however many watches share the fault.
  void report(const Feed& feed) {
    const kube::Health& health = feed.health();
    if (health.failure == kube::Failure::kUntrustedCertificate && !synced_) {
      throw std::runtime_error(health.message);
    }
    const bool own_fault = health.failure == kube::Failure::kForbidden || health.failure == kube::Failure::kNotFound;
    if (health.failure == kube::Failure::kNone ||
        !reported_.emplace(health.failure, own_fault ? feed.name() : "").second) {
      return;
    }
    if (health.failure == kube::Failure::kNotFound && &feed == &mirror_.balancers()) {
      log::error(
          "The cluster has no CRD balancers.balancer.x-k8s.io. Install it with `kubectl apply -f deploy/crds`; waiting "
          "for it");
    } else {
      log::write(health.failure == kube::Failure::kExpired ? log::Level::kInfo : log::Level::kError,
                 fmt::format("Cannot watch {}: {}", feed.name(), health.message));
    }
  }

  void report_lost_event(const kube::Response& response) {
    const bool first = event_failures_.insert(response.failure).second;
    log::write(first ? log::Level::kWarning : log::Level::kDebug, "Could not record an Event: " + explain(response));
  }

  void on_reconciled(const controller::Report& report) {
    metrics_.count_reconcile(report);
    if (report.record.status->release || policy::counts_units(report.spec)) {
      workloads_.watch_autoscalers();
    }
    if (log::enabled(log::Level::kDebug)) {
      std::string line = "Reconciled";
      for (const api::TargetStatus& target : report.record.status->targets) {
        line += fmt::format("; {} desired={} ready={} starting={} stuck={}", target.name, target.desired, target.ready,
                            target.starting, target.stuck);
      }
      log::debug(line, {.balancer = report.record.balancer->metadata.key.to_string(), .pass = report.pass});
    }
  }

  void on_dry_write(const controller::ScaleWrite& write) {
    metrics_.count_operations(write);
    log::info("Dry run: would scale " + write.description,
              {.balancer = write.balancer.to_string(), .target = write.target, .pass = write.pass});
  }

  std::vector<const Feed*> feeds() const {
    std::vector<const Feed*> all{&mirror_.balancers(), &mirror_.pods()};
    for (const auto& kind : workloads_.kinds()) {
      if (const Feed* feed = kind.second.feed()) {
        all.push_back(feed);
      }
    }
    return all;
  }

  kube::HttpReply serve(std::string_view path) {
    if (path == "/healthz") {
      return {.body = "ok\n"};
    }
    if (path == "/readyz") {
      std::string faults;
      for (const Feed* feed : feeds()) {
        if (!feed->fresh()) {
          faults += fmt::format("{} is stale: {}\n", feed->name(),
                                feed->health().message.empty() ? "catching up" : feed->health().message);
        }
      }
      return faults.empty() ? kube::HttpReply{.body = "ok\n"} : kube::HttpReply{.code = 503, .body = faults};
    }
    if (path == "/metrics") {
      Vitals vitals{.leader = is_leader(), .pods = controller_.pods().size(), .events_dropped = events_.dropped()};
      for (const Feed* feed : feeds()) {
        vitals.watches.emplace_back(feed->name(), !feed->fresh());
      }
      // Balancers are served without these, so they have no say in readiness.
      std::vector<const Feed*> optional = disruptions_.feeds();
      optional.insert(optional.end(), {pool_mirror_.feed(), evacuation_mirror_.feed()});
      for (const Feed* feed : optional) {
        if (feed != nullptr) {
          vitals.watches.emplace_back(feed->name(), !feed->fresh());
        }
      }
      for (const policy::Footing footing :
           {policy::Footing::kSound, policy::Footing::kLeaving, policy::Footing::kLost}) {
        vitals.nodes.push_back(controller_.nodes().count(footing));
      }
      return metrics_.scrape(controller_, vitals);
    }
    return {.code = 404, .body = "try /metrics, /healthz or /readyz\n"};
  }

  const DaemonOptions& options_;
  bool turn_requested_ = false;
  bool synced_ = false;
  bool stopping_ = false;
  kube::Clock::time_point no_events_at_;
  std::set<std::pair<kube::Failure, std::string>> reported_;
  std::set<kube::Failure> event_failures_;

  kube::Loop loop_;
  kube::Timer tidying_;
  controller::Shelf shelf_;
  Metrics metrics_;
  kube::Client client_;
  kube::Discovery discovery_;
  kube::EventRecorder events_;
  WatchContext watches_;
  WorkloadCache workloads_;
  ApiHandler writer_;
  ApiCopier copier_;
  controller::Recorder recorder_;
  controller::Controller controller_;
  Mirror mirror_;
  DisruptionMirror disruptions_;
  PoolMirror pool_mirror_;
  EvacuationMirror evacuation_mirror_;
  kube::Timer timer_;
  std::optional<kube::HttpServer> server_;
  std::optional<kube::LeaderElector> elector_;
};

}  // namespace

void run_daemon(const DaemonOptions& options) {
  log::info(fmt::format("Ballast {} is connecting to {} ({})", options.version, options.cluster.server,
                        options.cluster.origin));
  Daemon(options).run();
}

}  // namespace ballast::live
