#pragma once

#include <optional>

#include "controller/cache/relist.h"
#include "controller/live/feed.h"
#include "controller/pools/pools.h"

namespace ballast::live {

const kube::Resource& pool_resource();

/// Throws a std::exception if the bytes are not JSON, or not a named object.
api::CapacityPool decode_pool(kube::RawObject object);

/// Lists them once, as kube::list_once does. None if the cluster lacks their CRD; throws on any other failure.
std::optional<std::vector<api::CapacityPool>> list_pools(kube::Client& client);

/// Keeps a controller's CapacityPools equal to the cluster's. Pools are optional: where their CRD or the permission is
/// lacking, it asks once, and not again until a Balancer claims a queue.
class PoolMirror {
 public:
  /// Configures `pools`. Without `write_status`, it stores no status.
  PoolMirror(const WatchContext& context, const std::string& selector, controller::Pools& pools,
             controller::PoolStatusWriter write_status);

  /// Null while nothing depends on it.
  const Feed* feed() const { return feed_ && (feed_->whole() || pools_.has_claims()) ? &*feed_ : nullptr; }

 private:
  void watch();
  void health_changed();
  void give_up_if_unwanted();
  void sweep();

  WatchContext context_;
  controller::Pools& pools_;
  controller::Relist<std::string> relist_;
  kube::Timer giving_up_;
  std::optional<Feed> feed_;
};

}  // namespace ballast::live
