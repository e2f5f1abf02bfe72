#include <fmt/core.h>

#include "api/copies.h"
#include "api/manifest/balancer_json.h"
#include "cmd/copies/handover.h"
#include "cmd/copies/layout.h"
#include "cmd/flags.h"
#include "cmd/term/text.h"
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

/// A copy that is no target would serve on, uncounted and never released.
void check_no_copy_is_left_out(Session& session, const api::Balancer& balancer) {
  for (const json::value& copy : copies_of(session, balancer.metadata.key.name)) {
    const api::WorkloadRef ref = api::deployment_ref(fields::text(copy.at("metadata"), "name"));
    if (std::ranges::count(balancer.spec.targets, ref, &api::Target::workload) == 0) {
      throw std::runtime_error(
          ref.to_string() +
          " is a copy from an earlier adoption; give the same --by, and edit the Balancer afterwards");
    }
  }
}

/// Of settings that weaken the original as a canary.
void warn_of_canary(const json::value& spec) {
  const auto warn = [](const std::string& text) { print_line(stderr, Text("warning: " + text, Colour::kYellow)); };
  const json::value& rolling = fields::member(fields::member(spec, "strategy"), "rollingUpdate");
  const json::value& surge = fields::member(rolling, "maxSurge");
  if (fields::integer(rolling, "maxUnavailable") > 0 || surge == 0 || surge == "0%") {
    warn(
        "the strategy lets the original's one replica be unavailable, so Helm 3's --wait would pass a bad release; "
        "raise its minReplicas above maxUnavailable");
  }
  for (const json::value& spread : fields::items(spec.at("template").at("spec"), "topologySpreadConstraints")) {
    if (fields::text(spread, "whenUnsatisfiable") == "DoNotSchedule") {
      warn(
          fmt::format("the spread constraint on {} counts the copies' pods, and can keep the original from releasing "
                      "while a zone is out; consider ScheduleAnyway",
                      api::quote(fields::text(spread, "topologyKey"))));
    }
  }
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

void apply(Session& session, const json::value& manifest) {
  const api::Balancer wanted = api::read_balancer(manifest);
  const std::string& name = wanted.metadata.key.name;
  if (!is_adopted(session, wanted)) {
    check_names_are_free(session, wanted);
    check_no_copy_is_left_out(session, wanted);
    session.create(live::balancer_resource(), manifest);
    announce(fmt::format("Balancer/{} is created, with {} copies; `ballast eject {}` undoes that", name,
                         wanted.spec.targets.size() - 1, name));
  }
  const auto stored = [&] { return api::read_balancer(session.get(live::balancer_resource(), name)); };
  // An HPA that scales a Balancer has no effect until a controller serves that.
  session.wait([&] {
    const api::Balancer balancer = stored();
    std::string awaited = await_controller(balancer);
    if (awaited.empty()) {
      repoint(session, api::deployment_ref(name), balancer_ref(name));
    } else if (balancer.status.conditions.empty() && copies_of(session, name).empty()) {
      follow_size(session, balancer);
    }
    return awaited;
  });
  session.wait([&] {
    const api::Balancer balancer = stored();
    fail_if_stalled(balancer);
    const api::Condition* ready = api::find_condition(balancer.status.conditions, controller::condition::kReady);
    return ready == nullptr || ready->status ? await_controller(balancer)
                                             : fmt::format("{}: {}", ready->reason, ready->message);
  });
  announce(fmt::format("Deployment/{0} is adopted. `ballast status {0}` shows where it runs.", name));
}

Exit run(const po::variables_map& flags) {
  const std::string name =
      name_operand(flags, {"deployment", "deployments", "deploy", "deployment.apps", "Deployment"});
  std::vector<Axis> axes = parse_axes(list_flag(flags, "by"));
  const Format format = output_format(flags) == Format::kJson ? Format::kJson : Format::kYaml;
  Session session(flags);
  json::value deployment = session.get(live::deployment_resource(), name);
  deployment.at("spec").at("replicas") = present_total(session, deployment, name);
  if (std::ranges::any_of(axes, [](const Axis& axis) { return axis.values.empty(); })) {
    fill_from_nodes(axes, deployment, session.node_labels());
  }
  const json::value manifest = balancer_over(deployment, axes);
  warn_of_canary(deployment.at("spec"));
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
