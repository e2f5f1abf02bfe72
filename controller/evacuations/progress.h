#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/evacuation.h"
#include "controller/cache/survey.h"

// How far an Evacuation has got, and what is in its way.
namespace ballast::controller {

/// A target that an Evacuation matches, or may.
struct Evacuee {
  std::string target;
  /// False if its labels are not known.
  bool matched = true;
  Replicas moved = 0;
  Replicas remaining = 0;
  /// Why it cannot be emptied, as a word and in a sentence; empty if it can.
  std::string_view reason;
  std::string message;

  bool operator==(const Evacuee&) const = default;
};

using Evacuees = std::map<api::ObjectKey, std::vector<Evacuee>>;

/// What a pass has made of a Balancer. `survey` and `decision` are null for a bad spec.
struct Outlook {
  const api::Balancer& balancer;
  const api::BalancerStatus& status;
  const api::BalancerSpec& spec;
  const Survey* survey = nullptr;
  const policy::Decision* decision = nullptr;
};

/// None for a target that may not match and has nothing to move anyway.
std::optional<Evacuee> evacuee_of(const Outlook& outlook, std::size_t index, bool matched);

/// `previous` supplies the conditions' transition times.
api::EvacuationStatus status_of(const api::Evacuation& evacuation, const Evacuees& evacuees,
                                const api::EvacuationStatus& previous, Time now);

}  // namespace ballast::controller
