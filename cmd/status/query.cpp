#include "cmd/status/query.h"

#include <fmt/core.h>

#include "cmd/flags.h"
#include "cmd/inputs/listing.h"
#include "cmd/term/progress.h"
#include "cmd/term/text.h"
#include "controller/live/api_handler.h"
#include "controller/live/mirror.h"

namespace ballast::cmd {
namespace {

using namespace std::chrono_literals;

kube::WatchOptions filter_in(const po::variables_map& flags) {
  const std::string name = text_flag(flags, kOperand);
  if (flags.contains(kOperand) && !api::is_dns_subdomain(name)) {
    throw UsageError(api::quote(name) +
                     " cannot be the name of a Balancer; give the name alone, and a namespace with -n");
  }
  return {.label_selector = selector_flag(flags), .field_selector = name.empty() ? "" : "metadata.name=" + name};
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
  add_cluster_options(options);
}

BalancerQuery::BalancerQuery(const po::variables_map& flags, bool may_appear)
    : filter_(filter_in(flags)),
      client_(loop_, cluster_config(flags)),
      context_{.client = client_,
               .ns = flags.contains("all-namespaces")
                         ? ""
                         : namespace_choice(flags, client_.config().context_namespace).name},
      balancers_(context_, live::balancer_resource(), filter_, live::decode_balancer) {
  await_list(client_, balancers_.feed());
  if (!balancers_.all().empty()) {
    return;
  }
  const std::string where = context_.ns.empty() ? "any namespace" : "namespace " + api::quote(context_.ns);
  if (const std::string name = text_flag(flags, kOperand); !name.empty() && !may_appear) {
    throw std::runtime_error(
        fmt::format("no Balancer {} was found in {}{}", api::quote(name), where, suggest_name(context_, name)));
  }
  print_line(stderr, "No Balancers were found in " + where + ".");
}

}  // namespace ballast::cmd
