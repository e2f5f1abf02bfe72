#include "test/unit/controller/sim/judge/record/trace.h"

#include <fmt/core.h>

namespace ballast::sim::judge {

std::string describe(const controller::Report& report) {
  std::string text = report.record.balancer->metadata.key.name + " sees";
  for (std::size_t i = 0; report.decision != nullptr && i < report.decision->targets.size(); ++i) {
    const policy::TargetDecision& target = report.decision->targets[i];
    const policy::Observation& seen = target.seen;
    text += fmt::format(" | {} {}+{}+{}+{}", report.spec.targets[i].name, seen.ready, seen.starting, seen.failing,
                        seen.stuck);
    if (const policy::Estimate& estimate = target.estimate; !estimate.healthy()) {
      text += fmt::format(" {} {} can {}", to_string(estimate.state), to_string(estimate.cause), estimate.capacity);
    }
    text += fmt::format(" s{} c{} n{} w{} b{} >{}", target.duty.share, target.duty.counted, target.duty.needed,
                        target.duty.wanted, seen.bystanders, target.desired);
    text += target.wait == policy::Wait::kNone ? "" : fmt::format(" wait {}", static_cast<int>(target.wait));
  }
  return text;
}

}  // namespace ballast::sim::judge
