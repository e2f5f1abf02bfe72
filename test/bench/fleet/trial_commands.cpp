#include <fmt/core.h>
#include <boost/json/parse.hpp>

#include "test/bench/fleet/trial.h"

// The phase that runs the commands which read the whole fleet.
namespace ballast::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kRuns = 5;

double median_ms(const std::function<Seconds()>& time) {
  std::vector<double> times(kRuns);
  for (double& one : times) {
    one = milliseconds(time());
  }
  return median(times);
}

Seconds time_to_end(const test::Strings& command) {
  const Instant began = now();
  test::output_of(command);
  return now() - began;
}

/// Asks `ballast ui` for what a browser would, until it has the fleet to draw.
Seconds time_to_page(Fleet& fleet, const test::Strings& command) {
  const std::string port = std::to_string(test::free_port());
  const Instant began = now();
  test::Process ui(test::concat(command, {"--port", port}));
  for (; ui.out().empty(); fleet.pause(1ms)) {
    if (!ui.running()) {
      throw std::runtime_error("ballast ui ended:\n" + ui.err());
    }
  }
  kube::Client browser(fleet.client().loop(), {.endpoint = {"127.0.0.1", port}, .tls = false});
  const auto get = [&](const std::string& path) {
    kube::Response response = browser.fetch({.path = path});
    if (!response.ok() || now() > began + 2min) {
      throw std::runtime_error(fmt::format("ballast ui gave no fleet at {}: {}", path, kube::explain(response)));
    }
    return std::move(response.body);
  };
  for (const char* asset : {"/", "/style.css", "/app.js"}) {
    get(asset);
  }
  for (std::string revision = "none";;) {
    const boost::json::value answer = boost::json::parse(get(fmt::format("/data/{}/fleet/zone", revision)));
    if (answer.at("listed").as_bool()) {
      return now() - began;
    }
    revision = answer.at("revision").as_string();
  }
}

}  // namespace

void Trial::commands() {
  const auto command = [&](const test::Strings& words) {
    return test::concat(test::concat({program_}, words), {"--kubeconfig", fleet_.controller_kubeconfig()});
  };
  report("commands: listing the Balancers (ms)", median_ms([&] { return time_listing({kBalancers}); }));
  report("commands: status -A (ms)", median_ms([&] { return time_to_end(command({"status", "-A"})); }));
  report("commands: history -A (ms)", median_ms([&] { return time_to_end(command({"history", "-A"})); }));
  report("commands: ui, until the page has the fleet (ms)",
         median_ms([&] { return time_to_page(fleet_, command({"ui"})); }));
}

}  // namespace ballast::bench
