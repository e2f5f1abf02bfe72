#include "policy/rollout/release.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "policy/rollout/room.h"

namespace ballast::policy {
namespace {

/// How long the copies wait for the replicas that were lent to the original, which count against `maxUnavailable`.
constexpr std::chrono::minutes kRepayment{2};

class Planner {
 public:
  Planner(const Release& release, ReleaseMemory& memory, Clock& clock)
      : release_(release), members_(release.members), memory_(memory), tracks_(memory.tracks), clock_(clock) {}

  ReleasePlan run() {
    list_copies();
    if (const Member& member = members_[kOriginal]; !exists(kOriginal) || member.deployment->deleting) {
      hold(member.out_of_reach ? Hold::kOutOfReach : Hold::kMissing, kOriginal);
    } else {
      follow_all();
      spread();
      unwedge();
      keep_up();
    }
    if (release_.paused) {
      plan_.steps.clear();
    }
    return std::move(plan_);
  }

 private:
  const Deployment& deployment(std::size_t member) const { return *members_[member].deployment; }
  const Fitness& fitness(std::size_t member) const { return members_[member].fitness; }
  bool exists(std::size_t member) const {
    return members_[member].deployment != nullptr && !members_[member].out_of_reach;
  }
  Version wanted(std::size_t member) const { return {deployment(kOriginal).hash, members_[member].changes}; }
  Version version(std::size_t member) const {
    return member == kOriginal ? wanted(member) : deployment(member).stamp->version.value_or(Version{});
  }
  bool outdated(std::size_t member) const { return version(member) != wanted(member); }
  bool of_older_template(std::size_t member) const { return version(member).original != deployment(kOriginal).hash; }
  bool serves(std::size_t member) const { return fitness(member).size > 0 && deployment(member).available > 0; }
  bool hampered(std::size_t member) const { return fitness(member).hampered(tracks_[member].in_rollout()); }
  bool has_no_say(std::size_t member) const { return hampered(member) || !serves(member); }
  bool proven() const { return std::ranges::any_of(tracks_, &Track::vouches); }

  bool is_out(std::size_t copy) const { return hampered(copy) || (fitness(copy).size > 0 && !serves(copy)); }
  bool in_doubt(std::size_t copy) const { return outdated(copy) || tracks_[copy].in_rollout(); }
  bool is_sound(std::size_t copy) const {
    return tracks_[copy].standing == Standing::kCurrent && serves(copy) && !fitness(copy).failing;
  }
  /// It was excused, and has yet to replace its pods.
  bool lags(std::size_t member) const {
    return tracks_[member].standing == Standing::kExcused && !outdated(member) &&
           (deployment(member).has_old_pods || !deployment(member).observed);
  }
  /// The original's spread constraints count the copies' pods, so its new pod may fit only a zone that is out.
  bool is_shut_out() const {
    const Fitness& original = fitness(kOriginal);
    return original.out_of_room && !original.over_quota && !original.failing && any_copy(&Planner::is_out);
  }

  template <typename Test>
  bool any_copy(Test test) const {
    return std::ranges::any_of(copies_, [&](std::size_t copy) { return std::invoke(test, this, copy); });
  }

  /// The gravest hold is the one that is told, and the first of its kind.
  void hold(Hold why, std::size_t member) {
    if (why > plan_.hold) {
      plan_.hold = why;
      plan_.held_by = member;
    }
  }

  void list_copies() {
    for (std::size_t i = kOriginal + 1; i < members_.size(); ++i) {
      const bool empty = fitness(i).size == 0;
      if (exists(i) && empty && (members_[i].retired || !deployment(i).stamp->version)) {
        plan_.steps.push_back({.kind = Step::kDelete, .member = i});
      } else if (exists(i) && !members_[i].retired) {
        copies_.push_back(i);
        continue;
      }
      tracks_[i] = {};
      if (!members_[i].retired) {
        hold(members_[i].out_of_reach ? Hold::kOutOfReach : Hold::kMissing, i);
      }
    }
    std::ranges::stable_sort(copies_, {}, [this](std::size_t copy) { return members_[copy].group; });
  }

