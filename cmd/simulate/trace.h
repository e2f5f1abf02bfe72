#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cmd/simulate/subjects.h"

namespace ballast::cmd {

/// Reads a scenario's `trace`, whose file is found from `folder`, and returns the hosts of its zones. `targets` are the
/// names that its zones should have if the scenario has no fleet; null if it has one.
std::vector<sim::HostGroup> read_trace(const api::Field& field, const std::filesystem::path& folder,
                                       const std::vector<std::string>* targets, api::Duration start_delay,
                                       sim::Trace& trace);

}  // namespace ballast::cmd
