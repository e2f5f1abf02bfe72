#include "policy/cost/learn.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string_view>
#include <unordered_set>

namespace ballast::policy {
namespace {

using namespace std::chrono_literals;
using api::Experience;
using Hours = std::chrono::duration<double, std::ratio<3600>>;

constexpr Hours kHalfLife = 14 * 24h;
/// Quiet hours are counted this often, so that status is not written for each pass.
constexpr api::Duration kCountEvery = 1h;
/// With no pods its losses only fade, until they are this few.
constexpr api::Duration kFadeEvery = 24h;
constexpr double kForgotten = 0.01;
/// Status would otherwise grow with the square of the targets.
constexpr std::size_t kMostCompany = 16;
/// Pods that go within this time are one loss.
constexpr api::Duration kOneLoss = 2min;
/// A pod that took longer was probably waiting for room.
constexpr api::Duration kLongestStart = 30min;
/// The weight of the newest start in the mean.
constexpr double kNewestStart = 0.25;

Time in_seconds(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

template <typename Visit>
void each_pod(const TargetView& target, Visit visit) {
  for (const auto pods : target.pods) {
    std::ranges::for_each(pods, visit);
  }
}

void count_hours(Lessons& lessons, Time now) {
  Experience& known = lessons.experience;
  const Hours passed = std::max<api::Duration>(in_seconds(now) - known.counted_until, {});
  if (lessons.housed > 0) {
    // A longer gap was not watched.
    known.hours.at(calm_of(known, known.counted_until)) += std::min<Hours>(passed, kCountEvery).count();
  }
  const auto fade = [kept = std::exp2(-(passed / kHalfLife))](double& count) { count = api::rounded(count * kept); };
  std::ranges::for_each(known.hours, fade);
  std::ranges::for_each(known.losses, fade);
  for (auto& [name, company] : known.company) {
    fade(company.losses);
    fade(company.shared);
  }
  fade(known.contagion.losses);
  fade(known.contagion.shared);
  known.counted_until = in_seconds(now);
}

/// Only the pods of a target that had room say how long a start takes. One that is no newer than a pod that has been
/// Ready may be turning so for the second time.
void time_starts(const TargetView& target, Lessons& lessons) {
  std::optional<api::Duration> took;
  each_pod(target, [&](const Pod& pod) {
    if (pod.phase == Phase::kReady && pod.created > lessons.last_gain) {
      lessons.last_gain = pod.created;
      took = pod.since - pod.created;
    }
  });
  const bool had_room = lessons.last_gain >= lessons.experience.calm_since;
  if (took && lessons.watched && had_room && *took >= 0s && *took <= kLongestStart) {
    const double seconds = std::max(std::chrono::duration<double>(*took).count(), 1.0);
    double& mean = lessons.experience.start_seconds;
    mean = api::rounded(mean > 0 ? std::lerp(mean, seconds, kNewestStart) : seconds);
  }
}

void add(Experience::Company& company, Replicas losses, Replicas shared) {
  company.losses = api::rounded(company.losses + static_cast<double>(losses));
  company.shared = api::rounded(std::min(company.shared + static_cast<double>(shared), company.losses));
}

/// Once it keeps count of kMostCompany others, one that shares a loss takes the place of the one that shared fewest.
void note_company(Experience& known, const std::string& other, bool shared) {
  if (!known.company.contains(other) && known.company.size() >= kMostCompany) {
    if (!shared) {
      return;
    }
    known.company.erase(std::ranges::min_element(known.company, {}, [](const auto& one) { return one.second.shared; }));
  }
  add(known.company[other], 1, shared ? 1 : 0);
}

void begin_loss(const api::BalancerSpec& spec, std::size_t i, std::span<Lessons> lessons, Time now) {
  Lessons& own = lessons[i];
  own.loss = {.at = now, .of = own.housed, .calm = calm_of(own.experience, now)};
  note_trouble(own, now);
  double& losses = own.experience.losses.at(own.loss.calm);
  losses = api::rounded(losses + 1);
  for (std::size_t j = 0; j < lessons.size(); ++j) {
    const bool shared = lessons[j].loss.of > 0 && now < lessons[j].loss.at + kOneLoss;
    if (j == i || !spec.targets[j].interruptible || (!shared && lessons[j].housed == 0)) {
      continue;
    }
    note_company(own.experience, spec.targets[j].name, shared);
    auto& theirs = lessons[j].experience.company;
    if (const auto found = theirs.find(spec.targets[i].name); shared && found != theirs.end()) {
      add(found->second, 0, 1);
    }
  }
}

/// Counts the hours at the end of each span of calm, and at least every kCountEvery while there are pods.
void keep_time(Lessons& lessons, Replicas housed, Clock& clock) {
  const Experience& known = lessons.experience;
  const auto due = [&] {
    const std::size_t calm = calm_of(known, known.counted_until);
    const bool remembers = std::reduce(known.losses.begin(), known.losses.end()) > kForgotten;
    return std::min(
        calm < Experience::kCalmSpans.size() ? known.calm_since + Experience::kCalmSpans.at(calm) : api::kNever,
        housed > 0 || remembers ? known.counted_until + (housed > 0 ? kCountEvery : kFadeEvery) : api::kNever);
  };
  if (due() <= clock.now() || (housed > 0) != (lessons.housed > 0)) {
    count_hours(lessons, clock.now());
  }
  clock.has_passed(due());
}

}  // namespace

Replicas pods_with_nodes(const TargetView& target, bool sound_only) {
  const Footing worst = sound_only ? Footing::kSound : Footing::kLeaving;
  Replicas count = 0;
  each_pod(target, [&](const Pod& pod) {
    const bool has_node = pod.phase < Phase::kFinished && (pod.phase != Phase::kPending || pod.has_node);
    count += has_node && pod.footing <= worst ? 1 : 0;
  });
  return count;
}

std::size_t calm_of(const Experience& experience, Time now) {
  return std::ranges::upper_bound(Experience::kCalmSpans, now - experience.calm_since) - Experience::kCalmSpans.begin();
}

void note_trouble(Lessons& lessons, Time now) {
  count_hours(lessons, now);
  lessons.experience.calm_since = in_seconds(now);
}

void learn(const api::BalancerSpec& spec, std::span<const TargetView> targets, std::span<Lessons> lessons,
           Clock& clock) {
  const Time now = clock.now();
  std::unordered_set<std::string_view> names;
  for (const api::Target& target : spec.targets) {
    names.insert(target.name);
  }
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const TargetView& target = targets[i];
    Lessons& own = lessons[i];
    Experience& known = own.experience;
    if (known.counted_until == Time{}) {
      // Nothing speaks for it or against it.
      known.counted_until = in_seconds(now);
      known.calm_since = known.counted_until - Experience::kCalmSpans[1];
    }
    std::erase_if(known.company, [&](const auto& entry) { return !names.contains(entry.first); });
    time_starts(target, own);
    const Replicas housed = std::min(pods_with_nodes(target, /*sound_only=*/true), target.size);
    if (!std::exchange(own.watched, target.known()) || !target.known()) {
      own.housed = housed;
    }
    if (spec.targets[i].interruptible) {
      keep_time(own, housed, clock);
      // Pods that a shrink or a rollout drops are not lost.
      if (const Replicas lost = std::min(own.housed, target.size) - housed; lost > 0 && !target.behaviour.rolling) {
        const bool is_new = own.loss.of == 0 || now >= own.loss.at + kOneLoss;
        if (is_new) {
          begin_loss(spec, i, lessons, now);
        }
        // Each pod but its last could have been followed by another, and each but the first did follow one.
        add(known.contagion, lost - (housed == 0 ? 1 : 0), lost - (is_new ? 1 : 0));
      }
    }
    own.housed = housed;
  }
}

}  // namespace ballast::policy
