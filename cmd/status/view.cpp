#include "cmd/status/view.h"

#include <fmt/core.h>

#include <array>
#include <boost/json/value.hpp>

#include "api/manifest/balancer_json.h"
#include "cmd/term/text.h"
#include "controller/status/conditions.h"
#include "controller/status/explain.h"
#include "policy/history/trouble.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
namespace condition = controller::condition;

constexpr BarPart kReady{.glyph = "█", .colour = Colour::kGreen};
constexpr BarPart kStarting{.glyph = "▒", .colour = Colour::kYellow};
constexpr BarPart kStuck{.glyph = "×", .colour = Colour::kRed};

/// What the spec says of a target that would otherwise look forgotten.
std::string role_of(const api::BalancerSpec& spec, api::TargetStatus status) {
  const auto target = std::ranges::find(spec.targets, status.name, &api::Target::name);
  if (target == spec.targets.end()) {
    return {};
  }
  // An older CRD does not store it.
  status.drained = target->drain;
  const std::string emptying = emptying_of(status);
  const std::string role = emptying.empty() && target->standby ? "standby" : emptying;
  return target->worth == api::Worth()
             ? role
             : fmt::format("{} units each{}{}", target->worth.units, role.empty() ? "" : "; ", role);
}

}  // namespace

std::string age(api::Duration duration) {
  for (const auto& [unit, letter] : {std::pair<api::Duration, char>{24h, 'd'}, {1h, 'h'}, {1min, 'm'}}) {
    if (duration >= 2 * unit) {
      return fmt::format("{}{}", duration / unit, letter);
    }
  }
  return fmt::format("{}s", std::max<std::int64_t>(duration / 1s, 0));
}

Text pods_bar(const PodCounts& pods, api::Replicas full, std::int64_t width) {
  std::array parts{kReady, kStarting, kStuck};
  parts[0].count = pods.ready;
  parts[1].count = pods.starting;
  parts[2].count = pods.stuck;
  return bar(parts, full, width);
}

std::string emptying_of(const api::TargetStatus& target) {
  if (target.drained) {
    return target.size() > 0 ? "draining" : "drained";
  }
  if (!target.evacuation.empty()) {
    return (target.size() > 0 ? "being evacuated by " : "evacuated by ") + target.evacuation;
  }
  return {};
}

bool is_recovering(const api::TargetStatus& target) {
  return target.short_since && target.stuck == 0 && target.ready > target.capacity.value_or(0);
}

Text remark_on(const api::BalancerSpec& spec, const api::TargetStatus& target, api::Time now) {
  std::string cause = target.cause;
  const bool recovering = is_recovering(target);
  if (recovering && target.short_by > 0) {
    cause = fmt::format("recovering from being {} short{}{}", target.short_by, cause.empty() ? "" : ": ", cause);
  } else if (target.short_since && (target.short_by == 0 || !policy::is_in_trouble(target))) {
    cause = fmt::format("counted on for {}{}{}", target.capacity.value_or(0), cause.empty() ? "" : ": ", cause);
  } else if (target.short_since) {
    cause = fmt::format("{} short for {}{}{}", target.short_by, age(now - *target.short_since),
                        cause.empty() ? "" : ": ", cause);
  }
  if (!target.obstacle.empty() && target.obstacle != target.cause) {
    cause += (cause.empty() ? "" : "; ") + target.obstacle;
  }
  if (!target.message.empty()) {
    cause += (cause.empty() ? "" : ": ") + target.message;
  }
  std::string duty = role_of(spec, target);
  if (target.failing > 0) {
    duty += fmt::format("{}{} failing", duty.empty() ? "" : "; ", target.failing);
  }
  for (const auto& [count, kind] : {std::pair{target.leaving, "leaving"}, {target.lost, "lost"}}) {
    if (count > 0) {
      duty += fmt::format("{}{} on {} nodes", duty.empty() ? "" : "; ", count, kind);
    }
  }
  if (target.substitutes > 0) {
    duty += (duty.empty() ? "" : "; ") + counted(target.substitutes, "substitute");
  }
  return Text(duty, Colour::kCyan) + (duty.empty() || cause.empty() ? "" : "; ") +
         Text(cause, recovering ? Colour::kYellow : Colour::kRed);
}