  void follow_all() {
    std::vector<Version> all(members_.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = wanted(i);
    }
    const bool begins = std::exchange(memory_.wanted, all) != all;
    follow_one(kOriginal, begins);
    for (const std::size_t copy : copies_) {
      follow_one(copy, begins);
    }
  }

  void follow_one(std::size_t member, bool begins) {
    Track& track = tracks_[member];
    const Deployment& seen = deployment(member);
    const bool spreading = any_copy(&Planner::outdated);
    const bool excused = member == kOriginal ? track.was_hampered : seen.stamp->excused;
    if (track.version != version(member)) {
      // An original that is at rest when it is first seen is in no release.
      const bool at_rest = member == kOriginal && !track.version && !spreading && seen.observed && !seen.has_old_pods;
      const Standing standing = excused ? Standing::kExcused : Standing::kUpdating;
      // A template that supersedes another needs the room that was lent for that.
      track = {.version = version(member),
               .standing = at_rest ? Standing::kCurrent : standing,
               .leeway = member == kOriginal ? track.leeway : 0};
    } else if (begins) {
      // After a restart, or an edit of a copy, those that have the original's new template still answer for it.
      const bool vouches = track.standing == Standing::kCurrent && !excused && fitness(member).size > 0 &&
                           !outdated(member) && any_copy(&Planner::of_older_template);
      track.vouched_at = vouches ? std::min(track.vouched_at, clock_.now()) : api::kNever;
      track.sent = track.sent == wanted(member) ? track.sent : std::nullopt;
    }
    track.crowded_since = fitness(member).out_of_room ? std::min(track.crowded_since, clock_.now()) : api::kNever;
    if (member == kOriginal) {
      excuse_if_shut_out(track);
    }
    follow(track, seen, fitness(member), spreading, clock_);
  }

  /// Should the template be to blame after all, it halts at the copy that is the canary instead.
  void excuse_if_shut_out(Track& track) {
    const std::optional<api::Duration>& timeout = release_.startup_timeout;
    if (track.standing == Standing::kUpdating && is_shut_out() &&
        (deployment(kOriginal).stalled || (timeout && clock_.has_passed(track.crowded_since + *timeout)))) {
      track.standing = Standing::kExcused;
    }
  }

  /// An excused rollout is waited for only while it disturbs pods that serve and nothing is seen to be in its way.
  bool under_way(std::size_t member) const {
    const Track& track = tracks_[member];
    if (track.sent || outdated(member)) {
      return track.sent.has_value();
    }
    const Deployment& seen = deployment(member);
    const bool moving = (seen.has_old_pods || !seen.observed) && serves(member) && !seen.stalled &&
                        !fitness(member).out_of_room && !fitness(member).nodes_going;
    return track.standing == Standing::kUpdating || (track.standing == Standing::kExcused && moving);
  }

  bool rests(std::size_t member) {
    const Track& track = tracks_[member];
    return track.vouches() && release_.rollout.pause.count() > 0 &&
           !clock_.has_passed(track.vouched_at + release_.rollout.pause);
  }

  /// Notes what a member has to say against the release going on, and returns whether it has anything.
  bool objects(std::size_t member) {
    const Track& track = tracks_[member];
    if (track.standing == Standing::kHalted && !outdated(member)) {
      hold(Hold::kHalted, member);
      return true;
    }
    if (track.vouches() && fitness(member).failing && !fitness(member).nodes_going && any_copy(&Planner::outdated)) {
      hold(Hold::kFailing, member);
      return true;
    }
    return false;
  }

  void spread() {
    const bool unfinished = under_way(kOriginal) || any_copy(&Planner::outdated);
    if (unfinished && (release_.paused || deployment(kOriginal).paused)) {
      return hold(Hold::kPaused, kOriginal);
    }
    if (objects(kOriginal)) {
      return;
    }
    if (under_way(kOriginal)) {
      return hold(Hold::kRollout, kOriginal);
    }
    if (awaits_repayment()) {
      return hold(Hold::kLoan, kOriginal);
    }
    bool stopped = false;
    for (const std::size_t copy : copies_) {
      stopped |= objects(copy);
    }
    for (const std::size_t copy : copies_) {
      if (outdated(copy) && cannot_wait(copy, stopped)) {
        update(copy, hampered(copy) || fitness(copy).size == 0);
      }
    }
    if (any_copy(&Planner::outdated) && rests(kOriginal)) {
      hold(Hold::kRest, kOriginal);
    } else if (!stopped) {
      advance();
    }
    for (const std::size_t copy : copies_) {
      if (under_way(copy)) {
        hold(Hold::kRollout, copy);
      }
    }
  }

