#include "cmd/status/leader.h"

#include <fmt/core.h>

#include "cmd/status/query.h"
#include "cmd/status/view.h"
#include "controller/kube/wire/fields.h"

namespace ballast::cmd {
namespace {

/// Well above a change of leader, and what this machine's clock may be off by.
constexpr std::chrono::seconds kLongestSilence{60};

}  // namespace

void add_lease_option(po::options_description& options) {
  options.add_options()("lease", po::value<std::string>()->value_name("NS/NAME")->default_value("kube-system/ballast"),
                        "warn if no controller renews this Lease");
}

api::ObjectKey lease_in(const po::variables_map& flags) {
  const std::string text = text_flag(flags, "lease");
  const std::optional<api::ObjectKey> key = key_named(text);
  if (!key || key->ns.empty()) {
    throw UsageError("--lease takes a namespace and a name, such as kube-system/ballast, not " + api::quote(text));
  }
  return *key;
}

LeaderWatch::LeaderWatch(kube::Client& client, const api::ObjectKey& lease)
    : leases_({.client = client, .ns = lease.ns}, {"coordination.k8s.io", "v1", "leases"},
              {.field_selector = "metadata.name=" + lease.name}, decode) {}

LeaderWatch::Lease LeaderWatch::decode(kube::RawObject object) {
  namespace fields = kube::fields;
  const boost::json::value lease = fields::parse(object.bytes);
  const boost::json::value& metadata = fields::member(lease, "metadata");
  return {.metadata = {.key = {fields::text(metadata, "namespace"), fields::text(metadata, "name")}},
          .renewed = api::parse_time(fields::text(fields::member(lease, "spec"), "renewTime"))};
}

std::string LeaderWatch::warning(api::Time now) const {
  if (leases_.all().empty() || leases_.is_failing()) {
    return {};
  }
  const auto& [key, lease] = *leases_.all().begin();
  if (!lease.renewed || now - *lease.renewed < kLongestSilence) {
    return {};
  }
  return fmt::format(
      "No controller has renewed the Lease {} for {}, so this may be out of date, and no outage is being covered.",
      key.to_string(), age(now - *lease.renewed));
}

}  // namespace ballast::cmd
