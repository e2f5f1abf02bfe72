#include <fmt/core.h>

#include "api/copies.h"
#include "api/manifest/balancer_json.h"
#include "cmd/copies/eject.h"
#include "cmd/copies/handover.h"
#include "cmd/copies/layout.h"
#include "cmd/flags.h"
#include "controller/kube/wire/fields.h"
#include "controller/live/api_handler.h"
#include "controller/live/copies/api_copier.h"
#include "controller/live/mirror.h"
#include "controller/status/conditions.h"

namespace ballast::cmd {
namespace {

namespace json = boost::json;
namespace fields = kube::fields;

void add_options(po::options_description& options) {
  auto add = options.add_options();
  add("by", po::value<std::vector<std::string>>()->value_name("KEY[=VALUES]"),
      "a node label to spread over, with values such as a,b or spot:70,on-demand:30; by default the nodes' values; may "
      "be repeated");
  add("apply", "create the Balancer, point the HPA at it, and wait until the replicas have moved");
  add_output_option(options);
  add_session_options(options);
}

/// What to do in the files of a tool that would undo the adoption; empty if none would. The field `replicas` goes last,
/// since a Deployment falls to one replica when its only manager drops that.
std::string edits_for_tools(Session& session, const json::value& deployment, const std::string& name) {
  std::string causes;
  std::string steps = "  - Add the Balancer that this command prints without --apply.\n";
  for (const Autoscaler& autoscaler : autoscalers_of(session, api::deployment_ref(name))) {
    steps += fmt::format("  - In HorizontalPodAutoscaler/{}, set {}\n", autoscaler.name, as_yaml(balancer_ref(name)));
    if (!autoscaler.tool.empty()) {
      causes = fmt::format("{} manages the HPA's scaleTargetRef", api::quote(autoscaler.tool));
    }
  }
  steps += "  - Deploy that, and wait until the Balancer is Ready.";
  if (const std::string tool = tool_managing(deployment, "replicas"); !tool.empty()) {
    causes += fmt::format("{}{} manages the Deployment's replicas", causes.empty() ? "" : " and ", api::quote(tool));
    steps += fmt::format("\n  - Only then remove spec.replicas from Deployment/{}, before you deploy again.", name);
  }
  return causes.empty() ? "" : causes + ", and would undo the change. Make it in the files that you deploy:\n" + steps;
}

void check_names_are_free(Session& session, const api::Balancer& balancer) {
  for (const api::Target& target : balancer.spec.targets) {
    const std::string& name = target.workload.name;
    const auto found =
        target.copy ? session.try_fetch({.path = live::deployment_resource().path(session.ns(), name)}) : std::nullopt;
    const json::value deployment = fields::parse(live::without_managed_fields(found.value_or("{}")));
    const json::value& labels = fields::member(fields::member(deployment, "metadata"), "labels");
    if (found && fields::text(labels, api::kCopyOfLabel) != balancer.metadata.key.name) {
      throw std::runtime_error(fmt::format(
          "Deployment/{} exists and is no copy; print the Balancer without --apply, and give target {} another name",
          name, api::quote(target.name)));
    }
  }
}

json::array copies_of(Session& session, const std::string& name) {
  return session.list(live::deployment_resource(), fmt::format("{}={}", api::kCopyOfLabel, name));
}

/// Once it has been adopted, the Deployment holds only a part of that, even if its Balancer has since been deleted.
api::Replicas present_total(Session& session, const json::value& deployment, const std::string& name) {
  api::Replicas total = fields::integer(deployment.at("spec"), "replicas");
  for (const json::value& copy : copies_of(session, name)) {
    total += fields::integer(copy.at("spec"), "replicas");
  }
  return total;
}

/// A pool that scales from zero has no node yet, so a value is not refused.
void consult_nodes(Session& session, std::vector<Axis>& axes, const json::value& deployment) {
  std::vector<api::Labels> nodes;
  try {
    nodes = session.node_labels();
  } catch (const std::runtime_error&) {
    if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.values.empty(); })) {
      throw;
    }
    return warn("the nodes cannot be listed, so the values of --by are not checked");
  }
  fill_from_nodes(axes, deployment, nodes);
  for (const std::string& label : unknown_values(axes, nodes)) {
    warn(fmt::format("no node has the label {}, so its copies run nothing until one does", api::quote(label)));
  }
}

/// No copy is made from a template that is still replacing another.
std::string await_rollout(Session& session, const std::string& name) {
  const std::optional<policy::Deployment> original = session.skim_deployment(name);
  if (!original || (original->observed && !original->has_old_pods)) {
    return {};
  }
  if (original->observed && (original->stalled || original->paused)) {
    throw std::runtime_error("the Deployment's rollout is stalled or paused; finish it or undo it first");
  }
  return "the Deployment is rolling out";
}

/// Whether an earlier run has made the Balancer.
bool is_adopted(Session& session, const api::Balancer& wanted) {
  const std::string& name = wanted.metadata.key.name;
  const controller::WorkloadKey original = controller::workload_key({}, api::deployment_ref(name));
  for (const json::value& object : session.list(live::balancer_resource())) {
    const api::Balancer stored = api::read_balancer(object);
    if (stored.metadata.key.name == name && stored.spec.targets == wanted.spec.targets &&
        stored.spec.policy.proportions == wanted.spec.policy.proportions) {
      return true;
    }
    if (stored.metadata.key.name == name || std::ranges::any_of(stored.spec.targets, [&](const api::Target& target) {
          return controller::workload_key({}, target.workload) == original;
        })) {
      throw std::runtime_error(
          fmt::format("Balancer/{} already has this Deployment or its name, with other targets; edit that instead",
                      stored.metadata.key.name));
    }
  }
  return false;
}

