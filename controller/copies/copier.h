#pragma once

#include "controller/handler.h"
#include "policy/rollout/release.h"

namespace ballast::controller {

/// A Deployment as it was when a step was planned.
struct Seen {
  api::ObjectKey key;
  std::string uid;
  std::string resource_version;
  std::int64_t generation = 0;
};

/// One step of a release. It must fail as a conflict unless the copy still has its resource version, and the original
/// and the source their generations.
struct CopyWrite {
  policy::Step step;
  Seen copy;
  Seen original;
  /// The copy that keeps the template to make it from, if that is not the original's present one.
  std::optional<Seen> source;
  api::Copy changes;
  /// See Stamp::balancer.
  std::string balancer;
};

/// Makes, updates and deletes copies. `done` is called as a Handler calls it.
class Copier {
 public:
  virtual ~Copier() = default;

  virtual void write(const CopyWrite& write, WriteDone done) = 0;
};

}  // namespace ballast::controller
