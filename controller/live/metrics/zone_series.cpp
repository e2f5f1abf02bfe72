#include "controller/live/metrics/zone_series.h"

#include "api/labels.h"
#include "controller/live/metrics/series.h"
#include "policy/history/turns.h"

namespace ballast::live {
namespace {

/// A quota, a missing workload or a refused write says nothing of where the pods would run.
bool may_be_its_zones_fault(const api::TargetStatus& target) {
  using policy::Cause;
  const Cause cause = policy::cause_named(target.cause);
  return policy::is_in_trouble(target) && cause != Cause::kNotCreated && cause != Cause::kWorkloadMissing &&
         cause != Cause::kNotScaled;
}

}  // namespace

std::string_view zone_of(const api::TargetStatus& target) {
  return target.labels ? api::value_named(*target.labels, "zone").value_or("") : "";
}

std::vector<prometheus::MetricFamily> zone_series(const controller::Controller::Records& records) {
  struct Users {
    double all = 0;
    double failing = 0;
  };
  std::map<std::string_view, Users> zones;
  for (const auto& [key, record] : records) {
    if (!record.status) {
      continue;
    }
    std::map<std::string_view, bool> fails;
    for (const api::TargetStatus& target : record.status->targets) {
      if (!zone_of(target).empty() && (target.desired > 0 || policy::is_in_trouble(target))) {
        fails.try_emplace(zone_of(target), true).first->second &= may_be_its_zones_fault(target);
      }
    }
    for (const auto& [zone, failing] : fails) {
      ++zones[zone].all;
      zones[zone].failing += failing ? 1 : 0;
    }
  }
  constexpr auto kGauge = prometheus::MetricType::Gauge;
  prometheus::MetricFamily all{
      "ballast_zone_balancers", "Balancers that run replicas in a zone, or would.", kGauge, {}};
  prometheus::MetricFamily failing{
      "ballast_zone_failing_balancers", "Those of them whose every target there cannot run its share.", kGauge, {}};
  for (const auto& [zone, users] : zones) {
    all.metric.push_back(sample(users.all, {{"zone", std::string(zone)}}));
    failing.metric.push_back(sample(users.failing, {{"zone", std::string(zone)}}));
  }
  return {all, failing};
}

}  // namespace ballast::live
