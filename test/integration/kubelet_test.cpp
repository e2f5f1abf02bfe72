// The other tests are only as good as the faults that the played kubelet shows the real workload controllers.

#include "test/integration/harness/nodes.h"

namespace ballast::test {
namespace {

class PlayedKubelet : public ClusterTest {
 protected:
  int count(Stage stage) {
    int pods = 0;
    for (const Json& pod : list(kPods)) {
      pods += local::stage_of(pod) == stage ? 1 : 0;
    }
    return pods;
  }
  int available() { return number_at(get(kDeployments, "a"), "/status/availableReplicas"); }
};

TEST_F(PlayedKubelet, RunsWhatFitsAndEvictsWhatNoLongerDoes) {
  set_zone("a", {.capacity = 2});
  create(deployment("a", 3));
  AWAIT_EQ(available(), 2);
  AWAIT_EQ(count(Stage::kUnschedulable), 1);

  Recorder recorder(*this);
  set_zone("a", {.capacity = 1});
  AWAIT_EQ(count(Stage::kUnschedulable), 2);
  set_zone("a", {});
  AWAIT_EQ(available(), 3);
  patch(kDeployments, "a", "spec: {replicas: 2}");
  AWAIT_EQ(list(kPods).size(), 2U);

  EXPECT_EQ(recorder.lowest_ready(), 1);
  EXPECT_EQ(recorder.writes(), "a=2");
  EXPECT_EQ(recorder.highest_total(), 3);
}

TEST_F(PlayedKubelet, TakesPodsThroughEachKindOfTrouble) {
  set_zone("a", {.start_delay = 1h});
  create(deployment("a", 1));
  AWAIT_EQ(count(Stage::kCreating), 1);
  for (const Stage health : {Stage::kReady, Stage::kUnready, Stage::kCrashLoop, Stage::kReady}) {
    set_zone("a", {.health = health});
    AWAIT_EQ(count(health), 1);
    AWAIT_EQ(available(), health == Stage::kReady ? 1 : 0);
  }
  set_zone("a", {.start_delay = 500ms, .health = Stage::kFailed});
  AWAIT(count(Stage::kFailed) >= 2);
}

TEST_F(PlayedKubelet, TakesAPodFromALateNodeThroughItsPullAndWarmUp) {
  set_zone("a", {.capacity = 0, .node_delay = 1h});
  create(deployment("a", 1));
  AWAIT_EQ(count(Stage::kUnschedulable), 1);
  set_zone("a", {.capacity = 0, .node_delay = 1ms, .health = Stage::kPullBackOff});
  AWAIT_EQ(count(Stage::kPullBackOff), 1);
  set_zone("a", {.capacity = 0, .warm_delay = 1h});
  AWAIT_EQ(count(Stage::kUnready), 1);
  set_zone("a", {.capacity = 0});
  AWAIT_EQ(available(), 1);
}

using PlayedNodes = NodeTest;

TEST_F(PlayedNodes, ABudgetHoldsADrainUntilThereIsAPodElsewhere) {
  add_node("a-1", {.zone = "a", .room = 1});
  create(deployment("a", 1));
  create(budget("minAvailable: 1"));
  AWAIT_EQ(serving_nodes(), Strings{"a-1"});

  const auto draining = start_drain("a-1");
  AWAIT(contains(draining->err(), "disruption budget"));
  add_node("a-2", {.zone = "a"});
  patch(kDeployments, "a", "spec: {replicas: 2}");
  EXPECT_EQ(draining->wait(kPatience), 0);
  AWAIT_EQ(serving_nodes(), (Strings{"a-2", "a-2"}));
}

}  // namespace
}  // namespace ballast::test
