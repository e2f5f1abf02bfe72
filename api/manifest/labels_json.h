#pragma once

#include <optional>
#include <string>

#include "api/manifest/field.h"

namespace ballast::api {

/// A map of labels. Reports those that Kubernetes would refuse.
Labels read_labels(const Field& field);

std::optional<std::string> read_label_key(const Field& field);

/// What a pod's spec requires of its node's labels, by `nodeSelector` and node affinity.
Labels read_node_labels(const Field& pod_spec);

}  // namespace ballast::api
