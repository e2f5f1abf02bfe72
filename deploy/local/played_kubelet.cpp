// Plays the scheduler and kubelets of the cluster in a kubeconfig. The ConfigMap `zones` in the namespace `default`
// says how each zone fares, as in
//
//   zone-a: '{capacity: 2, startSeconds: 5, stopSeconds: 0, health: crash-loop}'
//
// With --nodes it leaves scheduling to kube-scheduler, and sends the heartbeats of the cluster's Nodes.

#include <boost/json/object.hpp>
#include <chrono>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "controller/kube/yaml/yaml.h"
#include "deploy/local/kubelet/kubelet.h"

namespace ballast::local {
namespace {

Zone parse_zone(std::string_view text) {
  Zone zone;
  for (const kube::Document& document : kube::read_yaml(text)) {
    for (const auto& [key, value] : document.value.as_object()) {
      if (key == "capacity") {
        zone.capacity = value.to_number<int>();
      } else if (key == "startSeconds") {
        zone.start_delay = std::chrono::seconds(value.to_number<int>());
      } else if (key == "nodeSeconds") {
        zone.node_delay = std::chrono::seconds(value.to_number<int>());
      } else if (key == "warmSeconds") {
        zone.warm_delay = std::chrono::seconds(value.to_number<int>());
      } else if (key == "skewSeconds") {
        zone.clock_skew = std::chrono::seconds(value.to_number<int>());
      } else if (key == "stoppingHoldsRoom") {
        zone.stopping_holds_room = value.as_bool();
      } else if (key == "stopSeconds") {
        zone.stop_delay = std::chrono::seconds(value.to_number<int>());
      } else if (key == "health") {
        zone.health = parse_health(value.as_string());
      } else {
        throw std::invalid_argument("unknown setting " + std::string(key));
      }
    }
  }
  return zone;
}

Zones parse_zones(const Mirror::Objects& config_maps) {
  Zones zones;
  const auto* data = config_maps.empty() ? nullptr : at(config_maps.begin()->second, "/data").if_object();
  if (data == nullptr) {
    return zones;
  }
  for (const auto& [name, settings] : *data) {
    try {
      zones[name] = parse_zone(settings.as_string());
    } catch (const std::exception& error) {
      std::cerr << "played-kubelet: ignoring the settings of " << name << ": " << error.what() << '\n';
    }
  }
  return zones;
}

void play(const std::string& kubeconfig, Scheduler scheduler) {
  kube::Loop loop;
  kube::Client client(loop, kube::load_config({.kubeconfig = kubeconfig}));
  Kubelet kubelet(client, "", scheduler);
  const Mirror settings(client,
                        {.path = "/api/v1/namespaces/default/configmaps", .field_selector = "metadata.name=zones"},
                        [&](const Mirror::Objects& config_maps) { kubelet.set_zones(parse_zones(config_maps)); });
  loop.on_termination([&] { loop.stop(); });
  loop.run();
}

}  // namespace
}  // namespace ballast::local

int main(int argc, char** argv) try {
  // It writes false statuses to every pod, so it never falls back on the user's own kubeconfig.
  const bool nodes = argc == 3 && std::string_view(argv[2]) == "--nodes";
  if ((argc != 2 && !nodes) || *argv[1] == '\0') {
    std::cerr << "usage: played-kubelet KUBECONFIG [--nodes]\n";
    return 2;
  }
  using ballast::local::Scheduler;
  ballast::local::play(argv[1], nodes ? Scheduler::kReal : Scheduler::kPlayed);
} catch (const std::exception& error) {
  std::cerr << "played-kubelet: " << error.what() << '\n';
  return 1;
}
