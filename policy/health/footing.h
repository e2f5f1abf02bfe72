#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/target.h"

namespace ballast::policy {

/// What a Node object says of its own future.
struct NodeMarks {
  bool cordoned = false;
  bool deleting = false;
  /// Their keys.
  std::vector<std::string_view> taints;
};

/// The footing of the node's pods. `leaving_taints` adds to the taints that mean it is leaving.
Footing footing_of(const NodeMarks& marks, std::span<const std::string> leaving_taints);

}  // namespace ballast::policy
