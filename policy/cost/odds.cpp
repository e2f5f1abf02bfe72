#include "policy/cost/odds.h"

#include <algorithm>
#include <string_view>
#include <unordered_map>

namespace ballast::policy {
namespace {

using api::Experience;

// What is assumed before anything has been seen. The last rate is hopeful, since a target that is never tried teaches
// nothing.
constexpr Experience::ByCalm kTypicalRates{1, 0.4, 0.15, 0.04};
constexpr double kTypicalSharing = 0.2;
constexpr double kTypicalContagion = 1;
constexpr double kTypicalStartSeconds = 120;
/// An assumption weighs as much as this many losses.
constexpr double kAssumed = 10;
/// Targets that came back together are to count as calm together, or replicas would move to the first and back.
constexpr std::chrono::minutes kLookAhead{2};

double rate_of(double losses, double hours, double assumed) {
  return (losses + kAssumed) / (hours + kAssumed / assumed);
}

double sharing_of(const Experience::Company& company, double assumed) {
  return (company.shared + kAssumed * assumed) / (company.losses + kAssumed);
}

/// What holds of all targets together.
struct Common {
  Experience::ByCalm rates{};
  double sharing = 0;
  double contagion = 0;
  double start_seconds = kTypicalStartSeconds;
};

Common pool(std::span<const Lessons> lessons) {
  Experience all;
  Experience::Company company;
  const auto add = [](Experience::Company& sum, const Experience::Company& one) {
    sum = {.losses = sum.losses + one.losses, .shared = sum.shared + one.shared};
  };
  double timed = 0;
  for (const Lessons& one : lessons) {
    const Experience& known = one.experience;
    std::ranges::transform(all.hours, known.hours, all.hours.begin(), std::plus{});
    std::ranges::transform(all.losses, known.losses, all.losses.begin(), std::plus{});
    for (const auto& [name, other] : known.company) {
      add(company, other);
    }
    add(all.contagion, known.contagion);
    all.start_seconds += known.start_seconds;
    timed += known.start_seconds > 0 ? 1 : 0;
  }
  Common common{.sharing = sharing_of(company, kTypicalSharing),
                .contagion = sharing_of(all.contagion, kTypicalContagion)};
  for (std::size_t calm = 0; calm < common.rates.size(); ++calm) {
    common.rates.at(calm) = rate_of(all.losses.at(calm), all.hours.at(calm), kTypicalRates.at(calm));
  }
  common.start_seconds = timed > 0 ? all.start_seconds / timed : common.start_seconds;
  return common;
}

double loss_rate_of(const Experience& known, const Common& common, Time now) {
  double losses = 0;
  double expected = 0;
  for (std::size_t calm = 0; calm < common.rates.size(); ++calm) {
    losses += known.losses.at(calm);
    expected += known.hours.at(calm) * common.rates.at(calm);
  }
  const std::size_t calm = calm_of(known, now + kLookAhead);
  return rate_of(known.losses.at(calm), known.hours.at(calm), common.rates.at(calm) * rate_of(losses, expected, 1));
}

}  // namespace

void set_odds(const api::BalancerSpec& spec, std::span<const Lessons> lessons, Time now, Market& market) {
  const Common common = pool(lessons);
  market.start_hours = common.start_seconds / 3600;
  std::vector<Offer>& offers = market.offers;
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    places.emplace(spec.targets[i].name, i);
  }
  for (std::size_t i = 0; i < offers.size(); ++i) {
    Offer& offer = offers[i];
    if (!spec.targets[i].interruptible) {
      continue;
    }
    offer.loss_rate = loss_rate_of(lessons[i].experience, common, now);
    offer.contagion = sharing_of(lessons[i].experience.contagion, common.contagion);
    offer.shared_rates.assign(offers.size(), offer.loss_rate * common.sharing);
    for (const auto& [name, company] : lessons[i].experience.company) {
      offer.shared_rates[places.at(name)] = offer.loss_rate * sharing_of(company, common.sharing);
    }
  }
  for (std::size_t i = 0; i < offers.size(); ++i) {
    std::vector<double>& rates = offers[i].shared_rates;
    for (std::size_t j = 0; j < rates.size(); ++j) {
      if (j == i || !spec.targets[j].interruptible) {
        rates[j] = 0;
      } else if (j < i) {
        // Each one's losses give a measure of the same thing.
        double& theirs = offers[j].shared_rates[i];
        rates[j] = theirs = std::min({(rates[j] + theirs) / 2, offers[i].loss_rate, offers[j].loss_rate});
      }
    }
  }
}

}  // namespace ballast::policy
