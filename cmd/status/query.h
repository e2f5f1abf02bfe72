#pragma once

#include <optional>
#include <string>

#include "api/balancer.h"
#include "cmd/command.h"
#include "cmd/inputs/watched.h"
#include "cmd/status/leader.h"

namespace ballast::cmd {

/// -n, -A, -l, -o, --lease and the cluster's flags.
void add_query_options(po::options_description& options);
/// Whether --wide or `-o wide` was given.
bool is_wide(const po::variables_map& flags);
/// `NAME` or `NAMESPACE/NAME`; none if it is neither.
std::optional<api::ObjectKey> key_named(const std::string& text);

/// The Balancers that those flags and the operand choose, kept up to date while its loop runs.
class BalancerQuery {
 public:
  /// Returns once they are listed. Says so if there are none; unless `may_appear`, a name that none has is an error.
  BalancerQuery(const po::variables_map& flags, bool may_appear);

  const Watched<api::Balancer>& balancers() const { return balancers_; }
  kube::Client& client() { return client_; }
  const LeaderWatch& leader() const { return leader_; }
  /// Says so if no controller is keeping the statuses up to date.
  void warn_if_unattended();

 private:
  /// The operand; empty if there is none.
  api::ObjectKey named_;
  api::ObjectKey lease_;
  kube::WatchOptions filter_;
  kube::Loop loop_;
  kube::Client client_;
  live::WatchContext context_;
  Watched<api::Balancer> balancers_;
  LeaderWatch leader_;
};

}  // namespace ballast::cmd
