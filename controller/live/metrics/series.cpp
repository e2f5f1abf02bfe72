#include "controller/live/metrics/series.h"

#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

#include "api/copies.h"
#include "api/text.h"
#include "controller/live/metrics/zone_series.h"
#include "controller/live/mirror.h"
#include "controller/status/conditions.h"
#include "policy/history/trouble.h"

namespace ballast::live {
namespace {

using api::BalancerStatus;
using api::TargetStatus;
using controller::BalancerRecord;
using prometheus::MetricFamily;
using prometheus::MetricType;

constexpr std::size_t kSamplesPerPiece = 500;

const api::Time kStarted = wall_clock();

using Samples = std::vector<prometheus::ClientMetric>;

template <typename Number>
void add(Samples& out, const BalancerRecord& record, Number value, MetricLabels labels = {}) {
  const api::ObjectKey& key = *record.key;
  labels.insert(labels.begin(), {{"namespace", key.ns}, {"balancer", key.name}});
  out.push_back(sample(static_cast<double>(value), std::move(labels)));
}

template <api::Replicas TargetStatus::* kField>
void per_target(Samples& out, const BalancerRecord& record) {
  for (const TargetStatus& target : record.status->targets) {
    add(out, record, target.*kField, {{"target", target.name}});
  }
}

template <api::Replicas BalancerStatus::* kField>
void per_balancer(Samples& out, const BalancerRecord& record) {
  add(out, record, (*record.status).*kField);
}

template <std::optional<double> BalancerStatus::* kField>
void if_priced(Samples& out, const BalancerRecord& record) {
  if (const std::optional<double>& price = (*record.status).*kField) {
    add(out, record, *price);
  }
}

void spec_replicas(Samples& out, const BalancerRecord& record) {
  add(out, record, record.balancer->spec.replicas.value_or(0));
}

/// Pods are not counted under a bad spec, and an old count must not pass for the present one.
void ready_replicas(Samples& out, const BalancerRecord& record) {
  if (policy::is_counted(*record.status)) {
    add(out, record, record.status->ready_replicas);
  }
}

void conditions(Samples& out, const BalancerRecord& record) {
  using namespace controller::condition;
  for (const std::string_view type : {kReady, kStalled, kFallback, kContested, kQueueLimited}) {
    const api::Condition* condition = api::find_condition(record.status->conditions, type);
    add(out, record, condition != nullptr && condition->status ? 1 : 0, {{"condition", std::string(type)}});
  }
}

void release_halted(Samples& out, const BalancerRecord& record) {
  if (const auto& release = record.status->release) {
    add(out, record, release->state == api::release_state::kHalted ? 1 : 0);
  }
}

void outdated_copies(Samples& out, const BalancerRecord& record) {
  if (const auto& release = record.status->release) {
    add(out, record, std::ranges::count_if(release->copies, [](const api::ReleaseTarget& copy) {
          return copy.state != "Current" && copy.state != "Retired";
        }));
  }
}

void causes(Samples& out, const BalancerRecord& record) {
  for (const TargetStatus& target : record.status->targets) {
    if (policy::is_in_trouble(target)) {
      add(out, record, 1,
          {{"target", target.name}, {"zone", std::string(policy::zone_of(target))}, {"cause", target.cause}});
    }
  }
}

void zone_to_blame(Samples& out, const BalancerRecord& record) {
  if (const std::string_view zone = policy::zone_to_blame(record.balancer->spec, *record.status); !zone.empty()) {
    add(out, record, 1, {{"zone", std::string(zone)}});
  }
}

void draining(Samples& out, const BalancerRecord& record) {
  for (const TargetStatus& target : record.status->targets) {
    if (target.drained || !target.evacuation.empty()) {
      add(out, record, target.size(), {{"target", target.name}, {"evacuation", target.evacuation}});
    }
  }
}

void time_short(Samples& out, const BalancerRecord& record) {
  add(out, record, std::chrono::floor<std::chrono::seconds>(record.time_short.until(monotonic_clock())).count());
}

struct Gauge {
  const char* name;
  const char* help;
  void (*collect)(Samples&, const BalancerRecord&);
  MetricType type = MetricType::Gauge;
};

constexpr std::array kGauges{
    Gauge{"ballast_target_desired_replicas", "The size that a target is heading for.",
          per_target<&TargetStatus::desired>},
    Gauge{"ballast_target_ready_replicas", "A target's Ready replicas.", per_target<&TargetStatus::ready>},
    Gauge{"ballast_target_stuck_replicas", "A target's replicas that did not become Ready in time.",
          per_target<&TargetStatus::stuck>},
    Gauge{"ballast_target_substitute_replicas", "Replicas that a target runs above its share.",
          per_target<&TargetStatus::substitutes>},
    Gauge{"ballast_target_leaving_replicas", "A target's pods on nodes that are about to go.",
          per_target<&TargetStatus::leaving>},
    Gauge{"ballast_target_lost_replicas", "A target's pods on nodes that are gone or out of reach.",
          per_target<&TargetStatus::lost>},
    Gauge{"ballast_target_cause", "1 for a target that cannot run its share, with the cause.", causes},
    Gauge{"ballast_balancer_failing_zone", "1 for the zone that accounts for all of a Balancer's trouble.",
          zone_to_blame},
    Gauge{"ballast_target_draining_replicas", "What a drained or evacuated target still has.", draining},
    Gauge{"ballast_balancer_short_replica_seconds_total", "Replicas short, times how long.", time_short,
          MetricType::Counter},
    Gauge{"ballast_balancer_spec_replicas", "A Balancer's spec.replicas.", spec_replicas},
    Gauge{"ballast_balancer_ready_replicas", "The Ready replicas of all a Balancer's targets.", ready_replicas},
    Gauge{"ballast_balancer_missing_replicas", "How far the targets' minima exceed spec.replicas.",
          per_balancer<&BalancerStatus::missing>},
    Gauge{"ballast_balancer_overflow_replicas", "Replicas that no target can take.",
          per_balancer<&BalancerStatus::overflow>},
    Gauge{"ballast_balancer_cost_per_hour", "The price of a Balancer's pods that have a node.",
          if_priced<&BalancerStatus::cost>},
    Gauge{"ballast_balancer_fallback_cost_per_hour", "How much of that price is above the price of its shares.",
          if_priced<&BalancerStatus::fallback_cost>},
    Gauge{"ballast_balancer_condition", "1 while a Balancer's condition is true.", conditions},
    Gauge{"ballast_release_halted", "1 while a release to a Balancer's copies has halted.", release_halted},
    Gauge{"ballast_release_outdated_copies", "Copies that have yet to roll out the original's template.",
          outdated_copies},
};

}  // namespace

prometheus::ClientMetric sample(double value, MetricLabels labels) {
  for (auto& label : labels) {
    label.value = api::printable(label.value);
  }
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

void serialize(const std::vector<MetricFamily>& families, std::string& out) {
  std::ostringstream text;
  prometheus::TextSerializer().Serialize(text, families);
  out += text.view();
}

std::vector<MetricFamily> process_series() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](const timeval& time) {
    return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  };
  double total_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> total_pages >> resident_pages;
  return {{"process_cpu_seconds_total",
           "CPU time, user and system.",
           MetricType::Counter,
           {sample(seconds(usage.ru_utime) + seconds(usage.ru_stime))}},
          {"process_resident_memory_bytes",
           "Resident memory.",
           MetricType::Gauge,
           {sample(resident_pages * getpagesize())}},
          {"process_start_time_seconds",
           "When the process started, since the Unix epoch.",
           MetricType::Gauge,
           {sample(std::chrono::duration<double>(kStarted.time_since_epoch()).count())}}};
}

