#pragma once

#include <vector>

#include "api/units.h"

namespace ballast::sim::judge {

/// The spells in which the daemon was stopped or its watches were broken.
class Deafness {
 public:
  /// In order of `from`.
  void add(api::Time from, api::Time until) { spells_.emplace_back(from, until); }
  /// A start ends a stop, and is a break itself, as the daemon counts afresh.
  void start(api::Time now) {
    for (auto& spell : spells_) {
      spell.second = spell.second == api::kNever ? now : spell.second;
    }
    add(now, now);
  }

  /// When, from `from` on, it has first listened for `length` without a break.
  api::Time after_listening(api::Time from, api::Duration length) const {
    for (const auto& [began, ended] : spells_) {
      if (ended >= from && began - length <= from) {
        from = ended;
      }
    }
    return from == api::kNever ? from : from + length;
  }

 private:
  std::vector<std::pair<api::Time, api::Time>> spells_;
};

}  // namespace ballast::sim::judge
