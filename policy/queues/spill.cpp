#include "policy/queues/spill.h"

#include <algorithm>

namespace ballast::policy {
namespace {

/// Rounds times Balancers. Only a ring of Balancers that push each other out a few replicas at a time needs many.
constexpr std::size_t kWorkBudget = 200'000;
constexpr std::size_t kLeastRounds = 32;

class Spiller {
 public:
  Spiller(ShareTree& tree, std::span<Claimant* const> claimants)
      : tree_(tree), claimants_(claimants), asked_(claimants.size()) {}

  void run(const std::function<bool()>& lower_reach) {
    for (std::size_t i = 0; i < claimants_.size(); ++i) {
      for (Claim& claim : claimants_[i]->claims) {
        claim.cap = claim.reach = api::kMaxReplicas;
        claim.demand = 0;
      }
      ask(i);
    }
    const std::size_t rounds = std::max(kLeastRounds, kWorkBudget / std::max<std::size_t>(claimants_.size(), 1));
    for (std::size_t round = 1; round < rounds; ++round) {
      tree_.allocate();
      bool spilled = false;
      for (std::size_t i = 0; i < claimants_.size(); ++i) {
        spilled |= cap_short_claims(*claimants_[i]) && ask(i);
      }
      // Feeding grants back as demands changes nothing, so only a spill calls for another round.
      if (!spilled && !(lower_reach() && ask_those_out_of_reach())) {
        return;
      }
    }
    tree_.allocate();
    for (Claimant* claimant : claimants_) {
      cap_short_claims(*claimant);
      for (Claim& claim : claimant->claims) {
        claim.cap = claim.node ? claim.grant : claim.cap;
      }
    }
  }

 private:
  /// Puts a claimant's demands to the tree. Returns whether any claim that is not capped asks differently.
  bool ask(std::size_t index) {
    Claimant& claimant = *claimants_[index];
    caps_.clear();
    for (const Claim& claim : claimant.claims) {
      caps_.push_back(std::min(claim.cap, claim.reach));
    }
    const bool all_capped = std::ranges::find(caps_, api::kMaxReplicas) == caps_.end();
    const std::span<const Replicas> wants = all_capped ? caps_ : claimant.bid.answer(asked_[index]++, caps_);
    bool changed = false;
    for (std::size_t i = 0; i < claimant.claims.size(); ++i) {
      Claim& claim = claimant.claims[i];
      const bool capped = caps_[i] != api::kMaxReplicas;
      changed |= !capped && wants[i] != claim.demand;
      claim.demand = capped ? claim.demand : wants[i];
      if (claim.node) {
        tree_.ask(*claim.node, claim.fixed() ? claim.ceiling : std::max(allowed(claim), claim.squats), claim.fixed());
      }
    }
    return changed;
  }

  bool ask_those_out_of_reach() {
    const auto is_limited = [](const Claim& claim) { return claim.reach != api::kMaxReplicas; };
    bool changed = false;
    for (std::size_t i = 0; i < claimants_.size(); ++i) {
      changed |= std::ranges::any_of(claimants_[i]->claims, is_limited) && ask(i);
    }
    return changed;
  }

  static Replicas allowed(const Claim& claim) { return std::min({claim.demand, claim.cap, claim.ceiling}); }

  bool cap_short_claims(Claimant& claimant) {
    bool any = false;
    for (Claim& claim : claimant.claims) {
      claim.grant = claim.node ? tree_.grant(*claim.node) : allowed(claim);
      claim.grant = claim.squats > 0 && !claim.fixed() ? std::min(claim.grant, allowed(claim)) : claim.grant;
      if (claim.grant < std::min(claim.demand, claim.cap)) {
        claim.cap = claim.grant;
        any = true;
      }
    }
    return any;
  }

  ShareTree& tree_;
  std::span<Claimant* const> claimants_;
  /// How often each has been asked.
  std::vector<std::size_t> asked_;
  std::vector<Replicas> caps_;
};

}  // namespace

void allocate_with_spill(ShareTree& tree, std::span<Claimant* const> claimants,
                         const std::function<bool()>& lower_reach) {
  Spiller(tree, claimants).run(lower_reach);
}

}  // namespace ballast::policy