/// Until a controller takes over, the HPA still scales the Deployment.
void follow_size(Session& session, const api::Balancer& balancer) {
  const std::string& name = balancer.metadata.key.name;
  const api::Replicas size = fields::integer(session.get(live::deployment_resource(), name).at("spec"), "replicas");
  if (size > balancer.spec.replicas) {
    json::object changes;
    changes["spec"].emplace_object()["replicas"] = size;
    session.patch(live::balancer_resource(), name, changes);
  }
}

/// Waits until the controller has made every copy. Returns why it cannot, if it cannot.
std::string await_copies(Session& session, const std::string& name) {
  std::string why;
  session.wait([&]() -> std::string {
    const api::Balancer balancer = api::read_balancer(session.get(live::balancer_resource(), name));
    if (std::string awaited = await_controller(balancer); !awaited.empty()) {
      if (balancer.status.conditions.empty() && copies_of(session, name).empty()) {
        follow_size(session, balancer);
      }
      return awaited;
    }
    why = why_stalled(balancer);
    const api::Boxed<api::ReleaseStatus>& release = balancer.status.release;
    const bool made = release && std::ranges::count(release->copies, "Missing", &api::ReleaseTarget::state) == 0;
    return made || !why.empty() ? "" : "the copies are being made";
  });
  return why;
}

/// The HPA may have reset the original just before it was repointed, which status has yet to show.
std::string await_original(Session& session, const api::Balancer& balancer) {
  const std::string& name = balancer.metadata.key.name;
  const auto& targets = balancer.status.targets;
  const auto original = std::ranges::find(targets, api::deployment_ref(name).to_string(), &api::TargetStatus::workload);
  const api::Replicas size = fields::integer(session.get(live::deployment_resource(), name).at("spec"), "replicas");
  return original == targets.end() || original->desired == size
             ? ""
             : fmt::format("Deployment/{} has {} replicas, and is to have {}", name, size, original->desired);
}

void apply(Session& session, const json::value& manifest) {
  const api::Balancer wanted = api::read_balancer(manifest);
  const std::string& name = wanted.metadata.key.name;
  bool is_first = false;
  if (!is_adopted(session, wanted)) {
    check_names_are_free(session, wanted);
    is_first = copies_of(session, name).empty();
    session.create(live::balancer_resource(), manifest);
    announce(fmt::format("Balancer/{} is created, with {} copies; `ballast eject {}` undoes that", name,
                         wanted.spec.targets.size() - 1, name));
  }
  if (const std::string why = await_copies(session, name); !why.empty()) {
    // Left as it is, the Balancer would fight the HPA over the Deployment's size.
    if (is_first) {
      announce("The Balancer is stalled, so the adoption is undone. " + why);
      eject(session, name);
    }
    throw std::runtime_error(why);
  }
  session.wait([&] {
    repoint(session, api::deployment_ref(name), balancer_ref(name));
    return std::string();
  });
  session.wait([&] {
    const api::Balancer balancer = api::read_balancer(session.get(live::balancer_resource(), name));
    fail_if_stalled(balancer);
    const api::Condition* ready = api::find_condition(balancer.status.conditions, controller::condition::kReady);
    if (ready != nullptr && !ready->status) {
      return fmt::format("{}: {}", ready->reason, ready->message);
    }
    const std::string awaited = await_controller(balancer);
    return awaited.empty() ? await_original(session, balancer) : awaited;
  });
  announce(fmt::format("Deployment/{0} is adopted. `ballast status {0}` shows where it runs.", name));
}

Exit run(const po::variables_map& flags) {
  const std::string name =
      name_operand(flags, {"deployment", "deployments", "deploy", "deployment.apps", "Deployment"});
  std::vector<Axis> axes = parse_axes(list_flag(flags, "by"));
  const Format format = output_format(flags) == Format::kJson ? Format::kJson : Format::kYaml;
  Session session(flags);
  // A cluster that cannot be reached at all is not waited for.
  if (flags.contains("apply") && copies_of(session, name).empty()) {
    session.wait([&] { return await_rollout(session, name); });
  }
  json::value deployment = session.get(live::deployment_resource(), name);
  deployment.at("spec").at("replicas") = present_total(session, deployment, name);
  consult_nodes(session, axes, deployment);
  const json::value manifest = balancer_over(deployment, axes);
  if (!flags.contains("apply")) {
    fmt::print("{}", render(manifest, format));
  } else if (const std::string edits = edits_for_tools(session, deployment, name); !edits.empty()) {
    throw std::runtime_error(edits);
  } else {
    apply(session, manifest);
  }
  return Exit::kDone;
}

}  // namespace

Command adopt_command() {
  return {.name = "adopt",
          .summary = "Spread one Deployment over zones or kinds of node, as copies that follow it.",
          .examples =
              "  ballast adopt deployment/web --by topology.kubernetes.io/zone > balancer.yaml\n"
              "  ballast adopt deployment/web --by topology.kubernetes.io/zone \\\n"
              "    --by karpenter.sh/capacity-type=spot:70,on-demand:30 --apply\n",
          .add_options = add_options,
          .run = run,
          .operand = "deployment/NAME"};
}

}  // namespace ballast::cmd
