#include <fmt/core.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <type_traits>

#include "cmd/flags.h"
#include "cmd/history/timeline.h"
#include "cmd/inputs/watched.h"
#include "cmd/status/leader.h"
#include "cmd/term/text.h"
#include "cmd/ui/views.h"
#include "controller/kube/net/http_server.h"
#include "controller/live/api_handler.h"
#include "controller/live/evacuation_mirror.h"
#include "controller/live/mirror.h"
#include "controller/live/pool_mirror.h"

// The page asks for /data/REVISION/VIEW, and is answered once the cluster has left that revision.
namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;
using Path = std::vector<std::string>;

/// A burst of changes costs one answer in this time.
constexpr auto kTick = 100ms;
/// With no change the page is answered after this, which keeps its ages current.
constexpr auto kLongestWait = 5s;
/// Someone is looking, so a lost server is tried again soon.
const kube::WatchOptions kWatch{.max_backoff = 3s};
constexpr api::Replicas kMaxPort = 65535;

constexpr std::string_view kPage =
#include "ui/page/index.html.inc"
    ;
constexpr std::string_view kScript =
#include "ui/page/app.js.inc"
    ;
constexpr std::string_view kStyle =
#include "ui/page/style.css.inc"
    ;
constexpr const char* kHtml = "text/html; charset=utf-8";

void add_options(po::options_description& options) {
  auto add = options.add_options();
  add("port,p", po::value<std::string>()->value_name("PORT")->default_value("8090"),
      "the port on 127.0.0.1; 0 picks a free one");
  add("namespace,n", po::value<std::string>()->value_name("NAME"), "show one namespace's Balancers, and not all");
  add("selector,l", po::value<std::string>()->value_name("LABELS"), "show only the Balancers with these labels");
  add_lease_option(options);
  add_cluster_options(options);
}

