#pragma once

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/variables_map.hpp>

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "controller/kube/config/config.h"

namespace ballast::cmd {

namespace po = boost::program_options;

enum class Exit { kDone = 0, kFailed = 1, kUsage = 2 };

/// Ends the command with Exit::kUsage. Any other exception ends it with Exit::kFailed.
class UsageError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Command {
  /// Two words for one that comes under another, as in `queues import`.
  std::string_view name;
  std::string_view summary;
  std::string_view examples;
  void (*add_options)(po::options_description& options);
  Exit (*run)(const po::variables_map& flags);
  /// What usage calls the one word that may follow the name, if any may. Its value is the flag kOperand.
  std::string_view operand;
};

inline const std::string kOperand = "operand";

Command run_command();
Command validate_command();
Command plan_command();
Command status_command();
Command history_command();
Command ui_command();
Command evacuate_command();
Command adopt_command();
Command rollout_command();
Command rollout_status_command();
Command eject_command();
Command queues_command();
Command queues_import_command();
Command simulate_command();
Command completion_command();

const std::vector<Command>& commands();
/// The word that names `command` after `parent`, or as the first word if that is null. Empty if it is not under it.
std::string_view word_for(const Command& command, const Command* parent);
/// Null if `word` names none there.
const Command* find_command(std::string_view word, const Command* parent = nullptr);
/// Its flags, with --help. Completion reads their value names: FILE, or a choice such as `json|yaml`.
po::options_description options_of(const Command& command);

std::string_view version();

/// --kubeconfig, --context and --master.
void add_cluster_options(po::options_description& options);
kube::Config cluster_config(const po::variables_map& flags);

/// A flag's text; empty if it was not given.
std::string text_flag(const po::variables_map& flags, const std::string& name);
/// --selector, checked and in its usual form.
std::string selector_flag(const po::variables_map& flags);

}  // namespace ballast::cmd
