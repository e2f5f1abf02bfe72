#pragma once

#include <set>

#include "test/bench/fleet/audit_log.h"
#include "test/bench/fleet/contender.h"
#include "test/bench/fleet/fleet.h"
#include "test/bench/fleet/table.h"

namespace ballast::bench {

struct Effort {
  int idle_seconds = 30;
  int edits = 40;
  int churn = 3000;
  int rollout_pods = 1000;
  int soak_pods = 6000;
  int fallbacks = 5;
};

/// One controller taken through the phases. docs/reference/performance.md describes each.
class Trial {
 public:
  Trial(Fleet& fleet, const Effort& effort, Side side, Table& table);

  /// The phases that can be chosen. Every trial has its floors and the cold start.
  static std::set<std::string> phases();
  /// `command` lacks only --kubeconfig.
  void run(const test::Strings& command, const std::set<std::string>& chosen);

 private:
  struct Phase {
    const char* name;
    void (Trial::*run)();
    bool ballast_only = false;
  };
  static const std::vector<Phase> kPhases;

  void floor();
  void fleet_floors(const std::set<std::string>& chosen);
  void cold(const test::Strings& command);
  void idle();
  void scrape();
  void react();
  void churn();
  void batch();
  void rollout();
  void soak();
  void relist();
  void heartbeats();
  void lose_nodes();
  void evacuate();
  void fallback();
  void outage();
  void commands();

  /// From sending an edit until the service's targets are seen at `size`, in milliseconds. With `by_hand`, this
  /// program makes the scale writes as soon as the edit is answered.
  double time_edit(const kube::Request& edit, int service, int size, bool by_hand);
  /// The median of `effort.edits` edits, each undone afterwards.
  double time_edits(bool by_hand);
  /// Gives each service's targets these sizes by hand, until a watch shows them.
  Seconds time_scaling(const std::function<int(int target)>& size_for);
  /// All at once.
  Seconds time_listing(const std::vector<kube::Resource>& resources);
  Seconds delete_first_zone();
  /// Reports how long after `began` every service had asked for its first target's replicas over again.
  void report_cover(const std::string& phase, Instant began, Seconds cpu, Seconds floor);
  /// Resizes `count` services from `first`, and waits for the controller to finish.
  void resize(int first, int count, int size);
  /// Makes the first target of each service Pending, all with one deadline. Returns how long after it each was covered.
  std::vector<double> fail_first_targets(int first, int count);
  /// Waits until the controller has written nothing for a while. Returns its CPU time at the last write.
  Seconds settle();
  void report(const std::string& row, double value) { table_.add(side_, row, value); }

  Fleet& fleet_;
  const Shape& shape_;
  Effort effort_;
  Side side_;
  Table& table_;
  AuditLog audit_;
  std::optional<Contender> controller_;
  std::string program_;
  double floor_ms_ = 0;
  struct {
    Seconds cold{};
    Seconds evacuation{};
    Seconds lost_nodes{};
  } floors_;
};

double milliseconds(Seconds duration);
double median(std::vector<double> values);

/// Reports the time and memory that a scrape of /metrics takes, and the longest it holds up another request.
void measure_scrape(Contender& controller, const std::function<void(const std::string& row, double value)>& report);

}  // namespace ballast::bench
