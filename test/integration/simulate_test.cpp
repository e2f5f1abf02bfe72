// `ballast simulate` as people use it. It needs no cluster.

#include <unistd.h>

#include "test/integration/harness/harness.h"

namespace ballast::test {
namespace {

const std::string kExamples = source_dir() / "deploy/examples";
const std::string kThreeZones = kExamples + "/three-zones.yaml";

Outcome simulate(const Strings& arguments, const std::string& input = {}) {
  return run(concat({ballast_binary(), "simulate"}, arguments), {.input = input});
}

Outcome play(const std::string& scenario, const Strings& more = {}) {
  const ScratchDir dir;
  return simulate(concat({"-f", kThreeZones, "--scenario", dir.write("s.yaml", scenario)}, more));
}

/// The first Balancer's part of the result.
Json score_of(const Outcome& outcome) {
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return at(yaml(outcome.out), "/balancers/0");
}

/// How long the scenario leaves the first Balancer short, at its longest.
std::int64_t time_to_cover(const std::string& scenario, const Strings& more = {}) {
  return number_at(score_of(play(scenario, concat({"-o", "json"}, more))), "/timeToCoverSeconds");
}

Json final_sizes(const std::string& scenario) { return at(score_of(play(scenario, {"-o", "json"})), "/finalSizes"); }

/// Plays the scenario on four replicas over a and b, where the Deployment NAME has this spec.
Json score_with(const std::string& name, const std::string& spec, const std::string& scenario) {
  const ScratchDir dir;
  const std::string manifests = text_at(balancer({.replicas = 4}), "") +
                                "\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: " + name +
                                "}, spec: " + spec + "}";
  return score_of(simulate({"-f", "-", "-s", dir.write("s.yaml", scenario), "-o", "json"}, manifests));
}

TEST(SimulateEvacuation, LosesNothingAndMustMatchATarget) {
  const std::string scenario = "{duration: 10m, events: [{at: 1m, evacuate: {zone: zone-a}}]}";
  EXPECT_EQ(text_at(final_sizes(scenario), ""), R"({"a":0,"b":5,"c":4})");
  const Outcome undone = play("{duration: 10m, events: [{at: 1m, for: 5m, evacuate: {zone: zone-a}}]}",
                              {"--expect-min-ready=9", "-o=json"});
  EXPECT_EQ(text_at(score_of(undone), "/finalSizes"), R"({"a":3,"b":3,"c":3})");
  EXPECT_PRED2(contains, play("{duration: 10m, events: [{at: 1m, evacuate: {zone: z}}]}").err, "matches no target");
}

TEST(SimulateNodes, AnOutageIsCoveredInOnePodsStartIfNodesAreWatched) {
  for (const std::string hosts : {"{zone: a}", "{zone: a, deleted: true}"}) {
    EXPECT_EQ(time_to_cover("{duration: 10m, events: [{at: 1m, outage: " + hosts + "}]}"), 10) << hosts;
  }
  // A minute of pods that look Ready, the timeout, and a start.
  EXPECT_EQ(time_to_cover("{duration: 10m, watchNodes: false, events: [{at: 1m, outage: {zone: a, deleted: true}}]}"),
            130);
}

TEST(SimulateNodes, ABudgetMakesANoticeOrADrainCostNothing) {
  const std::string budget = kExamples + "/disruption-budget.yaml";
  const Strings drains{"-f", kThreeZones, "-s", kExamples + "/scenarios/drains.yaml", "-o=json"};
  const Json held = score_of(simulate(concat(drains, {"-f", budget})));
  EXPECT_EQ(number_at(held, "/lowestReady"), 9);
  EXPECT_EQ(at(held, "/finalSizes"), yaml("{a: 3, b: 3, c: 3}"));
  EXPECT_LT(number_at(score_of(simulate(drains)), "/lowestReady"), 9);

  // A budget does not hold the reclaim itself.
  EXPECT_EQ(time_to_cover("{duration: 10m, events: [{at: 1m, reclaim: {zone: a, notice: 4s}}]}", {"-f", budget}), 6);
}

TEST(SimulateNodes, ACordonKeepsItsPodsBesideTheirReplacements) {
  const Json score =
      score_of(play("{duration: 10m, events: [{at: 1m, maintenance: {zone: a, mode: Cordoned}}]}", {"-o=json"}));
  EXPECT_EQ(number_at(score, "/lowestReady"), 9);
  EXPECT_EQ(number_at(score, "/finalSizes/b") + number_at(score, "/finalSizes/c"), 9);
  EXPECT_GE(number_at(score, "/finalSizes/a"), 3);
}

TEST(Simulate, StagesAReleaseToCopiesAndShowsWhereItHalts) {
  const ScratchDir dir;
  const std::string scenario = dir.write("s.yaml", "{duration: 20m, events: [{at: 1m, release: {target: b}}]}");
  const Outcome outcome = simulate({"-f", kExamples + "/one-deployment.yaml", "-s", scenario, "--expect-min-ready=10"});
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_PRED2(contains, outcome.out, "Progressing: a (Deployment/checkout-a)");
  EXPECT_PRED2(contains, outcome.out, "Halted: b (Deployment/checkout-b): its new pods are failing");
  EXPECT_FALSE(contains(outcome.out, "checkout-c")) << outcome.out;
}

TEST(Simulate, ScoresAnOutageAsWorkedOutOnPaper) {
  // Three of nine pods are lost for the timeout and a start, 70 s. Substitutes come at 60 s, and when they serve
  // the three stuck pods are cut to one, so 3 x 10 s + 1 x 470 s are extra.
  const Json score =
      score_of(play("{duration: 10m, watchNodes: false, events: [{at: 1m, outage: {zone: a}}]}", {"-o", "json"}));
  EXPECT_EQ(number_at(score, "/lowestReady"), 6);
  EXPECT_EQ(number_at(score, "/timeToCoverSeconds"), 70);
  EXPECT_EQ(number_at(score, "/replicaSecondsShort"), 210);
  EXPECT_EQ(number_at(score, "/replicaSecondsExtra"), 500);
  EXPECT_EQ(at(score, "/finalSizes"), yaml("{a: 1, b: 5, c: 4}"));
  EXPECT_EQ(at(score, "/writes/2/operations"), yaml("[{kind: cancel, count: 2}]"));
}

TEST(Simulate, SaysWhenAShortfallIsNeverCovered) {
  const std::string scenario = "{duration: 10m, events: [{at: 1m, outage: {}}]}";
  EXPECT_TRUE(at(score_of(play(scenario, {"-o", "yaml"})), "/timeToCoverSeconds").is_null());
  EXPECT_PRED2(contains, play(scenario).out, " never ");
}

TEST(Simulate, TakesDownEachTargetInTurnAndChecksTheReadyCount) {
  const Outcome met = simulate({"-f", kThreeZones, "--expect-min-ready", "6"});
  EXPECT_EQ(met.exit_code, 0);
  for (const std::string target : {"a", "b", "c"}) {
    EXPECT_PRED2(contains, met.out, "over: outage of target " + target);
  }
  const Outcome missed = simulate({"-f", kThreeZones, "--expect-min-ready", "7"});
  EXPECT_EQ(missed.exit_code, 1);
  EXPECT_EQ(missed.err, "default/web fell to 6 Ready at 1m, under the expected 7\n");
  EXPECT_EQ(simulate({"-f", kThreeZones, "--expect-min-ready", "x"}).exit_code, 2);
}

TEST(Simulate, TheShippedScenariosAreCoveredAndEndWhereTheyShould) {
  const auto ending = [](const std::string& manifests, const std::string& scenario, const Strings& more) {
    const Json score = score_of(simulate(
        concat({"-f", kExamples + "/" + manifests, "-s", kExamples + "/scenarios/" + scenario, "-o", "json"}, more)));
    EXPECT_GT(number_at(score, "/timeToCoverSeconds"), 0) << scenario;
    return at(score, "/finalSizes");
  };
  EXPECT_EQ(ending("three-zones.yaml", "zone-outage.yaml", {}), yaml("{a: 6, b: 6, c: 6}"));
  EXPECT_EQ(ending("three-zones.yaml", "bad-release.yaml", {"--replicas", "60"}), yaml("{a: 20, b: 20, c: 20}"));
  EXPECT_EQ(ending("three-zones.yaml", "dependency-outage.yaml", {"--replicas", "30"}), yaml("{a: 10, b: 10, c: 10}"));
  EXPECT_EQ(ending("spot-with-on-demand.yaml", "spot-reclaim.yaml", {}), yaml("{spot: 8, on-demand: 2}"));
}

TEST(Simulate, TheSeedDecidesTheRun) {
  const auto score = [](const std::string& seed) {
    return score_of(play("{duration: 2h, events: [{at: 1m, every: 5m, for: 1m, reclaim: {hosts: 30%}}]}",
                         {"--seed", seed, "-o", "json"}));
  };
  EXPECT_EQ(score("5"), score("5"));
  EXPECT_NE(score("5"), score("6"));
}

TEST(Simulate, AnEditKeepsTheDemandAndCanAddATarget) {
  const Json score = score_of(play(R"(
duration: 10m
events:
- {at: 1m, demand: {replicas: 200%}}
- at: 2m
  edit:
    balancer: default/web
    spec:
      policy: {proportions: {targetProportions: {d: 3}}}
      targets: {d: {scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: web-d}}}
)",
                                   {"-o", "json"}));
  EXPECT_EQ(at(score, "/finalSizes"), yaml("{a: 3, b: 3, c: 3, d: 9}"));
}

