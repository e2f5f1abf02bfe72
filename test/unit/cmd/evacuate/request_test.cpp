#include "cmd/evacuate/request.h"

#include <boost/program_options/parsers.hpp>

#include "cmd/inputs/labels.h"
#include "cmd/plan/offline.h"
#include "test/unit/cmd/samples.h"

namespace ballast::cmd {
namespace {

using Words = std::vector<std::string>;

api::Evacuation requested(const std::string& operand, Words words = {}) {
  po::options_description options = options_of(evacuate_command());
  options.add_options()(kOperand.c_str(), po::value<std::string>());
  words.insert(words.end(), {"--" + kOperand, operand});
  po::variables_map flags;
  po::store(po::command_line_parser(words).options(options).run(), flags);
  return evacuation_in(flags, api::Time{});
}

TEST(Evacuate, NamesItselfForWhatItMatches) {
  const api::Evacuation one = requested("example.com/zone=US_East.1a", {"--for=4h", "-n", "shop", "-l", "tier!=db"});
  EXPECT_EQ(one.metadata.key.name, "us-east-1a-db-shop");
  EXPECT_EQ(api::format_time(one.spec.expires.value()), "1970-01-01T04:00:00Z");
  EXPECT_EQ(one.spec.balancers.to_string(), "tier notin (db)");
  EXPECT_EQ(requested("a=" + std::string(62, 'x') + ",b=y").metadata.key.name, std::string(62, 'x'));
}

TEST(Evacuate, RefusesWhatAnUnsetVariableOrASlipWouldWiden) {
  for (const char* operand : {"", " ", "zone", "zone=", "=a", "zone!=a", "!zone", "zone=a b"}) {
    EXPECT_THROW(requested(operand), UsageError) << operand;
  }
  for (const Words& flag : std::vector<Words>{{"-n", ""},
                                              {"-l", ""},
                                              {"-l", "a>1"},
                                              {"--for", ""},
                                              {"--for", "0s"},
                                              {"--for", "4"},
                                              {"--name", ""},
                                              {"--name", "../x"}}) {
    EXPECT_THROW(requested("zone=a", flag), UsageError) << flag[0] << flag[1];
  }
}

const std::string kEastWorkload = R"(---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-east}, spec: {template: {spec: {nodeSelector: {zone: e}}}}}
)";

TEST(Evacuate, APlanWithNoClusterShowsWhatWouldMove) {
  const Inputs inputs = inputs_of(kWeb + "    labels: {zone: w}\n" + kEastWorkload + R"(---
{apiVersion: balancer.x-k8s.io/v1alpha1, kind: Evacuation, metadata: {name: inc},
 spec: {targets: {matchLabels: {zone: e}}, expires: "2060-01-01T00:00:00Z"}})");
  EXPECT_EQ(inputs.summary(), "1 Balancer and 1 Evacuation");
  const std::string table =
      to_table(plan_offline(inputs, {{"east", {.ready = 3}}, {"west", {.ready = 3}}}).at(0), false);
  EXPECT_PRED2(has, table, "3    0        -          it is evacuated by inc");
  EXPECT_PRED2(has, table, "inc moves 3 replicas out of east");
}

TEST(GroupBy, AMissingLabelIsAnErrorWhereTheInputShowsItOrThePlanNeedsIt) {
  const std::string grouped = replaced(kWeb, "    fallback:", "    groupBy: zone\n    fallback:");
  EXPECT_PRED2(has, findings_in(grouped + replaced(kEastWorkload, "zone", "rack")),
               R"(spec.targets[0].labels: target "east" needs the label "zone")");
  Inputs inputs = inputs_of(grouped + kEastWorkload);
  EXPECT_EQ(lines_of(inputs.findings), "");
  require_groups(inputs);
  EXPECT_PRED2(has, lines_of(inputs.findings), R"("Deployment/web-west", which is not in the input)");
}

}  // namespace
}  // namespace ballast::cmd
