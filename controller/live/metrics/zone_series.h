#pragma once

#include <prometheus/metric_family.h>

#include <string_view>
#include <vector>

#include "controller/controller.h"

namespace ballast::live {

/// Its label `zone`, under any prefix; empty if it has none.
std::string_view zone_of(const api::TargetStatus& target);

std::vector<prometheus::MetricFamily> zone_series(const controller::Controller::Records& records);

}  // namespace ballast::live
