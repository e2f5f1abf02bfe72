#include "policy/cost/odds.h"

#include <algorithm>

namespace ballast::policy {
namespace {

using api::Experience;

// What is assumed before anything has been seen. The last rate is hopeful, since a target that is never tried teaches
// nothing.
constexpr Experience::ByCalm kTypicalRates{1, 0.4, 0.15, 0.04};
constexpr double kTypicalSharing = 0.2;
constexpr double kTypicalStartSeconds = 120;
/// An assumption weighs as much as this many losses.
constexpr double kAssumed = 10;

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
  double start_seconds = kTypicalStartSeconds;
};

Common pool(std::span<const Lessons> lessons) {
  Experience all;
  Experience::Company company;
  double timed = 0;
  for (const Lessons& one : lessons) {
    const Experience& known = one.experience;
    std::ranges::transform(all.hours, known.hours, all.hours.begin(), std::plus{});
    std::ranges::transform(all.losses, known.losses, all.losses.begin(), std::plus{});
    for (const auto& [name, other] : known.company) {
      company.losses += other.losses;
      company.shared += other.shared;
    }
    all.start_seconds += known.start_seconds;
    timed += known.start_seconds > 0 ? 1 : 0;
  }
  Common common{.sharing = sharing_of(company, kTypicalSharing)};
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
  const std::size_t calm = calm_of(known, now);
  return rate_of(known.losses.at(calm), known.hours.at(calm), common.rates.at(calm) * rate_of(losses, expected, 1));
}

}  // namespace

void set_odds(const api::BalancerSpec& spec, std::span<const Lessons> lessons, Time now, Market& market) {
  const Common common = pool(lessons);
  market.start_hours = common.start_seconds / 3600;
  std::vector<Offer>& offers = market.offers;
  for (std::size_t i = 0; i < offers.size(); ++i) {
    if (spec.targets[i].interruptible) {
      offers[i].loss_rate = loss_rate_of(lessons[i].experience, common, now);
      offers[i].shared_rates.resize(offers.size());
    }
  }
  const auto takes_along = [&](std::size_t i, std::size_t j) {
    const auto& company = lessons[i].experience.company;
    const auto found = company.find(spec.targets[j].name);
    return offers[i].loss_rate * (found == company.end() ? common.sharing : sharing_of(found->second, common.sharing));
  };
  for (std::size_t i = 0; i < offers.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (spec.targets[i].interruptible && spec.targets[j].interruptible) {
        // Each one's losses give a measure of the same thing.
        offers[i].shared_rates[j] = offers[j].shared_rates[i] =
            std::min({(takes_along(i, j) + takes_along(j, i)) / 2, offers[i].loss_rate, offers[j].loss_rate});
      }
    }
  }
}

}  // namespace ballast::policy