  bool awaits_repayment() {
    if (tracks_[kOriginal].standing != Standing::kCurrent || memory_.lent_at == api::kNever) {
      return false;
    }
    if (unavailable_in(release_) == 0 || clock_.has_passed(memory_.lent_at + kRepayment)) {
      memory_.lent_at = api::kNever;
    }
    return memory_.lent_at != api::kNever;
  }

  /// Helps those along that have the template and no room for a pod of it.
  void unwedge() {
    const bool tried = !any_copy(&Planner::in_doubt) && any_copy(&Planner::is_sound) && !deployment(kOriginal).paused;
    plan_.empties_original =
        tried && lags(kOriginal) && (fitness(kOriginal).size == 0 || (serves(kOriginal) && is_shut_out()));
    make_room(release_, copies_, /*may_borrow=*/plan_.empties_original || !is_shut_out(), memory_, clock_, plan_);
    memory_.lent_at = plan_.lent > 0 ? clock_.now() : memory_.lent_at;
    if (lags(kOriginal) && serves(kOriginal)) {
      hold(plan_.empties_original ? Hold::kRollout : Hold::kOldPods, kOriginal);
    }
    for (const std::size_t copy : copies_) {
      if (lags(copy) && serves(copy)) {
        hold(Hold::kOldPods, copy);
      }
    }
  }

  /// It is part-way through a template that has been superseded, or its own no longer starts. While the new one is
  /// failing elsewhere, that is reason enough only if the copy has nothing to lose.
  bool cannot_wait(std::size_t copy, bool stopped) const {
    return tracks_[copy].in_rollout() || (fitness(copy).cannot_start && of_older_template(copy) &&
                                          tracks_[kOriginal].vouches() && !(stopped && serves(copy)));
  }

  /// Those with a say go first, so that the others keep the last good template for as long as the new one is in doubt.
  std::vector<std::size_t> next_in_line() {
    std::vector<std::size_t> with_a_say;
    std::vector<std::size_t> others;
    bool on_trial = false;
    for (const std::size_t copy : copies_) {
      const Track& track = tracks_[copy];
      if (track.sent) {
        update(copy, track.sent_excused);
      } else if (outdated(copy)) {
        (has_no_say(copy) ? others : with_a_say).push_back(copy);
      }
      on_trial |= track.sent ? !track.sent_excused : track.standing == Standing::kUpdating;
    }
    if (on_trial || !with_a_say.empty() || others.empty()) {
      return with_a_say;
    }
    const auto resting = std::ranges::find_if(copies_, [this](std::size_t copy) { return rests(copy); });
    if (resting != copies_.end()) {
      hold(Hold::kRest, *resting);
      return {};
    }
    const auto undecided = std::ranges::find_if(others, [this](std::size_t copy) { return fitness(copy).awaits_room; });
    if (undecided != others.end()) {
      hold(Hold::kRoom, *undecided);
      return {};
    }
    // If all are hampered, one must be the canary all the same.
    const auto serving = std::bind_front(&Planner::serves, this);
    if (!proven() && std::ranges::count_if(others, serving) > 1) {
      update(*std::ranges::find_if(others, serving), /*excused=*/false);
      return {};
    }
    return others;
  }

