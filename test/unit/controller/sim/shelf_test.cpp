#include <optional>

#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

struct Ending {
  std::string writes;
  api::BalancerStatus status;
  bool left_open = false;
};

/// An outage, an edit and a rival, with some writes failing. With `packs`, all is packed after each task.
Ending play(bool packs) {
  Site site;
  std::optional<controller::Shelf> shelf;
  if (packs) {
    shelf.emplace([&](Duration /*delay*/) { site.agenda.after({}, [&] { shelf->tidy(); }); });
  }
  site.daemon.network.write_failures = 20;
  site.start(proportional(12, {"a", "b", "c"}));
  site.web.set_room("a", 1);
  site.run(5min);
  site.set_replicas(20);
  site.cluster.set_rival(site.web.workload("b"), Rival{.size = 3});
  site.run(20min);
  site.cluster.set_rival(site.web.workload("b"), std::nullopt);
  site.web.set_room("a", 1000);
  site.run(1h);
  return {.writes = site.web.record().writes,
          .status = site.status(),
          .left_open = site.daemon.controller()->balancers().at(site.web.key()).memory.is_open()};
}

TEST(Shelving, ChangesNothingThatTheControllerDoes) {
  const Ending open = play(false);
  const Ending packed = play(true);
  EXPECT_TRUE(open.left_open);
  EXPECT_FALSE(packed.left_open);
  EXPECT_NE(open.writes, "");
  EXPECT_EQ(packed.writes, open.writes);
  EXPECT_EQ(packed.status, open.status);
}

}  // namespace
}  // namespace ballast::sim
