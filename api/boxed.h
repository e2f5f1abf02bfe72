#pragma once

#include <memory>
#include <utility>

namespace ballast::api {

/// An optional value that takes little room while it is absent, for what most objects lack.
template <typename Value>
class Boxed {
 public:
  Boxed() = default;
  Boxed(Value value) : value_(std::make_shared<const Value>(std::move(value))) {}
  explicit Boxed(std::shared_ptr<const Value> shared) : value_(std::move(shared)) {}

  explicit operator bool() const { return value_ != nullptr; }
  const Value& operator*() const { return *value_; }
  const Value* operator->() const { return value_.get(); }
  bool operator==(const Boxed& other) const { return value_ == other.value_ || (*this && other && **this == *other); }

 private:
  std::shared_ptr<const Value> value_;
};

}  // namespace ballast::api
