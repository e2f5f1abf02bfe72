#include <fmt/core.h>

#include <boost/algorithm/string/join.hpp>
#include <boost/json/value.hpp>
#include <map>

#include "cmd/flags.h"
#include "cmd/plan/live.h"
#include "cmd/status/fleet_table.h"
#include "cmd/status/query.h"
#include "cmd/status/view.h"
#include "controller/live/clock.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

constexpr const char* kClearScreen = "\x1b[H\x1b[J";

void add_options(po::options_description& options) {
  auto add = options.add_options();
  add("wide", "with -A, show each Balancer's targets too");
  add("problems", "show only the Balancers that are short, covered or in need of a person");
  add("by", po::value<std::string>()->value_name("LABEL"), "sum the targets by a label, such as zone");
  add("watch,w", "follow changes until interrupted");
  add_query_options(options);
}

/// What the flags ask to be shown.
struct Layout {
  explicit Layout(const po::variables_map& flags)
      : format(output_format(flags)), problems_only(flags.contains("problems")), by(text_flag(flags, "by")) {
    const bool wide = is_wide(flags);
    lines = flags.contains("all-namespaces") && !flags.contains(kOperand) && !wide;
    if (!flags.contains("by")) {
      return;
    }
    if (const auto fault = api::Requirement{.key = by, .op = api::Operator::kExists}.fault()) {
      throw UsageError("--by takes a label's key, such as zone, and " + *fault);
    }
    if (wide) {
      throw UsageError("--by sums the targets and --wide lists them; give one of the two");
    }
  }

  bool shows(const Glance& glance) const { return !problems_only || is_problem(glance.standing); }

  Format format;
  bool problems_only;
  std::string by;
  bool lines = false;
};

std::string screen_of(const BalancerMap& balancers, const Layout& layout) {
  std::vector<Glance> fleet = fleet_of(balancers);
  const bool summed = !layout.by.empty();
  std::string text = !fleet.empty() && (layout.lines || layout.problems_only || summed) ? summary_of(fleet) + '\n' : "";
  std::erase_if(fleet, [&](const Glance& glance) { return !layout.shows(glance); });
  if (summed && layout.format != Format::kTable) {
    return render(to_json(sum_by(fleet, layout.by)), layout.format);
  }
  if (layout.format != Format::kTable) {
    // Programs get them by name.
    std::ranges::sort(fleet, {}, [](const Glance& glance) { return std::tie(glance.balancer->metadata.key); });
    boost::json::array list;
    for (const Glance& glance : fleet) {
      list.push_back(status_json(*glance.balancer));
    }
    return render(std::move(list), layout.format);
  }
  const bool coloured = takes_colour(stdout);
  if (!fleet.empty() && (summed || layout.lines)) {
    return text + '\n' +
           (summed ? sums_table(sum_by(fleet, layout.by), layout.by, coloured)
                   : fleet_table(fleet, live::wall_clock(), coloured));
  }
  for (const Glance& glance : fleet) {
    text += (text.empty() ? "" : "\n") + status_table(*glance.balancer, live::wall_clock(), coloured);
  }
  return text;
}

/// Upstream's CRD stores no counts by target, so the controller's own steps work them out from the pods.
void count_where_none_are_stored(BalancerMap& balancers, const kube::Config& config) {
  Inputs uncounted;
  for (const auto& [key, balancer] : balancers) {
    if (!balancer.status.observed_generation && !balancer.metadata.deleting && !api::has_errors(balancer.problems)) {
      uncounted.balancers.push_back({balancer});
    }
  }
  if (uncounted.balancers.empty()) {
    return;
  }
  try {
    for (Plan& plan : plan_live(uncounted, config)) {
      api::BalancerStatus& status = balancers.at(plan.key).status;
      status.missing = plan.missing;
      status.overflow = plan.unplaced;
      for (TargetPlan& target : plan.targets) {
        // Only the daemon knows for how long.
        target.status.short_since.reset();
        status.ready_replicas += target.status.worth.of(target.status.ready).count();
        status.targets.push_back(std::move(target.status));
      }
    }
  } catch (const std::runtime_error& error) {
    print_line(stderr, Text(std::string("warning: ") + error.what(), Colour::kYellow));
  }
}

void warn_if_unlabelled(const BalancerMap& balancers, const std::string& key) {
  const std::vector<Glance> fleet = fleet_of(balancers);
  if (const std::vector<LabelSum> sums = sum_by(fleet, key); sums.size() == 1 && !sums.front().value) {
    const std::string keys = boost::join(label_keys(fleet), ", ");
    print_line(stderr, Text(fmt::format("warning: no target has the label {}{}{}", api::quote(key),
                                        keys.empty() ? "" : "; they have ", keys),
                            Colour::kYellow));
  }
}

