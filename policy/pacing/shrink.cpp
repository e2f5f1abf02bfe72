#include "policy/pacing/shrink.h"

#include <algorithm>

namespace ballast::policy {

Replicas cost_of_shrinking(const Observation& target, Replicas size) {
  switch (target.victims) {
    case Victims::kUnreadyFirst:
      return std::max<Replicas>(target.looking_ready() - size, 0);
    case Victims::kHighestOrdinals:
      return target.ready_places.end() - std::ranges::lower_bound(target.ready_places, size);
    case Victims::kAny:
      break;
  }
  return std::min(target.looking_ready(), target.size - size);
}

Replicas spurred_by(const Observation& target, Replicas size) {
  return target.shrink_spurs_rollout && size > 0 ? 1 : 0;
}

Replicas smallest_size(const Observation& target, Replicas budget) {
  if (budget >= target.looking_ready()) {
    return 0;
  }
  switch (target.victims) {
    case Victims::kUnreadyFirst:
      return target.looking_ready() - budget;
    case Victims::kHighestOrdinals:
      return target.ready_places[target.ready_places.size() - 1 - budget] + 1;
    case Victims::kAny:
      break;
  }
  return target.size - budget;
}

}  // namespace ballast::policy
