#pragma once

#include <compare>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/balancer.h"
#include "policy/rollout/deployment.h"
#include "policy/target.h"

namespace ballast::controller {

using api::Replicas;
using api::Time;

struct GroupKind {
  std::string group;
  std::string kind;

  auto operator<=>(const GroupKind&) const = default;
};

struct WorkloadKey {
  api::ObjectKey object;
  GroupKind type;

  /// Few workloads differ only in kind.
  struct Hash {
    std::size_t operator()(const WorkloadKey& key) const {
      const std::hash<std::string> hash;
      return (31 * hash(key.object.ns)) + hash(key.object.name);
    }
  };

  std::string to_string() const { return type.kind + " " + object.to_string(); }
  auto operator<=>(const WorkloadKey&) const = default;
};

inline WorkloadKey workload_key(const std::string& ns, const api::WorkloadRef& ref) {
  return {.object = {.ns = ns, .name = ref.name}, .type = {.group = std::string(ref.group()), .kind = ref.kind}};
}

/// What Ballast needs of anything with a scale subresource.
struct Workload {
  Replicas size = 0;
  std::string uid;
  std::string resource_version;
  /// None if its scale has no usable selector.
  std::optional<api::Selector> selector;
  /// The labels its pods will have, where the whole object can be read.
  std::optional<api::Labels> pod_labels;
  policy::Behaviour behaviour;
  /// Its controller's reason for not creating pods, such as a quota.
  std::string failure;
  /// The field manager that last set its replicas, if known.
  std::string manager;
  /// Whether another object owns it, as an operator's resource does its Deployment.
  bool has_owner = false;
  /// What its pods require of their nodes' labels; null where only its scale can be read.
  std::shared_ptr<const api::Labels> node_labels;
  /// Only for a Deployment whose whole object can be read.
  std::optional<policy::Deployment> deployment;
};

enum class Presence { kUnread, kPresent, kMissing, kUnreadable };

struct Reading {
  Presence presence = Presence::kUnread;
  /// Set when present; good until the cache next changes.
  const Workload* workload = nullptr;
  /// Why it is missing or unreadable.
  std::string_view error;
  /// False while the cache is known to be behind.
  bool fresh = true;
};

struct Autoscaler {
  std::string name;
  /// Whether some metric of it works the total out from the number of pods, and so not in units.
  bool counts_pods = false;

  bool operator==(const Autoscaler&) const = default;
};

/// A Balancer as an HPA names it.
inline WorkloadKey as_workload(const api::ObjectKey& balancer) {
  return {balancer, {std::string(api::kGroup), "Balancer"}};
}

/// A cache of workloads. Its owner calls Controller::workload_changed when the reading of a tracked one changes.
class Workloads {
 public:
  virtual ~Workloads() = default;

  virtual void track(const WorkloadKey& key) = 0;
  virtual void untrack(const WorkloadKey& key) = 0;
  virtual Reading read(const WorkloadKey& key) const = 0;
  /// A workload that need not be tracked, if a watch shows it. Good until the cache next changes.
  virtual const Workload* watched(const WorkloadKey& /*key*/) const { return nullptr; }
  /// The Deployments that a watch shows to be labelled as copies of this one, by name.
  virtual std::vector<std::string> copies_of(const WorkloadKey& /*original*/) const { return {}; }
  /// An HPA that is known to scale it, which may be a Balancer. Good until the cache next changes.
  virtual const Autoscaler* autoscaler_of(const WorkloadKey& /*key*/) const { return nullptr; }
};

}  // namespace ballast::controller
