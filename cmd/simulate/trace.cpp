#include "cmd/simulate/trace.h"

#include <fmt/core.h>

#include "api/file.h"
#include "cmd/simulate/scenario.h"

namespace ballast::cmd {
namespace {

/// A target that the trace misses would never run out, and make any result look good.
void check_names(const api::Field& file, const sim::Trace& trace, const std::vector<std::string>& targets) {
  const auto is_traced = [&](const std::string& name) { return trace.zones.contains(name); };
  const auto severity = std::ranges::any_of(targets, is_traced) ? api::Severity::kWarning : api::Severity::kError;
  const std::vector<std::string_view> names(targets.begin(), targets.end());
  for (const auto& [zone, steps] : trace.zones) {
    if (std::ranges::count(targets, zone) == 0) {
      return file.report("no target is named after its zone " + api::quote(zone) + api::suggest(zone, names), severity);
    }
  }
}

}  // namespace

std::vector<sim::HostGroup> read_trace(const api::Field& field, const std::filesystem::path& folder,
                                       const std::vector<std::string>* targets, api::Duration start_delay,
                                       sim::Trace& trace) {
  if (!field.is_object_of({"file", "notice", "startDelay"})) {
    return {};
  }
  const api::Field file = field.required("file");
  const std::optional<std::string> name = file.text();
  if (!name) {
    return {};
  }
  const std::string path = (folder / *name).string();
  try {
    trace = sim::parse_trace(api::read_file(path));
  } catch (const sim::TraceError& error) {
    file.report(fmt::format("{}:{}: {}", path, error.line, error.what()));
    return {};
  } catch (const std::runtime_error& error) {
    file.report(error.what());
    return {};
  }
  trace.notice = read_duration(field["notice"]).value_or(api::Duration{});
  if (targets != nullptr) {
    check_names(file, trace, *targets);
  }
  std::vector<sim::HostGroup> groups = trace.hosts(read_duration(field["startDelay"]).value_or(start_delay));
  std::size_t hosts = 0;
  for (const sim::HostGroup& group : groups) {
    hosts += group.count;
  }
  if (hosts > kMaxSimulatedHosts || groups.size() > kMaxHostGroups) {
    file.report(fmt::format("has {} slots in {} zones; the limits are {} and {}", hosts, groups.size(),
                            kMaxSimulatedHosts, kMaxHostGroups));
    return {};
  }
  return groups;
}

}  // namespace ballast::cmd
