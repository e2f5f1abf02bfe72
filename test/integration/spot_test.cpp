// The cheapest policy on the real control plane, and `ballast simulate` on capacity traces.

#include <fmt/core.h>

#include <thread>

#include "api/file.h"
#include "controller/sim/trace.h"
#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

const std::string kExample = source_dir() / "deploy/examples/cheapest.yaml";
const std::string kScenario = source_dir() / "deploy/examples/scenarios/spot-trace.yaml";

Json cheapest(const std::string& shortfall_cost) {
  return balancer(
      {.replicas = 3,
       .targets = {{"a", "{cost: 0.35, interruptible: true}"}, {"b", "cost: 1.05"}},
       .fallback = "startupTimeoutSeconds: 2",
       .spec = "policy: {policyName: cheapest, proportions: null, cheapest: {shortfallCost: " + shortfall_cost + "}}"});
}

Outcome simulate(const Strings& arguments, const std::string& input = {}) {
  return run(concat({ballast_binary(), "simulate"}, arguments), {.input = input});
}

double figure(const Json& value, std::string_view pointer) { return at(value, pointer).to_number<double>(); }

class Cheapest : public ClusterTest {};

TEST_F(Cheapest, StoresItsPriceAndWhatItLearnsAndARestartChangesNeither) {
  create_deployments({"a", "b"});
  create(cheapest("0"));
  start_daemon();
  ASSERT_TRUE(balanced());
  EXPECT_EQ(sizes(), "3/0");
  EXPECT_PRED2(contains, events(), "by cost is 3: it costs 0.35 and is expected to lose pods every");

  set_zone("a", {.capacity = 0});
  kubectl({"delete", "pods", "--selector=target=a", "--wait=false"});
  AWAIT_EQ(sizes(), "1/3");
  ASSERT_TRUE(balanced());
  const Json status = at(get(kBalancers, "web"), "/status");
  EXPECT_NEAR(figure(status, "/cost"), 3.15, 1e-9);
  EXPECT_NEAR(figure(status, "/fallbackCost"), 2.1, 1e-9);
  EXPECT_NEAR(figure(status, "/targets/0/experience/losses/2"), 1, 0.01);

  daemon().stop();
  start_daemon();
  AWAIT(daemon().metric("ballast_balancer_cost_per_hour"));
  HOLDS_EQ(at(target_status("a"), "/experience"), at(status, "/targets/0/experience"), 2s);
  EXPECT_EQ(sizes(), "1/3");
}

// A measurement, too long and too sensitive to load for every run. It plays half a day of two of the example
// trace's zones, at one second for five minutes.
TEST_F(Cheapest, DISABLED_FaresOnACompressedTraceAsSimulated) {
  constexpr int kSpeedUp = 300;
  constexpr auto kLength = 144s;
  const Json object = balancer({.replicas = 3,
                                .targets = {{"spot-a", "{cost: 1, interruptible: true}"},
                                            {"spot-b", "{cost: 1, interruptible: true}"},
                                            {"on-demand", "cost: 3"}},
                                .fallback = "startupTimeoutSeconds: 2",
                                .spec = "policy: {policyName: cheapest, proportions: null}"});
  std::multimap<std::chrono::seconds, std::pair<std::string, int>> steps;
  std::string csv = "seconds,zone,slots\n";
  for (const auto& [zone, rows] :
       sim::parse_trace(api::read_file(source_dir() / "deploy/examples/scenarios/spot-trace.csv")).zones) {
    for (const auto& [time, slots] : rows) {
      steps.emplace(time / 1s / kSpeedUp, std::pair(zone, static_cast<int>(slots)));
      csv += fmt::format("{},{},{}\n", time / 1s / kSpeedUp, zone, slots);
    }
  }
  const ScratchDir dir;
  dir.write("t.csv", csv);
  const std::string scenario = dir.write("s.yaml", R"({duration: 144s, trace: {file: t.csv, startDelay: 0s},
      fleet: {hosts: [{zone: on-demand, count: 9, slots: 1, startDelay: 0s}]},
      targets: {spot-a: {warmUp: 4s}, spot-b: {warmUp: 4s}, on-demand: {warmUp: 4s}}})");
  const Json simulated =
      at(yaml(simulate({"-f", "-", "-s", scenario, "-o=json"}, text_at(object, "")).out), "/balancers/0");

  const auto play = [&](std::chrono::seconds time) {
    for (auto [step, end] = steps.equal_range(time); step != end; ++step) {
      set_zone(step->second.first, {.capacity = step->second.second, .warm_delay = 4s});
    }
  };
  create_deployments({"spot-a", "spot-b", "on-demand"});
  set_zone("on-demand", {.warm_delay = 4s});
  play(0s);
  create(object);
  start_daemon();
  ASSERT_TRUE(balanced());
  Recorder recorder(*this);
  const auto began = std::chrono::steady_clock::now();
  double cost = 0;
  for (auto time = 1s; time <= kLength; ++time) {
    std::this_thread::sleep_until(began + time - 500ms);
    cost += figure(get(kBalancers, "web"), "/status/cost") / kLength.count();
    std::this_thread::sleep_until(began + time);
    play(time);
  }
  const double share_short = std::chrono::duration<double>(recorder.time_short(3)) / kLength;
  fmt::print("real: {:.1f}% short, cost {:.2f}; simulated: {:.1f}% short, cost {:.2f}\n", 100 * share_short, cost,
             100 * figure(simulated, "/shareShort"), figure(simulated, "/costPerHour"));
  EXPECT_NEAR(share_short, figure(simulated, "/shareShort"), 0.05);
  EXPECT_NEAR(cost / figure(simulated, "/costPerHour"), 1, 0.15);
}

