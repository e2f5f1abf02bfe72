#include <fmt/core.h>

#include "test/bench/fleet/trial.h"

// The phases that change nodes, or empty a zone.
namespace ballast::bench {

using namespace std::chrono_literals;

void Trial::heartbeats() {
  const double reconciles = controller_->metric("ballast_reconciles_total");
  const Seconds cpu = controller_->cpu();
  const std::string beat =
      fmt::format(R"({{"status": {{"conditions": [{{"type": "Ready", "status": "True", "message": "{}"}}]}}}})",
                  now().time_since_epoch().count());
  fleet_.send_all(shape_.nodes(), [&](int node) { return Chain{merge_patch(node_path(node, "status"), beat)}; });
  fleet_.pause(200ms);
  report("heartbeats: CPU (s)", (controller_->cpu() - cpu).count());
  report("heartbeats: reconciles", controller_->metric("ballast_reconciles_total") - reconciles);
}

Seconds Trial::delete_first_zone() {
  const Instant began = now();
  fleet_.send_all(shape_.nodes_per_zone, [](int node) { return Chain{delete_at_once(node_path(node))}; });
  return now() - began;
}

void Trial::report_cover(const std::string& phase, Instant began, Seconds cpu, Seconds floor) {
  const Instant last = fleet_.await_each(0, shape_.balancers, "cover", [&](int service) {
    int total = 0;
    for (int target = 0; target < shape_.targets; ++target) {
      total += fleet_.size_of({service, target});
    }
    return total >= (shape_.targets + 1) * shape_.pods_per_target;
  });
  report(phase + ": until all have asked for cover (s)", Seconds(last - began).count());
  report(phase + ": times the floor", (last - began) / floor);
  report(phase + ": CPU (s)", (settle() - cpu).count());
  report(phase + ": scale writes", audit_.count().scale_writes);
  report(phase + ": all writes", audit_.count().writes());
}

void Trial::lose_nodes() {
  const Seconds cpu = controller_->cpu();
  const Instant began = now();
  delete_first_zone();
  report_cover("nodes", began, cpu, floors_.lost_nodes);
  fleet_.restore_nodes();
  fleet_.await_size(0, shape_.balancers, shape_.pods_per_target);
}

void Trial::evacuate() {
  const Seconds cpu = controller_->cpu();
  const Instant began = now();
  fleet_.send(evacuate_first_zone());
  report_cover("evacuate", began, cpu, floors_.evacuation);
  fleet_.send(delete_at_once(kEvacuations.path()));
  fleet_.await_size(0, shape_.balancers, shape_.pods_per_target);
}

}  // namespace ballast::bench
