#include <fmt/core.h>

#include <boost/program_options.hpp>
#include <filesystem>
#include <iostream>
#include <set>

#include "api/file.h"
#include "test/bench/spot/setting.h"

// Plays each capacity trace in a folder under the cheapest policy and under SpotHedge.
namespace ballast::bench {
namespace {

namespace po = boost::program_options;

/// The first or second half, so that one can be kept out of any tuning.
sim::Trace half_of(const sim::Trace& trace, int half) {
  const Duration length = std::chrono::floor<std::chrono::hours>(trace.length() / 2);
  const Duration from = (half - 1) * length;
  sim::Trace part;
  for (const auto& [name, steps] : trace.zones) {
    std::vector<sim::Trace::Step>& kept = part.zones[name];
    for (const auto& [at, slots] : steps) {
      if (at <= from) {
        kept.assign(1, {.slots = slots});
      } else if (at < from + length) {
        kept.push_back({.at = at - from, .slots = slots});
      }
    }
    kept.push_back({.at = length, .slots = kept.back().slots});
  }
  return part;
}

sim::Trace read_trace(const std::string& file) {
  try {
    sim::Trace trace = sim::parse_trace(api::read_file(file));
    if (trace.length() < std::chrono::hours(2)) {
      throw std::runtime_error(file + ": the trace is under two hours long");
    }
    return trace;
  } catch (const sim::TraceError& error) {
    throw std::runtime_error(fmt::format("{}:{}: {}", file, error.line, error.what()));
  }
}

void compare(const std::string& name, sim::Trace trace, Replicas replicas, const po::variables_map& flags) {
  const Result baseline = run_spot_hedge(trace, replicas);
  const auto print = [&](const std::string& policy, const Result& result) {
    fmt::print("| {} | {} | {} | {:.3f}% | {:.1f}% | {} |\n", name, replicas, policy, 100 * result.share_short,
               100 * result.cost,
               baseline.share_short > 0 ? fmt::format("{:.2f}", result.share_short / baseline.share_short) : "");
    std::cout.flush();
  };
  print("SpotHedge", baseline);
  print("oracle", run_oracle(trace, replicas));
  for (const double shortfall : flags["shortfall"].as<std::vector<double>>()) {
    print(fmt::format("cheapest, {}×", shortfall), run_ballast(trace, replicas, shortfall));
  }
  if (const int notice = flags["notice"].as<int>(); notice > 0) {
    trace.notice = std::chrono::seconds(notice);
    print(fmt::format("cheapest, default, {} s notice", notice), run_ballast(trace, replicas, std::nullopt));
  }
}

int run(int count, char** arguments) {
  po::options_description options("usage: spot-bench --traces FOLDER [OPTIONS]");
  auto add = options.add_options();
  add("traces", po::value<std::string>(), "a folder of CSV files, or one file");
  add("replicas", po::value<std::vector<Replicas>>()->multitoken()->default_value({3, 12}, "3 12"),
      "how many are needed");
  add("shortfall",
      po::value<std::vector<double>>()->multitoken()->default_value({5.9, 20, 25, 50, 200}, "5.9 20 25 50 200"),
      "shortfallCost, in multiples of running on demand; the policy's default is 20");
  add("notice", po::value<int>()->default_value(120), "seconds of notice for one more run, or 0");
  add("half", po::value<int>()->default_value(0), "1 or 2 plays only that half of each trace");
  po::variables_map flags;
  po::store(po::parse_command_line(count, arguments, options), flags);
  const int half = flags["half"].as<int>();
  const auto& totals = flags["replicas"].as<std::vector<Replicas>>();
  if (!flags.contains("traces") || half < 0 || half > 2 || std::ranges::min(totals) < 1) {
    std::cerr << options;
    return 2;
  }
  const std::filesystem::path folder = flags["traces"].as<std::string>();
  std::set<std::filesystem::path> files{folder};
  if (is_directory(folder)) {
    files = {std::filesystem::directory_iterator(folder), {}};
    std::erase_if(files, [](const auto& file) { return file.extension() != ".csv"; });
  }
  if (files.empty()) {
    throw std::runtime_error(folder.string() + " has no .csv file");
  }
  fmt::print("| Trace | Replicas | Policy | Short | Cost | Short against SpotHedge |\n|---|---|---|---|---|---|\n");
  for (const Replicas replicas : totals) {
    for (const std::filesystem::path& file : files) {
      const sim::Trace trace = read_trace(file.string());
      compare(file.stem().string(), half == 0 ? trace : half_of(trace, half), replicas, flags);
    }
  }
  return 0;
}

}  // namespace
}  // namespace ballast::bench

int main(int count, char** arguments) {
  try {
    return ballast::bench::run(count, arguments);
  } catch (const std::exception& error) {
    std::cerr << "spot-bench: " << error.what() << '\n';
    return 1;
  }
}
