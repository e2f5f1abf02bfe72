#pragma once

#include "controller/cache/survey.h"

namespace ballast::controller {

/// The status after a decision. `previous` supplies the conditions' transition times.
api::BalancerStatus status_after(const api::Balancer& balancer, const api::BalancerSpec& spec, const Survey& survey,
                                 const policy::Decision& decision, const api::BalancerStatus& previous, Time now);

/// The status of a Balancer with a bad spec. Its figures, and with them its memory, stay as they were.
api::BalancerStatus status_of_invalid(const api::Balancer& balancer, const api::Problems& problems,
                                      const api::BalancerStatus& previous, Time now);

/// What is left of a status under upstream's CRD.
api::BalancerStatus pruned(const api::BalancerStatus& status);

/// Restores what the stored status remembers of each target.
void recall(BalancerRecord& record, Time now);

}  // namespace ballast::controller
