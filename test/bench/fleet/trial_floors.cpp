#include <algorithm>
#include <list>

#include "test/bench/fleet/trial.h"

// What the API server takes for the requests of a whole fleet, when they are sent with no controller.
namespace ballast::bench {
namespace {

/// As many as Ballast has in flight by default, for three targets.
constexpr int kWidth = 24;

}  // namespace

Seconds Trial::time_scaling(const std::function<int(int target)>& size_for) {
  const Instant began = now();
  fleet_.send_all(
      shape_.balancers * shape_.targets,
      [&](int n) {
        const TargetId target = shape_.nth_target(n);
        const int size = size_for(target.target);
        return fleet_.size_of(target) == size ? Chain{} : Chain{shape_.scale(target, size)};
      },
      kWidth);
  fleet_.await_each(0, shape_.balancers, "the sizes to show", [&](int service) {
    int target = 0;
    while (target < shape_.targets && fleet_.size_of({service, target}) == size_for(target)) {
      ++target;
    }
    return target == shape_.targets;
  });
  return now() - began;
}

Seconds Trial::time_listing(const std::vector<kube::Resource>& resources) {
  const Instant began = now();
  std::list<live::Feed> feeds;
  for (const kube::Resource& resource : resources) {
    kube::WatchOptions options{.representation = kube::Representation::kAsProtobuf};
    options.page_size = resource == kPods ? live::kPodsPerPage : options.page_size;
    const auto ignore = [](kube::RawObject) {};
    feeds.emplace_back(
        live::WatchContext{.client = fleet_.client()}, resource, options,
        live::Feed::Hooks{.put = ignore, .erase = ignore, .mark = [] {}, .sweep = [] {}, .on_health = [] {}});
  }
  fleet_.await("the lists", [&] { return std::ranges::all_of(feeds, &live::Feed::whole); });
  return now() - began;
}

void Trial::fleet_floors(const std::set<std::string>& chosen) {
  const int size = shape_.pods_per_target;
  floors_.cold = time_listing({kBalancers, kDeployments, kPods, kNodes, kBudgets});
  floors_.cold += time_scaling([&](int /*target*/) { return size; });
  report("cold: floor of listing and writing (s)", floors_.cold.count());
  if (chosen.contains("nodes")) {
    // Replacements are asked of the lost pods' own target, until they prove to have no room.
    floors_.lost_nodes = delete_first_zone();
    floors_.lost_nodes += time_scaling([&](int target) { return target == 0 ? 2 * size : size; });
    report("nodes: floor of the deletes and scale writes (s)", floors_.lost_nodes.count());
    fleet_.restore_nodes();
  }
  if (chosen.contains("evacuate")) {
    // The others share out the first target's replicas, and its size is not written.
    const int others = shape_.targets - 1;
    const int first = fleet_.size_of({});
    floors_.evacuation =
        time_scaling([&](int target) { return target == 0 ? first : size + ((size + target - 1) / others); });
    report("evacuate: floor of the scale writes (s)", floors_.evacuation.count());
  }
  time_scaling([&](int /*target*/) { return size - 1; });
}

}  // namespace ballast::bench
