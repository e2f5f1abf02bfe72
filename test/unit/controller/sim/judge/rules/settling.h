#pragma once

#include <set>

#include "test/unit/controller/sim/judge/plays/arena.h"

namespace ballast::sim::judge {

/// Holds the controller to coming to rest under faults that stay as they are. It must last as long as the arena runs.
class Settling {
 public:
  static constexpr std::chrono::minutes kWatch{25};

  explicit Settling(Arena& arena);
  Settling(const Settling&) = delete;
  Settling& operator=(const Settling&) = delete;

  /// Runs until nothing new has happened for as long as the slowest step could take. New means that a workload is in a
  /// state that it has not been in since the call, so a slow move gets all the time that it needs and a cycle gets
  /// none.
  void settle();
  /// Runs for kWatch, in which any write breaks `rule`, except for a few that restore what a rival has reset. Where
  /// risk is weighed, calm changes the odds, so a workload may move and turn back once.
  void watch(Rule rule, bool backed_off = true);

 private:
  Duration patience() const;
  void on_scaled(const Scaling& scaling);

  Arena& arena_;
  bool settling_ = false;
  std::set<std::tuple<std::size_t, Replicas, Replicas, Replicas>> states_;
  Time last_novelty_{};
  std::optional<Rule> watching_;
  /// By workload, in this watch.
  std::map<std::size_t, int> restores_;
  std::map<std::size_t, int> rests_;
  /// Whether each run of its writes grew it.
  std::map<std::size_t, std::vector<bool>> moves_;
  bool backed_off_ = false;
};

}  // namespace ballast::sim::judge
