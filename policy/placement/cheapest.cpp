#include "policy/placement/cheapest.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace ballast::policy {
namespace {

using Sizes = std::vector<Replicas>;

/// A new replica is paid for while it starts, and must earn that back within this time.
constexpr double kPaybackHours = 0.5;
/// A smaller gain than this part of the price is within the error of the rates.
constexpr double kLeastGain = 0.01;
/// The chance that a loss of two offers at once takes more besides.
constexpr double kSpreads = 0.25;
/// Spare replicas are tried for an even split over up to this many offers.
constexpr Replicas kWidestSplit = 8;

Replicas sum_of(const Sizes& sizes) { return std::reduce(sizes.begin(), sizes.end()); }

class Chooser {
 public:
  explicit Chooser(const Market& market) : market_(market), offers_(market.offers) {
    for (const Offer& offer : offers_) {
      minima_.push_back(offer.min);
      held_.push_back(std::clamp(offer.held, offer.min, offer.max));
    }
  }

  Sizes run() const {
    Sizes best = held_;
    Verdict to_beat = judge(held_);
    const double least_gain = kLeastGain * to_beat.price;
    // Even replicas that cost nothing are not kept for nothing.
    to_beat.price += std::numeric_limits<double>::min();
    const auto consider = [&](Sizes sizes) {
      Verdict verdict = judge(sizes);
      verdict.price += std::ranges::equal(sizes, held_, std::less_equal{}) ? 0 : least_gain;
      if (verdict < to_beat) {
        to_beat = verdict;
        best = std::move(sizes);
      }
    };
    for (const Replicas spare : spares_to_try()) {
      consider(trimmed(spare));
      consider(fill(spare, spare, /*strict=*/false));
      for (const Replicas each : {spare, spare / 2}) {
        if (each > 0) {
          consider(fill(spare, each, /*strict=*/true));
        }
      }
    }
    return best;
  }

 private:
  struct Verdict {
    /// How many replicas it has too few, in all and after the loss that it must survive.
    Replicas lack = 0;
    Replicas exposed = 0;
    double price = 0;

    auto operator<=>(const Verdict&) const = default;
  };

  std::set<Replicas> spares_to_try() const {
    const Replicas needed = market_.needed;
    const Replicas least = std::max(market_.spare, sum_of(minima_) - needed);
    std::set<Replicas> spares{least};
    const auto add = [&](Replicas spare) {
      if (spare > least && spare <= needed && (market_.shortfall_cost > 0 || market_.survives_largest)) {
        spares.insert(spare);
      }
    };
    for (Replicas ways = 1; ways <= kWidestSplit; ++ways) {
      const Replicas each = (needed + ways - 1) / ways;
      add(each);
      add(2 * each);
    }
    add(1);
    std::ranges::for_each(offers_, add, &Offer::max);
    return spares;
  }

  double price_of(std::size_t i, Replicas size) const {
    const auto started = static_cast<double>(std::max<Replicas>(size - offers_[i].held, 0));
    return offers_[i].price * (static_cast<double>(size) + started * market_.start_hours / kPaybackHours);
  }

  double price_of_outages(double rate) const { return rate * market_.start_hours * market_.shortfall_cost; }

  /// Roughly what `size` replicas on one offer add to the price, beside the others' `sizes`.
  double added_price(std::size_t i, Replicas size, const Sizes& sizes, Replicas spare) const {
    const Offer& offer = offers_[i];
    double outages = size > spare ? offer.loss_rate : 0;
    if (size > 0 && size <= spare) {
      for (std::size_t j = 0; j < offer.shared_rates.size(); ++j) {
        if (j != i && sizes[j] > 0 && sizes[j] <= spare) {
          outages += offer.shared_rates[j] * (size + sizes[j] > spare ? 1 : kSpreads);
        }
      }
    }
    return price_of(i, size) + price_of_outages(std::min(outages, offer.loss_rate));
  }

