#include "api/labels.h"

#include <gtest/gtest.h>
#include <boost/json/parse.hpp>

#include "api/manifest/labels_json.h"

namespace ballast::api {
namespace {

TEST(NodeLabels, AreThoseThatEveryTermPinsUnderTheNodeSelector) {
  const boost::json::value pod = boost::json::parse(R"({"nodeSelector": {"pool": "spot"},
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [
      {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]},
                            {"key": "pool", "operator": "In", "values": ["other"]},
                            {"key": "arch", "operator": "In", "values": ["arm64"]},
                            {"key": "size", "operator": "In", "values": ["s", "m"]},
                            {"key": "disk", "operator": "NotIn", "values": ["hdd"]}]},
      {"matchExpressions": [{"key": "zone", "operator": "In", "values": ["a"]},
                            {"key": "pool", "operator": "In", "values": ["other"]},
                            {"key": "arch", "operator": "In", "values": ["amd64"]},
                            {"key": "size", "operator": "In", "values": ["s", "m"]},
                            {"key": "disk", "operator": "NotIn", "values": ["hdd"]}]}]}}}})");
  Problems problems;
  EXPECT_EQ(read_node_labels(Field(pod, problems)), (Labels{{"pool", "spot"}, {"zone", "a"}}));
  EXPECT_TRUE(problems.empty());
}

TEST(SharedLabels, EqualSetsAreOneCopyHoweverManyOthersComeAndGo) {
  const auto held = shared({{"zone", "a"}});
  for (int other = 0; other < 1000; ++other) {
    ASSERT_NE(shared({{"zone", std::to_string(other)}}), held);
  }
  EXPECT_EQ(shared({{"zone", "a"}}), held);
}

}  // namespace
}  // namespace ballast::api
