#pragma once

#include <string>
#include <vector>

#include "api/boxed.h"

namespace ballast::api {

struct TurningPoint;

/// A Balancer's turning points, oldest first. A daemon holds thousands, so each is packed into about ten bytes a point,
/// which its copies share.
class History {
 public:
  History() = default;
  explicit History(const std::vector<TurningPoint>& points);

  std::vector<TurningPoint> points() const;
  bool empty() const { return !packed_; }
  std::size_t bytes() const { return packed_ ? packed_->size() : 0; }
  bool operator==(const History&) const = default;

 private:
  Boxed<std::string> packed_;
};

}  // namespace ballast::api
