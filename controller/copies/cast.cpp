#include "controller/copies/cast.h"

#include "api/copies.h"
#include "controller/cache/labels.h"
#include "controller/copies/identity.h"
#include "policy/rollout/version.h"

namespace ballast::controller {
namespace {

void add(Cast& cast, const ReleasePass& pass, const Workloads& workloads, std::size_t index) {
  const api::Target& target = pass.spec.targets[index];
  const policy::TargetView& view = pass.survey.views[index];
  const Workload* workload = workloads.read(*pass.record.workloads[index]->key).workload;
  const bool name_taken = workload != nullptr && is_namesake(*pass.record.balancer, target, *workload);
  const bool whole = workload != nullptr && workload->deployment;
  cast.parts.push_back({.target = index, .workload = workload, .name_taken = name_taken});
  policy::Member& member = cast.members.emplace_back(policy::Member{
      .deployment = whole ? &*workload->deployment : nullptr,
      .fitness = policy::fitness_of(view, pass.assessment.seen[index], pass.assessment.demand.estimates[index],
                                    target.is_emptying(), pass.spec.policy.fallback.has_value()),
      .out_of_reach = name_taken || view.access == policy::Access::kUnknown || (workload != nullptr && !whole)});
  if (target.copy) {
    const Workload* original = cast.parts[policy::kOriginal].workload;
    member.changes = policy::hash_of(*target.copy);
    member.retired = target.copy->retired;
    const policy::Stamp* stamp = whole && !name_taken ? &*member.deployment->stamp : nullptr;
    member.orphaned = stamp != nullptr && original != nullptr &&
                      (stamp->owner != original->uid || stamp->balancer != pass.record.balancer->metadata.uid);
  }
}

std::string why_not_copied(const Workload* original) {
  if (original == nullptr) {
    return {};
  }
  if (!original->deployment) {
    return "the controller cannot list and watch Deployments";
  }
  if (original->deployment->recreates) {
    return "its strategy is Recreate, and only a Deployment that rolls can be copied";
  }
  return original->deployment->stamp ? "it is itself a copy, of " + api::quote(original->deployment->stamp->original)
                                     : "";
}

policy::Track recalled(const api::BalancerStatus& status, const std::string& deployment) {
  if (!status.release) {
    return {};
  }
  const api::ReleaseStatus& release = *status.release;
  const auto copy = std::ranges::find(release.copies, deployment, &api::ReleaseTarget::deployment);
  const bool is_original = release.original && release.original->deployment == deployment;
  if (copy == release.copies.end() && !is_original) {
    return {};
  }
  const api::ReleaseTarget& stored = is_original ? *release.original : *copy;
  return {.version = policy::parse_version(stored.version), .standing = policy::standing_named(stored.state)};
}

}  // namespace

Cast cast_of(const ReleasePass& pass, const Workloads& workloads) {
  const std::vector<api::Target>& targets = pass.spec.targets;
  Cast cast;
  if (const api::Target* original = api::original_of(pass.spec)) {
    add(cast, pass, workloads, original - targets.data());
    cast.refusal = why_not_copied(cast.parts.front().workload);
    cast.members.front().out_of_reach |= !cast.refusal.empty();
  } else {
    cast.parts.emplace_back();
    cast.members.emplace_back();
  }
  std::map<std::string, std::size_t> groups;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    if (targets[i].copy) {
      add(cast, pass, workloads, i);
      const std::string group = group_of(pass.spec, targets[i]);
      cast.members.back().group = group.empty() ? i : groups.try_emplace(group, i).first->second;
    }
  }
  return cast;
}

void align(ReleaseRecord& record, const ReleasePass& pass, const Cast& cast) {
  ReleaseRecord next;
  for (const Cast::Part& part : cast.parts) {
    next.deployments.push_back(part.target ? pass.spec.targets[*part.target].workload.name : "");
  }
  if (next.deployments == record.deployments) {
    return;
  }
  for (const std::string& name : next.deployments) {
    const std::size_t before = std::ranges::find(record.deployments, name) - record.deployments.begin();
    const bool known = before < record.deployments.size();
    next.memory.tracks.push_back(known ? record.memory.tracks[before] : recalled(pass.previous, name));
    next.attempts.push_back(known ? record.attempts[before] : Attempts{});
  }
  record = std::move(next);
}

}  // namespace ballast::controller
