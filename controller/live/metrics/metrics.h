#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "controller/controller.h"
#include "controller/kube/net/http_server.h"
#include "controller/kube/watcher.h"

namespace ballast::live {

/// What the daemon looks like at the moment of a scrape.
struct Vitals {
  bool leader = false;
  std::size_t pods = 0;
  std::size_t events_dropped = 0;
  /// How many are sound, leaving and lost.
  std::vector<std::size_t> nodes;
  /// Each watch that is depended on, and whether it is stale.
  std::vector<std::pair<std::string, bool>> watches;
};

/// Everything that /metrics serves. docs/reference/metrics.md describes each series.
class Metrics {
 public:
  explicit Metrics(std::string_view version);
  ~Metrics();

  void count_reconcile(const controller::Report& report);
  void count_operations(const controller::ScaleWrite& write);
  void count_scale_write(controller::Outcome outcome);
  void count_turn(const api::TurningPoint& point);
  void count_request(kube::Verb verb, int code);
  void count_watch_restart(const std::string& resource, kube::Restart why);

  /// Per-Balancer series are read from the controller piece by piece as the reply is sent, so they take no memory
  /// between scrapes, go with their Balancer, and hold up no reconcile.
  kube::HttpReply scrape(const controller::Controller& controller, const Vitals& vitals) const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ballast::live
