#include <fmt/core.h>

#include <filesystem>

#include "cmd/flags.h"
#include "cmd/report/page.h"
#include "cmd/simulate/result.h"
#include "cmd/simulate/scenario.h"
#include "cmd/term/progress.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

void add_options(po::options_description& options) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  add_input_options(options);
  auto add = options.add_options();
  add("scenario,s", text("FILE"), "the fleet and the events; by default each target is taken down in turn");
  add("seed", text("N"), "decides all that is left to chance; by default 1");
  add("replicas", text("N"), "start with this in place of spec.replicas");
  add("expect-min-ready", text("N"), "fail if any Balancer ever has fewer Ready pods");
  add("report", text("FILE"), "write a page of charts to this HTML file");
  add_output_option(options);
}

std::optional<api::Replicas> count_flag(const po::variables_map& flags, const std::string& name) {
  return flags.contains(name) ? std::optional(parse_count(name, text_flag(flags, name))) : std::nullopt;
}

/// None if the input has errors, which have then been printed.
std::optional<sim::Scenario> load(const po::variables_map& flags) {
  const std::optional<api::Replicas> replicas = count_flag(flags, "replicas");
  const std::string ns = namespace_choice(flags, {}).name;
  Subjects subjects;
  Inputs inputs = read_inputs(flags, {}, [&](const Manifest& manifest) { subjects.note(manifest, ns); });
  std::ranges::move(subjects.findings, std::back_inserter(inputs.findings));
  for (auto& [balancer, source] : inputs.balancers) {
    balancer.spec.replicas = replicas ? replicas : balancer.spec.replicas;
    if (!balancer.spec.replicas && !api::has_errors(balancer.problems)) {
      inputs.findings.push_back(
          source.locate({"spec.replicas", "is not set, so the workloads' total is adopted; --replicas sets another",
                         api::Severity::kWarning}));
    }
  }
  if (!inputs.has_errors() && inputs.balancers.empty()) {
    throw std::runtime_error("the input has no Balancer to simulate");
  }
  std::optional<sim::Scenario> scenario;
  if (!inputs.has_errors()) {
    drop_claims_on_absent_pools(inputs);
    scenario = read_scenario(text_flag(flags, "scenario"), subjects, inputs);
  }
  print_findings(inputs.findings);
  return inputs.has_errors() ? std::nullopt : std::move(scenario);
}

sim::Rehearsal play(const sim::Scenario& scenario, std::uint64_t seed) {
  Progress progress;
  return sim::rehearse(scenario, seed, [&](api::Duration at) {
    progress.update(
        [&] { return fmt::format("Simulated {} of {}", format_duration(at), format_duration(scenario.duration)); });
  });
}

Exit check_ready(const Simulated& run, api::Replicas least) {
  Exit exit = Exit::kDone;
  for (const sim::Score& score : run.rehearsal.scores) {
    if (score.lowest_ready < least) {
      const api::Duration at = std::ranges::find(score.ready, score.lowest_ready, &sim::Step::value)->at;
      print_line(stderr, Text(fmt::format("{} fell to {} Ready at {}, under the expected {}", score.key.to_string(),
                                          score.lowest_ready, format_duration(at), least),
                              Colour::kRed));
      exit = Exit::kFailed;
    }
  }
  return exit;
}

Exit run(const po::variables_map& flags) {
  const Format format = output_format(flags);
  const auto seed = static_cast<std::uint64_t>(count_flag(flags, "seed").value_or(1));
  const api::Replicas least_ready = count_flag(flags, "expect-min-ready").value_or(0);
  // An unset variable in a CI script must not quietly pass another check than the one that was meant.
  if (flags.contains("scenario") && text_flag(flags, "scenario").empty()) {
    throw UsageError("--scenario needs a file name");
  }
  const std::optional<sim::Scenario> scenario = load(flags);
  if (!scenario) {
    return Exit::kFailed;
  }
  const std::filesystem::path file = text_flag(flags, "scenario");
  const Simulated simulated{.scenario = *scenario,
                            .title = file.empty() ? "Each target down in turn" : file.filename().string(),
                            .seed = seed,
                            .rehearsal = play(*scenario, seed)};
  fmt::print("{}",
             format == Format::kTable ? to_table(simulated, takes_colour(stdout)) : render(to_json(simulated), format));
  if (flags.contains("report")) {
    write_report(text_flag(flags, "report"), to_html(simulated));
  }
  return check_ready(simulated, least_ready);
}

}  // namespace

Command simulate_command() {
  return {.name = "simulate",
          .summary = "Play Balancers through outages in virtual time. Needs no cluster.",
          .examples =
              "  ballast simulate -f balancer.yaml\n"
              "  ballast simulate -f balancer.yaml --scenario zone-outage.yaml --report outage.html\n"
              "  ballast simulate -f balancer.yaml --scenario spot-reclaim.yaml --seed 7 --expect-min-ready 6\n",
          .add_options = add_options,
          .run = run};
}

}  // namespace ballast::cmd
