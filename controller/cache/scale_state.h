#pragma once

#include <optional>
#include <string>

#include "controller/handler.h"
#include "controller/retry.h"
#include "controller/shelf/shelf.h"
#include "policy/decision.h"

namespace ballast::controller {

/// What the cache cannot tell of a workload's size: our own writes that it has yet to show, writes that failed, and
/// another writer that keeps undoing them.
class ScaleState {
 public:
  struct Facts {
    std::string uid;
    std::string version;
    Replicas size = 0;
    policy::Behaviour behaviour;
    std::optional<Replicas> desired;
    Superseded superseded;

    Retry retry;
    std::string error;
    policy::Unconfirmed unconfirmed;
    Time unconfirmed_until{};
    /// Whether one of those was made on a version that the cache may have yet to show.
    bool unconfirmed_on_any_version = false;
    std::optional<Replicas> refused;
    Time conflict_until{};
    int conflicts = 0;
    Time ahead_until{};

    int resets = 0;
    /// Since when a rival would have had reason to write, and has not. It has none while it has its way.
    Time unchallenged_since{};
    Time rival_until{};
    std::string rival;
    Replicas rivals_size = 0;
  };

  ScaleState();

  /// Takes in the cache's reading. `defended` is whether we mean to keep the workload at its size.
  void observe(const Workload& workload, bool defended, Time now);
  /// The cache shows this version, if only for a moment.
  void on_shown(const std::string& version);
  /// The stored status says that another writer keeps giving it this size.
  void recall_rival(Replicas size, Time now);
  void on_result(const ScaleWrite& write, const WriteResult& result, Time now);
  /// Notes what the last decision wants. Returns whether that changes what a survey shows, as by ending an error.
  bool on_decision(const policy::TargetDecision& target, Time now);

  Replicas size() const { return facts_->size; }
  /// As last seen.
  const policy::Behaviour& behaviour() const { return facts_->behaviour; }
  /// The size in the last write, if the server refused it.
  std::optional<Replicas> refused() const { return facts_->refused; }
  const std::string& uid() const { return facts_->uid; }
  const std::string& resource_version() const { return facts_->version; }
  /// No write may be sent before this.
  Time held_until() const { return std::max({facts_->retry.at, facts_->conflict_until, facts_->rival_until}); }
  bool keeps_conflicting() const;
  /// Until when the cache is given to show a write that was made on a version which it had yet to show.
  Time ahead_until() const { return facts_->ahead_until; }
  /// Why the last write failed; empty once none is needed.
  const std::string& error() const { return facts_->error; }

  /// What failed writes may yet do, and until when.
  const policy::Unconfirmed& unconfirmed() const { return facts_->unconfirmed; }
  Time unconfirmed_until() const { return facts_->unconfirmed_until; }

  /// Until when another writer counts as a rival.
  Time contested_until() const;
  /// Its field manager; empty if unknown.
  const std::string& rival() const { return facts_->rival; }
  /// The size that it last set.
  Replicas rivals_size() const { return facts_->rivals_size; }

 private:
  void forget_unconfirmed();
  void note_reset(const Workload& workload, Time now);

  Shelved<Facts> facts_;
};

}  // namespace ballast::controller
