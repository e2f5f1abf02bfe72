#include <fmt/format.h>

#include "api/problem.h"
#include "api/selector.h"
#include "cmd/command.h"
#include "cmd/flags.h"
#include "controller/live/daemon.h"
#include "controller/live/log.h"

namespace ballast::cmd {
namespace {

namespace log = live::log;

/// Upstream's manifest passes -v 4, which should not log every reconcile.
constexpr int kDebugVerbosity = 5;

auto* number(int fallback) { return po::value<int>()->default_value(fallback)->value_name("N"); }
auto* text(const char* fallback, const char* name) {
  return po::value<std::string>()->default_value(fallback)->value_name(name);
}
auto* on_or_off() { return po::value<bool>()->default_value(false, "")->implicit_value(true, "")->value_name("BOOL"); }

void add_options(po::options_description& options) {
  add_cluster_options(options);
  add_leaving_taint_option(options);
  auto add = options.add_options();
  add("namespace,n", po::value<std::string>()->value_name("NAME"), "serve only this namespace");
  add("selector,l", po::value<std::string>()->value_name("LABELS"), "serve only the Balancers with these labels");
  add("dry-run", on_or_off(), "log the scale writes and write nothing");
  add("leader-elect", on_or_off(), "act only while holding a Lease");
  add("leader-elect-resource-name", text("ballast", "NAME"),
      "the Lease's name; each part of a split cluster needs its own");
  add("leader-elect-resource-namespace", po::value<std::string>()->value_name("NAME"),
      "the Lease's namespace; by default the pod's own, else kube-system");
  add("metrics-bind-address", text(":8080", "ADDRESS"), "where to serve /metrics, /healthz and /readyz; 0 is off");
  add("concurrency", number(8), "how many Balancers may have scale writes in flight");
  add("reprocess-period-sec", number(15), "how often to poll the scale of a kind that cannot be watched");
  add("watch-timeout-sec", number(300), "renew each watch after between this and twice this");
  add("log-level", text("info", "LEVEL"), "debug, info, warning or error");
  add("log-format", text("text", "FORMAT"), "text or json");
  add("v", number(0), "5 or more is the same as --log-level debug");
}

int positive(const po::variables_map& flags, const std::string& name, int most) {
  const int value = flags[name].as<int>();
  if (value < 1 || value > most) {
    throw UsageError(fmt::format("--{} must be from 1 to {}, not {}", name, most, value));
  }
  return value;
}

template <typename Enum>
Enum choice(const po::variables_map& flags, const std::string& name, std::initializer_list<std::string_view> values) {
  const std::string value = text_flag(flags, name);
  const auto* found = std::ranges::find(values, value);
  if (found == values.end()) {
    throw UsageError(fmt::format("--{} must be one of {}, not {}", name, fmt::join(values, ", "), api::quote(value)));
  }
  return static_cast<Enum>(found - values.begin());
}

std::string object_name(const po::variables_map& flags, const std::string& name) {
  std::string value = text_flag(flags, name);
  if (!value.empty() && !api::is_dns_subdomain(value)) {
    throw UsageError(fmt::format("--{} must be a Kubernetes name, not {}", name, api::quote(value)));
  }
  return value;
}

Exit run(const po::variables_map& flags) {
  constexpr int kDay = 86'400;
  const auto level = choice<log::Level>(flags, "log-level", {"debug", "info", "warning", "error"});
  log::configure(flags["v"].as<int>() >= kDebugVerbosity ? log::Level::kDebug : level,
                 choice<log::Format>(flags, "log-format", {"text", "json"}));
  live::DaemonOptions options{.version = std::string(version()),
                              .ns = object_name(flags, "namespace"),
                              .selector = selector_flag(flags),
                              .concurrency = static_cast<std::size_t>(positive(flags, "concurrency", 256)),
                              .poll_period = std::chrono::seconds(positive(flags, "reprocess-period-sec", kDay)),
                              .watch_timeout = std::chrono::seconds(positive(flags, "watch-timeout-sec", kDay)),
                              .dry_run = flags["dry-run"].as<bool>(),
                              .leaving_taints = leaving_taints(flags)};
  if (const std::string address = text_flag(flags, "metrics-bind-address"); address != "0") {
    options.metrics_address = address;
  }
  // A dry run that held the Lease would keep the real controller from acting.
  if (flags["leader-elect"].as<bool>() && !options.dry_run) {
    options.lease = {.ns = object_name(flags, "leader-elect-resource-namespace"),
                     .name = object_name(flags, "leader-elect-resource-name")};
  }
  try {
    options.cluster = cluster_config(flags);
    live::run_daemon(options);
    return Exit::kDone;
  } catch (const std::exception& error) {
    log::error(error.what());
    return Exit::kFailed;
  }
}

}  // namespace

Command run_command() {
  return {.name = "run",
          .summary = "Run the controller.",
          .examples =
              "  ballast run --leader-elect\n"
              "  ballast run --context staging --namespace shop --dry-run\n",
          .add_options = add_options,
          .run = run};
}

}  // namespace ballast::cmd
