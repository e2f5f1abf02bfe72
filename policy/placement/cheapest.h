#pragma once

#include <vector>

#include "api/units.h"

// The cheapest policy's choice: the least of price, plus the expected price of being short, plus that of moving.
namespace ballast::policy {

using api::Replicas;

/// Prices and rates are for an hour.
struct Offer {
  double price = 0;
  Replicas min = 0;
  Replicas max = api::kMaxReplicas;
  /// What the last choice gave it.
  Replicas held = 0;
  /// How often it loses its pods, and how often along with each other offer. The latter is empty if it never does.
  double loss_rate = 0;
  std::vector<double> shared_rates;
};

struct Market {
  std::vector<Offer> offers;
  /// With fewer than `needed` the service is short. At least `spare` more are bought.
  Replicas needed = 0;
  Replicas spare = 0;
  /// Whether `needed` must be left after the loss of any one offer, whatever the price.
  bool survives_largest = false;
  double shortfall_cost = 0;
  /// How long a replica takes to start, which is how long a loss leaves the service short.
  double start_hours = 0;
};

/// The replicas for each offer. They add up to under `needed + spare` only if the maxima do. It searches a few shapes
/// greedily, so the result is good and need not be the best.
std::vector<Replicas> choose_cheapest(const Market& market);

}  // namespace ballast::policy
