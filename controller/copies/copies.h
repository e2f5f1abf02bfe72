#pragma once

#include <functional>
#include <map>
#include <unordered_map>

#include "controller/cache/survey.h"
#include "controller/copies/copier.h"

namespace ballast::controller {

/// The writes to one copy.
struct Attempts {
  bool in_flight = false;
  Retry retry;
  /// The last step that was sent, and until when the cache is given to show it.
  policy::Step step;
  Time shown_by{};
  /// Why it did not land; empty if it did.
  std::string error;
  bool refused = false;
};

/// What is kept of a Balancer's release between passes. Vectors follow the members.
struct ReleaseRecord {
  std::vector<std::string> deployments;
  policy::ReleaseMemory memory;
  std::vector<Attempts> attempts;
};

/// One pass over one Balancer, between its estimates and its bids.
struct ReleasePass {
  const BalancerRecord& record;
  /// With its total, labels and Evacuations.
  const api::BalancerSpec& spec;
  const api::BalancerStatus& previous;
  Survey& survey;
  policy::Assessment& assessment;
  policy::Clock& clock;
  /// False while the view is known to be stale.
  bool may_write = true;
  Pass pass = 0;
};

/// Carries each Balancer's original over to its copies.
class Copies {
 public:
  struct Hooks {
    std::function<Time()> clock;
    std::function<void(BalancerId)> wake;
  };

  Copies(const Workloads& workloads, Handler& handler, Copier* copier, Hooks hooks)
      : workloads_(workloads), handler_(handler), copier_(copier), hooks_(std::move(hooks)) {}

  /// Takes the next steps, tells the survey of them, and keeps substitutes from a target where the release has halted.
  void release(const ReleasePass& pass);
  /// Drops the retired targets whose copies have gone, and returns whether there were any.
  bool drop_retired(BalancerRecord& record);
  void forget(BalancerId id) { records_.erase(id); }

 private:
  void send(const ReleasePass& pass, Attempts& attempts, const CopyWrite& write, const std::string& target);
  Attempts* find(BalancerId id, const std::string& deployment);

  const Workloads& workloads_;
  Handler& handler_;
  Copier* copier_;
  Hooks hooks_;
  std::unordered_map<BalancerId, ReleaseRecord> records_;
};

}  // namespace ballast::controller
