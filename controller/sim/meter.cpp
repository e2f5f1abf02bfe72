#include "controller/sim/meter.h"

namespace ballast::sim {

Meter::Meter(Simulation& simulation) : simulation_(simulation) {
  for (const auto& [key, balancer] : simulation.balancers.all()) {
    follow(balancer);
  }
  simulation.balancers.on_change.add([this](const api::Balancer& balancer) { follow(balancer); });
  simulation.cluster.on_pod.add([this](const Pod& pod, bool /*was_ready*/) { note(pod, /*exists=*/true); });
  simulation.cluster.on_pod_gone.add([this](const Pod& pod) { note(pod, /*exists=*/false); });
}

void Meter::follow(const api::Balancer& balancer) {
  const api::ObjectKey& key = balancer.metadata.key;
  for (const api::Target& target : balancer.spec.targets) {
    const Workload* workload =
        target.cost ? simulation_.cluster.find(controller::workload_key(key.ns, target.workload)) : nullptr;
    if (workload == nullptr) {
      continue;
    }
    const auto [entry, fresh] = accounts_.try_emplace(workload, Account{.payer = key});
    settle(entry->second);
    entry->second.price = *target.cost;
    if (fresh) {
      std::ranges::for_each(workload->pods, [this](const Pod* pod) { note(*pod, /*exists=*/true); });
    }
  }
}

void Meter::note(const Pod& pod, bool exists) {
  const auto found = accounts_.find(pod.workload);
  if (found == accounts_.end()) {
    return;
  }
  settle(found->second);
  if (exists && pod.host && !pod.stranded && pod.stage != Stage::kFailed) {
    found->second.pods.insert(pod.id);
  } else {
    found->second.pods.erase(pod.id);
  }
}

void Meter::settle(Account& account) {
  const Time now = simulation_.agenda.now();
  const std::chrono::duration<double, std::ratio<3600>> hours = now - std::exchange(account.settled, now);
  spent_[account.payer] += account.price * static_cast<double>(account.pods.size()) * hours.count();
}

std::optional<double> Meter::spent_by(const api::ObjectKey& balancer) {
  if (!spent_.contains(balancer)) {
    return std::nullopt;
  }
  for (auto& [workload, account] : accounts_) {
    if (account.payer == balancer) {
      settle(account);
    }
  }
  return spent_.at(balancer);
}

}  // namespace ballast::sim
