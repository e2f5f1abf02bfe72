#include "controller/status/history.h"

#include "controller/status/conditions.h"
#include "policy/history/retention.h"
#include "policy/history/trouble.h"
#include "policy/history/turns.h"

namespace ballast::controller {
namespace {

std::string_view newly_stalled(const api::BalancerStatus& before, const api::BalancerStatus& after) {
  const api::Condition* was = api::find_condition(before.conditions, condition::kStalled);
  const api::Condition* is = api::find_condition(after.conditions, condition::kStalled);
  return is != nullptr && (was == nullptr || was->reason != is->reason) ? is->reason : std::string_view();
}

}  // namespace

void extend_history(BalancerRecord& record, api::BalancerStatus& status, std::optional<Replicas> whole,
                    const std::function<void(const api::TurningPoint&)>& on_turn) {
  const bool first_pass = !record.status;
  const api::BalancerStatus& previous = first_pass ? record.balancer->status : *record.status;
  status.history = previous.history;
  if (!first_pass && status == previous) {
    return;
  }
  const Time now = record.reconciled;
  std::vector<api::TurningPoint> history = previous.history.points();
  const Replicas wanted_before = history.empty() ? record.balancer->spec.replicas.value_or(0) : history.back().wanted;
  const std::vector<api::TurningPoint> added = policy::turning_points(
      history, {.before = previous,
                .after = status,
                .wanted = whole.value_or(wanted_before),
                .edits = std::exchange(record.edits, {}),
                .edited_unseen = first_pass && previous.observed_generation != status.observed_generation,
                .stalled = newly_stalled(previous, status),
                .now = now});
  for (const api::TurningPoint& point : added) {
    on_turn(point);
    history.push_back(point);
  }
  record.time_short = {.earlier = record.time_short.until(now),
                       .since = now,
                       .short_by = policy::is_counted(status) ? history.back().short_by() : 0};
  if (!added.empty()) {
    status.history = api::History(policy::retained(std::move(history)));
  }
}

}  // namespace ballast::controller
