#include "controller/live/metrics/zone_series.h"

#include "controller/live/metrics/series.h"
#include "policy/history/trouble.h"

namespace ballast::live {

void ZoneSeries::count(const controller::BalancerRecord& record) {
  if (!policy::is_counted(*record.status)) {
    return;
  }
  for (const auto& [zone, failing] : policy::zones_failing(record.balancer->spec, *record.status)) {
    Users& users = zones_[std::string(zone)];
    ++users.all;
    users.failing += failing ? 1 : 0;
  }
}

std::vector<prometheus::MetricFamily> ZoneSeries::families() const {
  constexpr auto kGauge = prometheus::MetricType::Gauge;
  prometheus::MetricFamily all{
      "ballast_zone_balancers", "Balancers that run replicas in a zone, or would.", kGauge, {}};
  prometheus::MetricFamily failing{
      "ballast_zone_failing_balancers", "Those of them whose every target there cannot run its share.", kGauge, {}};
  for (const auto& [zone, users] : zones_) {
    all.metric.push_back(sample(users.all, {{"zone", zone}}));
    failing.metric.push_back(sample(users.failing, {{"zone", zone}}));
  }
  return {all, failing};
}

}  // namespace ballast::live
