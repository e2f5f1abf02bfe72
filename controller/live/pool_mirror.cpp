#include "controller/live/pool_mirror.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include "api/manifest/capacity_pool_json.h"
#include "controller/live/log.h"

namespace ballast::live {
namespace {

using namespace std::chrono_literals;

/// A pool that is applied with its first claimant shows within this.
constexpr auto kPoolLag = 2s;

void log_if_newly_invalid(const api::CapacityPool& pool, const controller::PoolRecords& known) {
  const auto before = known.find(pool.metadata.key.name);
  if (api::has_errors(pool.problems) && (before == known.end() || before->second.pool.problems != pool.problems)) {
    log::warning("CapacityPool " + pool.metadata.key.name +
                     " is invalid: " + api::describe(pool.problems, api::Severity::kError),
                 {.pool = pool.metadata.key.name});
  }
}

}  // namespace

const kube::Resource& pool_resource() {
  static const kube::Resource resource{
      .group = std::string(api::kGroup), .version = "v1alpha1", .plural = "capacitypools"};
  return resource;
}

api::CapacityPool decode_pool(kube::RawObject object) {
  boost::json::monotonic_resource arena;
  api::CapacityPool pool = api::read_pool(boost::json::parse(object.bytes, &arena));
  if (pool.metadata.key.name.empty()) {
    throw kube::DecodeError("a CapacityPool has no name");
  }
  return pool;
}

std::optional<std::vector<api::CapacityPool>> list_pools(kube::Client& client) {
  std::vector<api::CapacityPool> pools;
  const kube::Response response = kube::list_once(
      client, {.path = pool_resource().path()}, [&](kube::RawObject object) { pools.push_back(decode_pool(object)); });
  if (response.failure == kube::Failure::kNotFound) {
    return std::nullopt;
  }
  if (!response.ok()) {
    throw std::runtime_error("cannot list CapacityPools: " + kube::explain(response));
  }
  return pools;
}

PoolMirror::PoolMirror(const WatchContext& context, const std::string& selector, controller::Pools& pools,
                       controller::PoolStatusWriter write_status)
    : context_(context), pools_(pools), giving_up_(context.client.loop()) {
  // A pool has no namespace, so the one that narrows the other watches only narrows which pools are granted.
  pools_.configure({.scope = {.ns = std::exchange(context_.ns, {}), .selector = api::parse_selector(selector)},
                    .pool_lag = kPoolLag,
                    .write_status = std::move(write_status),
                    .on_first_claim = [this] { watch(); }});
  watch();
}

void PoolMirror::watch() {
  if (feed_) {
    return;
  }
  pools_.set_loading();
  feed_.emplace(
      context_, pool_resource(), kube::WatchOptions{},
      Feed::Hooks{.put =
                      [this](kube::RawObject object) {
                        api::CapacityPool pool = decode_pool(object);
                        relist_.saw(pool.metadata.key.name);
                        log_if_newly_invalid(pool, pools_.records());
                        pools_.put(std::move(pool));
                      },
                  .erase = [this](kube::RawObject object) { pools_.erase(decode_pool(object).metadata.key.name); },
                  .mark = [this] { relist_.begin(); },
                  .sweep = [this] { sweep(); },
                  .on_health = [this] { health_changed(); }});
}

void PoolMirror::sweep() {
  relist_.sweep(pools_.records(), [this](const std::string& name) { pools_.erase(name); });
}

void PoolMirror::health_changed() {
  const kube::Health& health = feed_->health();
  giving_up_.cancel();
  if (feed_->fresh()) {
    return pools_.set_fresh();
  }
  const bool absent = health.failure == kube::Failure::kNotFound;
  pools_.set_stale(absent                   ? "the cluster has no CRD capacitypools.balancer.x-k8s.io"
                   : health.message.empty() ? "its watch is catching up"
                                            : health.message);
  if (absent || health.failure == kube::Failure::kForbidden) {
    // A feed may not be destroyed from its own callback.
    giving_up_.after(0s, [this] { give_up_if_unwanted(); });
  }
}

void PoolMirror::give_up_if_unwanted() {
  if (pools_.has_claims()) {
    return giving_up_.after(1min, [this] { give_up_if_unwanted(); });
  }
  log::debug("Not watching CapacityPools until a Balancer claims a queue: " + feed_->health().message);
  feed_.reset();
  relist_.begin();
  sweep();
}

}  // namespace ballast::live
