#include <fmt/core.h>

#include <boost/json/value.hpp>

#include "cmd/evacuate/request.h"
#include "cmd/flags.h"
#include "cmd/history/timeline.h"
#include "cmd/report/page.h"
#include "cmd/status/query.h"
#include "cmd/term/text.h"
#include "controller/live/clock.h"

namespace ballast::cmd {
namespace {

void add_options(po::options_description& options) {
  auto add = options.add_options();
  add("since", po::value<std::string>()->value_name("WHEN"),
      "leave out what is older: an age such as 1h, or a time such as 2026-03-01T14:00:00Z");
  add("until", po::value<std::string>()->value_name("WHEN"), "leave out what is newer");
  add("wide", "give each Balancer its own lines, even where many did the same");
  add("report", po::value<std::string>()->value_name("FILE"), "write a page of charts to this HTML file");
  add_query_options(options);
}

api::Time time_flag(const po::variables_map& flags, const std::string& name, api::Time now, api::Time otherwise) {
  if (!flags.contains(name)) {
    return otherwise;
  }
  if (const std::optional<api::Time> time = api::parse_time(text_flag(flags, name))) {
    return *time;
  }
  try {
    return now - *duration_flag(flags, name);
  } catch (const UsageError& error) {
    throw UsageError(std::string(error.what()) + "; or give a time with its zone, such as " + api::format_time(now));
  }
}

Period period_in(const po::variables_map& flags) {
  const api::Time now = live::wall_clock();
  const Period period{.since = time_flag(flags, "since", now, Period().since),
                      .until = time_flag(flags, "until", now, Period().until)};
  if (period.until < period.since) {
    throw UsageError("--until must not be before --since");
  }
  return period;
}

/// Silence about a Balancer must not pass for an untroubled past.
void warn_of_the_unrecorded(const std::vector<const api::Balancer*>& balancers) {
  const auto is_unrecorded = [](const api::Balancer* balancer) { return balancer->status.history.empty(); };
  if (const auto first = std::ranges::find_if(balancers, is_unrecorded); first != balancers.end()) {
    print_line(stderr, Text(fmt::format("warning: no history is stored for {}, such as {}. It begins with the next "
                                        "change, if the controller and the CRD are of this version.",
                                        counted(std::ranges::count_if(balancers, is_unrecorded), "Balancer"),
                                        (*first)->metadata.key.to_string()),
                            Colour::kYellow));
  }
}

Exit run(const po::variables_map& flags) {
  const Format format = output_format(flags);
  const Period period = period_in(flags);
  if (text_flag(flags, "report") == "-") {
    throw UsageError("--report needs a file's name");
  }
  BalancerQuery query(flags, /*may_appear=*/false);
  std::vector<const api::Balancer*> balancers;
  for (const auto& [key, balancer] : query.balancers().all()) {
    balancers.push_back(&balancer);
  }
  warn_of_the_unrecorded(balancers);
  query.warn_if_unattended();

  const Timeline timeline = timeline_of(balancers, period, live::wall_clock());
  if (flags.contains("report")) {
    const std::string subject =
        balancers.size() == 1 ? balancers.front()->metadata.key.to_string() : counted(balancers.size(), "Balancer");
    write_report(text_flag(flags, "report"), to_html(timeline, "History of " + subject));
  }
  if (format != Format::kTable) {
    fmt::print("{}", render(to_json(timeline), format));
  } else if (!balancers.empty()) {
    fmt::print("{}", to_table(timeline, is_wide(flags), takes_colour(stdout)));
  }
  return Exit::kDone;
}

}  // namespace

Command history_command() {
  return {.name = "history",
          .summary = "Show what happened and when, and sum up each incident.",
          .examples =
              "  ballast history web -n shop\n"
              "  ballast history -A --since 1h\n"
              "  ballast history -A --since 2026-03-01T14:00:00Z --until 2026-03-01T16:00:00Z --report outage.html\n",
          .add_options = add_options,
          .run = run,
          .operand = "[NAME]"};
}

}  // namespace ballast::cmd
