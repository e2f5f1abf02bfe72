#include <fmt/core.h>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "api/manifest/evacuation_json.h"
#include "cmd/evacuate/request.h"
#include "cmd/plan/live.h"
#include "cmd/term/text.h"
#include "controller/live/clock.h"
#include "controller/live/evacuation_mirror.h"
#include "controller/status/conditions.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
namespace reason = api::evacuation_reason;

/// How long it looks for the controller's first word, when it is not to wait for the last.
constexpr api::Duration kFirstWord = 5s;
constexpr api::Duration kLongestWait = 15min;
constexpr api::Duration kPollPeriod = 250ms;

void add_options(po::options_description& options) {
  const auto text = [](const char* name) { return po::value<std::string>()->value_name(name); };
  auto add = options.add_options();
  add("name", text("NAME"), "what to call the Evacuation; by default the label's value");
  add("for", text("DURATION"), "end it after this long, such as 4h");
  add("reason", text("TEXT"), "why, for whoever finds it");
  add("namespace,n", po::value<std::vector<std::string>>()->value_name("NAME"),
      "evacuate only in this namespace; may be repeated. By default all, whatever the context's is");
  add("selector,l", text("LABELS"), "evacuate only the Balancers with these labels");
  add("dry-run", "show what would move, and change nothing");
  add("wait", "wait until every matching target is empty");
  add("timeout", text("DURATION"), "how long --wait waits; by default 15m");
  add("undo", text("NAME"), "end this Evacuation, so that the replicas return");
  add_cluster_options(options);
}

std::string path_of(const std::string& name) { return live::evacuation_resource().path({}, name); }

api::Evacuation evacuation_from(const kube::Response& response) {
  if (!response.ok()) {
    throw std::runtime_error(kube::explain(response));
  }
  return live::decode_evacuation({.bytes = response.body});
}

/// The same command again may change the reason or the expiry, and starts one that has expired anew.
api::Evacuation renew(kube::Client& client, const api::Evacuation& wanted) {
  const std::string& name = wanted.metadata.key.name;
  const api::Evacuation stored = evacuation_from(client.fetch({.path = path_of(name)}));
  api::EvacuationSpec spec = stored.spec;
  if (spec.targets.to_string() != wanted.spec.targets.to_string() || spec.namespaces != wanted.spec.namespaces ||
      spec.balancers.to_string() != wanted.spec.balancers.to_string()) {
    throw std::runtime_error(
        fmt::format("Evacuation {} exists, for other targets or Balancers ({}); choose another --name", name,
                    spec.targets.to_string()));
  }
  boost::json::object changes;
  if (!wanted.spec.reason.empty()) {
    changes["reason"] = wanted.spec.reason;
  }
  if (wanted.spec.expires) {
    changes["expires"] = api::format_time(*wanted.spec.expires);
  } else if (!policy::is_in_force(spec, live::wall_clock())) {
    changes["expires"] = nullptr;
  }
  const boost::json::object patch{{"metadata", boost::json::object{{"uid", stored.metadata.uid}}}, {"spec", changes}};
  return evacuation_from(client.fetch({.verb = kube::Verb::kPatch,
                                       .path = path_of(name),
                                       .body = boost::json::serialize(patch),
                                       .content_type = kube::kMergePatch}));
}

struct Begun {
  api::Evacuation evacuation;
  /// Whether this command made it.
  bool is_new = false;
};

Begun begin(kube::Client& client, const api::Evacuation& wanted) {
  const std::string& name = wanted.metadata.key.name;
  const kube::Response response =
      client.fetch({.verb = kube::Verb::kPost,
                    .path = path_of({}),
                    .body = boost::json::serialize(api::write_evacuation(name, wanted.spec))});
  if (response.failure == kube::Failure::kNotFound) {
    throw std::runtime_error("the cluster has no CRD for Evacuations; install it with `kubectl apply -f deploy/crds`");
  }
  const bool exists = response.failure == kube::Failure::kConflict;
  api::Evacuation stored = exists ? renew(client, wanted) : evacuation_from(response);
  const std::string until = stored.spec.expires ? ", until " + api::format_time(*stored.spec.expires) : "";
  print_line(stdout, fmt::format("Evacuation {} {}{}. To end it: ballast evacuate --undo {}", name,
                                 exists ? "is in force" : "has begun", until, name));
  return {std::move(stored), !exists};
}

/// Deletes one that has matched nothing. It is a slip, whose name the corrected command will need.
std::string withdraw(kube::Client& client, const api::Evacuation& evacuation) {
  const boost::json::object options{
      {"preconditions", boost::json::object{{"uid", evacuation.metadata.uid},
                                            {"resourceVersion", evacuation.metadata.resource_version}}}};
  const kube::Response response = client.fetch({.verb = kube::Verb::kDelete,
                                                .path = path_of(evacuation.metadata.key.name),
                                                .body = boost::json::serialize(options)});
  return std::string(response.ok() ? ", so the Evacuation is deleted again" : "") +
         ". A key needs its prefix, as in topology.kubernetes.io/zone";
}