kube::HttpServerOptions server_options() {
  return {.loopback_hosts_only = true,
          .headers = {{"Content-Security-Policy",
                       "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; connect-src 'self'; "
                       "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                      {"Cross-Origin-Resource-Policy", "same-origin"},
                      {"X-Content-Type-Options", "nosniff"},
                      {"Cache-Control", "no-store"}}};
}

kube::WatchOptions narrowed(const std::string& selector) {
  kube::WatchOptions options = kWatch;
  options.label_selector = selector;
  return options;
}

/// Why the watch of these is failing.
template <typename Object>
std::string warning_about(const Watched<Object>& watched, std::string_view kinds) {
  const kube::Health& health = watched.feed().health();
  if (health.failure == kube::Failure::kNotFound) {
    return fmt::format("The cluster does not serve {}. Is Ballast's CRD installed?", kinds);
  }
  const std::string what = health.failure == kube::Failure::kForbidden      ? fmt::format("You may not read {}", kinds)
                           : health.failure == kube::Failure::kUnauthorized ? "The API server refuses your credentials"
                                                                            : "The API server is out of reach";
  return printable(
      fmt::format("{}{}: {}", what, watched.feed().whole() ? ", so this may be out of date" : "", health.message));
}

/// The cluster as the user may see it, and the answers to the page's requests.
class Site {
 public:
  Site(const live::WatchContext& context, const std::string& selector, const api::ObjectKey& lease)
      : scope_(context.client.config().server + (context.ns.empty() ? "" : ", namespace " + context.ns) +
               (selector.empty() ? "" : ", " + selector)),
        all_namespaces_(context.ns.empty()),
        balancers_(context, live::balancer_resource(), narrowed(selector), live::decode_balancer),
        evacuations_(live::cluster_wide(context), live::evacuation_resource(), kWatch, live::decode_evacuation),
        pools_(live::cluster_wide(context), live::pool_resource(), kWatch, live::decode_pool),
        leader_(context.client, lease) {}

  void serve(std::string_view target, kube::HttpResponder respond) {
    Path path;
    boost::split(path, target.substr(target.starts_with('/') ? 1 : 0), [](char c) { return c == '/'; });
    if (path.size() >= 3 && path[0] == "data") {
      Request request{{path.begin() + 2, path.end()}, path[1], kube::Clock::now() + kLongestWait, std::move(respond)};
      if (!answer_if_due(request)) {
        waiting_.push_back(std::move(request));
      }
    } else {
      respond(document(path));
    }
  }

  void answer_those_due() {
    std::erase_if(waiting_, [this](const Request& request) { return answer_if_due(request); });
  }

 private:
  struct Request {
    Path view;
    std::string revision;
    kube::Clock::time_point deadline;
    kube::HttpResponder respond;
  };

  const api::Balancer* balancer_at(const Path& path) const {
    const auto found = path.size() == 3 ? balancers_.all().find({path[1], path[2]}) : balancers_.all().end();
    return found == balancers_.all().end() ? nullptr : &found->second;
  }

  kube::HttpReply document(const Path& path) const {
    const std::string& first = path.front();
    if (path == Path{"app.js"}) {
      return {.content_type = "text/javascript; charset=utf-8", .body = std::string(kScript)};
    }
    if (path == Path{"style.css"}) {
      return {.content_type = "text/css; charset=utf-8", .body = std::string(kStyle)};
    }
    if (const api::Balancer* balancer = first == "report" ? balancer_at(path) : nullptr) {
      return {.content_type = kHtml,
              .body = to_html(timeline_of({balancer}, {}, live::wall_clock()),
                              "History of " + balancer->metadata.key.to_string())};
    }
    const bool is_list = first.empty() || first == "history" || first == "evacuations" || first == "queues";
    if (path.size() == 1 ? is_list : path.size() == 3 && first == "balancers") {
      return {.content_type = kHtml, .body = std::string(kPage)};
    }
    return {.code = 404, .body = "no such page\n"};
  }

  boost::json::value balancers_view(const Path& view) const {
    const api::Time now = live::wall_clock();
    if (view.front() == "history") {
      return history_view(balancers_.all(), now);
    }
    if (view.front() == "fleet" && view.size() > 1) {
      // A label's key may have a slash.
      return fleet_view(balancers_.all(), view.size() == 2 ? view[1] : view[1] + '/' + view[2], now);
    }
    const api::Balancer* balancer = view.front() == "balancers" ? balancer_at(view) : nullptr;
    return balancer != nullptr ? balancer_view(*balancer, now) : boost::json::value();
  }

  bool answer_if_due(const Request& request) const {
    if (request.view.front() == "evacuations") {
      return answer_if_due(request, evacuations_, "Evacuations",
                           [this] { return evacuations_view(evacuations_.all(), live::wall_clock()); });
    }
    if (request.view.front() == "queues") {
      return answer_if_due(request, pools_, "CapacityPools", [this] { return queues_view(pools_.all()); });
    }
    return answer_if_due(request, balancers_, "Balancers", [&] { return balancers_view(request.view); });
  }

  template <typename Object>
  bool answer_if_due(const Request& request, const Watched<Object>& watched, std::string_view kinds,
                     const std::function<boost::json::value()>& view) const {
    const std::string revision = std::to_string(watched.changes());
    if (revision == request.revision && kube::Clock::now() < request.deadline) {
      return false;
    }
    boost::json::object answer{
        {"revision", revision},
        {"scope", printable(scope_)},
        {"listed", watched.feed().whole()},
        {"warning", watched.is_failing() ? warning_about(watched, kinds) : leader_.warning(live::wall_clock())}};
    if (std::is_same_v<Object, api::Balancer> && all_namespaces_ &&
        watched.feed().health().failure == kube::Failure::kForbidden) {
      answer["warning"].as_string() += ". To show one namespace, start ballast ui with -n.";
    }
    // Part of a list would pass for a smaller, healthier fleet.
    answer["view"] = watched.feed().whole() ? view() : nullptr;
    request.respond({.content_type = "application/json", .body = boost::json::serialize(answer)});
    return true;
  }

  std::string scope_;
  bool all_namespaces_;
  Watched<api::Balancer> balancers_;
  Watched<api::Evacuation> evacuations_;
  Watched<api::CapacityPool> pools_;
  LeaderWatch leader_;
  std::vector<Request> waiting_;
};

Exit run(const po::variables_map& flags) {
  const api::Replicas port = parse_count("port", text_flag(flags, "port"));
  if (port > kMaxPort) {
    throw UsageError(fmt::format("--port must be at most {}, not {}", kMaxPort, port));
  }
  const std::string ns = flags.contains("namespace") ? namespace_choice(flags, {}).name : "";
  const std::string selector = selector_flag(flags);
  const api::ObjectKey lease = lease_in(flags);
  kube::Loop loop;
  kube::Client client(loop, cluster_config(flags));
  Site site({.client = client, .ns = ns}, selector, lease);
  const kube::HttpServer server(
      loop, fmt::format("127.0.0.1:{}", port),
      [&](std::string_view path, kube::HttpResponder respond) { site.serve(path, std::move(respond)); },
      server_options());

  bool interrupted = false;
  loop.on_termination([&] { interrupted = true; });
  fmt::print("http://127.0.0.1:{}/\n", server.port());
  std::fflush(stdout);
  print_line(stderr, "Showing " + client.config().server + " at that address, until interrupted.");
  while (!loop.run_until([&] { return interrupted; }, kTick)) {
    site.answer_those_due();
  }
  return Exit::kDone;
}

}  // namespace

Command ui_command() {
  return {.name = "ui",
          .summary = "Serve a live, read-only page of the fleet on this machine.",
          .examples =
              "  ballast ui\n"
              "  ballast ui -n shop --port 0\n",
          .add_options = add_options,
          .run = run};
}

}  // namespace ballast::cmd
