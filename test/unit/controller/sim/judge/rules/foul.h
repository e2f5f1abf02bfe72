#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string_view>

namespace ballast::sim::judge {

/// Each says when it is broken.
enum class Rule : std::uint8_t {
  /// A write is for a paused Balancer, or a workload that the Balancer does not name.
  kForbidden,
  /// A write costs a serving pod and leaves fewer than the floor, beyond what a reclaim may take.
  kFloor,
  /// A write leaves a target of a short service fewer unready replicas than are missing, within its share, beyond the
  /// few that give way to a quota or a queue.
  kHarm,
  /// A write takes a target that claims no queue below its share, and cancels a healthy pod that has a node.
  kProgress,
  /// A write grows a target past its maximum.
  kMaximum,
  /// A write grows past the surge bound, stuck replicas, probes and targets that cannot be written aside.
  kSurge,
  /// A write makes more than `spec.replicas` unready substitutes, probes and those that cannot be dropped harmlessly
  /// aside.
  kRunaway,
  /// A write grows a target above its share while every share serves on nodes that are not leaving.
  kNeedless,
  /// A write grows a partition past its size.
  kOver,
  /// Once settled, fewer replicas serve than room, quotas, health, maxima, guarantees, refusals and rivals allow.
  kShort,
  /// Once settled, writes go on, other than a restore every five minutes against a rival, and probes that rest for a
  /// budget.
  kFlap,
  /// Once settled, a drain waits on a budget that the unready replicas of a whole service use up, though they could be
  /// dropped.
  kBlocked,
  /// A restart causes a write. With no stored memory, or where a quota or queue binds, it may settle again first.
  kRestart,
  /// After the repair, sizes differ from the plain placement.
  kAstray,
  /// After the repair, a queue that is not stopped holds less than both its guarantee and its claim's plain share.
  kGuarantee,
  /// After the repair, status disagrees with the cluster.
  kStatus,
  /// After the repair, the controller does not go quiet.
  kUnrest,
  /// A twin is whole later with Ballast than left alone.
  kLater,
  /// A twin's drain ends when left alone, and not with Ballast.
  kUndrained,
  /// A twin is short for more replica-seconds with Ballast than left alone.
  kShorter,
  /// The controller reconciles without end.
  kSpin,
  /// The process dies.
  kCrash,
};

inline constexpr auto kRuleNames = std::to_array<std::string_view>(
    {"forbidden", "floor", "harm",      "progress", "maximum", "surge",  "runaway",   "needless",
     "over",      "short", "flap",      "blocked",  "restart", "astray", "guarantee", "status",
     "unrest",    "later", "undrained", "shorter",  "spin",    "crash"});

/// A broken rule. It is thrown, which ends the history.
struct Foul : std::runtime_error {
  template <typename... Arguments>
  Foul(Rule broken, fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format("{}: {}", kRuleNames.at(static_cast<std::size_t>(broken)),
                                       fmt::format(format, std::forward<Arguments>(arguments)...))),
        rule(broken) {}

  Rule rule;
};

}  // namespace ballast::sim::judge
