#pragma once

#include "policy/decide.h"

namespace ballast::policy {

/// The sizes between which a target is left as it is.
struct Range {
  Replicas least = 0;
  Replicas most = 0;
  /// Growth to this is not a probe: it waits for no back-off. Up to `restored`, it waits for no bound either.
  Replicas urgent = 0;
  Replicas restored = 0;
  /// Whether a substitute elsewhere waits for it to shrink.
  bool giving_way = false;
  bool resting = false;
  bool standing_back = false;

  /// Where a target of `size` is heading.
  Replicas nearest(Replicas size) const { return std::clamp(size, least, most); }
  void lower_to(Replicas size) {
    for (Replicas* bound : {&least, &most, &urgent, &restored}) {
      *bound = std::min(*bound, size);
    }
  }
  void raise_to(Replicas size) {
    for (Replicas* bound : {&least, &most, &urgent, &restored}) {
      *bound = std::max(*bound, size);
    }
  }
};

/// Widens each duty by the unready replicas that laws 1 and 2 keep, as far as laws 6 and 9 allow.
std::vector<Range> ranges_for(const Situation& situation, const Decision& decision, std::span<Memory> memory,
                              Clock& clock);

/// Its serving replicas. What a rival is about to take away, or has added and we are, makes up for nothing.
Replicas lasting(const TargetView& view, const TargetDecision& target);

/// The substitutes that would not be Ready at `size`, but for one probe. Stuck ones that cannot be cut may stay for
/// good, and must not keep the other targets from being asked.
Replicas unready_substitutes(const TargetDecision& target, Replicas size);
/// The same, less those that are not ours to cut. A target that we grow has no such excuse.
Replicas unready_substitutes(const TargetView& view, const TargetDecision& target, Replicas size);

}  // namespace ballast::policy