  void advance() {
    const std::vector<std::size_t> line = next_in_line();
    std::set<std::size_t> groups;
    std::map<std::size_t, Disruption> busy;
    for (const std::size_t copy : copies_) {
      groups.insert(members_[copy].group);
      if (under_way(copy)) {
        const Disruption own = disruption_of(release_, memory_, copy);
        if (const auto [entry, fresh] = busy.try_emplace(members_[copy].group, own); !fresh) {
          entry->second.add(own);
        }
      }
    }
    Replicas free = std::max<Replicas>(release_.rollout.at_once.rounded_down(std::ssize(groups)), 1) -
                    std::ssize(busy) - count_resting(line, busy);
    const Disruption allowed(deployment(kOriginal), release_.replicas);
    // A copy that has gone out of turn does not take its group along.
    bool overtakes = false;
    for (const std::size_t copy : line) {
      Disruption with_it = disruption_of(release_, memory_, copy);
      const auto group = busy.find(members_[copy].group);
      if (group != busy.end()) {
        with_it.add(group->second);
      }
      const bool has_room = group != busy.end() ? with_it.fits_in(allowed) && !overtakes : free > 0;
      overtakes |= group == busy.end() && !has_room;
      if (!serves(copy)) {
        update(copy, /*excused=*/true);
      } else if (has_room && (proven() || busy.empty())) {
        free -= group == busy.end() ? 1 : 0;
        busy.insert_or_assign(members_[copy].group, with_it);
        update(copy, has_no_say(copy));
      }
    }
  }

  /// The groups that have the release and have yet to sit out the pause.
  Replicas count_resting(const std::vector<std::size_t>& line, const std::map<std::size_t, Disruption>& busy) {
    std::set<std::size_t> resting;
    for (const std::size_t copy : copies_) {
      const std::size_t group = members_[copy].group;
      const auto is_in_group = [&](std::size_t other) { return members_[other].group == group; };
      if (!line.empty() && !busy.contains(group) && rests(copy) && std::ranges::none_of(line, is_in_group)) {
        resting.insert(group);
        hold(Hold::kRest, copy);
      }
    }
    return std::ssize(resting);
  }

  void update(std::size_t copy, bool excused) {
    if (std::ranges::find(plan_.steps, copy, &Step::member) == plan_.steps.end()) {
      plan_.steps.push_back({.kind = Step::kUpdate, .member = copy, .version = wanted(copy), .excused = excused});
      tracks_[copy].sent = wanted(copy);
      tracks_[copy].sent_excused = excused;
    }
  }

  /// Where the last good template is, if any is known to be good.
  std::optional<std::size_t> source() const {
    std::optional<std::size_t> kept;
    for (const std::size_t copy : copies_) {
      const bool good = of_older_template(copy) && tracks_[copy].standing == Standing::kCurrent;
      kept = good && deployment(copy).stamp->version && (!kept || serves(copy) || !serves(*kept)) ? copy : kept;
    }
    const Deployment& original = deployment(kOriginal);
    const Standing standing = tracks_[kOriginal].standing;
    // An original that has just been made has nothing older to fall back on.
    const bool is_new = standing == Standing::kUpdating && original.observed && !original.has_old_pods &&
                        !original.paused && !any_copy(&Planner::of_older_template);
    const bool usable = standing == Standing::kCurrent || standing == Standing::kExcused || is_new;
    return kept || !usable ? kept : std::optional(kOriginal);
  }

  /// Makes the copies that are missing, and gives orphans back to the original.
  void keep_up() {
    const std::optional<std::size_t> from = source();
    for (std::size_t i = kOriginal + 1; i < members_.size(); ++i) {
      const Member& member = members_[i];
      if (member.out_of_reach || member.retired || std::ranges::count(plan_.steps, i, &Step::member) > 0) {
        continue;
      }
      if (member.deployment == nullptr && from) {
        plan_.steps.push_back({.kind = Step::kMake,
                               .member = i,
                               .version = {version(*from).original, member.changes},
                               .excused = true,
                               .source = *from});
      } else if (member.orphaned) {
        plan_.steps.push_back({.kind = Step::kOwn, .member = i});
      }
    }
  }

  const Release& release_;
  std::span<const Member> members_;
  ReleaseMemory& memory_;
  std::vector<Track>& tracks_;
  Clock& clock_;
  /// The copies that exist and are in the spec, in the order of a release.
  std::vector<std::size_t> copies_;
  ReleasePlan plan_;
};

}  // namespace

ReleasePlan plan_release(const Release& release, ReleaseMemory& memory, Clock& clock) {
  memory.tracks.resize(release.members.size());
  return Planner(release, memory, clock).run();
}

}  // namespace ballast::policy
