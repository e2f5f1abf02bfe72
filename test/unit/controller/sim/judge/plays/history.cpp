#include "test/unit/controller/sim/judge/plays/history.h"

#include "test/unit/controller/sim/judge/plays/mischief.h"
#include "test/unit/controller/sim/judge/rules/attainable.h"
#include "test/unit/controller/sim/judge/rules/outcome.h"
#include "test/unit/controller/sim/judge/rules/settling.h"
#include "test/unit/policy/pools.h"

namespace ballast::sim::judge {
namespace {

/// The cheapest policy thinks better of a target until it has been calm for eight hours.
constexpr std::chrono::hours kLongestCalm{9};
/// It counts each target's hours as they pass, which takes a pass, a write of status and the pass that follows that.
constexpr std::int64_t kStirsOfADay = std::int64_t{3} * 24;

struct Cast {
  struct Member {
    std::string app;
    Names targets;
    std::vector<api::QueueRef> claims;
  };

  explicit Cast(std::uint64_t seed) {
    Random random(~seed);
    with_nodes = seed % 3 == 0;
    shops = seed >= kCheapestSeeds;
    scale = draw_scale(random);
    if (seed % 5 == 0) {
      // The third target of each is in no pool.
      pools = {"a", "b"};
      for (const std::string app : {"p", "q", "r"}) {
        const std::string path = app == "r" ? app : "team." + app;
        members.push_back({app, {app + "a", app + "b", app + "c"}, {{"a", path, "default"}, {"b", path, "default"}}});
      }
    } else {
      members.push_back({.app = "web", .targets = draw_targets(random)});
      if (with_nodes && random.percent(15)) {
        members.back().targets.resize(1);
      }
      crd = random.percent(15) && !shops ? Crd::kUpstream : Crd::kBallast;
    }
    for (const Member& member : members) {
      std::ranges::for_each(member.targets, [&](const std::string& zone) { add_zone(random, zone); });
    }
    fleet.groups.push_back({.zone = kElsewhere, .count = 1, .slots = api::kMaxReplicas, .start_delay = 2s});
    grace = std::chrono::seconds(random.between(0, 120));
  }

  void add_zone(Random& random, const std::string& name) {
    HostGroup zone = draw_zone(random, name, scale);
    if (random.percent(10)) {
      zone.supply_delay = one_of(random, {40s, 240s});
      zone.held_back = zone.count - random.below(scale / 2);
    } else if (random.percent(30)) {
      // Pods that start at different times give the controller more to see.
      zone.count /= 2;
      fleet.groups.push_back(zone);
      zone.start_delay = random.up_to(zone.start_delay);
    }
    fleet.groups.push_back(std::move(zone));
  }

  Replicas scale = 0;
  std::vector<Member> members;
  Names pools;
  std::chrono::seconds grace{};
  FleetSpec fleet;
  Crd crd = Crd::kBallast;
  bool with_nodes = false;
  bool shops = false;
};

class History {
 public:
  History(std::uint64_t seed, std::ostream* trace) : cast_(seed), arena_(cast_.fleet, seed, cast_.crd, trace) {
    daemon_.watches_nodes = cast_.with_nodes;
    daemon_.network = draw_network(random_);
    daemon_.network.write_failures = random_.percent(50) ? 0 : static_cast<int>(random_.between(1, 30));
    std::ranges::for_each(cast_.pools, [this](const std::string& pool) { edit_pool(pool); });
    for (const Cast::Member& member : cast_.members) {
      services_.emplace_back(arena_, member.app, member.targets, cast_.scale, member.claims, cast_.shops);
    }
    narrator_.introduce();
  }

  std::optional<Foul> play() try {
    start_daemon();
    storm();
    endure();
    recover();
    return {};
  } catch (const Foul& foul) {
    narrator_.show_cluster();
    narrator_.note("{}", foul.what());
    return foul;
  }

 private:
  void storm() {
    for (std::int64_t left = random_.between(1, random_.percent(75) ? 8 : 24); left > 0; --left) {
      arena_.agenda.run_for(random_.up_to(random_.percent(35) ? 5s : 4min));
      const std::int64_t roll = random_.between(1, 100);
      if (roll <= 8) {
        stop_daemon();
      } else if (roll <= 12) {
        const Duration lasts = random_.up_to(90s);
        narrator_.note("the watches break for {} s", seconds(lasts));
        daemon_.disconnect(lasts);
        arena_.chronicle.deafness.add(arena_.agenda.now(), arena_.agenda.now() + lasts);
      } else if (roll <= 26 && !cast_.pools.empty()) {
        edit_pool(cast_.pools[random_.below(cast_.pools.size())]);
      } else {
        services_[random_.below(services_.size())].strike();
      }
    }
  }

  void start_daemon() {
    daemon_.start();
    arena_.chronicle.deafness.start(arena_.agenda.now());
  }

