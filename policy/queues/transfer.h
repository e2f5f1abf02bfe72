#pragma once

#include <optional>
#include <span>

#include "policy/queues/claim.h"

// Moves real room, a little at a time, to the claims whose guarantees it should serve.
//
//   stage     what happens                                              until
//   Idle      nothing is capped, so node autoscalers see all demand     a claim that is owed room has waited for a node
//   Clearing  the others withdraw their pods that have no node          those have gone
//   Freeing   the givers make substitutes, and shrink                   their pods have gone
//   Offering  the room is free, and only the takers have pods for it    the scheduler has had time
//
// It is Idle again as soon as the takers have the room. Those that leave it unused are passed over from then on.
namespace ballast::policy {

class Transfer {
 public:
  /// One partition, with every claim on it.
  struct Scene {
    const api::CapacityPool& pool;
    std::size_t partition = 0;
    std::span<Claim* const> claims;
    /// False while the pools or the pods may be out of date.
    bool in_sight = true;
  };

  /// Sets each claim's `part` and `passed_over`. Returns whether any `part.hold` has changed.
  bool advance(const Scene& scene, Clock& clock);

  /// The room that the claims have, while the scheduler finds no more and the partition is declared larger.
  std::optional<Replicas> real_size() const { return real_size_; }
  /// Whether a change in the footprint of a claim with no refused pods can matter.
  bool is_watching() const { return is_full_ || stage_ != Stage::kIdle; }

 private:
  enum class Stage : std::uint8_t { kIdle, kClearing, kFreeing, kOffering };

  void measure(const Scene& scene, Clock& clock);
  void begin(const Scene& scene, Clock& clock);
  void carry_on(const Scene& scene, Clock& clock);
  void judge(const Scene& scene, Clock& clock);
  void enter(Stage stage, const Clock& clock);

  Stage stage_ = Stage::kIdle;
  Time since_{};
  std::int64_t generation_ = 0;
  /// The pods that had nodes when it began, and how many of their places it moves.
  Replicas placed_ = 0;
  Replicas moved_ = 0;
  /// A digest of who takes from whom.
  std::size_t step_ = 0;
  /// The steps since the last that gained what it moved, oldest first, and when each is forgotten.
  std::vector<std::pair<std::size_t, Time>> in_vain_;
  Time in_sight_since_ = api::kNever;
  Time rests_until_{};
  bool is_full_ = false;
  std::optional<Replicas> real_size_;
};

}  // namespace ballast::policy
