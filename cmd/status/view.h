#pragma once

#include <boost/json/fwd.hpp>
#include <string>

#include "api/balancer.h"
#include "cmd/status/fleet.h"
#include "cmd/term/text.h"

// A Balancer's stored status, as `ballast status` shows it.
namespace ballast::cmd {

/// In the largest unit of which there are at least two, as kubectl gives ages.
std::string age(api::Duration duration);
Text pods_bar(const PodCounts& pods, api::Replicas full, std::int64_t width = 20);

/// Such as `draining` or `evacuated by zone-a`; empty for a target that is neither.
std::string emptying_of(const api::TargetStatus& target);
bool is_recovering(const api::TargetStatus& target);
/// All that there is to say of a target beside its counts.
Text remark_on(const api::BalancerSpec& spec, const api::TargetStatus& target, api::Time now);

/// What keeps the status from being whole or up to date; empty if nothing does.
std::string caveat_of(const api::Balancer& balancer);
/// The lines under the targets: its troubles, and that caveat.
std::vector<Text> notes_on(const api::Balancer& balancer, api::Time now);

std::string status_table(const api::Balancer& balancer, api::Time now, bool coloured);
boost::json::value status_json(const api::Balancer& balancer);

}  // namespace ballast::cmd
