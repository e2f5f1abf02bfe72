// Skimming any bytes gives an exception, or values within the bounds that the controller relies on.

#include "controller/live/decode/skim.h"

#include "controller/live/decode/disruption.h"
#include "test/fuzz/fuzz.h"

namespace ballast::fuzz {
namespace {

bool lies_within(std::string_view part, std::string_view whole) {
  return part.empty() || (part.data() >= whole.data() && part.end() <= whole.end());
}

void check(const controller::Workload& workload) {
  require(workload.size >= 0 && workload.size <= api::kMaxReplicas, "a size is a count");
  require(!workload.selector || !workload.selector->requirements.empty(), "no selector matches every pod");
  if (workload.selector && workload.pod_labels) {
    workload.selector->matches(*workload.pod_labels);
  }
}

void check_pod(kube::RawObject object) {
  controller::PodRecord record;
  live::skim_pod(object, record);
  require(record.pod.created >= api::Time{} && record.pod.since >= api::Time{}, "no time is before the epoch");
  require(record.deleted >= api::Time{} && record.grace.count() >= 0, "no grace is negative");
  require(lies_within(record.ns, object.bytes), "the namespace points into the input");
  require(lies_within(record.node, object.bytes), "the node points into the input");
  for (const auto& [key, value] : record.labels) {
    require(lies_within(key, object.bytes) && lies_within(value, object.bytes), "labels point into the input");
  }
}

template <typename Skim>
void unless_refused(const Skim& skim) try {
  skim();
} catch (const std::exception&) {
  return;
}

}  // namespace

void try_input(std::string_view input) {
  unless_refused([&] { check(live::read_scale(input)); });
  unless_refused([&] { check(live::skim_custom({input}).workload); });
  unless_refused([&] { check_pod(kube::raw_object(input)); });
  unless_refused([&] {
    require(lies_within(live::skim_node(kube::raw_object(input)).name, input), "a node's name points into the input");
  });
  unless_refused(
      [&] { require(live::skim_budget(kube::raw_object(input)).amount.value >= 0, "no budget is negative"); });
  for (const auto kind : {live::BuiltIn::kDeployment, live::BuiltIn::kStatefulSet, live::BuiltIn::kReplicaSet}) {
    unless_refused([&] { check(live::skim_workload(kube::raw_object(input), kind).workload); });
  }
}

}  // namespace ballast::fuzz
