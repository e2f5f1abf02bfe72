#include "controller/status/writer.h"

#include "controller/status/status.h"

namespace ballast::controller {
namespace {

using namespace std::chrono_literals;

constexpr auto kInterval = 500ms;
/// Status holds the memory that a restart needs, so it does not wait out a long batch.
constexpr auto kLongestYield = 10s;

bool is_stored(const BalancerRecord& record) {
  if (!record.status) {
    return true;
  }
  const api::BalancerStatus& stored = record.balancer->status;
  if (!record.stores_full_status()) {
    return pruned(*record.status) == stored;
  }
  if (record.status->history == stored.history) {
    return *record.status == stored;
  }
  // History is worth no write of its own. It goes with the next.
  api::BalancerStatus rest = *record.status;
  rest.history = stored.history;
  return rest == stored;
}

}  // namespace

StatusWriter::StatusWriter(Handler& handler, std::size_t max_in_flight, Hooks hooks)
    : handler_(handler), max_in_flight_(max_in_flight), hooks_(std::move(hooks)) {}

void StatusWriter::review(const BalancerRecord& record) {
  if (!record.status_in_flight && !is_stored(record)) {
    queue_.add_at(record.id, Lane::kRoutine, record.status_retry.at);
    hooks_.on_work();
  }
}

Time StatusWriter::run(bool yielding) {
  const Time now = hooks_.clock();
  queue_.advance(now);
  yielding_since_ = yielding && queue_.has_work() ? std::min(yielding_since_, now) : api::kNever;
  if (yielding_since_ != api::kNever && now < yielding_since_ + kLongestYield) {
    return yielding_since_ + kLongestYield;
  }
  while (in_flight_ < max_in_flight_ && queue_.has_work()) {
    BalancerRecord& record = *hooks_.find(queue_.pop()->id);
    // The reconcile that follows its scale writes reviews it again.
    if (record.writes_in_flight == 0 && !is_stored(record)) {
      send(record);
    }
  }
  return queue_.next_time();
}

void StatusWriter::send(BalancerRecord& record) {
  ++in_flight_;
  record.status_in_flight = true;
  const api::Metadata& metadata = record.balancer->metadata;
  const api::BalancerStatus status = record.stores_full_status() ? *record.status : pruned(*record.status);
  handler_.write_status(metadata, status,
                        [this, id = record.id, version = metadata.resource_version, status](const WriteResult& result) {
                          --in_flight_;
                          if (BalancerRecord* written = hooks_.find(id)) {
                            on_result(*written, version, status, result);
                          }
                          hooks_.on_work();
                        });
}

void StatusWriter::on_result(BalancerRecord& record, const std::string& version, api::BalancerStatus sent,
                             const WriteResult& result) {
  const Time now = hooks_.clock();
  record.status_in_flight = false;
  std::string& cached = record.balancer->metadata.resource_version;
  if (result.outcome == Outcome::kDone) {
    record.status_retry = {.at = now + kInterval};
    record.own_version = result.resource_version;
    if (cached == version && version != result.resource_version) {
      record.superseded.add(std::exchange(cached, result.resource_version));
    }
    if (cached == result.resource_version && record.stores_full_status() == sent.observed_generation.has_value()) {
      record.balancer->status = std::move(sent);
    }
  } else if (result.outcome == Outcome::kConflict) {
    record.status_retry.at = now + kInterval;
  } else {
    record.status_retry.fail(now);
  }
  review(record);
}

}  // namespace ballast::controller
