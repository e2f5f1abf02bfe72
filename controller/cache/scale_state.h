#pragma once

#include <optional>
#include <string>

#include "controller/handler.h"
#include "controller/retry.h"
#include "policy/decision.h"

namespace ballast::controller {

/// What the cache cannot tell of a workload's size: our own writes that it has yet to show, writes that failed, and
/// another writer that keeps undoing them.
class ScaleState {
 public:
  /// Takes in the cache's reading. `defended` is whether we mean to keep the workload at its size.
  void observe(const Workload& workload, bool defended, Time now);
  /// The cache shows this version, if only for a moment.
  void on_shown(const std::string& version) { ahead_until_ = version == version_ ? Time{} : ahead_until_; }
  /// The stored status says that another writer keeps giving it this size.
  void recall_rival(Replicas size, Time now);
  void on_result(const ScaleWrite& write, const WriteResult& result, Time now);
  /// Notes what the last decision wants. Returns whether that changes what a survey shows, as by ending an error.
  bool on_decision(const policy::TargetDecision& target, Time now);

  Replicas size() const { return size_; }
  /// As last seen.
  const policy::Behaviour& behaviour() const { return behaviour_; }
  /// The size in the last write, if the server refused it.
  std::optional<Replicas> refused() const { return refused_; }
  const std::string& uid() const { return uid_; }
  const std::string& resource_version() const { return version_; }
  /// No write may be sent before this.
  Time held_until() const { return std::max({retry_.at, conflict_until_, rival_until_}); }
  bool keeps_conflicting() const;
  /// Until when the cache is given to show a write that was made on a version which it had yet to show.
  Time ahead_until() const { return ahead_until_; }
  /// Why the last write failed; empty once none is needed.
  const std::string& error() const { return error_; }

  /// What failed writes may yet do, and until when.
  const policy::Unconfirmed& unconfirmed() const { return unconfirmed_; }
  Time unconfirmed_until() const { return unconfirmed_until_; }

  /// Until when another writer counts as a rival.
  Time contested_until() const;
  /// Its field manager; empty if unknown.
  const std::string& rival() const { return rival_; }
  /// The size that it last set.
  Replicas rivals_size() const { return rivals_size_; }

 private:
  void forget_unconfirmed();
  void note_reset(const Workload& workload, Time now);

  std::string uid_;
  std::string version_;
  Replicas size_ = 0;
  policy::Behaviour behaviour_;
  std::optional<Replicas> desired_;
  Superseded superseded_;

  Retry retry_;
  std::string error_;
  policy::Unconfirmed unconfirmed_;
  Time unconfirmed_until_{};
  /// Whether one of those was made on a version that the cache may have yet to show.
  bool unconfirmed_on_any_version_ = false;
  std::optional<Replicas> refused_;
  Time conflict_until_{};
  int conflicts_ = 0;
  Time ahead_until_{};

  int resets_ = 0;
  /// Since when a rival would have had reason to write, and has not. It has none while it has its way.
  Time unchallenged_since_{};
  Time rival_until_{};
  std::string rival_;
  Replicas rivals_size_ = 0;
};

}  // namespace ballast::controller
