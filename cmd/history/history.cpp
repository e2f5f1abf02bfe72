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
  add("since", po::value<std::string>()->value_name("DURATION"), "leave out what is older than this, such as 1h");
  add("report", po::value<std::string>()->value_name("FILE"), "write a page of charts to this HTML file");
  add_query_options(options);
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
  const std::optional<api::Duration> period = duration_flag(flags, "since");
  const BalancerQuery query(flags, /*may_appear=*/false);
  std::vector<const api::Balancer*> balancers;
  for (const auto& [key, balancer] : query.balancers().all()) {
    balancers.push_back(&balancer);
  }
  warn_of_the_unrecorded(balancers);

  const api::Time now = live::wall_clock();
  const Timeline timeline = timeline_of(balancers, period ? now - *period : api::Time::min(), now);
  if (flags.contains("report")) {
    const std::string subject =
        balancers.size() == 1 ? balancers.front()->metadata.key.to_string() : counted(balancers.size(), "Balancer");
    write_report(text_flag(flags, "report"), to_html(timeline, "History of " + subject));
  }
  if (format != Format::kTable) {
    fmt::print("{}", render(to_json(timeline), format));
  } else if (!balancers.empty()) {
    fmt::print("{}", to_table(timeline, takes_colour(stdout)));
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
              "  ballast history -A --since 6h --report outage.html\n",
          .add_options = add_options,
          .run = run,
          .operand = "[NAME]"};
}

}  // namespace ballast::cmd
