#include <fmt/core.h>

#include <algorithm>

#include "test/bench/fleet/trial.h"

// The phases that change nodes.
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

void Trial::lose_nodes() {
  const Seconds cpu = controller_->cpu();
  const Instant began = now();
  fleet_.send_all(shape_.nodes_per_zone, [](int node) { return Chain{delete_at_once(node_path(node))}; });
  report("nodes: deleting a zone's (s)", Seconds(now() - began).count());
  Instant last;
  for (int service = 0; service < shape_.balancers; ++service) {
    fleet_.await("replacements", [&] {
      int total = 0;
      for (int target = 0; target < shape_.targets; ++target) {
        total += fleet_.size_of({service, target});
      }
      return total >= (shape_.targets + 1) * shape_.pods_per_target;
    });
    last = std::max(last, fleet_.last_resized(service));
  }
  report("nodes: first delete to all replacements asked for (s)", Seconds(last - began).count());
  report("nodes: CPU (s)", (settle() - cpu).count());
  report("nodes: writes", audit_.count().writes());

  fleet_.restore_nodes();
  fleet_.await_size(0, shape_.balancers, shape_.pods_per_target);
}

}  // namespace ballast::bench
