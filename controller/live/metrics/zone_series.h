#pragma once

#include <prometheus/metric_family.h>

#include <map>
#include <string>
#include <vector>

#include "controller/record.h"

namespace ballast::live {

/// How many Balancers use each zone, and how many of them it fails.
class ZoneSeries {
 public:
  /// The record has a status.
  void count(const controller::BalancerRecord& record);
  std::vector<prometheus::MetricFamily> families() const;

 private:
  struct Users {
    double all = 0;
    double failing = 0;
  };

  std::map<std::string, Users> zones_;
};

}  // namespace ballast::live
