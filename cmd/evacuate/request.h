#pragma once

#include <optional>
#include <string>

#include "api/evacuation.h"
#include "cmd/command.h"

namespace ballast::cmd {

/// The Evacuation that the flags of `ballast evacuate` describe. Throws UsageError.
api::Evacuation evacuation_in(const po::variables_map& flags, api::Time now);

/// A flag such as `--for 4h`; none if it was not given. Throws UsageError.
std::optional<api::Duration> duration_flag(const po::variables_map& flags, const std::string& name);

/// The value of `flag`, which must be fit to name an object. Throws UsageError.
std::string name_flag(const po::variables_map& flags, const std::string& flag);

}  // namespace ballast::cmd
