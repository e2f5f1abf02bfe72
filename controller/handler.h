#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "controller/cache/workload.h"
#include "policy/decision.h"

namespace ballast::controller {

/// The number of a reconcile, from 1, among all of one process.
using Pass = std::uint64_t;

/// One target's operations, merged.
struct ScaleWrite {
  api::ObjectKey balancer;
  std::string target;
  WorkloadKey workload;
  /// The write must fail unless the workload still has both.
  std::string uid;
  std::string resource_version;
  Replicas from = 0;
  Replicas to = 0;
  std::vector<policy::Operation> operations;
  /// From what, to what and why, for Events and logs.
  std::string description;
  /// It answers an edit or a deadline, and goes ahead of other writes.
  bool urgent = false;
  /// The cache keeps lagging behind the workload's versions, so any version will do that still has the size `from`.
  bool any_version = false;
  /// Whether a pool's reclaim has overridden the Ready floor.
  bool forced = false;
  /// A disruption budget that must be counted again after it. Kubernetes does that only as pods change, and this may
  /// drop none.
  std::string stale_budget;
  Pass pass = 0;
};

enum class Outcome {
  kDone,
  /// Not attempted, as in a dry run.
  kSkipped,
  /// The object has changed since it was read.
  kConflict,
  /// The server said no, as admission or RBAC does. It was not applied.
  kRefused,
  /// It may or may not have been applied.
  kFailed,
};

struct WriteResult {
  Outcome outcome = Outcome::kDone;
  /// The object's new version, when done.
  std::string resource_version;
  std::string error;
};

using WriteDone = std::function<void(const WriteResult&)>;

enum class EventType { kNormal, kWarning };

/// What led to an Event, for the log.
struct EventSource {
  Pass pass = 0;
  /// Empty for the Balancer as a whole.
  std::string_view target;
};

/// Carries out what the controller decides. `done` is called once, at once or later, but not after the controller has
/// gone.
class Handler {
 public:
  virtual ~Handler() = default;

  virtual void scale(const ScaleWrite& write, WriteDone done) = 0;
  /// This and `adopt_replicas` must fail unless the Balancer still has the version in `balancer`.
  virtual void write_status(const api::Metadata& balancer, const api::BalancerStatus& status, WriteDone done) = 0;
  /// Sets `spec.replicas`.
  virtual void adopt_replicas(const api::Metadata& balancer, Replicas replicas, WriteDone done) = 0;
  virtual void record_event(const api::Metadata& balancer, EventType type, std::string_view reason,
                            std::string_view message, EventSource source) = 0;
};

}  // namespace ballast::controller
