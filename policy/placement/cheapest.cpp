#include "policy/placement/cheapest.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <queue>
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
constexpr std::int64_t kWidestSplit = 8;
/// And for a loss of up to this many replicas.
constexpr Replicas kSmallLoss = 4;
/// A number of spare units is not tried beside one that is larger by only one part in this many.
constexpr std::int64_t kNearness = 5;

/// How an offer's losses stand against some spare units.
struct Depth {
  /// How many of its replicas they make up for.
  Replicas borne = 0;
  /// The chance that a loss takes more than that, if there are more; and the same beside a loss elsewhere.
  double alone = 1;
  double in_company = 1;

  double exceeded_at(Replicas size) const { return size > borne ? alone : 0; }
};

/// A choice in the making.
struct Basket {
  const std::vector<Depth>& depths;
  Sizes sizes;
  /// How often each offer is lost along with others whose loss alone would be borne.
  std::vector<double> company;
};

/// More replicas on one offer.
struct Lot {
  double unit_price = std::numeric_limits<double>::infinity();
  std::size_t offer = 0;
  Replicas count = 0;
  /// What was left to buy when it was priced.
  Units rest;

  bool operator>(const Lot& other) const {
    return std::tie(unit_price, offer) > std::tie(other.unit_price, other.offer);
  }
};

class Chooser {
 public:
  explicit Chooser(const Market& market) : market_(market), offers_(market.offers) {
    for (const Offer& offer : offers_) {
      minima_.push_back(offer.min);
      held_.push_back(std::clamp(offer.held, offer.min, offer.max));
      by_unit_price_.push_back(&offer);
    }
    std::ranges::sort(by_unit_price_, {}, &Offer::unit_price);
  }

  Sizes run() const {
    Sizes best = trimmed(held_, std::max(market_.needed, market_.spare));
    Verdict to_beat = judge(best, kWorst);
    const double least_gain = market_.shortfall_cost > 0 ? kLeastGain * to_beat.price : 0;
    // Even replicas that cost nothing are not kept for nothing.
    to_beat.price += std::numeric_limits<double>::min();
    const auto consider = [&](Sizes sizes) {
      Verdict verdict = judge(sizes, to_beat);
      verdict.price += std::ranges::equal(sizes, held_, std::less_equal{}) ? 0 : least_gain;
      if (verdict < to_beat) {
        to_beat = verdict;
        best = std::move(sizes);
      }
    };
    for (const Units spare : spares_to_try()) {
      if (to_beat < Verdict{.price = least_price_of(market_.needed + spare)}) {
        break;
      }
      const std::vector<Depth> depths = depths_at(spare);
      consider(trimmed(held_, spare));
      consider(fill(spare, depths, spare, /*strict=*/false));
      for (const Units each : {spare, Units(spare.count() / 2)}) {
        if (each.any()) {
          consider(fill(spare, depths, each, /*strict=*/true));
        }
      }
    }
    return best;
  }

 private:
  struct Verdict {
    /// How much it has too little, in all and summed over the losses that it must survive.
    Units lack;
    Units exposed;
    double price = 0;

    auto operator<=>(const Verdict&) const = default;
  };
  static constexpr Verdict kWorst{.lack = Units(std::numeric_limits<std::int64_t>::max()), .exposed = {}, .price = 0};

  /// No choice that is worth `total` costs less.
  double least_price_of(Units total) const {
    double price = 0;
    for (const Offer* offer : by_unit_price_) {
      const Units taken = std::min(total, offer->worth.of(offer->max));
      price += offer->unit_price() * static_cast<double>(taken.count());
      total -= taken;
    }
    return price;
  }

