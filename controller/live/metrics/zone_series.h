#pragma once

#include <prometheus/metric_family.h>

#include <vector>

#include "controller/controller.h"

namespace ballast::live {

std::vector<prometheus::MetricFamily> zone_series(const controller::Controller::Records& records);

}  // namespace ballast::live
