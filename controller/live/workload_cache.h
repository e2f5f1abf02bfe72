#pragma once

#include <map>

#include "controller/live/copies/autoscalers.h"
#include "controller/live/kind_cache.h"

namespace ballast::live {

/// The cluster's workloads, for each kind that some Balancer names.
class WorkloadCache final : public controller::Workloads {
 public:
  explicit WorkloadCache(KindContext context) : context_(std::move(context)) {}

  void track(const controller::WorkloadKey& key) override {
    kinds_.try_emplace(key.type, context_, key.type).first->second.track(key.object);
  }

  void untrack(const controller::WorkloadKey& key) override {
    KindCache& kind = kinds_.at(key.type);
    kind.untrack(key.object);
    if (!kind.in_use()) {
      kinds_.erase(key.type);
    }
  }

  controller::Reading read(const controller::WorkloadKey& key) const override {
    return kinds_.at(key.type).read(key.object);
  }

  const controller::Workload* watched(const controller::WorkloadKey& key) const override {
    const auto kind = kinds_.find(key.type);
    return kind != kinds_.end() ? kind->second.watched(key.object) : nullptr;
  }

  /// The original must be tracked.
  std::vector<std::string> copies_of(const controller::WorkloadKey& original) const override {
    return kinds_.at(original.type).copies_of(original.object);
  }

  /// From now on.
  void watch_autoscalers() {
    if (!autoscalers_) {
      autoscalers_.emplace(context_.watch, context_.on_change);
    }
  }

  const controller::Autoscaler* autoscaler_of(const controller::WorkloadKey& key) const override {
    return autoscalers_ ? autoscalers_->of(key) : nullptr;
  }

  /// The workload must be tracked and present.
  std::string scale_path(const controller::WorkloadKey& key) const {
    return kinds_.at(key.type).resource().path(key.object.ns, key.object.name, "scale");
  }

  void refresh(const controller::WorkloadKey& key) {
    if (const auto kind = kinds_.find(key.type); kind != kinds_.end()) {
      kind->second.refresh(key.object);
    }
  }

  const std::map<controller::GroupKind, KindCache>& kinds() const { return kinds_; }

 private:
  KindContext context_;
  std::map<controller::GroupKind, KindCache> kinds_;
  std::optional<Autoscalers> autoscalers_;
};

}  // namespace ballast::live
