#pragma once

#include <string_view>

#include "policy/rollout/deployment.h"

namespace ballast::live {

/// What a release needs of a Deployment in protobuf. Throws a std::exception on bytes that do not decode.
policy::Deployment skim_deployment(std::string_view object);

}  // namespace ballast::live
