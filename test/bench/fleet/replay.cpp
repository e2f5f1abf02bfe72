#include "test/bench/fleet/replay.h"

#include <fmt/core.h>

#include <algorithm>

#include "test/bench/fleet/replay_server.h"
#include "test/bench/fleet/trial.h"

namespace ballast::bench {
namespace {

std::map<std::string, Recording> record(Fleet& fleet, Replay size) {
  std::map<std::string, Recording> recordings;
  for (const kube::Resource& resource : {kBalancers, kDeployments, kPods, kNodes, kBudgets}) {
    Recording& recording = recordings[resource.path()];
    fleet.each(resource, {}, [&](kube::RawObject object) {
      recording.encoding = object.encoding;
      recording.objects.emplace_back(object.bytes);
    });
    recording.listed =
        resource == kNodes ? std::max(size.nodes, fleet.shape().nodes()) : size.copies * recording.objects.size();
  }
  return recordings;
}

}  // namespace

void replay(Fleet& fleet, const test::Strings& command, Replay size, Table& table) {
  const int balancers = size.copies * fleet.shape().balancers;
  const auto report = [&](const std::string& row, double value) { table.add(Side::kBallast, "replay " + row, value); };
  fmt::print(stderr, "Replaying the fleet {} times over\n", size.copies);
  fleet.reset();
  ReplayServer server(record(fleet, size));
  Contender controller(fleet.client().loop(), test::concat(command, {"--master=" + server.url()}), test::free_port());
  const auto await = [&](std::string_view what, const std::function<bool()>& done) {
    fleet.poll(what, [&] {
      controller.check_running();
      return done();
    });
    // Then until it rests.
    for (Seconds cpu{-1}; controller.cpu() > cpu + std::chrono::milliseconds(1); fleet.pause(std::chrono::seconds(2))) {
      cpu = controller.cpu();
    }
    return controller.cpu();
  };

  const Seconds cold = await("every target and status to be written", [&] {
    return server.scale_writes() >= balancers * fleet.shape().targets && server.status_writes() >= balancers;
  });
  report("cold: CPU (s)", cold.count());
  report("cold: peak memory (MiB)", controller.peak_mib());
  measure_scrape(controller, report);

  const Seconds cpu = controller.cpu();
  const int watches = server.watches();
  server.expire_watches();
  report("relist: CPU (s)", (await("the relist", [&] { return server.watches() >= 2 * watches; }) - cpu).count());
  report("peak memory (MiB)", controller.peak_mib());
  report("Balancers held", controller.metric("ballast_balancers "));
  report("pods held", controller.metric("ballast_pods "));
  report("Nodes held", controller.metric("ballast_nodes{"));
}

}  // namespace ballast::bench
