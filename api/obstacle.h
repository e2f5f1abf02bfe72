#pragma once

#include <string_view>

namespace ballast::api {

/// Why a Balancer cannot use a target as it would like.
enum class Obstacle {
  kNone,
  kUnreadable,
  kWorkloadMissing,
  kNoSelector,
  kSelectorMismatch,
  kOwnedByAnother,
  kWriteFailed,
  kNameTaken,
  kCopyRefused
};

/// The word that status uses.
std::string_view to_string(Obstacle obstacle);
/// kNone for a word that names none.
Obstacle obstacle_named(std::string_view name);

}  // namespace ballast::api
