#include "controller/sim/trace.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>

#include "api/problem.h"
#include "controller/sim/simulation.h"

namespace ballast::sim {
namespace {

constexpr auto kColumns = std::to_array<std::string_view>({"seconds", "zone", "slots"});
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::vector<std::string> cells_of(const std::string& line, char separator) {
  const boost::tokenizer tokens(line, boost::escaped_list_separator<char>("", std::string(1, separator), "\""));
  std::vector<std::string> cells;
  for (const std::string& token : tokens) {
    cells.push_back(boost::algorithm::trim_copy(token));
  }
  return cells;
}

/// A spreadsheet may give a whole number decimal places.
std::int64_t read_whole(std::string_view column, std::string_view cell, std::int64_t most, int line) {
  std::int64_t number = 0;
  const auto [stop, error] = std::from_chars(cell.begin(), cell.end(), number);
  const std::string_view rest(stop, cell.end());
  // Three zeros may be a thousand.
  const bool is_whole = rest.empty() || rest == ".0" || rest == ".00" || rest == ",0" || rest == ",00";
  if (error != std::errc{} || !is_whole || number < 0 || number > most) {
    throw TraceError(line, std::string(column) + " must be a whole number from 0 to " + std::to_string(most) +
                               ", not " + api::quote(cell));
  }
  return number;
}

/// Where each of kColumns is.
std::array<std::size_t, kColumns.size()> read_header(std::vector<std::string> cells, int line) {
  std::ranges::for_each(cells, [](std::string& cell) { boost::algorithm::to_lower(cell); });
  std::array<std::size_t, kColumns.size()> places{};
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    if (std::ranges::count(cells, kColumns.at(i)) != 1) {
      throw TraceError(line, "the first row must name the columns seconds, zone and slots, each once");
    }
    places.at(i) = std::ranges::find(cells, kColumns.at(i)) - cells.begin();
  }
  return places;
}

/// One zone's hosts, as they come and go.
class Zone {
 public:
  Zone(Simulation& simulation, const std::string& name)
      : simulation_(simulation), open_(simulation.cluster.fleet().in_zone(name)) {}

  /// Cordons the hosts above `slots`, and takes them away at `end`. A cloud runs what is asked of it up to its
  /// capacity, so the empty ones go first.
  void shrink(std::size_t slots, Time end) {
    Cluster& cluster = simulation_.cluster;
    std::vector<Id> going = sample(simulation_.random, open_, open_.size());
    std::ranges::stable_partition(going, [&](Id id) { return cluster.fleet().host(id).free_slots == 0; });
    open_.assign(going.begin(), going.begin() + static_cast<std::ptrdiff_t>(slots));
    going.erase(going.begin(), going.begin() + static_cast<std::ptrdiff_t>(slots));
    gone_.insert(gone_.end(), going.begin(), going.end());
    if (end <= simulation_.agenda.now()) {
      return cluster.reclaim_hosts(going, api::kNever);
    }
    cluster.set_maintenance(going, Maintenance::kCordoned);
    simulation_.agenda.at(end, [&cluster, going] { cluster.reclaim_hosts(going, api::kNever); });
  }

  /// Those that went first come back first, so none of these is still under notice.
  void grow(std::size_t count) {
    const std::span<const Id> back = std::span(gone_).first(count);
    simulation_.cluster.set_maintenance(back, Maintenance::kNone);
    simulation_.cluster.restore_hosts(back);
    open_.insert(open_.end(), back.begin(), back.end());
    gone_.erase(gone_.begin(), gone_.begin() + static_cast<std::ptrdiff_t>(count));
  }

 private:
  Simulation& simulation_;
  std::vector<Id> open_;
  std::vector<Id> gone_;
};

}  // namespace

Duration Trace::length() const {
  Duration last{};
  for (const auto& [name, steps] : zones) {
    last = std::max(last, steps.back().at);
  }
  return last;
}

std::vector<HostGroup> Trace::hosts(Duration start_delay) const {
  std::vector<HostGroup> groups;
  groups.reserve(zones.size());
  for (const auto& [name, steps] : zones) {
    const Replicas most = std::max<Replicas>(std::ranges::max(steps, {}, &Step::slots).slots, 1);
    groups.push_back({.zone = name, .count = static_cast<std::size_t>(most), .start_delay = start_delay});
  }
  return groups;
}

Trace parse_trace(std::string_view text) {
  std::string plain(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
  if (plain.find('\0') != std::string::npos) {
    throw TraceError(1, "this is not UTF-8 text; save it as CSV");
  }
  boost::algorithm::replace_all(plain, "\r\n", "\n");
  std::vector<std::string> lines;
  boost::algorithm::split(lines, plain, boost::algorithm::is_any_of("\r\n"));

  std::map<std::string, std::map<Duration, Replicas>> rows;
  std::optional<std::array<std::size_t, kColumns.size()>> places;
  char separator = ',';
  int number = 0;
  for (const std::string& line : lines) {
    ++number;
    if (line.find_first_not_of(",;\t \"") == std::string::npos) {
      continue;
    }
    if (!places) {
      const std::size_t first = line.find_first_of(",;\t");
      separator = first == std::string::npos ? separator : line[first];
      places = read_header(cells_of(line, separator), number);
      continue;
    }
    std::vector<std::string> cells = cells_of(line, separator);
    cells.resize(std::max(cells.size(), std::ranges::max(*places) + 1));
    const auto [seconds, zone, slots] = *places;
    const std::chrono::seconds at(
        read_whole("seconds", cells[seconds], std::chrono::seconds(kLongestTrace).count(), number));
    if (cells[zone].empty()) {
      throw TraceError(number, "zone must not be empty");
    }
    if (!rows[cells[zone]].emplace(at, read_whole("slots", cells[slots], kMaxTraceSlots, number)).second) {
      throw TraceError(number, "zone " + api::quote(cells[zone]) + " already has a row for this time");
    }
  }
  if (rows.empty()) {
    throw TraceError(1, "the trace has no rows of seconds, zone and slots");
  }
  Trace trace;
  for (auto& [zone, steps] : rows) {
    steps.emplace(Duration{}, 0);
    for (const auto& [at, slots] : steps) {
      trace.zones[zone].push_back({.at = at, .slots = slots});
    }
  }
  return trace;
}

void replay(const Trace& trace, Time start, Simulation& simulation) {
  for (const auto& [name, steps] : trace.zones) {
    const auto zone = std::make_shared<Zone>(simulation, name);
    zone->shrink(steps.front().slots, simulation.agenda.now());
    // No notice comes before the room that it takes away.
    Time earliest = start;
    for (std::size_t i = 1; i < steps.size(); ++i) {
      const Time at = start + steps[i].at;
      const Replicas slots = steps[i].slots;
      if (const Replicas gain = slots - steps[i - 1].slots; gain > 0) {
        simulation.agenda.at(at, [zone, gain] { zone->grow(gain); });
        earliest = at;
      } else if (gain < 0) {
        simulation.agenda.at(std::max(at - trace.notice, earliest), [zone, slots, at] { zone->shrink(slots, at); });
      }
    }
  }
}

}  // namespace ballast::sim
