#include "cmd/copies/session.h"

#include <fmt/core.h>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "api/manifest/field.h"
#include "api/manifest/labels_json.h"
#include "cmd/evacuate/request.h"
#include "cmd/flags.h"
#include "cmd/term/text.h"
#include "controller/kube/watcher.h"
#include "controller/live/copies/api_copier.h"
#include "controller/live/decode/deployment.h"
#include "controller/status/conditions.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;
using kube::Failure;

constexpr std::chrono::milliseconds kPollPeriod{250};
/// Managed fields nest deeper than the parser's default allows.
constexpr std::size_t kMaxDepth = 200;

/// A failure that the next try may not meet.
class Setback : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

void check(const kube::Response& response) {
  if (response.ok()) {
    return;
  }
  constexpr std::array kPassing{Failure::kUnreachable, Failure::kTimeout,   Failure::kDisconnected,
                                Failure::kConflict,    Failure::kThrottled, Failure::kServerError};
  if (std::ranges::find(kPassing, response.failure) != kPassing.end()) {
    throw Setback(kube::explain(response));
  }
  throw std::runtime_error(kube::explain(response));
}

json::value parse(std::string_view text) { return json::parse(text, {}, {.max_depth = kMaxDepth}); }

}  // namespace

void add_session_options(po::options_description& options) {
  auto add = options.add_options();
  add("namespace,n", po::value<std::string>()->value_name("NAME"), "the namespace, if not the context's");
  add("timeout", po::value<std::string>()->value_name("DURATION"), "give up waiting after this long, such as 10m");
  add_cluster_options(options);
}

std::string name_operand(const po::variables_map& flags, std::initializer_list<std::string_view> kinds) {
  const std::string operand = text_flag(flags, kOperand);
  const std::size_t slash = operand.find('/');
  std::string name = operand.substr(slash + 1);
  const bool of_kind = slash == std::string::npos || std::ranges::find(kinds, operand.substr(0, slash)) != kinds.end();
  if (!of_kind || !api::is_dns_subdomain(name)) {
    throw UsageError(fmt::format("name a {0}, as NAME or {0}/NAME{1}", *kinds.begin(),
                                 operand.empty() ? "" : ", not " + api::quote(operand)));
  }
  return name;
}

Session::Session(const po::variables_map& flags)
    : timeout_(duration_flag(flags, "timeout")),
      client_(loop_, cluster_config(flags)),
      ns_(namespace_choice(flags, client_.config().context_namespace).name) {}

std::optional<std::string> Session::try_fetch(kube::Request request) {
  kube::Response response = client_.fetch(std::move(request));
  if (response.failure == Failure::kNotFound) {
    return std::nullopt;
  }
  check(response);
  return std::move(response.body);
}

std::string Session::fetch(kube::Request request) {
  kube::Response response = client_.fetch(std::move(request));
  check(response);
  return std::move(response.body);
}

json::value Session::get(const kube::Resource& resource, const std::string& name) {
  if (const std::optional<std::string> body = try_fetch({.path = resource.path(ns_, name)})) {
    return parse(*body);
  }
  throw std::runtime_error(
      fmt::format("namespace {} has no {} named {}", api::quote(ns_), resource.plural, api::quote(name)));
}

json::array Session::list(const kube::Resource& resource, const std::string& selector) {
  json::array items;
  check(kube::list_once(client_, {.path = resource.path(ns_), .label_selector = selector},
                        [&](kube::RawObject object) { items.push_back(parse(object.bytes)); }));
  return items;
}

std::optional<policy::Deployment> Session::skim_deployment(const std::string& name) {
  const std::optional<std::string> body =
      try_fetch({.path = live::deployment_resource().path(ns_, name), .accept = kube::kProtobufOrJson});
  return body ? std::optional(live::skim_deployment(kube::unwrap_envelope(*body))) : std::nullopt;
}

std::vector<api::Labels> Session::node_labels() {
  std::vector<api::Labels> nodes;
  const kube::Response response = kube::list_once(
      client_, {.path = kube::Resource{.version = "v1", .plural = "nodes"}.path()}, [&](kube::RawObject node) {
        api::Problems ignored;
        const json::value metadata = parse(kube::json_member(node.bytes, "metadata").value_or("{}"));
        nodes.push_back(api::read_labels(api::Field(metadata, ignored)["labels"]));
      });
  if (!response.ok()) {
    throw std::runtime_error("cannot list the nodes, so give --by its values: " + kube::explain(response));
  }
  return nodes;
}

void Session::create(const kube::Resource& resource, const json::value& object) {
  // Or an older CRD would drop what it does not know.
  fetch({.verb = kube::Verb::kPost,
         .path = resource.path(ns_),
         .query = {{"fieldValidation", "Strict"}},
         .body = json::serialize(object)});
}

void Session::patch(const kube::Resource& resource, const std::string& name, const json::object& changes) {
  fetch({.verb = kube::Verb::kPatch,
         .path = resource.path(ns_, name),
         .body = json::serialize(changes),
         .content_type = kube::kMergePatch});
}

void Session::remove(const kube::Resource& resource, const json::value& object) {
  const json::value& metadata = object.at("metadata");
  json::object options;
  options["preconditions"].emplace_object()["resourceVersion"] = metadata.at("resourceVersion");
  try_fetch({.verb = kube::Verb::kDelete,
             .path = resource.path(ns_, metadata.at("name").as_string()),
             .body = json::serialize(options)});
}

void Session::wait(const std::function<std::string()>& attempt) {
  for (std::string told;; loop_.run_for(kPollPeriod)) {
    std::string awaited;
    try {
      awaited = attempt();
    } catch (const Setback& setback) {
      awaited = std::string("trying again: ") + setback.what();
    }
    if (awaited.empty()) {
      return;
    }
    if (timeout_ && kube::Clock::now() >= began_ + *timeout_) {
      throw std::runtime_error("timed out: " + awaited);
    }
    if (std::exchange(told, awaited) != awaited) {
      announce("Waiting: " + awaited);
    }
  }
}

void announce(const std::string& line) {
  print_line(stdout, line);
  std::fflush(stdout);
}

void warn(const std::string& line) { print_line(stderr, Text("warning: " + line, Colour::kYellow)); }

std::string await_controller(const api::Balancer& balancer) {
  return balancer.status.observed_generation == balancer.metadata.generation
             ? ""
             : "the controller has yet to see the Balancer's spec";
}

std::string why_stalled(const api::Balancer& balancer) {
  const api::Condition* stalled = api::find_condition(balancer.status.conditions, controller::condition::kStalled);
  return stalled == nullptr ? "" : fmt::format("{}: {}", stalled->reason, stalled->message);
}

void fail_if_stalled(const api::Balancer& balancer) {
  if (const std::string why = why_stalled(balancer); !why.empty()) {
    throw std::runtime_error(why);
  }
}

}  // namespace ballast::cmd
