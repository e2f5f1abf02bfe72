#include <fmt/core.h>

#include <set>
#include <span>
#include <sstream>

#include "cmd/flags.h"
#include "cmd/inputs/labels.h"
#include "cmd/plan/live.h"
#include "cmd/plan/offline.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

void add_options(po::options_description& options) {
  const auto counts = [] { return po::value<std::vector<std::string>>()->value_name("TARGET=N"); };
  add_input_options(options);
  auto add = options.add_options();
  add("replicas", po::value<std::string>()->value_name("N"), "use this in place of spec.replicas");
  add("ready", counts(), "assume that the target has N Ready pods; may be repeated");
  add("starting", counts(), "assume N that are not Ready and still have time");
  add("stuck", counts(), "assume N that have just run out of time");
  add("live", "read the cluster's pods and workloads, and show what applying the files would change");
  add_output_option(options);
  add_cluster_options(options);
  add_leaving_taint_option(options);
}

void read_counts(const po::variables_map& flags, const std::string& flag, api::Replicas AssumedPods::* count,
                 Assumptions& assumptions) {
  std::set<std::string> given;
  for (const std::string& value : list_flag(flags, flag)) {
    std::istringstream pairs(value + ',');
    for (std::string pair; std::getline(pairs, pair, ',');) {
      const auto equals = pair.rfind('=');
      if (equals == std::string::npos || equals == 0) {
        throw UsageError(fmt::format("--{} needs TARGET=N, not {}", flag, api::quote(pair)));
      }
      const std::string target = pair.substr(0, equals);
      if (!given.insert(target).second) {
        throw UsageError(fmt::format("--{} is given twice for {}", flag, api::quote(target)));
      }
      assumptions[target].*count = parse_count(flag, pair.substr(equals + 1));
    }
  }
}

Assumptions assumptions_in(const po::variables_map& flags) {
  Assumptions assumptions;
  read_counts(flags, "ready", &AssumedPods::ready, assumptions);
  read_counts(flags, "starting", &AssumedPods::starting, assumptions);
  read_counts(flags, "stuck", &AssumedPods::stuck, assumptions);
  if (flags.contains("live") && !assumptions.empty()) {
    throw UsageError("--live counts the cluster's pods, so it cannot go with --ready, --starting or --stuck");
  }
  return assumptions;
}

/// None when planning offline.
std::optional<kube::Config> cluster_in(const po::variables_map& flags) {
  if (flags.contains("live")) {
    return cluster_config(flags);
  }
  if (flags.contains("kubeconfig") || flags.contains("context") || flags.contains("master")) {
    print_line(stderr, Text("warning: this plan is offline; add --live to read the cluster", Colour::kYellow));
  }
  return std::nullopt;
}

void print_plans(const Inputs& inputs, const std::vector<Plan>& plans, Format format) {
  if (format != Format::kTable) {
    boost::json::array list;
    for (const Plan& plan : plans) {
      list.push_back(to_json(plan));
    }
    return fmt::print("{}", render(std::move(list), format));
  }
  if (plans.empty()) {
    print_line(stderr,
               Text(inputs.pools.empty() ? "Nothing would move" : "No Balancer in the cluster claims these pools"));
  }
  print_tables(plans);
}

Exit run(const po::variables_map& flags) {
  const Format format = output_format(flags);
  const Assumptions assumptions = assumptions_in(flags);
  std::optional<api::Replicas> replicas;
  if (flags.contains("replicas")) {
    replicas = parse_count("replicas", text_flag(flags, "replicas"));
  }
  const std::optional<kube::Config> cluster = cluster_in(flags);

  Inputs inputs = read_inputs(flags, cluster ? cluster->context_namespace : "");
  for (auto& [balancer, source] : inputs.balancers) {
    balancer.spec.replicas = replicas ? replicas : balancer.spec.replicas;
  }
  if (!inputs.has_errors() && inputs.balancers.empty() && !cluster) {
    throw std::runtime_error(
        "the input has no Balancer to plan; --live plans for those that claim its pools, or that its Evacuations "
        "match");
  }
  if (!inputs.has_errors() && !cluster) {
    drop_claims_on_absent_pools(inputs);
    require_groups(inputs);
    std::ranges::move(check_assumptions(inputs, assumptions), std::back_inserter(inputs.findings));
  }
  print_findings(inputs.findings);
  if (inputs.has_errors()) {
    return Exit::kFailed;
  }
  const std::vector<Plan> plans =
      cluster ? plan_live(inputs, *cluster, leaving_taints(flags)) : plan_offline(inputs, assumptions);
  print_plans(inputs, plans, format);
  const auto own = std::span(plans).first(inputs.balancers.size());
  return std::ranges::all_of(own, [](const Plan& plan) { return plan.error.empty(); }) ? Exit::kDone : Exit::kFailed;
}

}  // namespace

Command plan_command() {
  return {.name = "plan",
          .summary = "Show where a Balancer's replicas would go, and why. Changes nothing.",
          .examples =
              "  ballast plan -f balancer.yaml --replicas 20\n"
              "  ballast plan -f balancer.yaml --ready a=3 --ready b=3 --stuck c=3\n"
              "  ballast plan -f balancer.yaml --live --context prod -o json\n",
          .add_options = add_options,
          .run = run};
}

}  // namespace ballast::cmd