TEST(Simulate, OfOverlappingEventsTheLatestInForceHolds) {
  const auto sizes_after = [](const std::string& duration) {
    return final_sizes("duration: " + duration + R"(
events:
- {at: 1m, for: 10m, demand: {replicas: 21}}
- {at: 5m, for: 10m, demand: {replicas: 30}}
- {at: 12m, for: 10m, release: {target: a}}
- {at: 12m30s, for: 15m, release: {target: a}}
)");
  };
  EXPECT_EQ(sizes_after("12m40s"), yaml("{a: 10, b: 10, c: 10}"));
  EXPECT_EQ(sizes_after("1h"), yaml("{a: 3, b: 3, c: 3}"));
}

TEST(Simulate, ASlowPullDelaysNewPods) {
  EXPECT_EQ(time_to_cover("{duration: 10m, targets: {a: {pull: 30s}}, events: [{at: 1m, demand: {replicas: 12}}]}"),
            40);
}

TEST(Simulate, ANodeAutoscalerSuppliesHostsAfterItsDelay) {
  const auto cover_with = [](const std::string& initial) {
    return time_to_cover(R"(
duration: 20m
events: [{at: 1m, demand: {replicas: 12}}]
targets: {a: {nodeSelector: {}}, b: {nodeSelector: {}}, c: {nodeSelector: {}}}
fleet: {hosts: [{count: 30, slots: 1, autoscaler: {delay: 40s, initial: )" +
                         initial + "}}]}");
  };
  EXPECT_EQ(cover_with("0"), 50);
  EXPECT_EQ(cover_with("12"), 10);
}

TEST(Simulate, ARecreateReleaseWaitsForPodsToStopWithinTheirGrace) {
  const auto cover_with = [](const std::string& pod_spec, const std::string& traits) {
    const Json score = score_with(
        "a", "{strategy: {type: Recreate}, template: {spec: " + pod_spec + "}}",
        "{duration: 10m, events: [{at: 1m, release: {target: a, pods: Healthy}}], targets: {a: " + traits + "}}");
    return number_at(score, "/timeToCoverSeconds");
  };
  const std::string grace = "{terminationGracePeriodSeconds: 40}";
  EXPECT_EQ(cover_with("{}", "{}"), 10);
  EXPECT_EQ(cover_with("{}", "{shutdown: 45s}"), 55);
  EXPECT_EQ(cover_with(grace, "{}"), 50);
  EXPECT_EQ(cover_with(grace, "{shutdown: 5s}"), 15);
  EXPECT_EQ(cover_with(grace, "{shutdown: 45s}"), 50);
}

TEST(Simulate, AMoveWaitsForTheManifestsMinReadySeconds) {
  const Json score = score_with("b", "{minReadySeconds: 120}",
                                "{duration: 10m, events: [{at: 1m, edit: {spec: {targets: {a: {drain: true}}}}}]}");
  EXPECT_EQ(number_at(score, "/writes/1/atSeconds"), 60 + 10 + 120);
  EXPECT_EQ(at(score, "/finalSizes"), yaml("{a: 0, b: 4}"));
}

TEST(Simulate, PodsAreReadyAgainWhenTheLastOutageOfTheirDependencyEnds) {
  EXPECT_EQ(time_to_cover("{duration: 10m, events: [{at: 1m, for: 150s, dependency: {}}]}"), 150);
  EXPECT_EQ(time_to_cover("{duration: 10m, events: [{at: 1m, for: 20s, dependency: {spread: 8s}}]}"), 28);
  EXPECT_EQ(time_to_cover(R"(
duration: 10m
events:
- {at: 1m, for: 30s, dependency: {}}
- {at: 70s, for: 40s, dependency: {target: b}}
)"),
            50);
}

TEST(Simulate, AQuotaHoldsPodsBackUntilItIsLifted) {
  const std::string start = "duration: 30m\nevents:\n- {at: 1m, demand: {replicas: 12}}\n";
  EXPECT_EQ(time_to_cover(start + "- {at: 0s, for: 90s, quota: {pods: 10}}"), 40);
  EXPECT_EQ(time_to_cover(start + "- {at: 0s, quota: {pods: 10}}\n- {at: 80s, quota: {pods: 12}}"), 30);
  EXPECT_EQ(time_to_cover(start + "- {at: 0s, quota: {target: a, pods: 3}}"), 70);
}

TEST(Simulate, RefusedWritesAreCoveredWhileTheyLast) {
  const auto sizes_under = [](const std::string& refusal) {
    return final_sizes("{duration: 1h, events: [{at: 1m, demand: {replicas: 21}}, {at: 0s, " + refusal + "}]}");
  };
  EXPECT_EQ(sizes_under("refuse: {target: a}"), yaml("{a: 3, b: 9, c: 9}"));
  EXPECT_EQ(sizes_under("refuse: {target: a, above: 5}"), yaml("{a: 5, b: 8, c: 8}"));
  EXPECT_EQ(sizes_under("for: 10m, refuse: {target: a}"), yaml("{a: 7, b: 7, c: 7}"));
}

TEST(Simulate, ARivalIsCoveredForUntilItStops) {
  const std::string events = ", events: [{at: 1m, for: 30m, rival: {target: a, replicas: 1, period: 20s}}]}";
  const Json during = final_sizes("{duration: 30m" + events);
  EXPECT_EQ(number_at(during, "/b") + number_at(during, "/c"), 8);
  EXPECT_EQ(final_sizes("{duration: 2h" + events), yaml("{a: 3, b: 3, c: 3}"));
}

TEST(Simulate, AFaultInTheScenarioNamesItsFileLineAndField) {
  const std::vector<std::pair<std::string, std::string>> samples{
      {"duration: 5x", "s.yaml:1: duration: must be a duration such as 90s"},
      {"duration: 1h\nevnts: []", R"(s.yaml:2: evnts: unknown field; did you mean "events"?)"},
      {"duration: 1h\nfleet:\n  hostsPerRack: 0\n  hosts: []",
       "s.yaml:3: fleet.hostsPerRack: must be a whole number from 1"},
      {"duration: 1h\nfleet: {hosts: [{zone: x, count: 1, slots: 1}]}", "s.yaml:2: fleet: has no host with"},
      {"duration: 1h\nevents:\n- at: 1m\n  outage: {zone: z}",
       R"(s.yaml:4: events[0].outage: there is no host in "zone z")"},
      {"duration: 1h\nevents: [{at: 2h, outage: {}}]", "events[0].at: must be before the scenario ends"},
      {"duration: 1h\nevents: [{at: 1m}]", "events[0]: must have exactly one of"},
      {"duration: 1h\nevents: [{at: 1m, every: 0s, outage: {}}]", "events[0].every: must be above 0s"},
      {"duration: 9d\nevents: [{at: 1m, every: 1s, outage: {}}]", "limit of 100000 events"},
      {"duration: 1h\nevents: [{at: 1m, release: {balancer: wev}}]", R"(did you mean "web"?)"},
      {"duration: 1h\nevents: [{at: 1m, demand: {replicas: 2000000000}}]", "at most 1000000 can be simulated"},
      {"duration: 1h\nevents: [{at: 1m, edit: {spec: {pasued: true}}}]",
       "events[0].edit.spec: in default/web, spec.pasued"},
      {"duration: 1h\ntargets: {e: {warmUp: 1s}}", "s.yaml:2: targets.e: no Balancer has this target"},
      {"duration: 1h\ntargets: {a: {pull: soon}}", "s.yaml:2: targets.a.pull: must be a duration"},
      {"duration: 1h\nfleet: {hosts: [{count: 2, slots: 1, autoscaler: {}}]}", "fleet.hosts[0].autoscaler.delay: "},
      {"duration: 1h\nfleet: {hosts: [{count: 2, slots: 1, autoscaler: {delay: 1m, initial: 3}}]}",
       "fleet.hosts[0].autoscaler.initial: must be a whole number from 0 to 2"},
      {"duration: 1h\nevents: [{at: 1m, dependency: {target: z}}]", "events[0].dependency.target: there is no target"},
      {"duration: 1h\nevents: [{at: 1m, quota: {}}]", "events[0].quota.pods: "},
      {"duration: 1h\nevents:\n- {at: 1m, quota: {pods: 9}}\n- {at: 2m, quota: {target: b, pods: 2}}",
       "s.yaml:4: events[1].quota: shares default/web-b with the quota of 9 pods at 1m"},
      {"duration: 1h\nevents: [{at: 1m, refuse: {above: -1}}]", "events[0].refuse.above: must be a whole number"},
      {"duration: 1h\nevents: [{at: 1m, rival: {replicas: 1, period: 0s}}]",
       "events[0].rival.period: must be above 0s"},
      {"duration: 1h\nevents: [{at: 1m, rival: {replicas: 400000}}]", "at most 1000000 can be simulated"},
      {"duration: \"1h", "s.yaml:1: "},
      {"", "exactly one document"},
      {"[]", "must be a map"}};
  for (const auto& [scenario, message] : samples) {
    const Outcome outcome = play(scenario);
    EXPECT_EQ(outcome.exit_code, 1) << scenario;
    EXPECT_EQ(outcome.out, "");
    EXPECT_PRED2(contains, outcome.err, message);
  }
  EXPECT_PRED2(contains, play("duration: 1m", {"--report", kThreeZones + "/x"}).err, "cannot write");
}

TEST(Simulate, ABrowserShowsTheReportAndUsersTextStaysText) {
  if (run({"sh", "-c", "command -v chromium"}).exit_code != 0) {
    GTEST_SKIP() << "chromium is not on PATH";
  }
  const ScratchDir dir;
  const std::string page = dir.path() / "report.html";
  const std::string marked = R"(<img src=x>"&)";
  Json named = balancer({.replicas = 4, .priority = true, .fallback = "startupTimeoutSeconds: 60"});
  named.at_pointer("/spec/targets/0/name") = named.at_pointer("/spec/policy/priorities/targetOrder/0") = marked;
  const Outcome outcome = simulate({"-f", "-", "--report", page}, text_at(named, ""));
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;

  const Strings browser{"chromium",
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--user-data-dir=" + (dir.path() / "profile").string(),
                        "--dump-dom",
                        "file://" + page};
  const std::string dom = output_of(concat(browser, geteuid() == 0 ? Strings{"--no-sandbox"} : Strings{}));
  EXPECT_PRED2(contains, dom, R"(<h3>&lt;img src=x&gt;"&amp;</h3>)");
  EXPECT_PRED2(contains, dom, R"(aria-label="b over time")");
  EXPECT_PRED2(contains, dom, "<td>b (Deployment/b) from 0 to ");
  for (const char* foreign : {R"(<img src="x")", "<script", "<link", "://"}) {
    EXPECT_FALSE(contains(dom, foreign)) << foreign;
  }
}

}  // namespace
}  // namespace ballast::test