namespace {

/// Such as `1f0c2a9e Updating`; empty for a target that is in no release.
Text version_of(const api::ReleaseStatus& release, const std::string& name) {
  const auto copy = std::ranges::find(release.copies, name, &api::ReleaseTarget::name);
  const bool is_original = release.original && release.original->name == name;
  if (copy == release.copies.end() && !is_original) {
    return {};
  }
  const api::ReleaseTarget& target = is_original ? *release.original : *copy;
  const Text version(target.version.substr(0, target.version.find('-')));
  return target.state == "Current" ? version
                                   : version + (target.version.empty() ? "" : " ") +
                                         Text(target.state, target.state == "Halted" ? Colour::kRed : Colour::kYellow);
}

Table targets_table(const api::BalancerSpec& spec, const api::BalancerStatus& status, api::Time now) {
  api::Replicas largest = 0;
  for (const api::TargetStatus& target : status.targets) {
    largest = std::max(largest, target.size());
  }
  const auto count = [](api::Replicas number, const BarPart& part) {
    return Text(number, number > 0 ? part.colour : Colour::kDim);
  };
  std::vector<std::string_view> headings{"TARGET",     "WORKLOAD", "DESIRED", "READY █",
                                         "STARTING ▒", "STUCK ×",  "PODS",    "NOTE"};
  if (status.release) {
    headings.insert(headings.end() - 1, "VERSION");
  }
  Table table(headings);
  for (const api::TargetStatus& target : status.targets) {
    const Text group(target.group.empty() ? "" : " (" + target.group.substr(target.group.find('=') + 1) + ")",
                     Colour::kDim);
    std::vector<Text> row{Text(target.name) + group,
                          target.workload,
                          target.desired,
                          count(target.ready, kReady),
                          count(target.starting, kStarting),
                          count(target.stuck, kStuck),
                          pods_bar(PodCounts(target), largest),
                          remark_on(spec, target, now)};
    if (status.release) {
      row.insert(row.end() - 1, version_of(*status.release, target.name));
    }
    table.add(std::move(row));
  }
  return table;
}

Text heading_of(const api::Balancer& balancer) {
  const api::BalancerStatus& status = balancer.status;
  const std::string wanted = balancer.spec.replicas ? std::to_string(*balancer.spec.replicas) : "?";
  const std::string_view noun = controller::measure_of(balancer.spec);
  Text heading = Text(balancer.metadata.key.to_string(), Colour::kBold) + ": " +
                 (status.targets.empty() ? fmt::format("{} of {} {} exist", status.replicas, wanted, noun)
                                         : fmt::format("{} of {} {} Ready", status.ready_replicas, wanted, noun));
  if (const api::Condition* ready = api::find_condition(status.conditions, condition::kReady)) {
    const bool stalled = api::find_condition(status.conditions, condition::kStalled) != nullptr;
    const Colour unready = stalled ? Colour::kRed : Colour::kYellow;
    heading += ", " + Text(ready->reason, ready->status ? Colour::kGreen : unready);
  }
  return heading;
}

/// The conditions that report trouble, each message once.
std::vector<Text> troubles_of(const api::BalancerStatus& status, api::Time now) {
  std::vector<Text> lines;
  std::vector<std::string_view> told;
  for (const api::Condition& entry : status.conditions) {
    const bool good_when_true = entry.type == condition::kReady || entry.type == condition::kBalancing;
    if (entry.status != good_when_true && std::ranges::find(told, entry.message) == told.end()) {
      told.emplace_back(entry.message);
      const std::string& word = entry.type == condition::kFallback ? entry.type : entry.reason;
      lines.push_back(Text(word, Colour::kYellow) +
                      fmt::format(" ({}): {}", age(now - entry.last_transition), entry.message));
    }
  }
  return lines;
}

}  // namespace

std::string caveat_of(const api::Balancer& balancer) {
  const api::BalancerStatus& status = balancer.status;
  if (status.conditions.empty()) {
    return "No controller has reported on it. Is `ballast run` running, and watching this namespace?";
  }
  if (!status.observed_generation) {
    return status.targets.empty() ? "The installed CRD is upstream's, which stores no counts by target." : "";
  }
  if (*status.observed_generation != balancer.metadata.generation) {
    return "The controller has yet to see the latest edit, so this describes an earlier spec.";
  }
  return status.targets.empty() || policy::is_counted(status) ? ""
                                                              : "Its pods were last counted before the spec went bad.";
}

std::vector<Text> notes_on(const api::Balancer& balancer, api::Time now) {
  std::vector<Text> lines = troubles_of(balancer.status, now);
  if (balancer.status.missing > 0) {
    lines.emplace_back(fmt::format("The targets' minimums add {} to spec.replicas.", balancer.status.missing));
  }
  if (const std::string caveat = caveat_of(balancer); !caveat.empty()) {
    lines.emplace_back(caveat, Colour::kYellow);
  }
  return lines;
}

std::string status_table(const api::Balancer& balancer, api::Time now, bool coloured) {
  const api::BalancerStatus& status = balancer.status;
  std::string text = heading_of(balancer).render(coloured) + '\n';
  if (!status.targets.empty()) {
    text += targets_table(balancer.spec, status, now).render(coloured, "  ");
  }
  for (const Text& line : notes_on(balancer, now)) {
    text += "  " + line.render(coloured) + '\n';
  }
  return text;
}

boost::json::value status_json(const api::Balancer& balancer) {
  boost::json::object object{{"namespace", balancer.metadata.key.ns},
                             {"name", balancer.metadata.key.name},
                             {"generation", balancer.metadata.generation},
                             {"desired", nullptr}};
  if (balancer.spec.replicas) {
    object["desired"] = *balancer.spec.replicas;
  }
  // With no generation, `write_status` keeps to the fields of upstream's CRD.
  api::BalancerStatus status = balancer.status;
  if (!status.observed_generation && !status.targets.empty()) {
    status.observed_generation = balancer.metadata.generation;
  }
  for (const auto& member : api::write_status(status)) {
    object[member.key()] = member.value();
  }
  return object;
}

}  // namespace ballast::cmd
