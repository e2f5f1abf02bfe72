#pragma once

#include <boost/intrusive/list.hpp>

#include <functional>
#include <memory>
#include <utility>

#include "api/units.h"
#include "controller/shelf/packed.h"

// Most of a fleet is at rest at any time, and what is kept for it then takes a fifth of the room when packed.
namespace ballast::controller {

/// Packs the Shelved values that this thread opens while it exists. With no Shelf, they stay open.
class Shelf {
 public:
  /// What a Shelved value has while it is open.
  struct Opening : boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
    Opening();
    Opening(const Opening&) = delete;
    Opening& operator=(const Opening&) = delete;
    virtual ~Opening() = default;

    /// Destroys this.
    virtual void close() = 0;
  };

  /// So many openings are tidied away at once, and fewer after kLinger.
  static constexpr std::size_t kCrowd = 128;
  static constexpr std::chrono::milliseconds kLinger{200};

  /// `tidy_after` asks for a call of `tidy`, in place of any earlier request. It must not call it.
  explicit Shelf(std::function<void(api::Duration)> tidy_after);
  Shelf(const Shelf&) = delete;
  Shelf& operator=(const Shelf&) = delete;
  ~Shelf();

  /// Ends every reference into a Shelved value, so it is a task of its own on the event loop.
  void tidy();
  /// The same if there is a crowd, for a task that opens a whole cache and holds no such reference.
  static void make_room();

 private:
  std::function<void(api::Duration)> tidy_after_;
  boost::intrusive::list<Opening, boost::intrusive::constant_time_size<false>> open_;
  std::size_t opened_ = 0;
};

/// An optional value that is opened by any use. A reference into it is good until the Shelf is next tidied.
template <typename Value>
class Shelved {
 public:
  Shelved() = default;
  Shelved(Value value) : open_(std::make_unique<Open>(this, std::move(value))) {}
  Shelved(Shelved&& other) noexcept { *this = std::move(other); }
  ~Shelved() = default;

  Shelved& operator=(Shelved&& other) noexcept {
    packed_ = std::move(other.packed_);
    open_ = std::move(other.open_);
    if (open_) {
      open_->home = this;
    }
    return *this;
  }

  /// References stay good, and show the new value.
  Shelved& operator=(Value value) {
    if (open_) {
      **this = std::move(value);
    } else {
      *this = Shelved(std::move(value));
    }
    return *this;
  }

  void reset() { *this = Shelved(); }

  explicit operator bool() const { return open_ || packed_; }
  bool is_open() const { return open_ != nullptr; }
  const Value* operator->() const { return &**this; }
  Value* operator->() { return &**this; }

  const Value& operator*() const {
    open();
    return open_->value;
  }

  Value& operator*() {
    open();
    if (packed_) {
      packed_ = {};
    }
    return open_->value;
  }

 private:
  struct Open final : Shelf::Opening {
    explicit Open(const Shelved* owner) : home(owner) {}
    Open(const Shelved* owner, Value&& first) : home(owner), value(std::move(first)) {}

    void close() override {
      if (!home->packed_) {
        home->packed_ = Packed::of(value);
      }
      home->open_.reset();
    }

    const Shelved* home;
    Value value{};
  };

  void open() const {
    if (!open_) {
      open_ = std::make_unique<Open>(this);
      packed_.unpack(open_->value);
    }
  }

  /// It has both while it has only been read.
  mutable Packed packed_;
  mutable std::unique_ptr<Open> open_;
};

}  // namespace ballast::controller
