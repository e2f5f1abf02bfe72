#include "policy/decision.h"

#include <array>

#include "api/names.h"

namespace ballast::policy {
namespace {

constexpr auto kOperationNames = std::to_array<std::string_view>({"request", "cancel", "release"});
constexpr auto kCauseNames = std::to_array<std::string_view>({"", "Unschedulable", "Pending", "CrashLooping", "Unready",
                                                              "SlowStart", "NotCreated", "Failing", "WorkloadMissing",
                                                              "NotScaled", "NodeLost", "NodeLeaving"});
constexpr auto kStateNames = std::to_array<std::string_view>({"Healthy", "Impaired", "Limited", "Full", "Probing"});

}  // namespace

std::string_view to_string(OperationKind kind) { return kOperationNames.at(static_cast<std::size_t>(kind)); }

std::string_view to_string(Cause cause) { return kCauseNames.at(static_cast<std::size_t>(cause)); }

std::string_view to_string(State state) { return kStateNames.at(static_cast<std::size_t>(state)); }

Cause cause_named(std::string_view name) { return api::named<Cause>(kCauseNames, name); }

State state_named(std::string_view name) { return api::named<State>(kStateNames, name); }

}  // namespace ballast::policy
