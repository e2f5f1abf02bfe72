#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "api/selector.h"

namespace ballast::api {

std::optional<std::string_view> value_of(const Labels& labels, std::string_view key);
/// The same, or else that of the first key that is `name` behind a prefix, as topology.kubernetes.io/zone is `zone`.
std::optional<std::string_view> value_named(const Labels& labels, std::string_view name);

/// `over`, and those of `under` whose keys it lacks.
Labels overlay(Labels over, const Labels& under);

/// The labels that a node must have to meet one of `terms` and `node_selector`.
Labels node_labels(const Selector& node_selector, std::span<const Selector> terms = {});

/// Equal sets share one copy for as long as any is held, since a fleet has many workloads and few kinds of node.
std::shared_ptr<const Labels> shared(Labels labels);

}  // namespace ballast::api
