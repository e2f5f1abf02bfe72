#include "controller/sim/balancers.h"

#include "api/validate.h"
#include "controller/status/status.h"

namespace ballast::sim {

using controller::Outcome;
using controller::WriteResult;

namespace {

void prune(api::BalancerSpec& spec) {
  spec.strategy = {};
  spec.paused = false;
  spec.policy.group_by.clear();
  if (auto& fallback = spec.policy.fallback) {
    *fallback = {.startup_timeout = fallback->startup_timeout};
  }
  if (auto& proportions = spec.policy.proportions) {
    *proportions = {.weights = proportions->weights};
  }
  for (api::Target& target : spec.targets) {
    target = {.name = target.name,
              .workload = target.workload,
              .min_replicas = target.min_replicas,
              .max_replicas = target.max_replicas};
  }
}

}  // namespace

void Balancers::apply(const api::ObjectKey& key, api::BalancerSpec spec) {
  if (crd_ == Crd::kUpstream) {
    prune(spec);
  }
  const auto [entry, fresh] = stored_.try_emplace(key);
  api::Balancer& balancer = entry->second;
  if (fresh) {
    balancer.metadata = {.key = key, .uid = std::to_string(version_), .created = agenda_.now()};
    balancer.status.observed_generation = crd_ == Crd::kBallast ? std::optional(-1) : std::nullopt;
  } else if (spec == balancer.spec) {
    return;
  }
  balancer.spec = std::move(spec);
  balancer.problems.clear();
  api::validate(balancer);
  ++balancer.metadata.generation;
  publish(balancer);
}

void Balancers::edit(const api::ObjectKey& key, const std::function<void(api::BalancerSpec&)>& change) {
  api::BalancerSpec spec = at(key).spec;
  change(spec);
  apply(key, std::move(spec));
}

void Balancers::remove(const api::ObjectKey& key) {
  if (const auto node = stored_.extract(key)) {
    node.mapped().metadata.deleting = true;
    publish(node.mapped());
  }
}

WriteResult Balancers::write_status(const api::Metadata& read, const api::BalancerStatus& status) {
  api::Balancer* balancer = unchanged_since(read);
  if (balancer == nullptr) {
    return {.outcome = Outcome::kConflict};
  }
  if (api::BalancerStatus kept = crd_ == Crd::kBallast ? status : controller::pruned(status);
      kept != balancer->status) {
    balancer->status = std::move(kept);
    publish(*balancer);
  }
  return {.resource_version = balancer->metadata.resource_version};
}

WriteResult Balancers::write_replicas(const api::Metadata& read, Replicas replicas) {
  const api::Balancer* balancer = unchanged_since(read);
  if (balancer == nullptr) {
    return {.outcome = Outcome::kConflict};
  }
  edit(read.key, [&](api::BalancerSpec& spec) { spec.replicas = replicas; });
  return {.resource_version = balancer->metadata.resource_version};
}

api::Balancer* Balancers::unchanged_since(const api::Metadata& read) {
  const auto found = stored_.find(read.key);
  return found != stored_.end() && found->second.metadata.resource_version == read.resource_version ? &found->second
                                                                                                    : nullptr;
}

void Balancers::publish(api::Balancer& balancer) {
  balancer.metadata.resource_version = std::to_string(++version_);
  on_change.tell(balancer);
}

}  // namespace ballast::sim
