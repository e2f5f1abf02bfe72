#pragma once

#include <memory>

namespace ballast::controller {

/// A value as a row of bytes, in which a field that has its default takes one. Its fields are found by reflection, so a
/// new one needs no code. packed.cpp lists the types.
class Packed {
 public:
  /// A field that is not taken apart, such as a shared pointer.
  struct Whole;

  Packed();
  Packed(Packed&&) noexcept;
  Packed& operator=(Packed&&) noexcept;
  ~Packed();

  template <typename Value>
  static Packed of(const Value& value);
  /// `blank` is a new value of the type that was packed.
  template <typename Value>
  void unpack(Value& blank) const;

  explicit operator bool() const { return bytes_ != nullptr; }

 private:
  std::unique_ptr<char[]> bytes_;
  std::unique_ptr<Whole[]> wholes_;
};

}  // namespace ballast::controller
