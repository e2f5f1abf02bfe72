#include "api/manifest/history_json.h"

#include <boost/json/value.hpp>

#include "api/turning_point.h"

namespace ballast::api {

History read_history(const Field& field) {
  std::vector<TurningPoint> points;
  field.each_item([&](const Field& item) {
    const std::optional<Time> at = item["time"].time();
    const std::optional<Turn> turn = turn_named(item["event"].text().value_or(""));
    if (!at || !turn) {
      return;
    }
    points.push_back({.at = std::chrono::floor<std::chrono::seconds>(*at),
                      .turn = *turn,
                      .target = item["target"].text().value_or(""),
                      .cause = item["cause"].text().value_or(""),
                      .count = item["count"].integer().value_or(0),
                      .ready = item["ready"].integer().value_or(0),
                      .wanted = item["wanted"].integer().value_or(0),
                      .replica_seconds_short = item["replicaSecondsShort"].integer(0, kMaxReplicaSeconds).value_or(0)});
    if (const auto seconds = item["secondsShort"].integer()) {
      points.back().short_for.emplace(*seconds);
    }
  });
  return History(points);
}

boost::json::object write_turning_point(const TurningPoint& point) {
  boost::json::object object;
  object["time"] = format_time(point.at);
  object["event"] = to_string(point.turn);
  for (const auto& [key, text] : {std::pair{"target", &point.target}, {"cause", &point.cause}}) {
    if (!text->empty()) {
      object[key] = *text;
    }
  }
  if (point.count > 0) {
    object["count"] = point.count;
  }
  object["ready"] = point.ready;
  object["wanted"] = point.wanted;
  if (point.short_for) {
    object["secondsShort"] = point.short_for->count();
  }
  if (point.replica_seconds_short > 0) {
    object["replicaSecondsShort"] = point.replica_seconds_short;
  }
  return object;
}

boost::json::array write_history(const History& history) {
  boost::json::array list;
  for (const TurningPoint& point : history.points()) {
    list.emplace_back(write_turning_point(point));
  }
  return list;
}

}  // namespace ballast::api
