// Balancers with no `spec.replicas`.

#include "controller/sim/autoscaler.h"
#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

using Adoption = ServiceTest;

api::BalancerSpec with_no_total(const Names& targets) {
  api::BalancerSpec spec = proportional(0, targets);
  spec.replicas.reset();
  return spec;
}

TEST_F(Adoption, MisnamedWorkloadsAreNotTakenForEmptyOnes) {
  const api::BalancerSpec file = with_no_total({"a", "b", "c"});
  api::BalancerSpec mistaken = file;
  for (api::Target& target : mistaken.targets) {
    web.add_workload(target.name, {.size = 4});
    target.workload.name += "x";
  }
  run(1min);
  web.begin_record();
  web.apply(mistaken);
  Autoscaler hpa(*this, web.key(), {.total = 600, .target = 50}, 100);
  run(20s);
  EXPECT_EQ(web.spec().replicas, std::nullopt);
  web.edit([&](api::BalancerSpec& spec) { spec.targets = file.targets; });
  run(10min);
  EXPECT_EQ(web.spec().replicas, 12);
  EXPECT_EQ(web.record().writes, "");
  hpa.load.total = 1200;
  run(1min);
  EXPECT_EQ(web.ready(), 24) << "the HPA is still on";
}

TEST(AdoptionInADrain, NewWorkloadsThatDefaultToOneAreNotAddedToTheTotal) {
  const Names targets{"old", "a", "b", "c", "d", "e", "f"};
  Site site(zones(targets, 20, 5s));
  site.web.add_workload("old", {.size = 12});
  api::BalancerSpec spec = with_no_total(targets);
  spec.targets[0].drain = true;
  site.start(spec, {.size = 1});
  EXPECT_EQ(site.web.spec().replicas, std::nullopt);
  EXPECT_EQ(site.web.sizes(), "12/1/1/1/1/1/1");
  EXPECT_HAS(site.web.condition("Ready"), "False ReplicasUnset");
  site.set_replicas(12);
  site.run(1min);
  EXPECT_EQ(site.web.sizes(), "0/2/2/2/2/2/2");
  EXPECT_EQ(site.web.record().lowest_ready, 12);
}

TEST_F(Adoption, SpareReplicasAreNotTakenForDemandAfterARestart) {
  api::BalancerSpec spec = proportional(9, {"a", "b", "c"});
  spec.spare.survives = api::Spare::Survives::kLargestTarget;
  start(spec);
  web.edit([](api::BalancerSpec& edited) { edited.replicas.reset(); });
  daemon.start();
  run(10min);
  EXPECT_EQ(web.spec().replicas, 9);
  EXPECT_EQ(web.sizes(), "5/5/4");
}

TEST_F(Adoption, StuckReplicasOfAPausedBalancerCountTowardsTheTotal) {
  web.set_room("a", 0);
  api::BalancerSpec spec = proportional(12, {"a", "b", "c"});
  spec.paused = true;
  start(spec, {.size = 4});
  ASSERT_EQ(status().targets[0].stuck, 4);
  web.edit([](api::BalancerSpec& edited) { edited.replicas.reset(); });
  run(10min);
  web.edit([](api::BalancerSpec& edited) { edited.paused = false; });
  run(10min);
  EXPECT_EQ(web.spec().replicas, 12);
  EXPECT_EQ(web.ready(), 12);
}

}  // namespace
}  // namespace ballast::sim
