#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "controller/evacuations/evacuations.h"

namespace ballast::live {

/// The figures of each Evacuation that has not expired, for the Balancers that this instance sees.
std::vector<prometheus::MetricFamily> evacuation_series(const controller::Evacuations& evacuations);

}  // namespace ballast::live
