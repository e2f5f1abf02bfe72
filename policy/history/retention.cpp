#include "policy/history/retention.h"

#include <tuple>

#include "policy/history/incident.h"

namespace ballast::policy {
namespace {

using api::Turn;
using api::TurningPoint;

constexpr std::chrono::seconds kMinorShortfall{60};

bool is_minor(const Incident& incident, std::span<const TurningPoint> history) {
  return history[incident.cause].turn != Turn::kStuck && history[incident.longest].short_for < kMinorShortfall;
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

/// Takes `count` from `room`. Once something has not fitted, nothing older does.
bool fits(std::size_t count, std::size_t& room) {
  const bool enough = count <= room;
  room = enough ? room - count : 0;
  return enough;
}

}  // namespace

std::vector<TurningPoint> retained(std::vector<TurningPoint> history) {
  merge_last_steps(history);
  std::vector<bool> kept(history.size());
  std::size_t scaling_room = kScalingPoints;
  std::size_t change_room = kChangePoints;
  for (std::size_t i = history.size(); i-- > 0;) {
    kept[i] = !history[i].is_of_incident() && fits(1, history[i].turn == Turn::kScaled ? scaling_room : change_room);
  }

  std::size_t ended_room = kPointsOfEndedIncidents;
  std::size_t minor_room = kPointsOfMinorIncidents;
  std::vector<Incident> incidents = incidents_in(history);
  std::ranges::reverse(incidents);
  for (Incident& incident : incidents) {
    const bool minor = incident.ended && is_minor(incident, history);
    thin(incident, history, minor ? kPointsOfMinorIncident : kPointsOfIncident);
    if (!incident.ended || fits(incident.points.size(), minor ? minor_room : ended_room)) {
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
