#pragma once

#include <string>
#include <vector>

#include "cmd/history/timeline.h"

// What many Balancers went through together, told once.
namespace ballast::cmd {

/// One entry, or the same turn of many Balancers in one place within a minute. It refers to the timeline.
struct TimelineRow {
  const TimelineEntry* first = nullptr;
  /// The entries that are folded into it.
  std::vector<const TimelineEntry*> others;

  /// A Balancer's name, or how many there are.
  std::string who() const;
  std::string ready() const;
  std::string message() const;
};

/// In order of time. With `wide`, each entry has its own.
std::vector<TimelineRow> rows_of(const Timeline& timeline, bool wide);

/// A few sentences for each time that several Balancers had incidents in one zone at once.
std::vector<std::string> outages_in(const Timeline& timeline);

}  // namespace ballast::cmd
