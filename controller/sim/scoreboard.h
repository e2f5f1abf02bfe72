#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "controller/sim/meter.h"
#include "controller/sim/simulation.h"

namespace ballast::sim {

/// A count from a time on. Times here count from the start of the scenario.
struct Step {
  Duration at{};
  Replicas value = 0;
};

/// Starts at time 0, and has a step for each change.
using Series = std::vector<Step>;

struct TargetScore {
  std::string name;
  Series size;
  Series ready;
};

struct ScaleRecord {
  Duration at{};
  std::string target;
  Replicas from = 0;
  Replicas to = 0;
  std::vector<policy::Operation> operations;
  std::string description;
};

/// A change in `status.release`.
struct ReleaseRecord {
  Duration at{};
  std::string state;
  std::string message;
};

/// How one Balancer fared. It is short while its Ready pods are worth less than `spec.replicas`.
struct Score {
  api::ObjectKey key;
  bool in_units = false;
  Series wanted;
  Series ready;
  /// Every target that it has had.
  std::vector<TargetScore> targets;
  std::vector<ScaleRecord> writes;
  std::vector<ReleaseRecord> releases;

  Replicas lowest_ready = 0;
  /// The longest that it stayed short; none if it was still short at the end.
  std::optional<Duration> time_to_cover;
  /// Ready pods under `spec.replicas`, and replicas asked for above it, times how long.
  Duration replica_time_short{};
  Duration replica_time_extra{};
  /// The part of the time for which it was short, from 0 to 1.
  double share_short = 0;
  /// The mean price of its pods that had a host, for an hour; none if no target has a cost.
  std::optional<double> cost;
};

/// Follows every Balancer that a simulation has, from now on. It must last as long as the simulation runs.
class Scoreboard {
 public:
  explicit Scoreboard(Simulation& simulation);
  Scoreboard(const Scoreboard&) = delete;
  Scoreboard& operator=(const Scoreboard&) = delete;

  /// In order of key.
  std::vector<Score> finish();

 private:
  struct Line {
    Score score;
    /// These follow `score.targets`.
    std::vector<const Workload*> workloads;
    std::vector<api::Worth> worths;
    Series size;
    std::int64_t generation = 0;
    std::string release_message;
  };

  void follow(Line& line, const api::Balancer& balancer);
  void note(Line& line) const;
  Duration elapsed() const { return simulation_.agenda.now() - start_; }

  Simulation& simulation_;
  Time start_;
  Meter meter_;
  std::map<api::ObjectKey, Line> lines_;
  std::vector<std::vector<Line*>> lines_by_workload_;
};

}  // namespace ballast::sim
