// Releases to copies, with the real controller in the simulated cluster.

#include <set>

#include "api/copies.h"
#include "test/unit/controller/sim/fixture.h"

namespace ballast::sim {
namespace {

const Names kZones{"a", "b", "c"};

/// An original in zone d, and a large and a small copy in each of the other zones.
struct Copied : Simulation {
  explicit Copied(std::uint64_t seed = 1, Replicas replicas = 13)
      : Simulation(zones({"a", "b", "c", "d"}, 200, 5s), seed), web(*this, "web") {
    WorkloadSpec like = for_target("web", "d", {.size = replicas, .warm_up = 10s, .in_releases = true});
    original = &web.add_as_is(like);
    api::BalancerSpec spec = proportional(replicas, {"d"});
    spec.policy.group_by = kZoneLabel;
    spec.policy.proportions->weights.clear();
    spec.targets.front().standby = true;
    spec.targets.front().min_replicas = 1;
    like.size = 0;
    like.original = original->spec.key;
    for (const std::string& zone : kZones) {
      for (const auto& [name, weight] : {std::pair{zone + "1", 70}, {zone + "2", 30}}) {
        WorkloadSpec copy = for_target("web", name, like);
        copy.node_selector = zone_selector(zone);
        const api::Labels pins{{std::string(kZoneLabel), zone}};
        spec.targets.push_back({.name = name,
                                .workload = reference_to(web.add_as_is(copy)),
                                .copy = api::Copy{.of = "d", .node_selector = pins},
                                .labels = pins});
        spec.policy.proportions->weights[name] = weight;
      }
    }
    daemon.network = {.pod_delay = 200ms, .workload_delay = 200ms, .balancer_delay = 200ms, .write_delay = 50ms};
    agenda.run_for(1min);
    web.begin_record();
    web.apply(spec);
    daemon.start();
    agenda.run_for(10min);
  }

  std::uint32_t release(Health health) {
    cluster.release(*original, health);
    return original->revisions.back().id + 1;
  }
  std::span<Workload* const> copies() const { return std::span(web.workloads()).subspan(1); }
  static std::string zone_of(const Workload& copy) {
    return copy.spec.node_selector.requirements.front().values.front();
  }
  /// The copies that have been given this template.
  std::string holders(std::uint32_t hash) const {
    std::string names;
    for (const Workload* copy : copies()) {
      const auto& stamp = copy->state.rollout.stamp;
      names += stamp && stamp->version->original == hash ? copy->spec.key.object.name.substr(4) : "";
    }
    return names;
  }
  Replicas pods() const {
    Replicas count = 0;
    for (const Workload* workload : web.workloads()) {
      count += workload->state.live;
    }
    return count;
  }

