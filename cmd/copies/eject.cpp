#include "cmd/copies/eject.h"

#include <fmt/core.h>

#include "api/copies.h"
#include "api/manifest/balancer_json.h"
#include "api/obstacle.h"
#include "cmd/copies/handover.h"
#include "cmd/term/text.h"
#include "controller/kube/wire/fields.h"
#include "controller/live/api_handler.h"
#include "controller/live/copies/api_copier.h"
#include "policy/rollout/standing.h"

// Each step follows from what the cluster shows, so a second run goes on where the first was stopped.
namespace ballast::cmd {
namespace {

namespace json = boost::json;
namespace fields = kube::fields;

/// The targets with each copy drained, and nothing to keep the original from taking all.
json::array ejecting(json::array targets) {
  for (json::value& entry : targets) {
    json::object& target = entry.as_object();
    if (target.contains("copy")) {
      target["drain"] = true;
      continue;
    }
    for (const std::string_view limit : {"drain", "maxReplicas", "maxPercent"}) {
      target.erase(limit);
    }
    target["standby"] = true;
  }
  return targets;
}

/// Of what only the controller can see to be wrong, and keeps every replica where it is.
void check_controller_can_move(const api::Balancer& balancer) {
  const std::string why = await_controller(balancer).empty() ? why_stalled(balancer) : "";
  for (const std::string_view reason : {std::string_view("InvalidSpec"), to_string(api::Obstacle::kSelectorMismatch),
                                        to_string(api::Obstacle::kOwnedByAnother)}) {
    if (why.starts_with(reason)) {
      throw std::runtime_error("mend the Balancer first: " + why);
    }
  }
}

void check_ejectable(const api::Balancer& balancer) {
  if (api::has_errors(balancer.problems)) {
    throw std::runtime_error("mend the Balancer first: " + api::describe(balancer.problems, api::Severity::kError));
  }
  check_controller_can_move(balancer);
  const api::Target* original = api::original_of(balancer.spec);
  for (const api::Target& target : balancer.spec.targets) {
    if (!target.copy && &target != original) {
      throw std::runtime_error(
          fmt::format("target {} is neither a copy nor their original; only a Balancer of those can be ejected",
                      api::quote(target.name)));
    }
  }
  const api::Boxed<api::ReleaseStatus>& release = balancer.status.release;
  const auto is_halted = [](const api::ReleaseTarget& target) {
    return policy::standing_named(target.state) == policy::Standing::kHalted;
  };
  if (release && release->original &&
      (is_halted(*release->original) || std::ranges::any_of(release->copies, is_halted))) {
    throw std::runtime_error("a release has halted, and every replica would get its template; roll it back first");
  }
}

class Ejection {
 public:
  Ejection(Session& session, const std::string& name)
      : session_(session),
        name_(name),
        object_(session.get(live::balancer_resource(), name)),
        balancer_(api::read_balancer(object_)) {
    check_ejectable(balancer_);
    original_ = api::original_of(balancer_.spec)->workload;
    worth_ = api::original_of(balancer_.spec)->worth;
    if (worth_ != api::Worth{} && !autoscalers_of(session, balancer_ref(name)).empty()) {
      throw std::runtime_error(fmt::format(
          "an HPA scales the Balancer in units, and a replica of the original is worth {}; delete the HPA, and "
          "afterwards make one that counts replicas",
          worth_.units));
    }
  }

  /// Takes the next step, and returns what to wait for; nothing after the last.
  std::string step() {
    const json::array& targets = object_.at("spec").at("targets").as_array();
    if (const json::array drained = ejecting(targets); drained != targets) {
      if (balancer_.spec.paused) {
        throw std::runtime_error("the Balancer is paused, so no replica would move; resume it first");
      }
      edit("targets", drained);
      return "the copies are drained";
    }
    const json::array copies = own_copies();
    const std::string left = await_move(copies);
    // Or the controller would make the copies again as they go.
    if (balancer_.spec.paused != left.empty()) {
      edit("paused", left.empty());
      return left.empty() ? "the Balancer is paused" : left;
    }
    if (std::string awaited = await_controller(balancer_); !awaited.empty() || !left.empty()) {
      return awaited.empty() ? left : awaited;
    }
    repoint(session_, balancer_ref(name_), original_);
    for (const json::value& copy : copies) {
      session_.remove(live::deployment_resource(), copy);
    }
    session_.remove(live::balancer_resource(), object_);
    announce(fmt::format("Balancer/{} and its copies are gone. {} runs every replica.", name_, original_.to_string()));
    return {};
  }

 private:
  void edit(std::string_view field, json::value value) {
    json::object changes;
    changes["metadata"].emplace_object()["resourceVersion"] = balancer_.metadata.resource_version;
    changes["spec"].emplace_object()[field] = std::move(value);
    session_.patch(live::balancer_resource(), name_, changes);
  }

  json::array own_copies() {
    return session_.list(live::deployment_resource(), fmt::format("{}={}", api::kCopyOfLabel, original_.name));
  }

  std::string await_move(const json::array& copies) {
    const auto size_of = [](const json::value& deployment) {
      return fields::integer(deployment.at("spec"), "replicas");
    };
    for (const json::value& copy : copies) {
      if (size_of(copy) > 0) {
        return fmt::format("Deployment/{} still has {}", fields::text(copy.at("metadata"), "name"),
                           counted(size_of(copy), "replica"));
      }
    }
    const api::Replicas all = worth_.covering(api::Units(balancer_.spec.replicas.value_or(0)));
    const bool grown = size_of(session_.get(live::deployment_resource(), original_.name)) >= all;
    return grown ? "" : original_.to_string() + " has yet to be given every replica";
  }

  Session& session_;
  std::string name_;
  json::value object_;
  api::Balancer balancer_;
  api::WorkloadRef original_;
  api::Worth worth_;
};

Exit run(const po::variables_map& flags) {
  const std::string name = name_operand(flags, {"balancer", "balancers", "Balancer"});
  Session session(flags);
  if (const std::string tool = tool_managing(session.get(live::balancer_resource(), name), "targets"); !tool.empty()) {
    warn(api::quote(tool) + " manages the Balancer, so remove it from its files too");
  }
  eject(session, name);
  return Exit::kDone;
}

}  // namespace

void eject(Session& session, const std::string& name) {
  session.wait([&] { return Ejection(session, name).step(); });
}

Command eject_command() {
  return {.name = "eject",
          .summary = "Undo adopt: move every replica back to the original, and remove the copies and the Balancer.",
          .examples = "  ballast eject web -n shop\n",
          .add_options = add_session_options,
          .run = run,
          .operand = "NAME"};
}

}  // namespace ballast::cmd