std::function<bool(std::string&)> balancer_series(const controller::Controller& controller) {
  return [&records = controller.balancers(), gauge = kGauges.begin(), next = api::ObjectKey{},
          zones = ZoneSeries()](std::string& out) mutable {
    std::vector<MetricFamily> piece{{gauge->name, gauge->help, gauge->type, {}}};
    Samples& samples = piece.front().metric;
    auto record = records.lower_bound(next);
    for (std::size_t read = 0; record != records.end() && std::max(read, samples.size()) < kSamplesPerPiece;
         ++record, ++read) {
      if (record->second.status) {
        gauge->collect(samples, record->second);
        if (gauge == kGauges.begin()) {
          zones.count(record->second);
        }
      }
      controller::Shelf::make_room();
    }
    const std::size_t start = out.size();
    serialize(piece, out);
    if (!next.name.empty()) {
      // The family's HELP and TYPE lines went with its first piece.
      out.erase(start, out.find('\n', out.find('\n', start) + 1) + 1 - start);
    }
    if (out.size() == start) {
      // Only a piece that is sent gives the event loop a turn, and the format allows empty lines.
      out += '\n';
    }
    next = record == records.end() ? api::ObjectKey{} : record->first;
    if (record != records.end() || ++gauge != kGauges.end()) {
      return true;
    }
    serialize(zones.families(), out);
    return false;
  };
}

}  // namespace ballast::live
