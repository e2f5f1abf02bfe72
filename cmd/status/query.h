#pragma once

#include "api/balancer.h"
#include "cmd/command.h"
#include "cmd/inputs/watched.h"

namespace ballast::cmd {

/// -n, -A, -l, -o and the cluster's flags.
void add_query_options(po::options_description& options);

/// The Balancers that those flags and the operand choose, kept up to date while its loop runs.
class BalancerQuery {
 public:
  /// Returns once they are listed. Says so if there are none; unless `may_appear`, a name that none has is an error.
  BalancerQuery(const po::variables_map& flags, bool may_appear);

  const Watched<api::Balancer>& balancers() const { return balancers_; }
  kube::Client& client() { return client_; }

 private:
  kube::WatchOptions filter_;
  kube::Loop loop_;
  kube::Client client_;
  live::WatchContext context_;
  Watched<api::Balancer> balancers_;
};

}  // namespace ballast::cmd
