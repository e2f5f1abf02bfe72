#include "controller/live/metrics/evacuation_series.h"

#include "controller/live/metrics/series.h"

namespace ballast::live {

std::vector<prometheus::MetricFamily> evacuation_series(const controller::Evacuations& evacuations) {
  constexpr auto kGauge = prometheus::MetricType::Gauge;
  prometheus::MetricFamily targets{"ballast_evacuation_targets", "Targets that an Evacuation matches.", kGauge, {}};
  prometheus::MetricFamily blocked{"ballast_evacuation_blocked_targets", "Targets that it cannot empty.", kGauge, {}};
  prometheus::MetricFamily moved{
      "ballast_evacuation_moved_replicas", "Replicas that have left its targets.", kGauge, {}};
  prometheus::MetricFamily remaining{
      "ballast_evacuation_remaining_replicas", "Replicas that its targets still have.", kGauge, {}};
  for (const auto& [name, record] : evacuations.records()) {
    if (!record.status || record.expired) {
      continue;
    }
    for (const auto& [family, value] : {std::pair{&targets, record.status->targets},
                                        {&blocked, record.status->blocked_targets},
                                        {&moved, record.status->moved},
                                        {&remaining, record.status->remaining}}) {
      family->metric.push_back(sample(static_cast<double>(value), {{"evacuation", name}}));
    }
  }
  if (targets.metric.empty()) {
    return {};
  }
  return {targets, blocked, moved, remaining};
}

}  // namespace ballast::live
