#pragma once

#include "test/bench/fleet/fleet.h"
#include "test/bench/fleet/table.h"

namespace ballast::bench {

struct Replay {
  int copies = 10;
  /// Never fewer than the fleet has.
  int nodes = 5000;
};

/// Measures a cold start, a scrape and a relist of Ballast on copies of the fleet, served by a ReplayServer.
void replay(Fleet& fleet, const test::Strings& command, Replay size, Table& table);

}  // namespace ballast::bench
