#include <algorithm>
#include <vector>

#include "test/bench/spot/setting.h"

// SpotHedge aims for one replica more than is needed on spot, spread over the zones that have not just failed. It runs
// on demand whatever of that is not Ready, up to what is needed.
namespace ballast::bench {
namespace {

constexpr std::chrono::seconds kTick{30};
constexpr std::chrono::hours kSettling{1};

/// When each replica is Ready, oldest first.
using Machines = std::vector<Duration>;

Replicas ready_of(const Machines& machines, Duration now) {
  return std::ranges::count_if(machines, [&](Duration ready) { return ready <= now; });
}

class SpotHedge {
 public:
  SpotHedge(const sim::Trace& trace, Replicas needed) : needed_(needed) {
    for (const auto& [name, steps] : trace.zones) {
      zones_.push_back({.steps = steps});
    }
  }

  /// It acts on what the last tick left, so it answers a loss one tick later.
  void tick(Duration now) {
    launch_spot(now);
    const Replicas wanted = std::clamp<Replicas>(needed_ + 1 - spot_ready(now), 0, needed_);
    on_demand_.resize(wanted, now + kStart);
    for (Zone& zone : zones_) {
      while (zone.steps.size() > 1 && zone.steps[1].at <= now) {
        zone.steps = zone.steps.subspan(1);
      }
      if (zone.room() < 0) {
        zone.machines.resize(zone.steps.front().slots);
        avoid(zone);
      }
    }
  }

  bool is_short(Duration now) const { return spot_ready(now) + ready_of(on_demand_, now) < needed_; }
  double price() const {
    return kSpotPrice * static_cast<double>(spot_ready(Duration::max())) +
           kOnDemandPrice * static_cast<double>(on_demand_.size());
  }

 private:
  struct Zone {
    /// From the present one on.
    std::span<const sim::Trace::Step> steps;
    Machines machines;
    bool avoided = false;

    Replicas room() const { return steps.front().slots - std::ssize(machines); }
  };

  Replicas spot_ready(Duration now) const {
    Replicas ready = 0;
    for (const Zone& zone : zones_) {
      ready += ready_of(zone.machines, now);
    }
    return ready;
  }

  /// With under two zones left, all are tried again.
  void avoid(Zone& failed) {
    failed.avoided = true;
    if (std::ranges::count(zones_, false, &Zone::avoided) < 2) {
      std::ranges::for_each(zones_, [](Zone& zone) { zone.avoided = false; });
    }
  }

  /// One try for each missing replica: in an unused zone if there is one, and taking turns.
  void launch_spot(Duration now) {
    for (Replicas missing = needed_ + 1 - spot_ready(Duration::max()); missing > 0; --missing) {
      const auto rank = [&](const Zone& zone) {
        const auto place = static_cast<std::size_t>(&zone - zones_.data());
        return std::tuple(zone.avoided, !zone.machines.empty() && !tried_unused_,
                          (place + zones_.size() - next_) % zones_.size());
      };
      Zone& zone = *std::ranges::min_element(zones_, {}, rank);
      next_ = (&zone - zones_.data() + 1) % zones_.size();
      tried_unused_ = zone.room() == 0;
      if (zone.room() > 0) {
        zone.machines.push_back(now + kStart);
      } else {
        avoid(zone);
      }
    }
  }

  Replicas needed_;
  std::vector<Zone> zones_;
  Machines on_demand_;
  std::size_t next_ = 0;
  /// After a refusal any zone will do, or a dry one would be asked for ever.
  bool tried_unused_ = false;
};

}  // namespace

Result run_spot_hedge(const sim::Trace& trace, Replicas replicas) {
  SpotHedge policy(trace, replicas);
  Result sum;
  double ticks = 0;
  for (Duration now = -kSettling; now < trace.length(); now += kTick) {
    policy.tick(now);
    if (now >= Duration{}) {
      sum.share_short += policy.is_short(now) ? 1 : 0;
      sum.cost += policy.price();
      ++ticks;
    }
  }
  return {.share_short = sum.share_short / ticks,
          .cost = sum.cost / ticks / (kOnDemandPrice * static_cast<double>(replicas))};
}

}  // namespace ballast::bench
