// Keeps the operator's pages in step with the daemon, the chart and the alerts.

#include <boost/algorithm/string/case_conv.hpp>
#include <set>
#include <sstream>

#include "api/file.h"
#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/roomy_pool.h"

namespace ballast::test {
namespace {

using Names = std::set<std::string>;

std::string read(const std::string& path) { return api::read_file(source_dir() / path); }

/// For each line that matches the extended regular expression, its replacement.
Names extract(const std::string& text, const std::string& pattern, const std::string& replacement = R"(\1)") {
  std::istringstream lines(output_of({"sed", "-En", "s@" + pattern + "@" + replacement + "@p"}, {.input = text}));
  Names names;
  for (std::string line; std::getline(lines, line);) {
    names.insert(line);
  }
  EXPECT_FALSE(names.empty()) << "nothing matches " << pattern;
  return names;
}

/// Every match, however many a line has.
std::string matches(const std::string& text, const std::string& pattern) {
  return output_of({"grep", "-oE", pattern}, {.input = text});
}

TEST(Docs, FlagsAndTheirDefaultsAreThoseOfTheBinary) {
  const std::string help = output_of({ballast_binary(), "run", "--help"});
  const std::string page = read("docs/reference/flags.md");
  EXPECT_EQ(extract(page, R"(^\| `(--[-a-z]+)`.*)"), extract(help, R"(^  (-. \[ )?(--[-a-z]+).*)", R"(\2)"));
  EXPECT_EQ(extract(page, R"(^\| `(--[-a-z]+)` \| `([^`]*)`.*)", R"(\1=\2)"),
            extract(help, R"(^  (--[-a-z]+) [A-Z]+ \(=([^)]*)\).*)", R"(\1=\2)"));
}

TEST(Docs, EveryValueOfTheChartIsExplained) {
  const std::string page = read("docs/reference/chart.md");
  const std::string table = page.substr(page.find("## Values"));
  for (const std::string& value : extract(read("deploy/chart/values.yaml"), "^([a-zA-Z]+):.*")) {
    EXPECT_TRUE(contains(table, "`" + value + "`")) << value;
  }
}

TEST(Docs, EveryAlertLinksToItsRunbookEntry) {
  Names alerts;
  for (const Json& group : items_at(yaml(read("deploy/chart/monitoring/alerts.yaml")), "/groups")) {
    for (const Json& rule : items_at(group, "/rules")) {
      const std::string alert = *alerts.insert(text_at(rule, "/alert")).first;
      EXPECT_EQ(text_at(rule, "/annotations/runbook_url"), "docs/runbook.md#" + boost::to_lower_copy(alert));
    }
  }
  EXPECT_EQ(extract(read("docs/runbook.md"), "^### (Ballast.*)"), alerts);
}

TEST(Docs, TheRunbookHasAnEntryForEveryReasonAndCause) {
  // They are the quoted CamelCase words of the files that set conditions, and of the tables of names.
  std::string code = read("controller/status/conditions.cpp") + read("controller/pools/status.cpp") +
                     read("controller/evacuations/progress.cpp");
  for (const auto& [file, table] :
       {std::pair{"api/obstacle.cpp", "kObstacleNames"}, std::pair{"policy/decision.cpp", "kCauseNames"},
        std::pair{"controller/pools/explain.cpp", "kNames"}}) {
    const std::string source = read(file);
    const std::string rest = source.substr(source.find(table));
    code += rest.substr(0, rest.find(';'));
  }
  const Names entries = extract(read("docs/runbook.md"), "^### (.*)");
  for (const std::string& word : extract(matches(code, R"("[A-Z][A-Za-z]+")"), R"re("(.*)")re")) {
    EXPECT_TRUE(entries.contains(word)) << word;
  }
}

class MetricsPage : public ClusterTest {};

TEST_F(MetricsPage, HasTheNamesTypesAndLabelsOfAScrape) {
  create_deployments({"a", "b"});
  const RoomyPool pool(*this);
  create(balancer({.replicas = 2, .targets = {{"a", "cost: 1"}, {"b", pool.claim()}}}));
  start_daemon();
  ASSERT_TRUE(balanced());
  const LocalEvacuation evacuation(*this, "zone: c");
  AWAIT(daemon().metric("ballast_queue_namespace_used_replicas") && daemon().metric("ballast_evacuation_targets"));
  const std::string scrape = daemon().scrape();
  const std::string page = read("docs/reference/metrics.md");
  EXPECT_EQ(extract(page, R"(^\| `([a-z_]+)` \| (gauge|counter|histogram) .*)", R"(\1 \2)"),
            extract(scrape, "^# TYPE (.*)"));

  // The page names these above its tables.
  const Names shared_labels{"namespace", "balancer", "pool", "queue", "parent"};
  for (const std::string& name : extract(scrape, R"(^([a-z_]+)\{.*)")) {
    if (name.ends_with("_bucket")) {
      continue;
    }
    const std::string row = matches(page, R"(^\| `)" + name + R"(` \|[^|]*\|[^|]*)");
    for (const std::string& label : extract(matches(matches(scrape, "^" + name + "[{].*"), "[a-z_]+=\""), "(.*)=.")) {
      EXPECT_TRUE(shared_labels.contains(label) || contains(row, "`" + label + "`")) << name << " " << label;
    }
  }
}

}  // namespace
}  // namespace ballast::test
