#include "api/turning_point.h"

#include <array>

namespace ballast::api {
namespace {

constexpr auto kTurnNames = std::to_array<std::string_view>(
    {"Scaled", "Seen", "Edited", "Stalled", "Drained", "Evacuated", "Restored", "Releasing", "Released", "Halted",
     "Short", "StillShort", "Stuck", "Leaving", "Recovered", "Covered", "Whole", "Returned"});
static_assert(kTurnNames.size() == kTurns);

}  // namespace

std::string_view to_string(Turn turn) { return kTurnNames.at(static_cast<std::size_t>(turn)); }

std::optional<Turn> turn_named(std::string_view name) {
  const auto* found = std::ranges::find(kTurnNames, name);
  return found == kTurnNames.end() ? std::nullopt : std::optional(static_cast<Turn>(found - kTurnNames.begin()));
}

}  // namespace ballast::api
