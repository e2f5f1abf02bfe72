#include "controller/cache/ownership.h"

#include <array>
#include <tuple>

#include "controller/copies/identity.h"

namespace ballast::controller {
namespace {

/// A bare pod has no kind.
constexpr auto kKindsOfNoTarget = std::to_array<std::string_view>({"", "Job", "DaemonSet", "Node"});

/// Whether the stored status shows that this Balancer was running the workload before we started.
bool is_incumbent(const BalancerRecord& record, const WorkloadKey& key) {
  const api::BalancerStatus& stored = record.balancer->status;
  if (stored.targets.empty()) {
    const api::Condition* balancing = api::find_condition(stored.conditions, "Balancing");
    return balancing != nullptr && balancing->status &&
           (balancing->observed_generation == 0 ||
            balancing->observed_generation == record.balancer->metadata.generation);
  }
  const std::string workload = api::WorkloadRef{.kind = key.type.kind, .name = key.object.name}.to_string();
  return std::ranges::any_of(stored.targets, [&](const api::TargetStatus& target) {
    return target.workload == workload && target.obstacle != to_string(Obstacle::kOwnedByAnother) &&
           target.obstacle != to_string(Obstacle::kSelectorMismatch) &&
           target.obstacle != to_string(Obstacle::kNameTaken);
  });
}

bool wants_a_copy_instead(const BalancerRecord& record, const WorkloadRecord& target, const Workload& workload) {
  const api::BalancerSpec& spec = record.balancer->spec;
  const std::size_t index = std::ranges::find(record.workloads, &target) - record.workloads.begin();
  return index < spec.targets.size() && is_namesake(*record.balancer, spec.targets[index], workload);
}

}  // namespace

Ownership::Ownership(Workloads& workloads, PodIndex& pods, std::function<void(BalancerRecord&)> wake)
    : workloads_(workloads), pods_(pods), wake_(std::move(wake)) {}

void Ownership::assign(BalancerRecord& record, const std::vector<api::Target>& targets) {
  std::vector<WorkloadRecord*> named;
  std::vector<policy::Memory> memory;
  named.reserve(targets.size());
  memory.reserve(targets.size());
  for (const api::Target& spec : targets) {
    named.push_back(&join(record, workload_key(record.balancer->metadata.key.ns, spec.workload)));
    const auto before = std::ranges::find(record.workloads, named.back());
    memory.push_back(before == record.workloads.end() ? policy::Memory{}
                                                      : (*record.memory)[before - record.workloads.begin()]);
  }
  // Joining first keeps the named that stay alive.
  for (WorkloadRecord* target : std::exchange(record.workloads, std::move(named))) {
    leave(record, *target);
  }
  record.memory = std::move(memory);
  record.pods.reset();
}

WorkloadRecord& Ownership::join(BalancerRecord& record, const WorkloadKey& key) {
  const auto [entry, fresh] = records_.try_emplace(key);
  WorkloadRecord& target = entry->second;
  target.named_by.push_back(&record);
  if (fresh) {
    target.key = &entry->first;
    workloads_.track(key);
    follow(target);
  }
  return target;
}

void Ownership::leave(BalancerRecord& record, WorkloadRecord& target) {
  target.named_by.erase(std::ranges::find(target.named_by, &record));
  if (target.named_by.empty()) {
    const auto node = records_.extract(*target.key);
    workloads_.untrack(node.key());
  } else if (target.owner == &record && std::ranges::find(target.named_by, &record) == target.named_by.end()) {
    target.owner = nullptr;
    target.scale = {};
    wake_balancers(target);
  }
}

WorkloadRecord* Ownership::find(const WorkloadKey& key) {
  const auto found = records_.find(key);
  return found == records_.end() ? nullptr : &found->second;
}

void Ownership::workload_changed(const WorkloadKey& key) {
  if (WorkloadRecord* target = find(key)) {
    follow(*target);
    wake_balancers(*target);
  }
}

void Ownership::follow(WorkloadRecord& target) {
  const Workload* workload = workloads_.read(*target.key).workload;
  if (workload == nullptr) {
    return;
  }
  target.scale.on_shown(workload->resource_version);
  if (workload->node_labels) {
    target.node_labels = workload->node_labels;
  }
  if (!workload->selector) {
    target.pods.reset();
  } else if (!target.pods || PodIndex::selector_of(*target.pods) != *workload->selector) {
    target.pods =
        pods_.subscribe(target.key->object.ns, *workload->selector, [this, &target] { wake_balancers(target); });
  }
}

void Ownership::wake_balancers(const WorkloadRecord& target) const {
  for (BalancerRecord* record : target.named_by) {
    wake_(*record);
  }
}

// Selectors may overlap, as a canary's often does, and a target must not be credited with another workload's pods.
PodIndex::Filter Ownership::owned_by(const WorkloadRecord& target, const BalancerRecord& record) const {
  return [this, &target, &record](std::string_view kind, std::string_view name) {
    const WorkloadKey& key = *target.key;
    const bool built_in = key.type.group == "apps" || key.type.group.empty();
    const bool named = name == key.object.name;
    if (kind == key.type.kind ? named : built_in || std::ranges::count(kKindsOfNoTarget, kind) > 0) {
      return kind == key.type.kind;
    }
    const auto is_theirs = [&](const WorkloadRecord* other) {
      return other->key->object.name == name && other != &target && (!named || other->key->type.kind == kind);
    };
    if (std::ranges::any_of(record.workloads, is_theirs)) {
      return false;
    }
    if (named || kind != "Deployment") {
      return kind != key.type.kind;
    }
    const Workload* deployment = workloads_.watched(
        {.object = {.ns = key.object.ns, .name = std::string(name)}, .type = {.group = "apps", .kind = "Deployment"}});
    // An adopted ReplicaSet keeps the name of its former owner, and only a watch shows that the owner has gone. A
    // custom kind may work through a workload of any name, but not through one that nothing owns.
    return built_in ? deployment == nullptr && workloads_.watched(key) != nullptr
                    : deployment == nullptr || deployment->has_owner;
  };
}

std::vector<std::span<const policy::Pod>> Ownership::pods_of(const WorkloadRecord& target, BalancerRecord& record,
                                                             bool by_its_selector) {
  if (by_its_selector && target.pods) {
    return pods_.pods(*target.pods, owned_by(target, record));
  }
  if (!record.pods) {
    record.pods =
        pods_.subscribe(target.key->object.ns, record.balancer->spec.selector, [this, &record] { wake_(record); });
  }
  const PodIndex::Filter is_owned = owned_by(target, record);
  return pods_.pods(*record.pods, [&](std::string_view kind, std::string_view name) {
    return name == target.key->object.name && is_owned(kind, name);
  });
}

bool Ownership::pods_match(const WorkloadRecord& target, const Workload& workload, const BalancerRecord& record) {
  const api::Selector& selector = record.balancer->spec.selector;
  return pods_.all_match(*target.pods, selector, owned_by(target, record)) && !selector.excludes(*workload.selector) &&
         (!workload.pod_labels || selector.matches(*workload.pod_labels));
}

BalancerRecord* Ownership::elect(const WorkloadRecord& target, const Workload& workload) {
  const auto rank = [&](const BalancerRecord* record) {
    const api::Metadata& metadata = record->balancer->metadata;
    return std::tuple(!is_incumbent(*record, *target.key), metadata.created, std::string_view(metadata.key.name));
  };
  BalancerRecord* best = nullptr;
  for (BalancerRecord* record : target.named_by) {
    // A bad spec keeps what it had, but gains nothing.
    const bool fit = record->valid()
                         ? pods_match(target, workload, *record) && !wants_a_copy_instead(*record, target, workload)
                         : is_incumbent(*record, *target.key);
    if (fit && (best == nullptr || rank(record) < rank(best))) {
      best = record;
    }
  }
  return best;
}

Obstacle Ownership::obstacle(WorkloadRecord& target, const Workload& workload, const BalancerRecord& record) {
  follow(target);
  if (!target.pods) {
    return Obstacle::kNoSelector;
  }
  if (!pods_match(target, workload, record)) {
    if (target.owner == &record) {
      target.owner = nullptr;
      wake_balancers(target);
    }
    return Obstacle::kSelectorMismatch;
  }
  if (target.owner == nullptr) {
    target.owner = elect(target, workload);
  }
  return target.owner == &record ? Obstacle::kNone : Obstacle::kOwnedByAnother;
}

}  // namespace ballast::controller
