#pragma once

#include <optional>
#include <string>

#include "cmd/command.h"
#include "cmd/inputs/watched.h"

namespace ballast::cmd {

/// --lease.
void add_lease_option(po::options_description& options);
/// Throws UsageError.
api::ObjectKey lease_in(const po::variables_map& flags);

/// A status stays as it was when its controller stops, so only the controller's Lease can show that it is old.
class LeaderWatch {
 public:
  LeaderWatch(kube::Client& client, const api::ObjectKey& lease);

  /// Whether the Lease has been looked for, with any outcome.
  bool answered() const { return leases_.feed().whole() || leases_.is_failing(); }
  /// Empty while the Lease is renewed, and where there is none or it cannot be read.
  std::string warning(api::Time now) const;

 private:
  struct Lease {
    api::Metadata metadata;
    std::optional<api::Time> renewed;
  };

  static Lease decode(kube::RawObject object);

  Watched<Lease> leases_;
};

}  // namespace ballast::cmd
