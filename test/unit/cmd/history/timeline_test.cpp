#include "cmd/history/timeline.h"

#include <fmt/core.h>

#include <boost/json/parse.hpp>
#include <boost/json/value.hpp>

#include "api/manifest/history_json.h"
#include "test/unit/cmd/samples.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

api::Balancer with_history(const std::string& name, std::string_view points) {
  api::Problems ignored;
  const boost::json::value stored = boost::json::parse(points);
  return {.metadata = {.key = {"shop", name}}, .status = {.history = api::read_history(api::Field(stored, ignored))}};
}

class Timelines : public testing::Test {
 protected:
  Timeline since(api::Duration time) const {
    return timeline_of({&web, &cart}, {.since = api::Time(time)}, api::Time(2min));
  }

  api::Balancer web = with_history("web", R"([
    {"time": "1970-01-01T00:00:10Z", "event": "Short", "target": "<a>", "count": 2, "ready": 2, "wanted": 4,
     "secondsShort": 0},
    {"time": "1970-01-01T00:00:11Z", "event": "OfALaterVersion"}, {"event": "Whole"}, 7,
    {"time": "1970-01-01T00:00:40Z", "event": "Whole", "ready": 4, "wanted": 4, "secondsShort": 30,
     "replicaSecondsShort": 60}])");
  api::Balancer cart = with_history("cart", R"([
    {"time": "1970-01-01T00:00:20Z", "event": "Stuck", "target": "b", "cause": "NodeLost", "count": 1, "ready": 2,
     "wanted": 3, "secondsShort": 0}])");
};

TEST_F(Timelines, MergeBalancersAndCountWhatIsNotOverUntilNow) {
  EXPECT_EQ(
      to_table(since(0s), false, false),
      "TIME                  BALANCER   EVENT  READY  WHAT HAPPENED\n"
      "1970-01-01T00:00:10Z  shop/web   Short  2/4    it lost 2 Ready replicas, most in <a>\n"
      "1970-01-01T00:00:20Z  shop/cart  Stuck  2/3    b cannot run its share: NodeLost\n"
      "1970-01-01T00:00:40Z  shop/web   Whole  4/4    whole again after 30s\n\n"
      "BALANCER   BEGAN                 LASTED        CAUSE          LOWEST READY  TIME TO COVER  "
      "REPLICA-SECONDS SHORT\n"
      "shop/web   1970-01-01T00:00:10Z  30s           <a>: PodsLost  2/4           30s            60\n"
      "shop/cart  1970-01-01T00:00:20Z  1m40s so far  b: NodeLost    2/3           still short    100\n\n"
      "2 incidents in 2 Balancers, 1 not over. Short for 1m40s at the longest, and 160 replica-seconds in all.\n");
}

TEST_F(Timelines, KeepAnIncidentThatLastedIntoThePeriod) {
  EXPECT_EQ(since(30s).entries.size(), 1U);
  EXPECT_EQ(since(30s).incidents.size(), 2U);
  EXPECT_EQ(since(1min).incidents.size(), 1U);
  const Timeline early = timeline_of({&web, &cart}, {.until = api::Time(15s)}, api::Time(2min));
  EXPECT_EQ(early.entries.size(), 1U);
  ASSERT_EQ(early.incidents.size(), 1U);
  EXPECT_EQ(early.incidents[0].replica_seconds_short, 60);
}

TEST_F(Timelines, KeepUnitsApartFromReplicas) {
  web.spec.targets = {{.worth = {2}}};
  const std::string table = to_table(since(0s), false, false);
  for (const char* part :
       {"2/4 units  it lost 2 Ready units", "60 unit-seconds\n", "100 replica-seconds and 60 unit-seconds in all"}) {
    EXPECT_PRED2(has, table, part);
  }
  EXPECT_PRED2(has, to_html(since(0s), ""), "only charts of their own: 1.");
}

TEST_F(Timelines, TellAZonesOutageOnceAndNameTheWorst) {
  std::vector<api::Balancer> fleet;
  const api::Balancer other =
      with_history("odd", R"([{"time": "1970-01-01T00:01:10Z", "event": "Whole", "ready": 1, "wanted": 1}])");
  std::vector<const api::Balancer*> all{&other};
  fleet.reserve(5);
  for (int i = 0; i < 5; ++i) {
    // Each has its own name for the zone's target.
    api::Balancer& one = fleet.emplace_back(with_history(fmt::format("s{}", i), fmt::format(R"([
      {{"time": "1970-01-01T00:01:0{0}Z", "event": "Stuck", "target": "t{0}", "cause": "NodeLost", "ready": {0}, "wanted": 9, "secondsShort": 0}},
      {{"time": "1970-01-01T00:01:5{0}Z", "event": "Whole", "ready": 9, "wanted": 9, "secondsShort": 5{0}}}])",
                                                                                            i)));
    one.status.targets = {{.name = fmt::format("t{}", i), .labels = api::Labels{{"zone", "east"}}}};
    all.push_back(&one);
  }
  const Timeline timeline = timeline_of(all, {}, api::Time(2min));
  const std::string table = to_table(timeline, false, false);
  EXPECT_PRED2(has, table,
               "00:01:00Z  5 Balancers  Stuck         east cannot run its share: NodeLost (the last 4s later)\n");
  // Another incident ends less than a minute before theirs do, and is none of their burst.
  EXPECT_PRED2(has, table, "00:01:50Z  5 Balancers  Whole");
  EXPECT_PRED2(has, table, "t3 (east): NodeLost");
  const std::string outage =
      "east: 5 Balancers from 1970-01-01T00:01:00Z to 1970-01-01T00:01:54Z (NodeLost in 5). Half were short for 52s or "
      "less; the longest were shop/s4 (54s), shop/s3 (53s), shop/s2 (52s). 1 had nothing Ready.";
  EXPECT_TRUE(table.ends_with(outage + '\n')) << table;
  EXPECT_PRED2(has, to_html(timeline, ""), outage);
  EXPECT_PRED2(has, to_table(timeline, true, false), "shop/s3   Stuck  3/9    t3 (east) cannot run");
}

TEST_F(Timelines, AReportChartsEachIncidentAndKeepsNamesAsText) {
  const std::string page = to_html(since(0s), "<title>");
  EXPECT_PRED2(has, page, R"(aria-label="shop/cart over time")");
  // From 4 Ready at the top of the chart, to 2, and back.
  EXPECT_PRED2(has, page, "H52V8H104V63H899V8H952");
  EXPECT_PRED2(has, page, "most in &#60;a&#62;");
  EXPECT_FALSE(has(page, "<a>"));
}

}  // namespace
}  // namespace ballast::cmd