  Units worth_of(const Sizes& sizes) const {
    Units total;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      total += offers_[i].worth.of(sizes[i]);
    }
    return total;
  }

  std::set<Units> spares_to_try() const {
    const Units needed = market_.needed;
    const Units least = std::max(market_.spare, worth_of(minima_) - needed);
    std::set<Units> spares{least};
    const auto add = [&](Units spare) {
      if (spare > least && spare <= needed && (market_.shortfall_cost > 0 || market_.survives_largest)) {
        spares.insert(spare);
      }
    };
    for (std::int64_t ways = 1; ways <= kWidestSplit; ++ways) {
      const Units each((needed.count() + ways - 1) / ways);
      add(each);
      add(each + each);
    }
    const auto add_if_new = [&](Units spare) {
      const auto above = spares.lower_bound(spare);
      if (above == spares.end() || *above > spare + Units(spare.count() / kNearness)) {
        add(spare);
      }
    };
    for (const Offer* offer : by_unit_price_) {
      add_if_new(offer->worth.of(offer->max));
      for (Replicas lost = 1; lost <= kSmallLoss; ++lost) {
        add_if_new(offer->worth.of(lost));
      }
    }
    return spares;
  }

  std::vector<Depth> depths_at(Units spare) const {
    std::vector<Depth> depths;
    depths.reserve(offers_.size());
    for (const Offer& offer : offers_) {
      const Replicas borne = offer.worth.within(spare);
      const double in_company = borne > 1 ? std::pow(offer.contagion, static_cast<double>(borne - 1)) : 1;
      depths.push_back(
          {.borne = borne, .alone = borne > 0 ? in_company * offer.contagion : 1, .in_company = in_company});
    }
    return depths;
  }

  double price_of(std::size_t i, Replicas size) const {
    const auto started = static_cast<double>(std::max<Replicas>(size - offers_[i].held, 0));
    return offers_[i].price * (static_cast<double>(size) + started * market_.start_hours / kPaybackHours);
  }

  double price_of_outages(double rate) const { return rate * market_.start_hours * market_.shortfall_cost; }

  /// How often a loss of this offer leaves the service short. A loss of several at once is shared out among them.
  double outages_of(std::size_t i, const Sizes& sizes, Units spare, const std::vector<Depth>& depths) const {
    const Offer& offer = offers_[i];
    if (sizes[i] == 0 || offer.loss_rate == 0) {
      return 0;
    }
    const Units own = offer.worth.of(sizes[i]);
    Units at_risk = own;
    double alone = 1;
    double borne = 1;
    double others = 0;
    for (std::size_t j = 0; j < sizes.size(); ++j) {
      if (j != i && sizes[j] > 0 && offer.shared_rates[j] > 0) {
        const double chance = offer.shared_rates[j] / offer.loss_rate;
        const Units theirs = offers_[j].worth.of(sizes[j]);
        const double deep = 1 - (1 - depths[i].in_company) * (1 - depths[j].in_company);
        at_risk += theirs;
        others += chance;
        alone *= 1 - chance;
        borne *= 1 - chance * deep * (own + theirs > spare ? 1 : kSpreads);
      }
    }
    const double in_company = at_risk > spare && alone < 1 ? (1 - borne) / (1 + others / (1 - alone)) : 0;
    return offer.loss_rate * (alone * depths[i].exceeded_at(sizes[i]) + in_company);
  }

  /// The price is left unfinished once it is worse than `to_beat`.
  Verdict judge(const Sizes& sizes, const Verdict& to_beat) const {
    const Units total = worth_of(sizes);
    Verdict verdict{.lack = (market_.needed + market_.spare - total).at_least_none()};
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (market_.survives_largest) {
        verdict.exposed += (market_.needed - total + offers_[i].worth.of(sizes[i])).at_least_none();
      }
      verdict.price += price_of(i, sizes[i]);
    }
    const Units spare = (total - market_.needed).at_least_none();
    const std::vector<Depth> depths = depths_at(spare);
    for (std::size_t i = 0; i < sizes.size() && verdict <= to_beat; ++i) {
      verdict.price += price_of_outages(outages_of(i, sizes, spare, depths));
    }
    return verdict;
  }

  /// Less the dearest replicas that are too many.
  Sizes trimmed(Sizes sizes, Units spare) const {
    for (Units excess = worth_of(sizes) - market_.needed - spare; excess.any();) {
      const auto cut_of = [&](std::size_t i) {
        return std::min(offers_[i].worth.within(excess), sizes[i] - minima_[i]);
      };
      const auto rank = [&](const Replicas& size) {
        const std::size_t i = &size - sizes.data();
        return std::tuple(cut_of(i) > 0, offers_[i].unit_price(), size);
      };
      const std::size_t dearest = std::ranges::max_element(sizes, {}, rank) - sizes.begin();
      const Replicas cut = cut_of(dearest);
      if (cut == 0) {
        break;
      }
      sizes[dearest] -= cut;
      excess -= offers_[dearest].worth.of(cut);
    }
    return sizes;
  }

  /// Adds lots, the cheapest by the unit first. If `strict`, an offer that may be lost stops at `each`.
  Sizes fill(Units spare, const std::vector<Depth>& depths, Units each, bool strict) const {
    Basket basket{.depths = depths, .sizes = Sizes(offers_.size()), .company = std::vector<double>(offers_.size())};
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      grow(basket, i, minima_[i]);
    }
    Units rest = market_.needed + spare - worth_of(minima_);
    std::priority_queue<Lot, std::vector<Lot>, std::greater<>> lots;
    const auto quote = [&](std::size_t i) {
      const bool stops = strict && (offers_[i].loss_rate > 0 || market_.survives_largest);
      if (const Lot lot = best_lot(basket, i, rest, each, stops); lot.count > 0) {
        lots.push(lot);
      }
    };
    for (std::size_t i = 0; i < offers_.size(); ++i) {
      quote(i);
    }
    // A lot seldom gets cheaper as others are added, so only the best is priced again.
    while (rest.any() && !lots.empty()) {
      const Lot lot = lots.top();
      lots.pop();
      if (lot.rest == rest) {
        grow(basket, lot.offer, lot.count);
        rest -= offers_[lot.offer].worth.of(lot.count);
      }
      quote(lot.offer);
    }
    return trimmed(std::move(basket.sizes), spare);
  }

  void grow(Basket& basket, std::size_t i, Replicas count) const {
    const auto borne = [&](Replicas size) { return size > 0 ? 1 - basket.depths[i].exceeded_at(size) : 0; };
    const double change = borne(basket.sizes[i] + count) - borne(basket.sizes[i]);
    basket.sizes[i] += count;
    for (std::size_t j = 0; change != 0 && j < offers_[i].shared_rates.size(); ++j) {
      basket.company[j] += change * offers_[i].shared_rates[j];
    }
  }

  /// Roughly what `size` replicas on one offer add to the price of the others'.
  double added_price(const Basket& basket, std::size_t i, Replicas size) const {
    const Depth& depth = basket.depths[i];
    const double rate = size > 0 ? offers_[i].loss_rate : 0;
    const double shared = std::min(basket.company[i] * (2 * size > depth.borne ? 1 : kSpreads), rate);
    return price_of(i, size) + price_of_outages(std::max(rate * depth.exceeded_at(size), shared * depth.in_company));
  }

  /// A lot brings an offer to what it holds, to `each`, or to all that it can take of `rest`.
  Lot best_lot(const Basket& basket, std::size_t i, Units rest, Units each, bool stops_at_each) const {
    const Offer& offer = offers_[i];
    const Replicas size = basket.sizes[i];
    const Replicas part = offer.worth.within(each);
    const Replicas most = std::min({offer.max, size + offer.worth.covering(rest), stops_at_each ? part : offer.max});
    Lot best{.offer = i, .rest = rest};
    if (most <= size) {
      return best;
    }
    const double before = added_price(basket, i, size);
    // The last replica may be worth more than is left to buy.
    const Replicas whole = offer.worth.of(most - size) > rest ? most - 1 : size;
    for (const Replicas stop : {most, whole, part, held_[i]}) {
      if (stop <= size || stop > most) {
        continue;
      }
      const Units used = std::min(offer.worth.of(stop - size), rest);
      const double price = (added_price(basket, i, stop) - before) / static_cast<double>(used.count());
      if (price < best.unit_price) {
        best.unit_price = price;
        best.count = stop - size;
      }
    }
    return best;
  }

  const Market& market_;
  const std::vector<Offer>& offers_;
  Sizes minima_;
  Sizes held_;
  std::vector<const Offer*> by_unit_price_;
};

}  // namespace

std::vector<Replicas> choose_cheapest(const Market& market) { return Chooser(market).run(); }

}  // namespace ballast::policy