  void stop_daemon() {
    narrator_.note("the controller stops");
    daemon_.stop();
    arena_.chronicle.deafness.add(arena_.agenda.now(), api::kNever);
    // A successor waits for the Lease, which outlasts any write in flight.
    arena_.agenda.after(1s + random_.up_to(20s), [this] {
      if (daemon_.controller() == nullptr && arena_.agenda.now() >= stopped_ + 1s) {
        narrator_.note("the controller starts");
        start_daemon();
      }
    });
    stopped_ = arena_.agenda.now();
  }

  void edit_pool(const std::string& name) {
    using test::queue;
    const Replicas size = random_.between(0, cast_.scale * 3 / 2);
    const Replicas team = random_.between(0, size);
    const Replicas p = random_.between(0, team);
    api::PoolSpec spec = test::pool_spec(
        size, {queue("team", team, team + random_.between(0, cast_.scale), {queue("p", p), queue("q", team - p)}),
               queue("r", random_.between(0, size - team))});
    spec.queues[1].stopped = random_.percent(10);
    spec.reclaim_grace = cast_.grace;
    daemon_.apply_pool(name, std::move(spec));
  }

  void endure() {
    narrator_.note("the faults stay as they are");
    daemon_.network.write_failures = 0;
    std::ranges::for_each(services_, &Mischief::resume);
    settling_.settle();
    watch(Rule::kFlap);
    restart();
  }

  void recover() {
    repaired_ = true;
    for (Mischief& service : services_) {
      service.repair();
      // A drain with nowhere to go rightly waits for ever.
      if (const Terms& terms = arena_.terms_of(service.key()); room_in_spec(terms) < terms.whole) {
        service.undrain();
      }
    }
    if (cast_.shops) {
      arena_.agenda.run_for(kLongestCalm);
    }
    settling_.settle();
    watch(Rule::kFlap);
    std::ranges::for_each(services_, [this](const Mischief& service) { check_repaired(arena_, service.key()); });
    if (!cast_.pools.empty()) {
      restart();
    }
    stirs_left_ = cast_.shops ? kStirsOfADay * std::ssize(cast_.fleet.groups) : 0;
    const auto stir = [this](std::string_view what) {
      if (--stirs_left_ < 0) {
        throw Foul(Rule::kUnrest, "still {}", what);
      }
    };
    daemon_.on_reconciled.add([stir](const auto& /*report*/) { stir("reconciling"); });
    arena_.balancers.on_change.add([stir](const auto& /*balancer*/) { stir("writing status"); });
    arena_.agenda.run_for(24h);
  }

  /// What the maxima and the queues' guarantees leave room for.
  Replicas room_in_spec(const Terms& terms) const {
    Replicas room = 0;
    for (const TargetTerms& target : terms.targets) {
      room += target.queue
                  ? std::min(target.maximum, arena_.chronicle.pool_of(*target.queue).now().guarantee(*target.queue))
                  : target.maximum;
    }
    return room;
  }

  /// Under upstream's CRD the controller loses its memory, and what it has found of quotas and queues is not stored. It
  /// may then try once more.
  void restart() {
    const bool may_try = cast_.crd == Crd::kUpstream || std::ranges::any_of(services_, [this](const Mischief& service) {
                           return is_constrained(arena_.terms_of(service.key()));
                         });
    narrator_.note("the controller restarts");
    start_daemon();
    if (may_try) {
      settling_.settle();
    }
    watch(Rule::kRestart, /*backed_off=*/may_try);
  }

  void watch(Rule rule, bool backed_off = true) {
    narrator_.note("it should be at rest");
    narrator_.show_cluster();
    const Time from = arena_.agenda.now();
    std::vector<Replicas> expected;
    for (const Mischief& service : services_) {
      const Terms& terms = arena_.terms_of(service.key());
      expected.push_back(terms.timeouts || repaired_ ? attainable(arena_, arena_.chronicle, terms) : 0);
    }
    settling_.watch(rule, backed_off);
    for (std::size_t i = 0; i < services_.size(); ++i) {
      check_serving(arena_, services_[i].key(), from, expected[i]);
      // Under upstream's CRD no target is cut below its share.
      if (cast_.crd == Crd::kBallast) {
        check_drains(arena_, services_[i].key());
      }
    }
  }

  const Cast cast_;
  Arena arena_;
  Random& random_ = arena_.random;
  Daemon& daemon_ = arena_.daemon;
  const Narrator& narrator_ = arena_.narrator;
  Settling settling_{arena_};
  std::deque<Mischief> services_;
  Time stopped_{};
  bool repaired_ = false;
  std::int64_t stirs_left_ = 0;
};

}  // namespace

std::optional<Foul> play_history(std::uint64_t seed, std::ostream* trace) { return History(seed, trace).play(); }

}  // namespace ballast::sim::judge
