#pragma once

#include <vector>

#include "api/balancer.h"

// The cheapest policy's choice: the least of price, plus the expected price of being short, plus that of moving.
namespace ballast::policy {

using api::Replicas;
using api::Units;

inline double unit_price_of(const api::Target& target) { return target.cost.value_or(0) / target.worth.units; }

/// Prices and rates are for an hour.
struct Offer {
  /// Both of one replica.
  double price = 0;
  api::Worth worth;
  Replicas min = 0;
  Replicas max = api::kMaxReplicas;
  /// What the last choice gave it.
  Replicas held = 0;
  /// How often it loses pods, and how often along with each other offer. The latter is empty if it never does.
  double loss_rate = 0;
  std::vector<double> shared_rates;
  /// The chance that a loss, having taken one pod, takes another. At 1 it takes them all.
  double contagion = 1;

  double unit_price() const { return price / worth.units; }
};

struct Market {
  std::vector<Offer> offers;
  /// With fewer than `needed` the service is short. At least `spare` more are bought.
  Units needed;
  Units spare;
  /// Whether `needed` must be left after the loss of any one offer, whatever the price.
  bool survives_largest = false;
  double shortfall_cost = 0;
  /// How long a replica takes to start, which is how long a loss leaves the service short.
  double start_hours = 0;
};

/// The replicas for each offer. They are worth less than `needed + spare` only if the maxima are. It searches a few
/// shapes greedily, so the result is good and need not be the best.
std::vector<Replicas> choose_cheapest(const Market& market);

}  // namespace ballast::policy
