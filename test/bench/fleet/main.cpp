#include <fmt/format.h>
#include <boost/program_options.hpp>

#include <iostream>

#include "test/bench/fleet/replay.h"
#include "test/bench/fleet/trial.h"
#include "test/support/paths.h"

namespace ballast::bench {
namespace {

namespace po = boost::program_options;

struct Options {
  std::string plane = kube::process_environment("BALLAST_CONTROL_PLANE");
  std::string ballast = test::build_dir() / "ballast";
  std::string peer;
  test::Strings phases;
  Replay replay;
  Shape shape;
  Effort effort;
};

po::options_description describe(Options& options) {
  po::options_description flags("Measures controllers on a fleet. docs/reference/performance.md describes the phases");
  auto add = flags.add_options();
  const auto number = [&](const char* name, int& value, int least, const char* help) {
    const auto check = [=](int given) {
      if (given < least) {
        throw po::error(fmt::format("--{} must be at least {}, not {}", name, least, given));
      }
    };
    add(name, po::value(&value)->default_value(value)->notifier(check), help);
  };
  add("help", "print this");
  add("plane", po::value(&options.plane), "a control plane's directory; by default $BALLAST_CONTROL_PLANE");
  add("ballast", po::value(&options.ballast), "Ballast's command, with any flags");
  add("peer", po::value(&options.peer), "another controller's; it must take --kubeconfig");
  add("phases", po::value(&options.phases)->multitoken(),
      fmt::format("any of cold, {}; by default all", fmt::join(Trial::phases(), ", ")).c_str());
  number("balancers", options.shape.balancers, 1, "");
  number("namespaces", options.shape.namespaces, 1, "");
  number("targets", options.shape.targets, 2, "for each Balancer");
  number("pods-per-target", options.shape.pods_per_target, 1, "");
  number("nodes-per-zone", options.shape.nodes_per_zone, 1, "there is a zone for each target");
  number("strays", options.shape.strays, 0, "further services, with no Balancer");
  add("expressions", po::bool_switch(&options.shape.expressions), "selectors have only matchExpressions");
  add("unique-labels", po::bool_switch(&options.shape.unique_labels), "pods are labelled as a StatefulSet's are");
  number("idle-seconds", options.effort.idle_seconds, 1, "");
  number("edits", options.effort.edits, 1, "for floor, react and batch");
  number("churn", options.effort.churn, 1, "pod updates");
  number("rollout-pods", options.effort.rollout_pods, 1, "");
  number("soak-pods", options.effort.soak_pods, 3, "");
  number("fallbacks", options.effort.fallbacks, 1, "");
  number("replay-copies", options.replay.copies, 0, "the replayed fleet is this many times the real one; 0 is none");
  number("replay-nodes", options.replay.nodes, 1, "its Nodes");
  return flags;
}

std::set<std::string> chosen_phases(const test::Strings& names) {
  std::set<std::string> known = Trial::phases();
  for (const std::string& name : names) {
    if (name != "cold" && !known.contains(name)) {
      throw po::error("there is no phase " + name);
    }
  }
  return names.empty() ? known : std::set(names.begin(), names.end());
}

void measure(const Options& options, Table& table) {
  const std::set<std::string> phases = chosen_phases(options.phases);
  if (options.plane.empty()) {
    throw po::error("no control plane: give --plane, or use `make bench`");
  }
  Fleet fleet(options.plane, options.shape);
  if (options.replay.copies > 0) {
    replay(fleet, po::split_unix(options.ballast), options.replay, table);
  }
  // The peer goes first, because Ballast's last phases restart the API server and leave much to repair.
  for (const auto& [side, command] : {std::pair(Side::kPeer, options.peer), {Side::kBallast, options.ballast}}) {
    try {
      if (!command.empty()) {
        Trial(fleet, options.effort, side, table).run(po::split_unix(command), phases);
      }
    } catch (const std::runtime_error& error) {
      if (side == Side::kBallast) {
        throw;
      }
      std::cerr << "The peer did not finish: " << error.what() << "\n";
    }
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) try {
  using namespace ballast::bench;
  Options options;
  const po::options_description flags = describe(options);
  const po::positional_options_description none;
  po::variables_map given;
  po::store(po::command_line_parser(argc, argv).options(flags).positional(none).run(), given);
  po::notify(given);
  if (given.contains("help")) {
    std::cout << flags;
    return 0;
  }
  Table table;
  measure(options, table);
  std::cout << options.shape.to_string() << "\n\n" << table.to_string();
  return 0;
} catch (const std::exception& error) {
  std::cerr << "fleet-bench: " << error.what() << "\n";
  return dynamic_cast<const boost::program_options::error*>(&error) != nullptr ? 2 : 1;
}
