#include "policy/placement/apportion.h"

#include <algorithm>
#include <vector>

namespace ballast::policy {
namespace {

__extension__ using Wide = unsigned __int128;

/// Units per weight, in fixed point. One step gives no party more than one seat.
using Level = std::uint64_t;
constexpr int kFractionBits = 31;
constexpr Level kTopLevel = Level{1} << 62;

Replicas room(const Party& party) { return party.weight > 0 ? std::max<Replicas>(party.max - party.seats, 0) : 0; }

/// The seats a party would gain if every seat due at `level` were given. These always come first in the
/// one-at-a-time order, so any level that does not overshoot is a correct head start.
Replicas gain_at(const Party& party, Level level, api::Method method) {
  const Level rounding =
      method == api::Method::kWebster ? static_cast<Level>(party.worth.units) << (kFractionBits - 1) : 0;
  const Replicas due = party.worth.within(
      Units(static_cast<std::int64_t>((Wide{level} * static_cast<Level>(party.weight) + rounding) >> kFractionBits)));
  return std::clamp<Replicas>(due - party.seats, 0, room(party));
}

/// A level that leaves at most one seat per party to give. More than `count` must be free.
Level head_start(std::span<const Party> parties, Units count, api::Method method) {
  Level weight = 0;
  Units seated = count;
  for (const Party& party : parties) {
    if (room(party) > 0) {
      weight += party.weight;
      seated += party.worth.of(party.seats);
    }
  }
  Level low = 0;
  Level high = kTopLevel;
  // The first guess is right unless a minimum or maximum binds.
  Level guess = static_cast<Level>(
      std::min<Wide>((Wide{static_cast<Level>(seated.count())} << kFractionBits) / weight, kTopLevel));
  for (; high - low > 1; guess = low + (high - low) / 2) {
    Units left = count;
    for (const Party& party : parties) {
      left -= party.worth.of(gain_at(party, guess, method));
    }
    if (left >= Units() && left.count() <= std::ssize(parties)) {
      return guess;
    }
    (left < Units() ? high : low) = guess;
  }
  return low;
}

Units give_one_by_one(std::span<Party> parties, Units count, api::Method method) {
  const Replicas half_steps = method == api::Method::kWebster ? 1 : 2;
  const auto claim = [&](const Party* one, const Party* against) {
    return Wide{static_cast<Level>(one->weight)} *
           static_cast<Level>(against->worth.of(2 * against->seats + half_steps).count());
  };
  const auto yields_to = [&](const Party* one, const Party* other) {
    const Wide mine = claim(one, other);
    const Wide theirs = claim(other, one);
    return mine < theirs || (mine == theirs && one > other);
  };
  std::vector<Party*> open;
  open.reserve(parties.size());
  for (Party& party : parties) {
    if (room(party) > 0) {
      open.push_back(&party);
    }
  }
  std::ranges::make_heap(open, yields_to);
  while (count.any() && !open.empty()) {
    std::ranges::pop_heap(open, yields_to);
    ++open.back()->seats;
    count -= open.back()->worth.of(1);
    if (room(*open.back()) > 0) {
      std::ranges::push_heap(open, yields_to);
    } else {
      open.pop_back();
    }
  }
  return count;
}

}  // namespace

Units apportion(std::span<Party> parties, Units count, api::Method method) {
  if (!count.any()) {
    return count;
  }
  Units free;
  for (const Party& party : parties) {
    free += party.worth.of(room(party));
  }
  const bool fills_all = free <= count;
  const Level level = fills_all ? 0 : head_start(parties, count, method);
  for (Party& party : parties) {
    const Replicas gain = fills_all ? room(party) : gain_at(party, level, method);
    party.seats += gain;
    count -= party.worth.of(gain);
  }
  return fills_all || !count.any() ? count : give_one_by_one(parties, count, method);
}

}  // namespace ballast::policy
