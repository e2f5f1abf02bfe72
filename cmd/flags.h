#pragma once

#include "cmd/command.h"
#include "cmd/inputs/inputs.h"
#include "cmd/term/output.h"

// The flags that commands share with kubectl.
namespace ballast::cmd {

/// -f, -R and -n.
void add_input_options(po::options_description& options);
/// Reads what they name. Objects with no namespace get -n's, else `context_namespace`, else `default`.
Inputs read_inputs(const po::variables_map& flags, const std::string& context_namespace = {},
                   const Onlooker& onlooker = {});

/// -n's namespace, else `context_namespace`, else `default`.
NamespaceChoice namespace_choice(const po::variables_map& flags, const std::string& context_namespace);

/// -o.
void add_output_option(po::options_description& options);
Format output_format(const po::variables_map& flags);

/// --leaving-taint.
void add_leaving_taint_option(po::options_description& options);
std::vector<std::string> leaving_taints(const po::variables_map& flags);

/// A count of replicas in the value of `flag`. Throws UsageError.
api::Replicas parse_count(const std::string& flag, std::string_view text);

/// A flag that may be repeated; empty if it was not given.
std::vector<std::string> list_flag(const po::variables_map& flags, const std::string& name);

}  // namespace ballast::cmd
