#include "cmd/ui/views.h"

#include <algorithm>
#include <boost/json/value.hpp>
#include <boost/json/value_from.hpp>

#include "api/manifest/evacuation_json.h"
#include "cmd/history/digest.h"
#include "cmd/history/timeline.h"
#include "cmd/queues/view.h"
#include "cmd/status/view.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;

/// Of a timeline's entries, and of its incidents.
constexpr std::size_t kMostRows = 300;

json::object line_of(const Glance& glance, api::Time now) {
  const api::ObjectKey& key = glance.balancer->metadata.key;
  return {{"namespace", key.ns},
          {"name", key.name},
          {"state", to_string(glance.standing)},
          {"problem", is_problem(glance.standing)},
          {"ready", glance.ready_of_wanted()},
          {"pods", to_json(glance.pods)},
          {"age", glance.since ? age(now - *glance.since) : ""},
          {"note", glance.note}};
}

/// Newest first.
json::object story_of(const std::vector<const api::Balancer*>& balancers, api::Time now) {
  const Timeline timeline = timeline_of(balancers, {}, now);
  const std::vector<TimelineRow> rows = rows_of(timeline, /*wide=*/false);
  json::array entries;
  for (auto row = rows.rbegin(); row != rows.rend() && entries.size() < kMostRows; ++row) {
    const TimelineEntry& first = *row->first;
    entries.push_back({{"namespace", first.balancer.ns},
                       {"name", first.balancer.name},
                       {"many", row->others.empty() ? "" : row->who()},
                       {"time", api::format_time(first.point.at)},
                       {"event", to_string(first.point.turn)},
                       {"ready", row->ready()},
                       {"message", row->message()}});
  }
  json::array incidents;
  for (auto one = timeline.incidents.rbegin(); one != timeline.incidents.rend() && incidents.size() < kMostRows;
       ++one) {
    incidents.push_back({{"namespace", one->balancer.ns},
                         {"name", one->balancer.name},
                         {"figures", json::value_from(figures_of(*one, now))}});
  }
  return {{"summary", summary_of(timeline)},         {"outages", json::value_from(outages_in(timeline))},
          {"omitted", rows.size() - entries.size()}, {"figureNames", json::value_from(kIncidentFigureNames)},
          {"incidents", std::move(incidents)},       {"timeline", std::move(entries)}};
}

}  // namespace

json::object fleet_view(const BalancerMap& balancers, std::string_view label, api::Time now) {
  const std::vector<Glance> fleet = fleet_of(balancers);
  json::array lines;
  for (const Glance& glance : fleet) {
    lines.emplace_back(line_of(glance, now));
  }
  json::object view{{"summary", summary_of(fleet)},
                    {"labels", json::value_from(label_keys(fleet))},
                    {"sums", to_json(sum_by(fleet, label))}};
  view["balancers"] = std::move(lines);
  return view;
}

json::object balancer_view(const api::Balancer& balancer, api::Time now) {
  json::object view = line_of(glance_at(balancer), now);
  view["status"] = status_json(balancer);
  view["history"] = story_of({&balancer}, now);
  json::array targets;
  for (const api::TargetStatus& target : balancer.status.targets) {
    const auto spec = std::ranges::find(balancer.spec.targets, target.name, &api::Target::name);
    const bool priced = spec != balancer.spec.targets.end() && spec->cost;
    targets.push_back({{"name", target.name},
                       {"cost", priced ? json::value(*spec->cost) : json::value()},
                       {"workload", target.workload},
                       {"pods", to_json(PodCounts(target))},
                       {"note", remark_on(balancer.spec, target, now).render(false)}});
  }
  view["targets"] = std::move(targets);
  json::array& notes = view["notes"].emplace_array();
  for (const Text& note : notes_on(balancer, now)) {
    notes.emplace_back(note.render(false));
  }
  return view;
}

json::object history_view(const BalancerMap& balancers, api::Time now) {
  std::vector<const api::Balancer*> all;
  for (const auto& [key, balancer] : balancers) {
    all.push_back(&balancer);
  }
  return story_of(all, now);
}

json::object evacuations_view(const std::map<api::ObjectKey, api::Evacuation>& evacuations, api::Time now) {
  json::array list;
  for (const auto& [key, evacuation] : evacuations) {
    const api::EvacuationSpec& spec = evacuation.spec;
    list.push_back({{"name", key.name},
                    {"age", age(now - evacuation.metadata.created)},
                    {"targets", spec.targets.to_string()},
                    {"namespaces", json::value_from(spec.namespaces)},
                    {"balancers", spec.balancers.to_string()},
                    {"reason", spec.reason},
                    {"expires", spec.expires ? api::format_time(*spec.expires) : ""},
                    {"status", api::write_status(evacuation.status)}});
  }
  return {{"evacuations", std::move(list)}};
}

json::object queues_view(const std::map<api::ObjectKey, api::CapacityPool>& pools) {
  json::array list;
  for (const auto& [key, pool] : pools) {
    json::object one = queues_json(pool).as_object();
    one["notes"] = json::value_from(notes_on(pool));
    list.emplace_back(std::move(one));
  }
  return {{"pools", std::move(list)}};
}

}  // namespace ballast::cmd
