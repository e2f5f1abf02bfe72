#include "controller/cache/node_index.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "controller/cache/pod_index.h"

namespace ballast::controller {
namespace {

using policy::Footing;
using Names = std::vector<std::string>;

class Nodes : public testing::Test {
 protected:
  Nodes() { nodes.set_view(NodeView::kFresh); }

  /// `owner` repeats the id.
  void bind(PodId id, std::string_view node, std::string_view label = "1") {
    pods.put({.id = id,
              .ns = "ns",
              .node = node,
              .labels = {{"a", label}},
              .pod = {.owner = static_cast<std::uint32_t>(id), .phase = policy::Phase::kReady}},
             {});
  }

  Footing footing(PodId id) {
    pods.follow_nodes({});
    for (const auto run : pods.pods(*all)) {
      if (const auto pod = std::ranges::find(run, id, &policy::Pod::owner); pod != run.end()) {
        return pod->footing;
      }
    }
    throw std::logic_error("no such pod");
  }

  PodIndex pods;
  NodeIndex& nodes = pods.nodes();
  PodIndex::Subscription all = pods.subscribe("ns", {}, [] {});
};

TEST_F(Nodes, OneThatHasYetToShowIsLostOnlyOnceTheServerSaysSo) {
  bind(1, "new");
  bind(2, "long-gone");
  nodes.mark();
  nodes.sweep();
  EXPECT_EQ(nodes.unseen(), (Names{"new", "long-gone"})) << "a list may be older than the pods";
  EXPECT_EQ(footing(2), Footing::kSound);
  EXPECT_FALSE(nodes.is_sure());

  nodes.put("new", Footing::kSound);
  nodes.confirm_gone("new");
  nodes.confirm_gone("long-gone");
  EXPECT_EQ(footing(1), Footing::kSound);
  EXPECT_EQ(footing(2), Footing::kLost);
  EXPECT_TRUE(nodes.is_sure());
}

TEST_F(Nodes, ADeleteThatTheWatchMissedCountsOnceTheNewListIsWholeAndFresh) {
  nodes.put("x", Footing::kSound);
  nodes.put("y", Footing::kSound);
  bind(1, "x");
  bind(2, "y");
  nodes.set_view(NodeView::kStale);
  nodes.mark();
  nodes.mark();
  nodes.put("y", Footing::kSound);
  nodes.sweep();
  EXPECT_EQ(footing(1), Footing::kSound);
  nodes.set_view(NodeView::kFresh);
  EXPECT_EQ(footing(1), Footing::kLost);
  EXPECT_EQ(footing(2), Footing::kSound);
}

TEST_F(Nodes, AStaleViewKeepsOnlyTheLossesThatCannotBeUndone) {
  nodes.put("deleted", Footing::kSound);
  nodes.put("unreachable", Footing::kLost);
  bind(1, "deleted");
  bind(2, "unreachable");
  nodes.erase("deleted");
  ASSERT_EQ(footing(2), Footing::kLost);
  nodes.set_view(NodeView::kStale);
  EXPECT_EQ(footing(1), Footing::kLost);
  EXPECT_EQ(footing(2), Footing::kSound);
  nodes.set_view(NodeView::kNone);
  EXPECT_EQ(footing(1), Footing::kSound);
  EXPECT_TRUE(nodes.is_sure());
}

TEST_F(Nodes, ANewPodOnADeletedNodesNameIsNotLost) {
  nodes.put("x", Footing::kSound);
  bind(1, "x");
  nodes.erase("x");
  ASSERT_EQ(footing(1), Footing::kLost);
  bind(2, "x");
  bind(1, "x", "relabelled");
  EXPECT_EQ(footing(1), Footing::kLost);
  EXPECT_EQ(footing(2), Footing::kSound);
  EXPECT_EQ(nodes.unseen(), Names{"x"});
}

TEST_F(Nodes, PodsAgreeWithTheirNodesThroughRandomChanges) {
  std::mt19937 random(1);
  std::map<std::string, Footing> shown;
  std::map<PodId, std::string> bound;
  for (int step = 0; step < 3000; ++step) {
    const std::string node = std::to_string(random() % 8);
    const PodId id = 1 + random() % 10;
    if (const auto action = random() % 4; action == 0) {
      nodes.put(node, shown[node] = static_cast<Footing>(random() % 3));
    } else if (action == 1) {
      shown.erase(node);
      nodes.erase(node);
    } else if (action == 2) {
      bind(id, bound.try_emplace(id, node).first->second, random() % 2 == 0 ? "1" : "2");
    } else {
      bound.erase(id);
      pods.erase(id);
    }
    if (random() % 3 == 0) {
      std::ranges::for_each(nodes.unseen(), [&](const std::string& name) { nodes.confirm_gone(name); });
      for (const auto& [pod, name] : bound) {
        ASSERT_EQ(footing(pod), shown.contains(name) ? shown[name] : Footing::kLost) << "at step " << step;
      }
    }
  }
}

}  // namespace
}  // namespace ballast::controller
