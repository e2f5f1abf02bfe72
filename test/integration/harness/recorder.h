#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "test/integration/harness/background.h"
#include "test/integration/harness/cluster.h"

namespace ballast::test {

/// Watches a namespace from construction on, so that a test sees every step and not only the end. Each reading first
/// waits for the watches to catch up.
class Recorder {
 public:
  /// `selector` picks the pods that count.
  explicit Recorder(Cluster& cluster, std::string selector = "app=web");
  ~Recorder();

  /// The fewest pods that were Ready and not terminating at any moment.
  int lowest_ready();
  /// Since when at least this many have been; the present moment if there are fewer.
  std::chrono::steady_clock::time_point whole_since(int replicas);
  /// For how long in all there have been fewer.
  std::chrono::milliseconds time_short(int replicas);
  /// How many pods have appeared.
  int pods_made();
  /// The most pods that there were at once, terminating ones aside.
  int most_pods() { return read().most_pods; }
  /// The greatest sum of all workloads' sizes.
  int highest_total();
  /// Each change to the size of a Deployment or StatefulSet, by anyone: `a=3 b=0`. Empty if there was none.
  std::string writes();
  /// The sizes that one workload has had, the first included.
  std::vector<int> history(const std::string& workload);

 private:
  struct Record {
    /// Each count of Ready pods, and when it began.
    std::vector<std::pair<int, std::chrono::steady_clock::time_point>> ready;
    int pods_made = 0;
    int most_pods = 0;
    int highest_total = 0;
    std::string writes;
    std::map<std::string, std::vector<int>> history;
  };
  struct Watch {
    kube::Resource resource;
    std::string selector;
    std::unique_ptr<local::Mirror> mirror;
  };

  void saw_pods(const local::Mirror::Objects& pods);
  void saw_workloads(const local::Mirror::Objects& workloads);
  bool caught_up(const Watch& watch);
  Record read();

  Cluster& cluster_;
  Record record_;
  std::set<std::string> pod_uids_;
  std::vector<Watch> watches_;
  Background background_;
};

}  // namespace ballast::test
