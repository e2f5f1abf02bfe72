#include <fmt/core.h>

#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <filesystem>

#include "api/manifest/cost_json.h"
#include "cmd/flags.h"
#include "cmd/report/page.h"
#include "cmd/simulate/comparison.h"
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
  add("compare", "play each -f by itself, and compare them");
  add("shortfall-cost", text("N,..."), "compare the cheapest policy at each of these prices");
  add("expect-min-ready", text("N"), "fail if any Balancer ever has fewer Ready pods");
  add("report", text("FILE"), "write a page of charts to this HTML file");
  add_output_option(options);
}

std::optional<api::Replicas> count_flag(const po::variables_map& flags, const std::string& name) {
  return flags.contains(name) ? std::optional(parse_count(name, text_flag(flags, name))) : std::nullopt;
}

std::vector<std::optional<double>> prices_flag(const po::variables_map& flags) {
  if (!flags.contains("shortfall-cost")) {
    return {std::nullopt};
  }
  std::vector<std::string> words;
  boost::algorithm::split(words, text_flag(flags, "shortfall-cost"), [](char c) { return c == ','; });
  std::vector<std::optional<double>> prices;
  for (const std::string_view word : words) {
    double price = -1;
    if (std::from_chars(word.begin(), word.end(), price).ptr != word.end() || std::isnan(price) || price < 0 ||
        price > api::kMaxPrice) {
      throw UsageError(fmt::format("--shortfall-cost needs numbers from 0 to {:.0f} with commas between, not {}",
                                   api::kMaxPrice, api::quote(word)));
    }
    prices.emplace_back(price);
  }
  return prices;
}

/// Reads `file`, or with none all that -f names. None if the input has errors, which have then been printed.
std::optional<sim::Scenario> load(const po::variables_map& flags, const std::string& file = {}) {
  const std::optional<api::Replicas> replicas = count_flag(flags, "replicas");
  const std::string ns = namespace_choice(flags, {}).name;
  Subjects subjects;
  const Onlooker note = [&](const Manifest& manifest) { subjects.note(manifest, ns); };
  Inputs inputs = file.empty() ? read_inputs(flags, {}, note)
                               : read_inputs({.paths = {file}, .recursive = flags.contains("recursive")},
                                             namespace_choice(flags, {}), note);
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

std::string title_of(const po::variables_map& flags) {
  const std::filesystem::path file = text_flag(flags, "scenario");
  return file.empty() ? "Each target down in turn" : file.filename().string();
}

/// Prints a Simulated or a Comparison, and writes its report.
template <typename Result>
void show(const Result& result, const po::variables_map& flags) {
  const Format format = output_format(flags);
  fmt::print("{}", format == Format::kTable ? to_table(result, takes_colour(stdout)) : render(to_json(result), format));
  if (flags.contains("report")) {
    write_report(text_flag(flags, "report"), to_html(result));
  }
}

bool is_cheapest(const std::pair<api::ObjectKey, api::BalancerSpec>& balancer) {
  return balancer.second.policy.name == api::PolicyName::kCheapest;
}

/// An edit holds a whole spec, so it needs the price too.
void set_shortfall_cost(sim::Scenario& scenario, double price) {
  const auto set = [&](auto& entry) { entry.second.policy.shortfall_cost = price; };
  std::ranges::for_each(scenario.balancers, set);
  for (sim::Incident& incident : scenario.incidents) {
    if (auto* change = std::get_if<sim::SpecChange>(&incident.action)) {
      std::ranges::for_each(change->specs, set);
    }
  }
}

Exit compare(const po::variables_map& flags, std::uint64_t seed, api::Replicas least_ready) {
  const std::vector<std::optional<double>> prices = prices_flag(flags);
  std::vector<std::string> files = list_flag(flags, "filename");
  if (!flags.contains("compare") || files.empty()) {
    files = {""};
  }
  std::vector<sim::Scenario> scenarios;
  bool takes_prices = false;
  for (const std::string& file : files) {
    std::optional<sim::Scenario> scenario = load(flags, file);
    if (!scenario) {
      return Exit::kFailed;
    }
    takes_prices |= std::ranges::any_of(scenario->balancers, is_cheapest);
    scenarios.push_back(*std::move(scenario));
  }
  if (prices.front() && !takes_prices) {
    throw std::runtime_error("--shortfall-cost needs a Balancer with the cheapest policy");
  }
  Comparison comparison{.title = title_of(flags)};
  Exit exit = Exit::kDone;
  for (std::size_t i = 0; i < files.size(); ++i) {
    sim::Scenario& scenario = scenarios[i];
    const bool priced = prices.front() && std::ranges::any_of(scenario.balancers, is_cheapest);
    for (const std::optional<double> price : priced ? prices : std::vector<std::optional<double>>(1)) {
      if (price) {
        set_shortfall_cost(scenario, *price);
      }
      Simulated played{.scenario = scenario, .seed = seed, .rehearsal = play(scenario, seed)};
      exit = check_ready(played, least_ready) == Exit::kDone ? exit : Exit::kFailed;
      comparison.conditions = played.conditions();
      for (sim::Score& score : played.rehearsal.scores) {
        comparison.entries.push_back({.file = files[i], .shortfall_cost = price, .score = std::move(score)});
      }
    }
  }
  show(comparison, flags);
  return exit;
}

Exit run(const po::variables_map& flags) {
  // A bad -o is reported before a long run.
  output_format(flags);
  const auto seed = static_cast<std::uint64_t>(count_flag(flags, "seed").value_or(1));
  const api::Replicas least_ready = count_flag(flags, "expect-min-ready").value_or(0);
  // An unset variable in a CI script must not quietly pass another check than the one that was meant.
  if (flags.contains("scenario") && text_flag(flags, "scenario").empty()) {
    throw UsageError("--scenario needs a file name");
  }
  if (flags.contains("compare") || flags.contains("shortfall-cost")) {
    if (!flags.contains("scenario")) {
      throw UsageError("a comparison needs --scenario, so that every run meets the same events");
    }
    return compare(flags, seed, least_ready);
  }
  const std::optional<sim::Scenario> scenario = load(flags);
  if (!scenario) {
    return Exit::kFailed;
  }
  const Simulated simulated{
      .scenario = *scenario, .title = title_of(flags), .seed = seed, .rehearsal = play(*scenario, seed)};
  show(simulated, flags);
  return check_ready(simulated, least_ready);
}

}  // namespace

Command simulate_command() {
  return {.name = "simulate",
          .summary = "Play Balancers through outages in virtual time. Needs no cluster.",
          .examples =
              "  ballast simulate -f balancer.yaml\n"
              "  ballast simulate -f balancer.yaml --scenario zone-outage.yaml --report outage.html\n"
              "  ballast simulate -f balancer.yaml --scenario spot-reclaim.yaml --seed 7 --expect-min-ready 6\n"
              "  ballast simulate -f cheapest.yaml --scenario spot-trace.yaml --shortfall-cost 0,100,1000\n",
          .add_options = add_options,
          .run = run};
}

}  // namespace ballast::cmd
