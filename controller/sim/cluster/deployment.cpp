#include <algorithm>
#include <numeric>
#include <tuple>

#include "controller/sim/cluster/objects.h"

// The Deployment controller's two strategies, and the ReplicaSet controller under it.
namespace ballast::sim {
namespace {

bool drops_before(const Pod* left, const Pod* right) {
  const auto rank = [](const Pod& pod) {
    return std::tuple(pod.host.has_value(), !pod.pending(), pod.looks_ready(),
                      pod.looks_ready() ? -pod.since.time_since_epoch() : Duration{}, pod.stage != Stage::kCrashLoop,
                      ~pod.id);
  };
  return left->workload->spec.kind == Kind::kDeployment ? rank(*left) < rank(*right) : left->id < right->id;
}

class Rollout {
 public:
  Rollout(Workload& workload, PodControl& control)
      : workload_(workload), control_(control), sets_(workload.revisions), size_(workload.state.size) {}

  void recreate() {
    const bool waits = std::ranges::any_of(workload_.pods, [&](const Pod* pod) { return workload_.is_outdated(*pod); });
    for (Revision& set : sets_) {
      resize(set, &set == &sets_.back() && !waits ? size_ : 0);
    }
    sync_replica_sets();
  }

  void roll() {
    sync_replica_sets();
    if (std::ranges::any_of(sets_, [&](const Revision& set) { return set.size > 0 && set.scaled_for != size_; })) {
      rescale();
      sync_replica_sets();
    }
    while (grow_newest() || shrink_old()) {
      sync_replica_sets();
    }
  }

 private:
  Replicas most_pods(Replicas size) const { return size > 0 ? size + workload_.spec.max_surge.rounded_up(size) : 0; }

  Replicas least_available() const {
    const Replicas unavailable = workload_.spec.max_unavailable.rounded_down(size_);
    return std::max<Replicas>(size_ - std::max<Replicas>(unavailable, most_pods(size_) == size_ ? 1 : 0), 0);
  }

  Replicas total() const {
    return std::accumulate(sets_.begin(), sets_.end(), Replicas{0},
                           [](Replicas sum, const Revision& set) { return sum + set.size; });
  }

  bool resize(Revision& set, Replicas size) const {
    set.scaled_for = size_;
    return std::exchange(set.size, size) != size;
  }

  /// A new size is spread over the ReplicaSets in proportion, whether their pods work or not.
  void rescale() {
    std::vector<Revision*> active;
    for (Revision& set : sets_) {
      if (set.size > 0) {
        active.push_back(&set);
      }
    }
    if (active.size() == 1) {
      resize(*active.front(), size_);
      return;
    }
    const Replicas change = most_pods(size_) - total();
    if (change > 0) {
      std::ranges::reverse(active);
    }
    std::ranges::stable_sort(active, std::greater(), &Revision::size);
    Replicas left = change;
    for (Revision* set : active) {
      const Replicas before = std::max<Replicas>(most_pods(set->scaled_for), 1);
      const Replicas fair = (2 * set->size * most_pods(size_) + before) / (2 * before) - set->size;
      const Replicas step = left == 0 ? 0 : (change > 0 ? std::min(fair, left) : std::max(fair, left));
      resize(*set, set->size + step);
      left -= step;
    }
    active.front()->size = std::max<Replicas>(active.front()->size + left, 0);
  }

  bool grow_newest() {
    Revision& newest = sets_.back();
    return resize(newest, std::min(size_, newest.size + std::max<Replicas>(most_pods(size_) - total(), 0)));
  }

  /// Unready pods of old ReplicaSets go first, then as many Ready ones as can be spared.
  bool shrink_old() {
    Replicas unready_budget = total() - least_available() - (sets_.back().size - available_.back());
    if (unready_budget <= 0) {
      return false;
    }
    Replicas ready_budget =
        std::max<Replicas>(std::reduce(available_.begin(), available_.end()) - least_available(), 0);
    bool changed = false;
    for (std::size_t i = 0; i + 1 < sets_.size(); ++i) {
      const Replicas unready = std::min(sets_[i].size - available_[i], unready_budget);
      const Replicas ready = std::min(sets_[i].size - unready, ready_budget);
      unready_budget -= unready;
      ready_budget -= ready;
      changed |= resize(sets_[i], sets_[i].size - unready - ready);
    }
    return changed;
  }

  void sync_replica_sets() {
    available_.assign(sets_.size(), 0);
    workload_.state.over_quota = false;
    std::vector<Pod*> pods;
    pods.reserve(workload_.pods.size());
    for (std::size_t i = 0; i < sets_.size(); ++i) {
      pods.clear();
      std::ranges::copy_if(workload_.pods, std::back_inserter(pods),
                           [&](const Pod* pod) { return pod->live() && pod->revision == i; });
      const Replicas surplus = std::ssize(pods) - sets_[i].size;
      if (surplus > 0) {
        std::ranges::sort(pods, drops_before);
        std::for_each_n(pods.begin(), surplus, [&](Pod* pod) { control_.delete_pod(*pod); });
      }
      for (Replicas lack = -surplus; lack > 0 && control_.create_pod(workload_, i, 0);) {
        --lack;
      }
      available_[i] = std::ranges::count_if(pods, &Pod::available);
    }
  }

  Workload& workload_;
  PodControl& control_;
  std::vector<Revision>& sets_;
  const Replicas size_;
  /// By ReplicaSet.
  std::vector<Replicas> available_;
};

}  // namespace

void sync_deployment(Workload& workload, PodControl& control) {
  Rollout rollout(workload, control);
  workload.spec.recreate ? rollout.recreate() : rollout.roll();
}

}  // namespace ballast::sim