  /// How often a loss of this offer leaves the service short. A loss of several at once is shared out among them.
  double outages_of(std::size_t i, const Sizes& sizes, Replicas spare) const {
    const Offer& offer = offers_[i];
    if (sizes[i] == 0 || offer.loss_rate == 0) {
      return 0;
    }
    Replicas at_risk = sizes[i];
    double alone = 1;
    double borne = 1;
    double others = 0;
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      if (const double chance = offer.shared_rates[j] / offer.loss_rate; j != i && sizes[j] > 0 && chance > 0) {
        at_risk += sizes[j];
        others += chance;
        alone *= 1 - chance;
        borne *= 1 - chance * (sizes[i] + sizes[j] > spare ? 1 : kSpreads);
      }
    }
    const double by_itself = sizes[i] > spare ? alone : 0;
    const double in_company = sizes[i] > spare ? 1 - alone : (at_risk > spare ? 1 - borne : 0);
    return offer.loss_rate * (by_itself + (alone < 1 ? in_company / (1 + others / (1 - alone)) : 0));
  }

  Verdict judge(const Sizes& sizes) const {
    const Replicas total = sum_of(sizes);
    const Replicas left = market_.survives_largest ? total - std::ranges::max(sizes) : market_.needed;
    Verdict verdict{.lack = std::max<Replicas>(market_.needed + market_.spare - total, 0),
                    .exposed = std::max<Replicas>(market_.needed - left, 0)};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      verdict.price +=
          price_of(i, sizes[i]) + price_of_outages(outages_of(i, sizes, std::max<Replicas>(total - market_.needed, 0)));
    }
    return verdict;
  }

  /// What is held, less the dearest replicas that are too many.
  Sizes trimmed(Replicas spare) const {
    Sizes sizes = held_;
    for (Replicas excess = sum_of(sizes) - market_.needed - spare; excess > 0;) {
      const auto rank = [&](const Replicas& size) {
        const Offer& offer = offers_[&size - sizes.data()];
        return std::tuple(size > offer.min, offer.price, size);
      };
      const auto dearest = std::ranges::max_element(sizes, {}, rank);
      const Replicas cut = std::min(excess, *dearest - minima_[dearest - sizes.begin()]);
      *dearest -= cut;
      excess -= cut;
    }
    return sizes;
  }

  /// Adds lots, the cheapest by the replica first. A lot brings an offer to what it holds, to `each`, or to all that it
  /// can take; if `strict`, an offer that may be lost stops at `each`.
  Sizes fill(Replicas spare, Replicas each, bool strict) const {
    Sizes sizes = minima_;
    for (Replicas rest = market_.needed + spare - sum_of(sizes); rest > 0;) {
      double lowest = std::numeric_limits<double>::infinity();
      std::size_t chosen = 0;
      Replicas lot = 0;
      for (std::size_t i = 0; i < sizes.size(); ++i) {
        const bool stops = strict && (offers_[i].loss_rate > 0 || market_.survives_largest);
        const Replicas most = std::min({offers_[i].max, sizes[i] + rest, stops ? each : api::kMaxReplicas});
        if (most <= sizes[i]) {
          continue;
        }
        const double before = added_price(i, sizes[i], sizes, spare);
        for (const Replicas size : {most, std::min(most, each), std::min(most, held_[i])}) {
          const Replicas count = size - sizes[i];
          const double price =
              count > 0 ? (added_price(i, size, sizes, spare) - before) / static_cast<double>(count) : lowest;
          if (price < lowest) {
            lowest = price;
            chosen = i;
            lot = count;
          }
        }
      }
      if (lot == 0) {
        break;
      }
      sizes[chosen] += lot;
      rest -= lot;
    }
    return sizes;
  }

  const Market& market_;
  const std::vector<Offer>& offers_;
  Sizes minima_;
  Sizes held_;
};

}  // namespace

std::vector<Replicas> choose_cheapest(const Market& market) { return Chooser(market).run(); }

}  // namespace ballast::policy
