#include "cmd/simulate/result.h"

#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "cmd/simulate/scenario.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;

constexpr std::size_t kMostPrintedMoments = 60;

std::int64_t seconds(api::Duration duration) { return std::chrono::round<std::chrono::seconds>(duration).count(); }

json::value write_json(const sim::ScaleRecord& write) {
  json::array operations;
  for (const policy::Operation& operation : write.operations) {
    operations.push_back({{"kind", to_string(operation.kind)}, {"count", operation.count}});
  }
  return {
      {"atSeconds", seconds(write.at)},      {"target", write.target},          {"from", write.from}, {"to", write.to},
      {"operations", std::move(operations)}, {"description", write.description}};
}

json::value score_json(const sim::Score& score) {
  json::object sizes;
  for (const sim::TargetScore& target : score.targets) {
    sizes[target.name] = target.size.back().value;
  }
  json::array writes;
  std::ranges::transform(score.writes, std::back_inserter(writes), write_json);
  json::array releases;
  for (const sim::ReleaseRecord& release : score.releases) {
    releases.push_back({{"atSeconds", seconds(release.at)}, {"state", release.state}, {"message", release.message}});
  }
  json::object object = totals_json(score);
  object["finalSizes"] = std::move(sizes);
  object["writes"] = std::move(writes);
  object["releases"] = std::move(releases);
  return object;
}

}  // namespace

json::object totals_json(const sim::Score& score) {
  return {{"namespace", score.key.ns},
          {"name", score.key.name},
          {"lowestReady", score.lowest_ready},
          {"timeToCoverSeconds", score.time_to_cover ? json::value(seconds(*score.time_to_cover)) : json::value()},
          {"replicaSecondsShort", seconds(score.replica_time_short)},
          {"replicaSecondsExtra", seconds(score.replica_time_extra)},
          {"shareShort", score.share_short},
          {"costPerHour", score.cost ? json::value(api::rounded(*score.cost)) : json::value()}};
}

std::string format_share(double share) { return fmt::format("{:.3f}%", 100 * share); }

std::string format_cost(std::optional<double> cost) {
  return cost ? fmt::format("{:.{}f}", *cost, *cost < 1 ? 4 : 2) : "-";
}

std::string Simulated::conditions() const {
  std::size_t hosts = 0;
  for (const sim::HostGroup& group : scenario.fleet.groups) {
    hosts += group.count;
  }
  return fmt::format("{} on {}, seed {}", format_duration(scenario.duration), counted(hosts, "host"), seed);
}

std::vector<Moment> timeline_of(const Simulated& run, const sim::Score& score, std::size_t most) {
  std::vector<Moment> moments;
  std::size_t total = score.writes.size() + score.releases.size();
  const auto add = [&](api::Duration at, std::string_view prefix, const sim::Incident& incident, std::size_t index) {
    total += at < run.scenario.duration ? 1 : 0;
    if (at < run.scenario.duration && index < most) {
      moments.push_back({.at = at, .text = std::string(prefix) + incident.description});
    }
  };
  for (std::size_t i = 0; i < run.rehearsal.occurrences.size(); ++i) {
    const auto [index, at] = run.rehearsal.occurrences[i];
    const sim::Incident& incident = run.scenario.incidents[index];
    add(at, "", incident, i);
    add(at + incident.lasts.value_or(run.scenario.duration), "over: ", incident, i);
  }
  for (std::size_t i = 0; i < std::min(score.writes.size(), most); ++i) {
    moments.push_back({.at = score.writes[i].at, .text = score.writes[i].description, .is_write = true});
  }
  for (std::size_t i = 0; i < std::min(score.releases.size(), most); ++i) {
    const sim::ReleaseRecord& release = score.releases[i];
    moments.push_back({.at = release.at, .text = release.state + ": " + release.message, .is_write = true});
  }
  std::ranges::stable_sort(moments, {}, &Moment::at);
  if (total > most) {
    moments.resize(most);
    moments.push_back({.at = moments.back().at, .text = fmt::format("and {} more; -o json has all", total - most)});
  }
  return moments;
}

std::array<std::string, kFigureNames.size()> figures_of(const sim::Score& score) {
  const auto [least, most] = std::ranges::minmax(score.wanted, {}, &sim::Step::value);
  const std::string from = least.value == most.value ? "" : fmt::format("{} to ", least.value);
  return {fmt::format("{}{}{}", from, most.value, score.in_units ? " units" : ""),
          std::to_string(score.lowest_ready),
          score.time_to_cover ? format_duration(*score.time_to_cover) : "never",
          std::to_string(seconds(score.replica_time_short)),
          std::to_string(seconds(score.replica_time_extra)),
          std::to_string(score.writes.size()),
          format_share(score.share_short),
          format_cost(score.cost)};
}

std::string to_table(const Simulated& run, bool coloured) {
  std::string text = (Text(run.title, Colour::kBold) + ": " + run.conditions()).render(coloured) + "\n\n";
  if (run.rehearsal.scores.size() == 1) {
    Table story({"TIME", "WHAT HAPPENS"});
    for (const Moment& moment : timeline_of(run, run.rehearsal.scores.front(), kMostPrintedMoments)) {
      story.add(
          {format_duration(moment.at), moment.is_write ? Text("  " + moment.text) : Text(moment.text, Colour::kCyan)});
    }
    text += story.render(coloured) + "\n";
  }
  Table table({"BALANCER", "REPLICAS", "LOWEST READY", "TIME TO COVER", "REPLICA-SECONDS SHORT", "EXTRA", "WRITES",
               "TIME SHORT", "COST PER HOUR"});
  for (const sim::Score& score : run.rehearsal.scores) {
    std::vector<Text> row{Text(score.key.to_string(), score.time_to_cover ? Colour::kPlain : Colour::kRed)};
    std::ranges::copy(figures_of(score), std::back_inserter(row));
    table.add(std::move(row));
  }
  return text + table.render(coloured);
}

json::value to_json(const Simulated& run) {
  json::array events;
  for (const auto [index, at] : run.rehearsal.occurrences) {
    const sim::Incident& incident = run.scenario.incidents[index];
    events.push_back({{"atSeconds", seconds(at)},
                      {"forSeconds", incident.lasts ? json::value(seconds(*incident.lasts)) : json::value()},
                      {"description", incident.description}});
  }
  json::array balancers;
  std::ranges::transform(run.rehearsal.scores, std::back_inserter(balancers), score_json);
  return {{"seed", run.seed},
          {"durationSeconds", seconds(run.scenario.duration)},
          {"events", std::move(events)},
          {"balancers", std::move(balancers)}};
}

}  // namespace ballast::cmd