void print_once(BalancerMap balancers, const kube::Config& config, const Layout& layout) {
  count_where_none_are_stored(balancers, config);
  fmt::print("{}", screen_of(balancers, layout));
  if (!layout.by.empty()) {
    warn_if_unlabelled(balancers, layout.by);
  }
}

/// Follows Balancers: a terminal is redrawn, and anything else gets each one that has changed, or the new sums.
class Follower {
 public:
  Follower(const BalancerQuery& query, const Layout& layout)
      : balancers_(query.balancers()), leader_(query.leader()), layout_(layout) {}

  void update() {
    const Text warning(balancers_.is_failing() ? "This may be out of date: " + balancers_.feed().health().message
                                               : leader_.warning(live::wall_clock()),
                       Colour::kRed);
    const bool lost = warning.width() > 0;
    if (layout_.format == Format::kTable && is_terminal(stdout)) {
      if (is_news(screen_of(balancers_.all(), layout_) + (lost ? warning.render(takes_colour(stdout)) + '\n' : ""))) {
        fmt::print("{}{}", kClearScreen, screen_);
      }
    } else {
      if (layout_.by.empty()) {
        print_changes();
      } else if (is_news(screen_of(balancers_.all(), layout_))) {
        print(screen_);
      }
      if (!std::exchange(lost_, lost) && lost) {
        print_line(stderr, warning);
      }
    }
    std::fflush(stdout);
  }

 private:
  bool is_news(const std::string& screen) { return std::exchange(screen_, screen) != screen; }

  void print_changes() {
    std::erase_if(shown_, [&](const auto& entry) {
      const api::ObjectKey& key = entry.first;
      if (balancers_.all().contains(key)) {
        return false;
      }
      if (entry.second.in_view) {
        print({{"namespace", key.ns}, {"name", key.name}, {"deleted", true}},
              printable(key.to_string()) + " is deleted\n");
      }
      return true;
    });
    for (const auto& [key, balancer] : balancers_.all()) {
      Shown& shown = shown_[key];
      if (std::exchange(shown.version, balancer.metadata.resource_version) == balancer.metadata.resource_version) {
        continue;
      }
      const Glance glance = glance_at(balancer);
      // One whose problem has ended is shown once more, to say so.
      if (const bool was_in_view = std::exchange(shown.in_view, layout_.shows(glance));
          !was_in_view && !shown.in_view) {
        continue;
      }
      if (boost::json::value status = status_json(balancer); status != shown.status) {
        shown.status = std::move(status);
        print(shown.status,
              layout_.lines ? glance_line(glance) : status_table(balancer, live::wall_clock(), /*coloured=*/false));
      }
    }
  }

  void print(const boost::json::value& value, const std::string& table) const {
    print(layout_.format == Format::kTable ? table : render(value, layout_.format));
  }

  void print(const std::string& text) const {
    if (layout_.format == Format::kTable) {
      fmt::print("{} {}", api::format_time(live::wall_clock()), text);
      fmt::print("{}", layout_.lines && layout_.by.empty() ? "" : "\n");
    } else {
      fmt::print("{}{}", layout_.format == Format::kYaml ? "---\n" : "", text);
    }
  }

  struct Shown {
    std::string version;
    boost::json::value status;
    bool in_view = false;
  };

  const Watched<api::Balancer>& balancers_;
  const LeaderWatch& leader_;
  const Layout& layout_;
  std::map<api::ObjectKey, Shown> shown_;
  std::string screen_;
  bool lost_ = false;
};

void follow(BalancerQuery& query, const Layout& layout) {
  kube::Loop& loop = query.client().loop();
  bool interrupted = false;
  loop.on_termination([&] { interrupted = true; });
  Follower follower(query, layout);
  // Drawing at intervals merges bursts of changes, and keeps the ages current.
  do {
    follower.update();
  } while (!loop.run_until([&] { return interrupted; }, 200ms));
}

Exit run(const po::variables_map& flags) {
  const Layout layout(flags);
  BalancerQuery query(flags, /*may_appear=*/flags.contains("watch"));
  if (flags.contains("watch")) {
    follow(query, layout);
  } else {
    print_once(query.balancers().all(), query.client().config(), layout);
    std::fflush(stdout);
    query.warn_if_unattended();
  }
  return Exit::kDone;
}

}  // namespace

Command status_command() {
  return {.name = "status",
          .summary = "Show what is running where, what is stuck, and what a move is waiting for.",
          .examples =
              "  ballast status\n"
              "  ballast status web -n shop --watch\n"
              "  ballast status -A --problems\n"
              "  ballast status -A --by zone\n"
              "  ballast status -A -o json\n",
          .add_options = add_options,
          .run = run,
          .operand = "[NAME]"};
}

}  // namespace ballast::cmd