void print_blocked(const api::EvacuationStatus& status) {
  if (status.blocked.empty()) {
    return;
  }
  Table table({"BALANCER", "TARGET", "REPLICAS", "REASON", "MESSAGE"});
  for (const api::BlockedTarget& one : status.blocked) {
    table.add({one.balancer, one.target, one.replicas, Text(one.reason, Colour::kRed), one.message});
  }
  fmt::print("{}", table.render(takes_colour(stdout), "  "));
}

/// Prints each new word of the controller's until the first, or with `to_the_end` until the last.
Exit follow(kube::Client& client, Begun begun, bool to_the_end, api::Duration patience) {
  api::Evacuation& evacuation = begun.evacuation;
  const std::string name = evacuation.metadata.key.name;
  std::string told;
  for (const api::Time deadline = live::monotonic_clock() + patience; live::monotonic_clock() < deadline;) {
    const api::Condition* ready = api::find_condition(evacuation.status.conditions, controller::condition::kReady);
    if (ready != nullptr && ready->observed_generation == evacuation.metadata.generation) {
      if (ready->reason != reason::kMoving && ready->reason != reason::kBlocked && !ready->status) {
        const bool is_slip = begun.is_new && told.empty() && ready->reason == reason::kNoMatch;
        throw std::runtime_error(ready->reason + ": " + ready->message + (is_slip ? withdraw(client, evacuation) : ""));
      }
      if (std::exchange(told, ready->message) != ready->message) {
        print_line(stdout, Text(ready->reason, ready->status ? Colour::kGreen : Colour::kYellow) + ": " + told);
        std::fflush(stdout);
      }
      if (ready->status || !to_the_end) {
        print_blocked(evacuation.status);
        return Exit::kDone;
      }
    }
    client.loop().run_until([] { return false; }, kPollPeriod);
    const kube::Response response = client.fetch({.path = path_of(name)});
    if (response.failure == kube::Failure::kNotFound) {
      throw std::runtime_error("Evacuation " + name + " has been deleted");
    }
    // The trouble that led to an evacuation may reach the API server too.
    if (response.ok() || response.failure == kube::Failure::kForbidden) {
      evacuation = evacuation_from(response);
    }
  }
  print_blocked(evacuation.status);
  const std::string silence =
      "no controller has reported on it. Is `ballast run` running, for every namespace that it covers?";
  if (to_the_end) {
    throw std::runtime_error("Evacuation " + name + " stays in force, but " +
                             (told.empty() ? silence : "has not finished in time"));
  }
  print_line(stderr, Text("warning: " + silence, Colour::kYellow));
  return Exit::kDone;
}

Exit undo(const po::variables_map& flags) {
  for (const std::string other : {"name", "for", "reason", "namespace", "selector", "dry-run", "wait", "timeout"}) {
    if (flags.contains(other)) {
      throw UsageError("--undo cannot go with --" + other);
    }
  }
  if (flags.contains(kOperand)) {
    throw UsageError("--undo takes the Evacuation's name, and no label");
  }
  const std::string name = name_flag(flags, "undo");
  kube::Loop loop;
  kube::Client client(loop, cluster_config(flags));
  const kube::Response response = client.fetch({.verb = kube::Verb::kDelete, .path = path_of(name)});
  if (response.failure == kube::Failure::kNotFound) {
    throw std::runtime_error("no Evacuation " + api::quote(name) + " was found; `kubectl get evacuations` lists them");
  }
  if (!response.ok()) {
    throw std::runtime_error(kube::explain(response));
  }
  print_line(stdout, "Evacuation " + name + " has ended. Replicas return, making before breaking.");
  return Exit::kDone;
}

Exit run(const po::variables_map& flags) {
  if (flags.contains("undo")) {
    return undo(flags);
  }
  const api::Evacuation wanted = evacuation_in(flags, live::wall_clock());
  const bool waits = flags.contains("wait");
  const std::optional<api::Duration> timeout = duration_flag(flags, "timeout");
  if (waits ? flags.contains("dry-run") : timeout.has_value()) {
    throw UsageError(waits ? "--dry-run changes nothing, so it cannot go with --wait" : "--timeout needs --wait");
  }
  if (flags.contains("dry-run")) {
    const std::vector<Plan> plans = plan_live({.evacuations = {{wanted}}}, cluster_config(flags));
    print_tables(plans);
    return plans.empty() ? Exit::kFailed : Exit::kDone;
  }
  kube::Loop loop;
  kube::Client client(loop, cluster_config(flags));
  return follow(client, begin(client, wanted), waits, waits ? timeout.value_or(kLongestWait) : kFirstWord);
}

}  // namespace

Command evacuate_command() {
  return {
      .name = "evacuate",
      .summary = "Move every service out of a zone, or off any label, until it is undone.",
      .examples =
          "  ballast evacuate topology.kubernetes.io/zone=zone-a --dry-run\n"
          "  ballast evacuate topology.kubernetes.io/zone=zone-a --name inc-42 --reason 'packet loss' --for 4h --wait\n"
          "  ballast evacuate --undo inc-42\n",
      .add_options = add_options,
      .run = run,
      .operand = "KEY=VALUE"};
}

}  // namespace ballast::cmd
