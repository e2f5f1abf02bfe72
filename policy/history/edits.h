#pragma once

#include <cstdint>
#include <string>

#include "api/balancer.h"

namespace ballast::policy {

/// Which parts of a spec have been edited. `replicas` is none of them: a change to that is routine.
class Edits {
 public:
  void add(const api::BalancerSpec& before, const api::BalancerSpec& after);

  bool empty() const { return parts_ == 0; }
  /// Such as `policy, targets`.
  std::string to_string() const;

 private:
  std::uint8_t parts_ = 0;
};

}  // namespace ballast::policy
