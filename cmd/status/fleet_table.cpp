#include "cmd/status/fleet_table.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>

#include "cmd/status/view.h"

namespace ballast::cmd {
namespace {

constexpr std::int64_t kLineBarWidth = 12;

Colour colour_of(Standing standing) {
  if (standing <= Standing::kStalled) {
    return Colour::kRed;
  }
  if (is_problem(standing)) {
    return Colour::kYellow;
  }
  return standing == Standing::kHealthy ? Colour::kGreen : Colour::kCyan;
}

}  // namespace

std::string fleet_table(std::span<const Glance> fleet, api::Time now, bool coloured) {
  Table table({"BALANCER", "STATE", "READY", "PODS", "FOR", "NOTE"});
  for (const Glance& glance : fleet) {
    table.add({glance.balancer->metadata.key.to_string(), Text(to_string(glance.standing), colour_of(glance.standing)),
               glance.ready_of_wanted(), pods_bar(glance.pods, glance.pods.size(), kLineBarWidth),
               glance.since ? age(now - *glance.since) : "", glance.note});
  }
  return table.render(coloured);
}

std::string glance_line(const Glance& glance) {
  return printable(fmt::format("{}: {}, {} Ready{}{}", glance.balancer->metadata.key.to_string(),
                               to_string(glance.standing), glance.ready_of_wanted(), glance.note.empty() ? "" : "; ",
                               glance.note)) +
         '\n';
}

std::string sums_table(std::span<const LabelSum> sums, std::string_view key, bool coloured) {
  api::Replicas largest = 0;
  for (const LabelSum& sum : sums) {
    largest = std::max(largest, sum.pods.size());
  }
  const std::string heading = boost::to_upper_copy(std::string(key.substr(key.find('/') + 1)));
  Table table({heading, "BALANCERS", "TROUBLED", "DESIRED", "READY █", "STARTING ▒", "STUCK ×", "PODS", "NOTE"});
  for (const LabelSum& sum : sums) {
    table.add({sum.value ? Text(*sum.value) : Text("(none)", Colour::kDim), std::to_string(sum.balancers),
               Text(std::to_string(sum.troubled), sum.troubled > 0 ? Colour::kRed : Colour::kDim), sum.pods.desired,
               sum.pods.ready, sum.pods.starting, sum.pods.stuck, pods_bar(sum.pods, largest), sum.note});
  }
  return table.render(coloured);
}

}  // namespace ballast::cmd
