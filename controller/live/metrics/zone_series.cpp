#include "controller/live/metrics/zone_series.h"

#include <map>
#include <string_view>

#include "controller/live/metrics/series.h"
#include "policy/history/trouble.h"

namespace ballast::live {

std::vector<prometheus::MetricFamily> zone_series(const controller::Controller::Records& records) {
  struct Users {
    double all = 0;
    double failing = 0;
  };
  std::map<std::string_view, Users> zones;
  for (const auto& [key, record] : records) {
    if (!record.status || !policy::is_counted(*record.status)) {
      continue;
    }
    for (const auto& [zone, failing] : policy::zones_failing(record.balancer.spec, *record.status)) {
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
