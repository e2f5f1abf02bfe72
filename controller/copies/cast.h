#pragma once

#include "controller/copies/copies.h"

namespace ballast::controller {

/// A Balancer's original and copies as the caches show them. Good until the caches next change.
struct Cast {
  struct Part {
    /// Into `spec.targets`; none for an original that has left the spec.
    std::optional<std::size_t> target;
    const Workload* workload = nullptr;
    bool name_taken = false;
  };

  /// These two follow each other, the original first.
  std::vector<Part> parts;
  std::vector<policy::Member> members;
  /// Why the original cannot be copied; empty if it can.
  std::string refusal;
};

Cast cast_of(const ReleasePass& pass, const Workloads& workloads);

/// Brings the record into line with the cast. What it lacks of a member comes from the stored status.
void align(ReleaseRecord& record, const ReleasePass& pass, const Cast& cast);

}  // namespace ballast::controller
