#include "controller/live/metrics/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <array>

#include "api/turning_point.h"
#include "controller/live/metrics/evacuation_series.h"
#include "controller/live/metrics/pool_series.h"
#include "controller/live/metrics/series.h"

namespace ballast::live {
namespace {

using prometheus::Counter;
using prometheus::MetricType;
using Counters = prometheus::Family<Counter>;

/// One counter for each value of a label, in the order of the enumeration that the label names. All start at 0, so
/// that a rate sees the first count.
std::vector<Counter*> counters(Counters& family, const std::string& label, std::initializer_list<const char*> values) {
  std::vector<Counter*> result;
  for (const char* value : values) {
    result.push_back(&family.Add({{label, value}}));
  }
  return result;
}

}  // namespace

struct Metrics::Impl {
  Counters& family(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry);
  }

  std::string version;
  prometheus::Registry registry;
  std::vector<Counter*> reconciles =
      counters(family("ballast_reconciles_total", "Reconciles."), "result", {"decided", "invalid"});
  std::vector<Counter*> operations =
      counters(family("ballast_operations_total", "Operations carried out, or logged in a dry run."), "operation",
               {"request", "cancel", "release"});
  std::vector<Counter*> scale_writes =
      counters(family("ballast_scale_writes_total", "Attempts to write a target's scale."), "outcome",
               {"done", "skipped", "conflict", "failed"});
  Counter& back_offs = family("ballast_back_offs_total",
                              "Times a reconcile put off a shrink or a probe of a target whose size keeps reversing.")
                           .Add({});
  Counters& requests =
      family("ballast_api_requests_total", "Requests to the API server. The code is 0 where no answer came.");
  std::map<std::pair<kube::Verb, int>, Counter*> requests_by_label;
  Counters& restarts = family("ballast_watch_restarts_total", "Times a watch was opened again.");
  Counters& turns = family("ballast_turning_points_total", "Turning points added to Balancers' histories.");
  prometheus::Histogram& times_to_cover =
      prometheus::BuildHistogram()
          .Name("ballast_time_to_cover_seconds")
          .Help("How long a Balancer was short, each time that it became whole again.")
          .Register(registry)
          .Add({}, prometheus::Histogram::BucketBoundaries{2, 5, 10, 20, 30, 60, 90, 120, 300, 600, 1800, 3600});
  prometheus::Histogram& durations =
      prometheus::BuildHistogram()
          .Name("ballast_reconcile_duration_seconds")
          .Help("The time a reconcile takes to decide. Its writes follow in the background.")
          .Register(registry)
          .Add({}, prometheus::Histogram::BucketBoundaries{1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1});
};

Metrics::Metrics(std::string_view version) : impl_(std::make_unique<Impl>()) {
  impl_->version = version;
  for (std::size_t turn = 0; turn < api::kTurns; ++turn) {
    impl_->turns.Add({{"event", std::string(to_string(static_cast<api::Turn>(turn)))}});
  }
  for (const char* resource : {"pods", "balancers.balancer.x-k8s.io"}) {
    for (const kube::Restart why : {kube::Restart::kRenewal, kube::Restart::kResume, kube::Restart::kRelist}) {
      impl_->restarts.Add({{"resource", resource}, {"reason", std::string(to_string(why))}});
    }
  }
}

Metrics::~Metrics() = default;

void Metrics::count_reconcile(const controller::Report& report) {
  impl_->reconciles[report.decision != nullptr ? 0 : 1]->Increment();
  if (report.decision != nullptr) {
    impl_->back_offs.Increment(static_cast<double>(
        std::ranges::count(report.decision->targets, policy::Wait::kBackOff, &policy::TargetDecision::wait)));
  }
  impl_->durations.Observe(std::chrono::duration<double>(report.took).count());
}

void Metrics::count_operations(const controller::ScaleWrite& write) {
  for (const policy::Operation& operation : write.operations) {
    impl_->operations.at(static_cast<std::size_t>(operation.kind))->Increment();
  }
}

void Metrics::count_scale_write(controller::Outcome outcome) {
  // To an operator a refusal is a failure like any other, and shares its counter, which is the last.
  impl_->scale_writes.at(static_cast<std::size_t>(std::min(outcome, controller::Outcome::kRefused)))->Increment();
}

void Metrics::count_turn(const api::TurningPoint& point) {
  impl_->turns.Add({{"event", std::string(to_string(point.turn))}}).Increment();
  // A rollout's dip has no cause, and needed no cover.
  if (point.ends_shortfall() && (point.turn == api::Turn::kCovered || !point.cause.empty())) {
    impl_->times_to_cover.Observe(static_cast<double>(point.short_for->count()));
  }
}

void Metrics::count_request(kube::Verb verb, int code) {
  Counter*& counter = impl_->requests_by_label[{verb, code}];
  if (counter == nullptr) {
    counter = &impl_->requests.Add({{"verb", std::string(to_string(verb))}, {"code", std::to_string(code)}});
  }
  counter->Increment();
}

void Metrics::count_watch_restart(const std::string& resource, kube::Restart why) {
  impl_->restarts.Add({{"resource", resource}, {"reason", std::string(to_string(why))}}).Increment();
}

kube::HttpReply Metrics::scrape(const controller::Controller& controller, const Vitals& vitals) const {
  const auto one = [](std::size_t value) { return std::vector{sample(static_cast<double>(value))}; };
  std::vector<prometheus::ClientMetric> stale;
  stale.reserve(vitals.watches.size());
  for (const auto& [resource, is_stale] : vitals.watches) {
    stale.push_back(sample(is_stale ? 1 : 0, {{"resource", resource}}));
  }
  std::vector<prometheus::ClientMetric> nodes;
  for (const char* state : {"sound", "leaving", "lost"}) {
    nodes.push_back(sample(static_cast<double>(vitals.nodes.at(nodes.size())), {{"state", state}}));
  }
  kube::HttpReply reply{.content_type = "text/plain; version=0.0.4; charset=utf-8",
                        .more = balancer_series(controller)};
  serialize(
      {{"ballast_build_info", "Always 1.", MetricType::Gauge, {sample(1, {{"version", impl_->version}})}},
       {"ballast_leader", "1 while this instance is the one that acts.", MetricType::Gauge, one(vitals.leader ? 1 : 0)},
       {"ballast_watch_stale", "1 while the view of a resource is known to be out of date.", MetricType::Gauge, stale},
       {"ballast_balancers", "Balancers in the cache.", MetricType::Gauge, one(controller.balancers().size())},
       {"ballast_pods", "Pods in the cache.", MetricType::Gauge, one(vitals.pods)},
       {"ballast_nodes", "Nodes in the cache.", MetricType::Gauge, nodes},
       {"ballast_work_queue_depth", "Balancers waiting for a reconcile.", MetricType::Gauge,
        one(controller.queue_depth())},
       {"ballast_events_dropped_total", "Events lost to a full queue or a refusal.", MetricType::Counter,
        one(vitals.events_dropped)}},
      reply.body);
  serialize(impl_->registry.Collect(), reply.body);
  serialize(pool_series(controller.pools()), reply.body);
  serialize(evacuation_series(controller.evacuations()), reply.body);
  serialize(process_series(), reply.body);
  return reply;
}

}  // namespace ballast::live
