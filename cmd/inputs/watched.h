#pragma once

#include <cstdint>
#include <map>

#include "api/object.h"
#include "controller/cache/relist.h"
#include "controller/live/feed.h"

namespace ballast::cmd {

/// A copy of some of the cluster's objects that keeps itself up to date.
template <typename Object>
class Watched {
 public:
  using Map = std::map<api::ObjectKey, Object>;

  Watched(const live::WatchContext& context, const kube::Resource& resource, const kube::WatchOptions& filter,
          Object (*decode)(kube::RawObject))
      : feed_(context, resource, filter,
              {.put = [this, decode](kube::RawObject object) { put(decode(object)); },
               .erase = [this, decode](kube::RawObject object) { erase(decode(object).metadata.key); },
               .mark = [this] { relist_.begin(); },
               .sweep = [this] { sweep(); },
               .on_health = [this] { ++changes_; }}) {}

  const Map& all() const { return all_; }
  const live::Feed& feed() const { return feed_; }
  /// Rises whenever the objects or the feed's state change.
  std::uint64_t changes() const { return changes_; }
  /// Whether the watch has failed. A routine new list is no failure.
  bool is_failing() const {
    return feed_.health().failure != kube::Failure::kNone && feed_.health().failure != kube::Failure::kExpired;
  }

 private:
  void put(Object object) {
    const api::ObjectKey key = object.metadata.key;
    relist_.saw(key);
    all_[key] = std::move(object);
    ++changes_;
  }
  void erase(const api::ObjectKey& key) {
    all_.erase(key);
    ++changes_;
  }
  void sweep() {
    relist_.sweep(all_, [this](const api::ObjectKey& key) { erase(key); });
    ++changes_;
  }

  Map all_;
  std::uint64_t changes_ = 0;
  controller::Relist<api::ObjectKey> relist_;
  live::Feed feed_;
};

}  // namespace ballast::cmd
