#include "cmd/evacuate/request.h"

#include <algorithm>
#include <boost/json/value.hpp>
#include <cctype>

#include "api/manifest/evacuation_json.h"
#include "cmd/flags.h"
#include "cmd/simulate/scenario.h"

namespace ballast::cmd {
namespace {

constexpr std::size_t kLongestName = 63;

/// Only values: a slip such as a key alone would match every zone.
api::Selector targets_in(const std::string& text) {
  const std::string expected = "name the targets by a label, as in topology.kubernetes.io/zone=zone-a";
  api::Selector selector;
  try {
    selector = api::parse_selector(text);
  } catch (const std::invalid_argument& error) {
    throw UsageError(expected + ": " + error.what());
  }
  const auto names_values = [](const api::Requirement& test) {
    return test.lists_values() && std::ranges::count(test.values, "") == 0;
  };
  if (selector.requirements.empty() || !std::ranges::all_of(selector.requirements, names_values)) {
    throw UsageError(text.empty() ? expected : expected + ", not " + api::quote(text));
  }
  return selector;
}

api::Selector balancers_in(const po::variables_map& flags) {
  api::Selector selector = api::parse_selector(selector_flag(flags));
  if (flags.contains("selector") && selector.requirements.empty()) {
    throw UsageError("--selector must not be empty; leave it out to mean every Balancer");
  }
  if (std::ranges::any_of(selector.requirements,
                          [](const auto& test) { return test.op >= api::Operator::kGreaterThan; })) {
    throw UsageError("--selector cannot compare numbers in an Evacuation");
  }
  return selector;
}

/// The same for the same command, so that running it twice makes one Evacuation.
std::string name_for(const api::EvacuationSpec& spec) {
  std::vector<std::string> words;
  for (const api::Selector* selector : {&spec.targets, &spec.balancers}) {
    for (const api::Requirement& test : selector->requirements) {
      words.insert(words.end(), test.values.begin(), test.values.end());
    }
  }
  words.insert(words.end(), spec.namespaces.begin(), spec.namespaces.end());
  std::string name;
  for (const std::string& word : words) {
    for (const unsigned char letter : word + '-') {
      name += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '-';
    }
  }
  return name.substr(0, name.find_last_not_of('-', kLongestName - 1) + 1);
}

}  // namespace

std::optional<api::Duration> duration_flag(const po::variables_map& flags, const std::string& name) {
  if (!flags.contains(name)) {
    return std::nullopt;
  }
  api::Problems problems;
  const boost::json::value text(text_flag(flags, name));
  const std::optional<api::Duration> duration = read_period(api::Field(text, problems));
  if (!duration) {
    throw UsageError("--" + name + " " + problems.front().message);
  }
  return duration;
}

std::string name_flag(const po::variables_map& flags, const std::string& flag) {
  std::string name = text_flag(flags, flag);
  if (!api::is_dns_subdomain(name)) {
    throw UsageError("--" + flag + " needs a name of lower-case letters, digits, dashes and dots, not " +
                     api::quote(name));
  }
  return name;
}

api::Evacuation evacuation_in(const po::variables_map& flags, api::Time now) {
  api::EvacuationSpec spec{.targets = targets_in(text_flag(flags, kOperand)),
                           .namespaces = list_flag(flags, "namespace"),
                           .balancers = balancers_in(flags),
                           .reason = text_flag(flags, "reason")};
  if (const std::optional<api::Duration> lasts = duration_flag(flags, "for")) {
    spec.expires = std::chrono::ceil<std::chrono::seconds>(now + *lasts);
  }
  const std::string name = flags.contains("name") ? name_flag(flags, "name") : name_for(spec);
  // As it will be read back, and with the checks that a manifest gets.
  api::Evacuation evacuation = api::read_evacuation(api::write_evacuation(name, spec));
  if (api::has_errors(evacuation.problems)) {
    throw UsageError(api::describe(evacuation.problems, api::Severity::kError));
  }
  return evacuation;
}

}  // namespace ballast::cmd
