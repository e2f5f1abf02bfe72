#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>

#include "controller/evacuations/progress.h"
#include "policy/evacuation.h"

namespace ballast::controller {

struct EvacuationRecord {
  /// As the cluster has it.
  api::Evacuation evacuation;
  /// Whether Balancers have been told that it has expired.
  bool expired = false;
  Evacuees evacuees;
  /// What its status should be, for the Balancers that this instance sees; none until all have had a pass.
  std::optional<api::EvacuationStatus> status;

  bool status_in_flight = false;
  Retry status_retry;
};

/// Marks the targets that Evacuations match, and keeps each one's status from the passes that follow.
class Evacuations {
 public:
  using Records = std::map<std::string, EvacuationRecord, std::less<>>;
  using StatusWriter = std::function<void(const api::Evacuation&, const api::EvacuationStatus&, WriteDone)>;

  struct Hooks {
    std::function<Time()> clock;
    /// Wakes every Balancer, and returns them.
    std::function<std::set<BalancerId>()> wake_all;
    std::function<void()> on_work;
  };

  explicit Evacuations(Hooks hooks) : hooks_(std::move(hooks)) {}
  /// Until this is called, no status is stored.
  void store_status_with(StatusWriter writer) { write_status_ = std::move(writer); }

  // The cache of Evacuations. It starts out whole.
  void put(api::Evacuation evacuation);
  void erase(const std::string& name);
  /// While it is not, a target that was evacuated stays so.
  void set_whole(bool whole);

  // The controller's side.
  /// Whether any might match a target of this Balancer, or has.
  bool may_concern(const api::BalancerStatus& previous) const;
  /// Sets each target's `evacuation`. Returns whether one has begun or ended since `previous`.
  bool mark(const api::Balancer& balancer, std::span<const policy::TargetLabels> labels,
            const api::BalancerStatus& previous, api::BalancerSpec& spec) const;
  /// Takes in the end of a pass. `labels` may be empty unless `may_concern`.
  void note(BalancerId id, const Outlook& outlook, std::span<const policy::TargetLabels> labels);
  /// Status is not to be worked out before this Balancer has had a pass.
  void await(BalancerId id);
  void forget(const BalancerRecord& record);
  /// Returns when to call again.
  Time run();

  const Records& records() const { return records_; }

 private:
  policy::Match match(const EvacuationRecord& record, const api::Balancer& balancer, std::size_t index,
                      const policy::TargetLabels& labels, const api::BalancerStatus& previous) const;
  void rematch();
  void send_status(EvacuationRecord& record);

  Hooks hooks_;
  StatusWriter write_status_;
  Records records_;
  bool whole_ = true;
  /// Balancers that have had no pass since the Evacuations last changed.
  std::set<BalancerId> awaited_;
  bool has_news_ = false;
};

}  // namespace ballast::controller
