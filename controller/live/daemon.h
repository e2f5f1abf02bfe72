#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "controller/kube/config/config.h"

namespace ballast::live {

struct LeaseName {
  /// Empty for the pod's own namespace, else kube-system.
  std::string ns;
  std::string name;
};

/// docs/reference/flags.md describes each.
struct DaemonOptions {
  std::string version;
  kube::Config cluster;
  std::string ns;
  std::string selector;
  std::size_t concurrency = 0;
  std::chrono::seconds poll_period{};
  std::chrono::seconds watch_timeout{};
  std::optional<std::string> metrics_address;
  std::optional<LeaseName> lease;
  bool dry_run = false;
  std::vector<std::string> leaving_taints;
};

/// Runs until SIGTERM or SIGINT. Throws a std::exception if it cannot start or must stop, as when it loses its Lease.
void run_daemon(const DaemonOptions& options);

}  // namespace ballast::live
