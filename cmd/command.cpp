#include "cmd/command.h"

#include <algorithm>

#include "api/selector.h"

namespace ballast::cmd {

const std::vector<Command>& commands() {
  static const std::vector<Command> all{
      run_command(),   validate_command(), plan_command(),          status_command(),   history_command(),
      ui_command(),    evacuate_command(), adopt_command(),         rollout_command(),  rollout_status_command(),
      eject_command(), queues_command(),   queues_import_command(), simulate_command(), completion_command(),
  };
  return all;
}

std::string_view word_for(const Command& command, const Command* parent) {
  const auto space = command.name.find(' ');
  const std::string_view above = space == std::string_view::npos ? "" : command.name.substr(0, space);
  return above == (parent != nullptr ? parent->name : "") ? command.name.substr(space + 1) : "";
}

const Command* find_command(std::string_view word, const Command* parent) {
  const auto found = std::ranges::find_if(
      commands(), [&](const Command& command) { return !word.empty() && word_for(command, parent) == word; });
  return found == commands().end() ? nullptr : &*found;
}

po::options_description options_of(const Command& command) {
  constexpr unsigned kHelpWidth = 110;
  po::options_description options("Flags", kHelpWidth);
  command.add_options(options);
  options.add_options()("help,h", "show this help");
  return options;
}

std::string_view version() { return BALLAST_VERSION; }

void add_cluster_options(po::options_description& options) {
  auto add = options.add_options();
  add("kubeconfig", po::value<std::string>()->value_name("FILE"),
      "the kubeconfig; by default $KUBECONFIG, then ~/.kube/config, then the pod's service account");
  add("context", po::value<std::string>()->value_name("NAME"), "the kubeconfig context, if not the current one");
  add("master", po::value<std::string>()->value_name("URL"), "the API server, in place of the kubeconfig's");
}

kube::Config cluster_config(const po::variables_map& flags) {
  return kube::load_config({.kubeconfig = text_flag(flags, "kubeconfig"),
                            .master = text_flag(flags, "master"),
                            .context = text_flag(flags, "context")});
}

std::string text_flag(const po::variables_map& flags, const std::string& name) {
  return flags.contains(name) ? flags[name].as<std::string>() : "";
}

std::string selector_flag(const po::variables_map& flags) {
  try {
    return api::parse_selector(text_flag(flags, "selector")).to_string();
  } catch (const std::invalid_argument& error) {
    throw UsageError(std::string("--selector: ") + error.what());
  }
}

}  // namespace ballast::cmd
