#pragma once

#include "cmd/status/fleet.h"

namespace ballast::cmd {

/// A line for each, under headings.
std::string fleet_table(std::span<const Glance> fleet, api::Time now, bool coloured);
/// One line that stands alone.
std::string glance_line(const Glance& glance);
std::string sums_table(std::span<const LabelSum> sums, std::string_view key, bool coloured);

}  // namespace ballast::cmd