  Service web;
  Workload* original = nullptr;
};

class Copying : public testing::Test, public Copied {};

TEST_F(Copying, AdoptionMakesBeforeItBreaks) {
  EXPECT_EQ(web.sizes(), "1/3/1/3/1/3/1");
  EXPECT_EQ(web.record().lowest_ready, 13);
  EXPECT_HAS(web.condition("Ready"), "True");
}

TEST_F(Copying, TheHaltedCopyTakesNoSubstitutes) {
  // One new pod serves, so the pods alone do not speak against the template.
  Workload& halted = web.workload("b1");
  const std::uint32_t next = release(Health::kHealthy);
  std::optional<PodId> first;
  agenda.every(1s, [&] {
    for (Pod* pod : halted.pods) {
      if (halted.state.rollout.stamp->version->original != next || halted.is_outdated(*pod)) {
        continue;
      }
      first = first.value_or(pod->id);
      if (pod->id != first) {
        cluster.set_health(*pod, Health::kCrashLoop);
      }
    }
    return true;
  });
  agenda.run_for(20min);
  EXPECT_HAS(web.condition("Stalled"), "ReleaseHalted");
  EXPECT_HAS(web.condition("Stalled"), "b1 (Deployment/web-b1): its new pods are failing");
  web.begin_record();
  web.set_room("a", 0);
  agenda.run_for(10min);
  EXPECT_EQ(web.record().writes.find("b1="), std::string::npos) << web.record().writes;
  EXPECT_GE(web.ready(), 13);
}

TEST_F(Copying, ACordonDoesNotLetABadReleasePastItsCanary) {
  daemon.watches_nodes = true;
  daemon.start();
  std::vector<Id> hosts;
  for (const Workload* workload : web.workloads()) {
    std::ranges::transform(workload->pods, std::back_inserter(hosts), [](const Pod* pod) { return pod->host.value(); });
  }
  const std::uint32_t bad = release(Health::kCrashLoop);
  agenda.run_for(3s);
  cluster.set_maintenance(hosts, Maintenance::kCordoned);
  agenda.run_for(30min);
  EXPECT_EQ(holders(bad), "");
  EXPECT_HAS(web.condition("Stalled"), "ReleaseHalted");
}

TEST_F(Copying, AZoneThatDiesInTheMiddleOfItsTurnIsPassedOverAndReturnsOnTheNewVersion) {
  daemon.watches_nodes = true;
  daemon.start();
  daemon.copies.on_write.add([this](const controller::CopyWrite& /*write*/, const Workload& copy) {
    if (&copy == &web.workload("a1")) {
      agenda.after(2s, [this] { cluster.fail_hosts(cluster.fleet().in_zone("a"), agenda.now() + 30min); });
    }
  });
  const std::uint32_t next = release(Health::kHealthy);
  agenda.run_for(20min);
  EXPECT_EQ(holders(next), "a1a2b1b2c1c2");
  EXPECT_EQ(web.balancer().status.release->state, api::release_state::kComplete);
  agenda.run_for(1h);
  EXPECT_EQ(web.sizes(), "1/3/1/3/1/3/1");
  EXPECT_FALSE(web.workload("a1").state.rolling);
}

TEST_F(Copying, AReleaseRollsThroughZonesThatAreFull) {
  for (const std::string& zone : kZones) {
    web.set_room(zone, 4);
  }
  agenda.run_for(10min);
  web.begin_record();
  const std::uint32_t next = release(Health::kHealthy);
  agenda.run_for(30min);
  EXPECT_EQ(holders(next), "a1a2b1b2c1c2");
  EXPECT_HAS(web.condition("Ready"), "True");
  EXPECT_GE(web.record().lowest_ready, 10);
}

TEST(ReleasesUnderAQuota, StayWithinTheServicesBounds) {
  for (Replicas total = 4; total <= 24; ++total) {
    Copied fleet(total, total);
    fleet.cluster.add_quota(fleet.web.workloads(), total);
    fleet.web.begin_record();
    const std::uint32_t next = fleet.release(Health::kHealthy);
    fleet.agenda.run_for(fleet.random.up_to(2min));
    fleet.daemon.start();
    fleet.agenda.run_for(30min);
    ASSERT_EQ(fleet.holders(next), "a1a2b1b2c1c2") << total << fleet.web.condition("Ready");
    ASSERT_PRED_FORMAT2(testing::IsSubstring, "True", fleet.web.condition("Ready")) << total;
    ASSERT_GE(fleet.web.record().lowest_ready, total - total / 4) << total;
  }
}

TEST_F(Copying, AnExcusedCopyThatGoesOnServingOldPodsIsReported) {
  original->spec.max_unavailable = {};
  web.set_room("a", 0);
  web.set_room("a", 2);
  agenda.run_for(10min);
  release(Health::kHealthy);
  agenda.run_for(8min);
  EXPECT_HAS(web.condition("Ready"), "a1 (Deployment/web-a1): it has the template, but old pods still serve in it");
  agenda.run_for(30min);
  EXPECT_HAS(web.condition("Stalled"), "RolloutStalled");
  web.set_room("a", 200);
  agenda.run_for(1h);
  EXPECT_HAS(web.condition("Ready"), "True");
}

TEST_F(Copying, ACopyThatLeavesTheSpecWhileTheControllerIsDownIsEmptiedAndDeleted) {
  daemon.stop();
  web.edit([](api::BalancerSpec& spec) {
    spec.policy.proportions->weights.erase("a1");
    spec.targets.erase(spec.targets.begin() + 1);
  });
  web.begin_record();
  daemon.start();
  agenda.run_for(10min);
  EXPECT_FALSE(web.workload("a1").state.rollout.stamp);
  EXPECT_EQ(web.workload("a1").state.size, 0);
  EXPECT_EQ(web.record().lowest_ready, 13);
  EXPECT_EQ(web.balancer().status.targets.size(), 6U);
  EXPECT_HAS(web.condition("Ready"), "True");
}

/// Releases of every kind, rollbacks, scaling and restarts, over a bad network. One zone may fill, die or be drained.
class History : Copied {
 public:
  explicit History(std::uint64_t seed) : Copied(seed, 13 + static_cast<Replicas>(seed % 4) * 6) {
    victim_ = random.percent(60) ? kZones[random.below(3)] : "";
    daemon.network = {
        .pod_delay = 2s, .workload_delay = 2s, .balancer_delay = 1s, .write_delay = 1s, .write_failures = 10};
    daemon.watches_nodes = random.percent(50);
    daemon.start();
    daemon.copies.on_write.add([this](const controller::CopyWrite& write, const Workload& copy) {
      ASSERT_FALSE(bad_everywhere_.contains(write.step.version.original)) << "a release got past a failing original";
      if (bad_in_copies_.contains(write.step.version.original) && zone_of(copy) != victim_) {
        reached_[write.step.version.original].insert(zone_of(copy));
        ASSERT_EQ(reached_[write.step.version.original].size(), 1U) << "a bad release reached a second sound zone";
      }
    });
  }