TEST(SimulateTrace, ScoresALossAsWorkedOutOnPaperAndNoticeSavesIt) {
  const ScratchDir dir;
  dir.write("t.csv", "seconds,zone,slots\n0,a,3\n400,a,0\n1000,a,0\n");
  const auto play = [&](const std::string& notice) {
    const std::string scenario = "{trace: {file: t.csv, notice: " + notice + "}, targets: {b: {warmUp: 38s}}}";
    Json patient = merged(cheapest("0"), "spec: {policy: {fallback: {startupTimeoutSeconds: 12}}}");
    const Outcome outcome = simulate({"-f", "-", "-s", dir.write("s.yaml", scenario), "-o=json"}, text_at(patient, ""));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return at(yaml(outcome.out), "/balancers/0");
  };
  // Short for the timeout and a start, 60 s. Spot is paid for 400 s, and on-demand for 588 s.
  const Json sudden = play("0s");
  EXPECT_NEAR(figure(sudden, "/shareShort"), 0.06, 0.001);
  EXPECT_NEAR(figure(sudden, "/costPerHour"), 0.4 * 1.05 + 0.588 * 3.15, 0.005);
  EXPECT_EQ(figure(play("2m"), "/shareShort"), 0);
}

TEST(SimulateTrace, NamesAFaultInTheFileAndAZoneThatNoTargetHas) {
  const ScratchDir dir;
  const Strings arguments{"-f", kExample, "-s", dir.write("s.yaml", "trace: {file: t.csv}")};
  EXPECT_PRED2(contains, simulate(arguments).err, "cannot read");
  dir.write("t.csv", "seconds,zone,slots\n0,spot-a,many\n");
  EXPECT_PRED2(contains, simulate(arguments).err, "t.csv:2: slots must be a whole number");
  dir.write("t.csv", "seconds,zone,slots\n9,spot-z,1\n");
  const Outcome misnamed = simulate(arguments);
  EXPECT_EQ(misnamed.exit_code, 1);
  EXPECT_PRED2(contains, misnamed.err, "no target is named after its zone \"spot-z\"");
}

TEST(SimulateComparison, AHigherPriceBuysLessTimeShortAndTheReportChartsEachRun) {
  const ScratchDir dir;
  const std::string report = dir.write("report.html", "");
  const Outcome outcome =
      simulate({"-f", kExample, "-s", kScenario, "--shortfall-cost=0,2000", "-o=json", "--report", report});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const Json runs = at(yaml(outcome.out), "/runs");
  EXPECT_LT(figure(runs, "/1/shareShort"), figure(runs, "/0/shareShort") / 2);
  EXPECT_GT(figure(runs, "/1/costPerHour"), figure(runs, "/0/costPerHour"));
  EXPECT_PRED2(contains, api::read_file(report), "<title>default/model at 2000</title></circle>");
  EXPECT_EQ(simulate({"-f", kExample, "-s", kScenario, "--shortfall-cost=1,x"}).exit_code, 2);
}

TEST(SimulateComparison, APriceOutlastsAnEdit) {
  const ScratchDir dir;
  const std::string scenario =
      dir.write("s.yaml", "{duration: 2h, events: [{at: 1s, edit: {spec: {strategy: {maxSurge: 99%}}}}]}");
  const Outcome outcome = simulate({"-f", kExample, "-s", scenario, "--shortfall-cost=0,1000000", "-o=json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const Json runs = at(yaml(outcome.out), "/runs");
  EXPECT_GT(figure(runs, "/1/costPerHour"), 1.5 * figure(runs, "/0/costPerHour"));
}

TEST(SimulateComparison, PlaysEachFileByItself) {
  const ScratchDir dir;
  const auto file = [&](const std::string& name, const std::string& spare) {
    return dir.write(name, text_at(balancer({.replicas = 4, .spec = "spare: " + spare}), ""));
  };
  const Outcome outcome =
      simulate({"--compare", "-f", file("none.yaml", "0"), "-f", file("some.yaml", "LargestTarget"), "-s",
                dir.write("s.yaml", "{duration: 10m, events: [{at: 5m, outage: {zone: a}}]}"), "-o=json"});
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_NEAR(figure(yaml(outcome.out), "/runs/0/shareShort"), 0.5, 0.001);
  EXPECT_EQ(figure(yaml(outcome.out), "/runs/1/shareShort"), 0);
}

}  // namespace
}  // namespace ballast::test
