#include <fmt/core.h>

#include "api/copies.h"
#include "api/manifest/balancer_json.h"
#include "cmd/copies/session.h"
#include "controller/live/api_handler.h"
#include "policy/rollout/version.h"

namespace ballast::cmd {
namespace {

/// As the controller will work it out, so that a status from before an edit is not taken for its outcome.
std::string present_version(Session& session, const api::WorkloadRef& original) {
  const std::optional<policy::Deployment> seen = session.skim_deployment(original.name);
  if (!seen) {
    throw std::runtime_error("the original, " + original.to_string() + ", does not exist");
  }
  return policy::to_string({.original = seen->hash});
}

/// Empty once it is complete.
std::string await_release(Session& session, const api::Balancer& balancer) {
  if (api::has_errors(balancer.problems)) {
    throw std::runtime_error("InvalidSpec: " + api::describe(balancer.problems, api::Severity::kError));
  }
  const api::Target* original = api::original_of(balancer.spec);
  if (original == nullptr) {
    throw std::runtime_error("no target of the Balancer is a copy; follow each with `kubectl rollout status`");
  }
  if (std::string awaited = await_controller(balancer); !awaited.empty()) {
    return awaited;
  }
  const api::Boxed<api::ReleaseStatus>& release = balancer.status.release;
  // With no version, the controller has not been able to use the original at all.
  if (!release || release->version.empty()) {
    fail_if_stalled(balancer);
  }
  if (present_version(session, original->workload) != (release ? release->version : "")) {
    return "the controller has yet to see the original's template";
  }
  if (release->state == api::release_state::kComplete) {
    return {};
  }
  fail_if_stalled(balancer);
  return release->message;
}

Exit run_status(const po::variables_map& flags) {
  const std::string name = name_operand(flags, {"balancer", "balancers", "Balancer"});
  Session session(flags);
  const auto stored = [&] { return api::read_balancer(session.get(live::balancer_resource(), name)); };
  // A cluster that cannot be reached at all is not waited for.
  api::Balancer balancer = stored();
  session.wait([&] { return await_release(session, balancer = stored()); });
  announce(fmt::format("Balancer/{} has rolled out version {}", name, balancer.status.release->version));
  return Exit::kDone;
}

}  // namespace

Command rollout_command() {
  return {.name = "rollout",
          .summary = "Follow releases to copies.",
          .examples = "  ballast rollout status web\n",
          .add_options = [](po::options_description& options) { add_session_options(options); },
          .run = [](const po::variables_map& /*flags*/) -> Exit { throw UsageError("try `rollout status NAME`"); },
          .operand = "status"};
}

Command rollout_status_command() {
  return {.name = "rollout status",
          .summary = "Wait until every copy has the original's template, and fail if the release halts.",
          .examples =
              "  ballast rollout status web\n"
              "  ballast rollout status web -n shop --timeout 30m\n",
          .add_options = add_session_options,
          .run = run_status,
          .operand = "NAME"};
}

}  // namespace ballast::cmd
