#pragma once

#include <map>

#include "controller/cache/relist.h"
#include "controller/cache/workload.h"
#include "controller/live/feed.h"

namespace ballast::live {

const kube::Resource& autoscaler_resource();

/// Which workloads HPAs scale. It only informs status, so nothing waits for it, and it may be forbidden.
class Autoscalers {
 public:
  Autoscalers(const WatchContext& context, std::function<void(const controller::WorkloadKey&)> on_change);

  /// Null if none is known to.
  const controller::Autoscaler* of(const controller::WorkloadKey& workload) const;

 private:
  void put(kube::RawObject object);
  void erase(const api::ObjectKey& key);

  std::function<void(const controller::WorkloadKey&)> on_change_;
  std::map<api::ObjectKey, controller::WorkloadKey> workloads_;
  std::multimap<controller::WorkloadKey, controller::Autoscaler> by_workload_;
  controller::Relist<api::ObjectKey> relist_;
  Feed feed_;
};

}  // namespace ballast::live
