#pragma once

#include <functional>

#include "controller/record.h"

namespace ballast::controller {

/// Gives `status` the history of the record's last one, and the turning points between the two. `whole` is the
/// decision's; a pass over a bad spec has none.
void extend_history(BalancerRecord& record, api::BalancerStatus& status, std::optional<Replicas> whole,
                    const std::function<void(const api::TurningPoint&)>& on_turn);

}  // namespace ballast::controller
