#include "cmd/flags.h"

#include <fmt/core.h>

#include <charconv>

#include "api/manifest/admission.h"

namespace ballast::cmd {

void add_input_options(po::options_description& options) {
  auto add = options.add_options();
  add("filename,f", po::value<std::vector<std::string>>()->value_name("FILE"),
      "a manifest, a folder of them, or - for standard input; may be repeated");
  add("recursive,R", "read the folders inside folders too");
  add("namespace,n", po::value<std::string>()->value_name("NAME"), "the namespace of objects that name none");
}

Inputs read_inputs(const po::variables_map& flags, const std::string& context_namespace, const Onlooker& onlooker) {
  const ManifestFiles files{.paths = list_flag(flags, "filename"), .recursive = flags.contains("recursive")};
  if (files.paths.empty()) {
    throw UsageError("-f is required: name a file, a folder, or - for standard input");
  }
  return read_inputs(files, namespace_choice(flags, context_namespace), onlooker);
}

NamespaceChoice namespace_choice(const po::variables_map& flags, const std::string& context_namespace) {
  const std::string name = text_flag(flags, "namespace");
  if (name.empty()) {
    return context_namespace.empty() ? NamespaceChoice{} : NamespaceChoice{.name = context_namespace};
  }
  if (!api::is_namespace_name(name)) {
    throw UsageError("--namespace must be the name of a namespace, not " + api::quote(name));
  }
  return {.name = name, .enforced = true};
}

void add_output_option(po::options_description& options) {
  options.add_options()("output,o", po::value<std::string>()->value_name("json|yaml"),
                        "print the result for a program");
}

Format output_format(const po::variables_map& flags) {
  const std::string name = text_flag(flags, "output");
  if (name.empty() || name == "wide") {
    return Format::kTable;
  }
  if (name != "json" && name != "yaml") {
    throw UsageError("--output must be json or yaml, not " + api::quote(name));
  }
  return name == "json" ? Format::kJson : Format::kYaml;
}

void add_leaving_taint_option(po::options_description& options) {
  options.add_options()("leaving-taint", po::value<std::vector<std::string>>()->value_name("KEY"),
                        "one more taint that marks a node as about to go; may be repeated");
}

std::vector<std::string> leaving_taints(const po::variables_map& flags) {
  std::vector<std::string> keys = list_flag(flags, "leaving-taint");
  for (const std::string& key : keys) {
    if (const auto fault = api::Requirement{.key = key, .op = api::Operator::kExists}.fault()) {
      throw UsageError("--leaving-taint takes a taint's key, with no value or effect, and " + *fault);
    }
  }
  return keys;
}

api::Replicas parse_count(const std::string& flag, std::string_view text) {
  std::int32_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (error != std::errc{} || end != text.end() || count < 0) {
    throw UsageError(
        fmt::format("--{} needs a whole number from 0 to {}, not {}", flag, api::kMaxReplicas, api::quote(text)));
  }
  return count;
}

std::vector<std::string> list_flag(const po::variables_map& flags, const std::string& name) {
  return flags.contains(name) ? flags[name].as<std::vector<std::string>>() : std::vector<std::string>{};
}

}  // namespace ballast::cmd
