#pragma once

#include <initializer_list>
#include <string_view>

#include "api/balancer.h"
#include "policy/rollout/deployment.h"

namespace ballast::policy {

/// The same in every process and release, since copies are stamped with it. Never 0.
std::uint32_t stable_hash(std::initializer_list<std::string_view> parts);

/// See Version::changes.
std::uint32_t hash_of(const api::Copy& copy);

/// Such as `1f0c2a9e` for an original, and `1f0c2a9e-77d01b3c` for a copy of it.
std::string to_string(Version version);
std::optional<Version> parse_version(std::string_view text);

}  // namespace ballast::policy