  void play() {
    for (int turn = 0; turn < 10; ++turn) {
      strike();
      agenda.run_for(random.up_to(random.percent(25) ? 15min : 1min));
    }
    set_victim(/*room=*/200, /*drain=*/false);
    const std::uint32_t last = release(Health::kHealthy);
    agenda.run_for(1h);
    ASSERT_EQ(holders(last), "a1a2b1b2c1c2");
    ASSERT_PRED_FORMAT2(testing::IsSubstring, "True", web.condition("Ready"));
    ASSERT_EQ(pods(), *web.spec().replicas);
    a_calm_release_stays_within_the_originals_bounds();
  }

 private:
  void strike() {
    switch (random.below(9)) {
      case 0:
        release(Health::kHealthy);
        break;
      case 1:
        bad_everywhere_.insert(release(random.percent(50) ? Health::kCrashLoop : Health::kNeverStarts));
        break;
      case 2:
      case 3:
        bad_in_copies_.insert(release(Health::kHealthy));
        for (const Workload* copy : copies()) {
          daemon.copies.doom(*copy, Health::kCrashLoop);
        }
        break;
      case 4:
        cluster.roll_back(*original, 0);
        break;
      case 5:
        web.edit([this](api::BalancerSpec& spec) { spec.replicas = random.between(13, 31); });
        break;
      case 6:
        daemon.start();
        break;
      case 7:
        cluster.fail_hosts(cluster.fleet().in_zone(victim_), agenda.now() + random.up_to(20min));
        break;
      default:
        set_victim(random.percent(50) ? random.below(3) : 200, random.percent(30));
    }
  }

  void set_victim(std::size_t room, bool drain) {
    if (victim_.empty()) {
      return;
    }
    web.set_room(victim_, room);
    web.edit([&](api::BalancerSpec& spec) {
      for (api::Target& target : spec.targets) {
        target.drain = drain && target.name.starts_with(victim_);
      }
    });
  }

  void a_calm_release_stays_within_the_originals_bounds() {
    const Replicas total = *web.spec().replicas;
    Replicas most = 0;
    cluster.on_pod.add([&](const Pod& /*pod*/, bool /*was_ready*/) { most = std::max(most, pods()); });
    web.begin_record();
    const std::uint32_t calm = release(Health::kHealthy);
    agenda.run_for(random.up_to(2min));
    daemon.start();
    agenda.run_for(20min);
    ASSERT_EQ(holders(calm), "a1a2b1b2c1c2");
    ASSERT_LE(most, total + original->spec.max_surge.rounded_up(total));
    ASSERT_GE(web.record().lowest_ready, total - original->spec.max_unavailable.rounded_down(total));
    ASSERT_EQ(web.record().writes, "");
  }

  std::string victim_;
  std::set<std::uint32_t> bad_everywhere_;
  std::set<std::uint32_t> bad_in_copies_;
  std::map<std::uint32_t, std::set<std::string>> reached_;
};

TEST(ReleaseHistories, ABadReleaseStopsAndAGoodOneReachesEveryCopy) {
  const char* wanted = std::getenv("RELEASE_HISTORIES");
  for (std::uint64_t seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 100); ++seed) {
    ASSERT_NO_FATAL_FAILURE(History(seed).play()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace ballast::sim
