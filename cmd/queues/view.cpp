#include "cmd/queues/view.h"

#include <fmt/core.h>
#include <boost/json/value.hpp>

#include <array>

#include "api/manifest/capacity_pool_json.h"
#include "cmd/term/text.h"

namespace ballast::cmd {
namespace {

constexpr std::int64_t kBarWidth = 30;
constexpr std::size_t kNamespacesShown = 3;

std::array<BarPart, 4> parts_of(const api::ShareStatus& share) {
  const api::Replicas within = std::min(share.usage.used, share.guaranteed);
  return {{{within, "█", Colour::kGreen},
           {share.guaranteed - within, "░", Colour::kGreen},
           {share.borrowed(), "▒", Colour::kYellow},
           {std::max<api::Replicas>(share.max - share.guaranteed - share.borrowed(), 0), "·", Colour::kDim}}};
}

/// Each queue's name behind the lines that lead to it.
std::vector<std::string> branches_of(const std::vector<api::QueueStatus>& queues) {
  std::map<std::string_view, std::string_view> last_child;
  for (const api::QueueStatus& queue : queues) {
    last_child[queue.parent()] = queue.path;
  }
  std::map<std::string_view, std::string> trunks;
  std::vector<std::string> branches;
  for (const api::QueueStatus& queue : queues) {
    std::string& branch = branches.emplace_back();
    if (!queue.parent().empty()) {
      const bool last = last_child[queue.parent()] == queue.path;
      branch = trunks[queue.parent()] + (last ? "└─ " : "├─ ");
      trunks[queue.path] = trunks[queue.parent()] + (last ? "   " : "│  ");
    }
    branch += queue.name();
  }
  return branches;
}

std::string list_uses(std::span<const api::NamespaceUse> uses, std::size_t omitted = 0) {
  const std::size_t shown = std::min(uses.size(), kNamespacesShown);
  std::string text;
  for (const api::NamespaceUse& use : uses.first(shown)) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", use.name, use.used);
  }
  const std::size_t more = uses.size() - shown + omitted;
  return more > 0 ? fmt::format("{}{}{} more", text, text.empty() ? "" : ", ", more) : text;
}

std::string partition_table(const api::CapacityPool& pool, std::size_t index, bool coloured) {
  const api::PartitionStatus& partition = pool.status.partitions[index];
  Table table({"QUEUE", "SHARE", "GUARANTEED", "MAX", "DEMAND", "GRANTED", "USED", "BORROWED", "CLAIMS", "NAMESPACES"});
  const std::vector<std::string> branches = branches_of(pool.status.queues);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    const api::QueueStatus& queue = pool.status.queues[i];
    const api::ShareStatus& share = queue.partitions[index];
    const api::Usage& usage = share.usage;
    const Text state(queue.state == api::QueueState::kRunning ? "" : fmt::format(" ({})", to_string(queue.state)),
                     Colour::kRed);
    const Text waiting(usage.waiting_claims > 0 ? fmt::format(", {} waiting", usage.waiting_claims) : "",
                       Colour::kYellow);
    table.add({Text(branches[i]) + state, bar(parts_of(share), partition.size, kBarWidth), share.guaranteed, share.max,
               usage.demand, usage.granted, Text(usage.used, Colour::kBold), share.borrowed(),
               Text(fmt::format("{} active", usage.active_claims)) + waiting,
               list_uses(share.namespaces, share.omitted_namespaces)});
  }
  Text heading = Text(pool.metadata.key.name, Colour::kBold) + ", partition " + Text(partition.name, Colour::kBold) +
                 fmt::format(": {} of {} used", partition.usage.used, partition.size);
  if (partition.unqueued > 0) {
    heading += Text(fmt::format(", {} of them by claims that no queue admits ({})", partition.unqueued,
                                list_uses(partition.unqueued_namespaces)),
                    Colour::kRed);
  }
  if (partition.real_size) {
    heading += Text(fmt::format("; real size {}", *partition.real_size), Colour::kYellow);
  }
  return heading.render(coloured) + '\n' + table.render(coloured, "  ");
}

}  // namespace

std::vector<std::string> notes_on(const api::CapacityPool& pool) {
  const api::PoolStatus& status = pool.status;
  std::vector<std::string> notes;
  if (status.observed_generation < 0) {
    notes.emplace_back("no controller grants it; see that one runs, and that the pool is within its scope");
  } else if (status.observed_generation != pool.metadata.generation) {
    notes.emplace_back("these figures are from before its last edit");
  }
  if (api::has_errors(pool.problems)) {
    notes.push_back("it is invalid: " + api::describe(pool.problems, api::Severity::kError));
    if (!status.partitions.empty()) {
      notes.emplace_back("the tree above is its last valid one, which holds only until the controller restarts");
    }
  }
  for (const api::PartitionStatus& partition : status.partitions) {
    for (const api::PassedOverClaim& claim : partition.passed_over) {
      notes.push_back(
          fmt::format("{} is passed over in partition {}: its pods did not take the room that was freed for them",
                      claim.workload, partition.name));
    }
  }
  if (status.omitted_queues > 0) {
    notes.push_back(fmt::format("its status leaves out the {} deepest queues", status.omitted_queues));
  }
  return notes;
}

std::string queues_table(const api::CapacityPool& pool, bool coloured) {
  std::string text;
  for (std::size_t i = 0; i < pool.status.partitions.size(); ++i) {
    text += (i > 0 ? "\n" : "") + partition_table(pool, i, coloured);
  }
  for (const std::string& note : notes_on(pool)) {
    text += Text(pool.metadata.key.name + ": " + note, Colour::kYellow).render(coloured) + '\n';
  }
  return text;
}

std::string queues_legend(bool coloured) {
  constexpr std::array kMeanings{" used  ", " guaranteed but idle  ", " borrowed  ", " may borrow"};
  Text text;
  for (const auto* meaning = kMeanings.begin(); const BarPart& part : parts_of({})) {
    text += Text(part.glyph, part.colour) + *meaning++;
  }
  return text.render(coloured) + '\n';
}

boost::json::value queues_json(const api::CapacityPool& pool) {
  boost::json::object object;
  object["name"] = pool.metadata.key.name;
  object["generation"] = pool.metadata.generation;
  for (auto& [key, value] : api::write_status(pool.status)) {
    object[key] = std::move(value);
  }
  return object;
}

}  // namespace ballast::cmd
