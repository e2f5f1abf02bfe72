#pragma once

#include <string>

#include "cmd/copies/session.h"

namespace ballast::cmd {

/// Moves every replica of a Balancer back to its original, and then removes it and its copies.
void eject(Session& session, const std::string& name);

}  // namespace ballast::cmd
