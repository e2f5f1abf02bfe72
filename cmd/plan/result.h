#pragma once

#include <boost/json/fwd.hpp>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cmd/inputs/inputs.h"
#include "cmd/term/progress.h"
#include "controller/controller.h"

namespace ballast::cmd {

struct TargetPlan {
  /// As the controller would report it.
  api::TargetStatus status;
  /// The result of the place step.
  api::Replicas placed = 0;
  /// Its size now, and after the operations; none if the workload cannot be used.
  std::optional<api::Replicas> from;
  api::Replicas to = 0;
  std::vector<policy::Operation> operations;
  std::string reason;
  /// Why it cannot reach its desired size now; empty if it can.
  std::string wait;
};

/// What the controller would do next with one Balancer.
struct Plan {
  api::ObjectKey key;
  api::PolicyName policy = api::PolicyName::kProportional;
  api::Replicas replicas = 0;
  /// These two belong to the place step.
  api::Replicas missing = 0;
  api::Replicas overflow = 0;
  /// What no target can be counted on for, standbys included.
  api::Replicas unplaced = 0;
  /// What those four count.
  std::string_view measure = "replicas";
  std::vector<TargetPlan> targets;
  std::vector<std::string> notes;
  /// Why the controller would change no target; it then has none here.
  std::string error;
};

/// Keeps what a controller last decided for each of the input's Balancers, for any that are added, and for those
/// that the input's Evacuations match.
class PlanBook {
 public:
  explicit PlanBook(const Inputs& inputs);

  void add(const api::ObjectKey& key);
  void note(const controller::Report& report);
  /// Runs the controller, whose clock stands at `now`, until it has no more to do. Plans are in the input's order.
  std::vector<Plan> settle(controller::Controller& controller, api::Time now, Progress& progress);

 private:
  void add_evacuees(const controller::Evacuations& evacuations);

  std::vector<api::ObjectKey> order_;
  std::vector<std::string> evacuations_;
  std::map<api::ObjectKey, std::optional<Plan>> plans_;
};

/// Prints each as a table, with a blank line between.
void print_tables(const std::vector<Plan>& plans);
boost::json::value to_json(const Plan& plan);
std::string to_table(const Plan& plan, bool coloured);

}  // namespace ballast::cmd
