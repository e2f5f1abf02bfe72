#pragma once

#include "test/unit/controller/sim/judge/plays/arena.h"
#include "test/unit/controller/sim/judge/plays/draws.h"

namespace ballast::sim::judge {

/// The zone for pods that carry a target's labels and are not its own.
inline const std::string kElsewhere = "elsewhere";

/// Makes up a service in the given zones, and then things that happen to it.
class Mischief {
 public:
  /// The first targets each take one of `claims`. If it `shops`, its policy is the cheapest.
  Mischief(Arena& arena, const std::string& app, const Names& targets, Replicas scale,
           std::span<const api::QueueRef> claims, bool shops);
  Mischief(const Mischief&) = delete;
  Mischief& operator=(const Mischief&) = delete;

  /// One fault, repair or edit.
  void strike();
  void resume();
  /// Ends every fault.
  void repair();
  void undrain();

  const api::ObjectKey& key() const { return key_; }

 private:
  struct Target {
    Workload* workload = nullptr;
    std::vector<Id> hosts;
  };

  void edit(const std::function<void(api::BalancerSpec&)>& change) { arena_.balancers.edit(key_, change); }
  void edit_spec(api::BalancerSpec& spec);
  void remove_or_restore_target(api::BalancerSpec& spec);
  void harm_hosts(const Target& target);
  void prepare_for_nodes(api::BalancerSpec& spec);
  void disrupt_nodes(const Target& target);
  void harm_pods(Workload& workload);
  void obstruct(Workload& workload);
  void mislead(const Target& target);
  void break_dependency();
  void repair(const Target& target);

  Arena& arena_;
  Cluster& cluster_;
  Random& random_;
  const Narrator& narrator_;
  api::ObjectKey key_;
  Replicas scale_;
  std::vector<Target> targets_;
  Dependency* dependency_ = nullptr;
  std::optional<api::Target> removed_;
};

}  // namespace ballast::sim::judge
