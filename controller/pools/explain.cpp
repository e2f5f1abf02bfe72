#include "controller/pools/explain.h"

#include <fmt/core.h>

#include <array>

namespace ballast::controller {

std::string_view to_string(Limit limit) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"", "GrantShort", "WaitingForRoom", "MakingRoom", "QueueStopped", "UnknownQueue",
                                       "QueueForbidden", "PoolInvalid", "PoolUnreadable", "PoolOutOfScope"});
  return kNames.at(static_cast<std::size_t>(limit));
}

std::string explain_limit(const policy::Verdict& verdict, const ClaimRecord& claim, const PoolRecords& pools,
                          std::string_view trouble) {
  const std::string pool = "pool " + api::quote(claim.ref.pool);
  const std::string queue = fmt::format("queue {} of {}", api::quote(claim.ref.path), pool);
  const auto frozen = [](const std::string& cause) { return "it cannot grow: " + cause; };
  const auto named = pools.find(claim.ref.pool);
  switch (verdict.limit) {
    case Limit::kGrantShort:
      return fmt::format("{} grants only {} of partition {}", queue, verdict.granted, api::quote(claim.ref.partition));
    case Limit::kWaitingForRoom:
      if (verdict.grant.room >= verdict.granted) {
        return fmt::format("{} grants {}, and what more it could have is still held by others", queue, verdict.granted);
      }
      return fmt::format("{} grants {}, and {} of those are still held by others", queue, verdict.granted,
                         verdict.granted - verdict.grant.room);
    case Limit::kMakingRoom:
      return fmt::format(
          "partition {} of {} has less room than its size, so it is held to {} while another queue gets its guarantee",
          api::quote(claim.ref.partition), pool, verdict.grant.replicas);
    case Limit::kQueueStopped:
      return frozen(queue + " is stopped");
    case Limit::kUnknownQueue:
    case Limit::kQueueForbidden:
      return frozen(named == pools.end()
                        ? "there is no " + pool
                        : api::why_refused(named->second.pool, claim.ref, claim.workload->key->object.ns));
    case Limit::kPoolInvalid:
      return frozen(pool + " is invalid; its status says why");
    case Limit::kPoolUnreadable:
      return frozen(fmt::format("{} cannot be read: {}", pool, trouble));
    case Limit::kPoolOutOfScope:
      return frozen(fmt::format("this instance does not grant {}: {}", pool,
                                named == pools.end() ? "it has gone" : named->second.out_of_scope));
    case Limit::kNone:
      break;
  }
  return {};
}

}  // namespace ballast::controller
