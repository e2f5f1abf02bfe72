#include "cmd/status/query.h"

#include <fmt/core.h>

#include "cmd/flags.h"
#include "cmd/inputs/listing.h"
#include "cmd/term/progress.h"
#include "cmd/term/text.h"
#include "controller/live/api_handler.h"
#include "controller/live/clock.h"
#include "controller/live/mirror.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

/// The Lease is worth no long wait.
constexpr auto kLeasePatience = 1s;

api::ObjectKey operand_in(const po::variables_map& flags) {
  if (!flags.contains(kOperand)) {
    return {};
  }
  const std::string text = text_flag(flags, kOperand);
  const std::optional<api::ObjectKey> key = key_named(text);
  if (!key) {
    throw UsageError(api::quote(text) + " cannot be the name of a Balancer; give NAME or NAMESPACE/NAME");
  }
  if (!key->ns.empty() && flags.contains("namespace") && key->ns != text_flag(flags, "namespace")) {
    throw UsageError(api::quote(text) + " is not in the namespace that -n names");
  }
  return *key;
}

std::string namespace_in(const po::variables_map& flags, const api::ObjectKey& named, const kube::Config& config) {
  if (!named.ns.empty() || flags.contains("all-namespaces")) {
    return named.ns;
  }
  return namespace_choice(flags, config.context_namespace).name;
}

void await_list(kube::Client& client, const live::Feed& feed) {
  Progress progress;
  while (!client.loop().run_until([&] { return is_listed(feed); }, 100ms)) {
    progress.update([&] { return "Waiting for " + client.config().server; });
  }
}

std::string suggest_name(const live::WatchContext& context, const std::string& name) {
  const Watched<api::Balancer> others(context, live::balancer_resource(), {}, live::decode_balancer);
  await_list(context.client, others.feed());
  std::vector<std::string_view> names;
  for (const auto& [key, balancer] : others.all()) {
    names.emplace_back(key.name);
  }
  return api::suggest(name, names);
}

}  // namespace

void add_query_options(po::options_description& options) {
  auto add = options.add_options();
  add("namespace,n", po::value<std::string>()->value_name("NAME"), "the namespace, if not the context's");
  add("all-namespaces,A", "look in every namespace");
  add("selector,l", po::value<std::string>()->value_name("LABELS"), "show only the Balancers with these labels");
  add_output_option(options);
  add_lease_option(options);
  add_cluster_options(options);
}

bool is_wide(const po::variables_map& flags) { return flags.contains("wide") || text_flag(flags, "output") == "wide"; }

std::optional<api::ObjectKey> key_named(const std::string& text) {
  const std::size_t slash = text.find('/');
  const bool alone = slash == std::string::npos;
  api::ObjectKey key{alone ? "" : text.substr(0, slash), text.substr(slash + 1)};
  return api::is_dns_subdomain(key.name) && (alone || api::is_dns_subdomain(key.ns)) ? std::optional(std::move(key))
                                                                                     : std::nullopt;
}

BalancerQuery::BalancerQuery(const po::variables_map& flags, bool may_appear)
    : named_(operand_in(flags)),
      lease_(lease_in(flags)),
      filter_{.label_selector = selector_flag(flags),
              .field_selector = named_.name.empty() ? "" : "metadata.name=" + named_.name},
      client_(loop_, cluster_config(flags)),
      context_{.client = client_, .ns = namespace_in(flags, named_, client_.config())},
      balancers_(context_, live::balancer_resource(), filter_, live::decode_balancer),
      leader_(client_, lease_) {
  await_list(client_, balancers_.feed());
  if (!balancers_.all().empty()) {
    return;
  }
  const std::string where = (context_.ns.empty() ? "any namespace" : "namespace " + api::quote(context_.ns)) +
                            (filter_.label_selector.empty() ? "" : " with the labels " + filter_.label_selector);
  if (const std::string& name = named_.name; !name.empty() && !may_appear) {
    throw std::runtime_error(
        fmt::format("no Balancer {} was found in {}{}", api::quote(name), where, suggest_name(context_, name)));
  }
  print_line(stderr, "No Balancers were found in " + where + ".");
}

void BalancerQuery::warn_if_unattended() {
  loop_.run_until([this] { return leader_.answered(); }, kLeasePatience);
  if (const std::string warning = leader_.warning(live::wall_clock()); !warning.empty()) {
    print_line(stderr, Text("warning: " + warning, Colour::kRed));
  }
}

}  // namespace ballast::cmd
