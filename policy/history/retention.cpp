#include "policy/history/retention.h"

#include <algorithm>
#include <tuple>

#include "policy/history/incident.h"

namespace ballast::policy {
namespace {

using api::Turn;
using api::TurningPoint;

constexpr std::chrono::minutes kBlip{1};
/// A Deployment's default progress deadline.
constexpr std::chrono::minutes kLongestRoutine{10};
/// After this, an incident gives way to any newer one, however slight.
constexpr std::chrono::days kSeverityLasts{7};

/// A blip, growth that had to wait, or a dip no deeper than a rollout's default 25% with nothing stuck.
bool is_minor(const Incident& incident, std::span<const TurningPoint> history) {
  const TurningPoint& first = history[incident.points.front()];
  const TurningPoint& lowest = history[incident.lowest];
  const auto longest = history[incident.longest].short_for;
  if (longest >= kLongestRoutine) {
    return false;
  }
  if (first.turn == Turn::kShort && first.count == 0 && lowest.ready >= first.ready) {
    return true;
  }
  return history[incident.cause].turn != Turn::kStuck && (longest < kBlip || 4 * lowest.ready >= 3 * lowest.wanted);
}

/// Pods that go or come together are seen one at a time. The losses of one second are told as one, and so are its
/// gains.
void merge_last_steps(std::vector<TurningPoint>& history) {
  if (history.size() < 2 || history.end()[-2].at != history.back().at || !history.back().is_of_incident()) {
    return;
  }
  TurningPoint& first = history.end()[-2];
  const TurningPoint& next = history.back();
  const bool is_step = first.turn == Turn::kStillShort;
  if ((is_step || first.turn == Turn::kShort) && next.turn == Turn::kStillShort && next.ready < first.ready) {
    first.count += is_step ? 0 : first.ready - next.ready;
    first.ready = next.ready;
    history.pop_back();
  } else if (is_step && history.size() > 2 && history.end()[-3].is_of_incident() &&
             history.end()[-3].ready < first.ready && first.ready < next.ready) {
    history.erase(history.end() - 2);
  }
}

/// Drops mere counts before events, and of each the one that held for the shortest time.
void thin(Incident& incident, std::span<const TurningPoint> history, std::size_t room) {
  std::vector<std::size_t>& points = incident.points;
  while (points.size() > room) {
    const auto worth = [&](const std::size_t& index) {
      const bool sums_up = index == incident.cause || index == incident.lowest || index == incident.longest;
      const std::size_t next = points[&index - points.data() + 1];
      return std::tuple(sums_up, history[index].turn != Turn::kStillShort, history[next].at - history[index].at);
    };
    points.erase(std::ranges::min_element(points.begin() + 1, points.end() - 1, {}, worth));
  }
}

/// Makes incidents that have ended fit in `room`. None goes while thinning the older ones would do, and then the
/// slightest goes first. The newest stays.
void fit(std::vector<Incident>& incidents, std::span<const TurningPoint> history, std::size_t room) {
  const auto points_with = [&](std::size_t most_of_older) {
    std::size_t sum = 0;
    for (const Incident& incident : incidents) {
      sum += &incident == &incidents.back() ? incident.points.size() : std::min(incident.points.size(), most_of_older);
    }
    return sum;
  };
  while (incidents.size() > 1 && points_with(kPointsOfSummary) > room) {
    const auto severity = [&](const Incident& incident) {
      const TurningPoint& last = history[incident.points.back()];
      return history.back().at - last.at > kSeverityLasts ? -1 : last.replica_seconds_short;
    };
    incidents.erase(std::ranges::min_element(incidents.begin(), incidents.end() - 1, {}, severity));
  }
  for (Incident& incident : incidents) {
    if (const std::size_t all = points_with(kPointsOfIncident); all > room) {
      const std::size_t size = incident.points.size();
      thin(incident, history, std::max(size - std::min(all - room, size), kPointsOfSummary));
    }
  }
}

}  // namespace

std::vector<TurningPoint> retained(std::vector<TurningPoint> history) {
  merge_last_steps(history);
  std::vector<bool> kept(history.size());
  std::size_t scalings = 0;
  std::size_t changes = 0;
  for (std::size_t i = history.size(); i-- > 0;) {
    if (!history[i].is_of_incident()) {
      kept[i] = history[i].turn == Turn::kScaled ? ++scalings <= kScalingPoints : ++changes <= kChangePoints;
    }
  }

  std::vector<Incident> open;
  std::vector<Incident> ended;
  std::vector<Incident> minor;
  for (Incident& incident : incidents_in(history)) {
    std::vector<Incident>& kind = !incident.ended ? open : is_minor(incident, history) ? minor : ended;
    thin(incident, history, &kind == &minor ? kPointsOfSummary : kPointsOfIncident);
    kind.push_back(std::move(incident));
  }
  fit(ended, history, kPointsOfEndedIncidents);
  fit(minor, history, kPointsOfMinorIncidents);
  for (const std::vector<Incident>* kind : {&open, &ended, &minor}) {
    for (const Incident& incident : *kind) {
      for (const std::size_t index : incident.points) {
        kept[index] = true;
      }
    }
  }

  std::vector<TurningPoint> rest;
  for (std::size_t i = 0; i < history.size(); ++i) {
    if (kept[i]) {
      rest.push_back(std::move(history[i]));
    }
  }
  return rest;
}

}  // namespace ballast::policy
