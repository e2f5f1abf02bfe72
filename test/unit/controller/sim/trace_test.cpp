#include "controller/sim/trace.h"

#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

/// Such as `a 0=4 60=0`, or the fault.
std::string read(std::string_view text) {
  try {
    std::string steps;
    for (const auto& [zone, rows] : parse_trace(text).zones) {
      steps += zone;
      for (const auto& [at, slots] : rows) {
        steps += " " + std::to_string(at / 1s) + "=" + std::to_string(slots);
      }
    }
    return steps;
  } catch (const TraceError& error) {
    return std::to_string(error.line) + ": " + error.what();
  }
}

TEST(Trace, IsReadAsASpreadsheetSavesIt) {
  for (const char* text :
       {"seconds,zone,slots\n0,a,4\n60,a,0", "\xEF\xBB\xBFSeconds,Zone,Slots\r\n0,a,4\r\n60,a,0\r\n,,\r\n",
        "\"zone\";\"slots\";\"seconds\";note\r\"a\";0;60,00;\"x;y\"\ra;4,0;0\r",
        "seconds\tzone\tslots\n\n 0 \ta\t4.00\n60\ta\t0\n"}) {
    EXPECT_EQ(read(text), "a 0=4 60=0") << text;
  }
  EXPECT_EQ(read("seconds,zone,slots\n60,a,2"), "a 0=0 60=2");
}

TEST(Trace, AFaultIsNamedWithItsLine) {
  EXPECT_HAS(read(""), "1: the trace has no rows");
  EXPECT_HAS(read("0,a,4"), "1: the first row must name");
  EXPECT_HAS(read("seconds,zone,slots\n\n0,a,-1"), "3: slots must be a whole number");
  EXPECT_HAS(read("seconds,zone,slots\n1.000,a,1"), "2: seconds must be a whole number");
  EXPECT_HAS(read("seconds,zone,slots\n0,a"), "2: slots must be");
  EXPECT_HAS(read("seconds,zone,slots\n0,,1"), "2: zone must not be empty");
  EXPECT_HAS(read("seconds,zone,slots\n0,a,1\n0,a,2"), "3: zone \"a\" already has a row");
}

TEST(Trace, AZoneRunsWhatIsAskedOfItUpToItsSlotsWithOrWithoutNotice) {
  for (const Duration notice : {0s, 150s}) {
    Trace trace = parse_trace("seconds,zone,slots\n0,a,9\n100,a,3\n200,a,1\n300,a,2\n400,a,0\n500,a,9");
    trace.notice = notice;
    Simulation simulation({.groups = trace.hosts({})}, /*seed=*/1);
    const Workload& workload = simulation.cluster.add({.size = 3});
    replay(trace, simulation.agenda.now() + 1h, simulation);
    simulation.agenda.run_for(1h + 99s);
    for (const Replicas ready : {3, 3, 1, 2, 0, 3}) {
      // Under notice, hosts that are about to go take no new pods.
      EXPECT_EQ(workload.state.ready, notice > 0s && ready == 2 ? 1 : ready) << notice.count();
      simulation.agenda.run_for(100s);
    }
  }
}

}  // namespace
}  // namespace ballast::sim
