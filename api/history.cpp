#include "api/history.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "api/turning_point.h"

// A point is a row of varints. Its time counts from the last one's, and a word is spelt out only where it first occurs.
namespace ballast::api {
namespace {

class Packer {
 public:
  void number(std::int64_t value) { protozero::add_varint_to_buffer(&bytes_, protozero::encode_zigzag64(value)); }

  void word(std::string_view text) {
    const auto known = std::ranges::find(words_, text);
    number(known - words_.begin());
    if (known == words_.end()) {
      words_.push_back(text);
      number(std::ssize(text));
      bytes_ += text;
    }
  }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
  std::vector<std::string_view> words_;
};

class Unpacker {
 public:
  explicit Unpacker(const std::string& bytes) : next_(bytes.data()), end_(next_ + bytes.size()) {}

  bool done() const { return next_ == end_; }
  std::int64_t number() { return protozero::decode_zigzag64(protozero::decode_varint(&next_, end_)); }

  std::string_view word() {
    const std::int64_t index = number();
    if (index == std::ssize(words_)) {
      const std::int64_t length = number();
      words_.emplace_back(std::exchange(next_, next_ + length), length);
    }
    return words_[index];
  }

 private:
  const char* next_;
  const char* end_;
  std::vector<std::string_view> words_;
};

}  // namespace

History::History(const std::vector<TurningPoint>& points) {
  if (points.empty()) {
    return;
  }
  Packer packer;
  std::chrono::sys_seconds last{};
  for (const TurningPoint& point : points) {
    packer.number((point.at - std::exchange(last, point.at)).count());
    packer.number(static_cast<std::int64_t>(point.turn));
    packer.word(point.target);
    packer.word(point.cause);
    for (const std::int64_t number : {point.count, point.ready, point.wanted, point.replica_seconds_short}) {
      packer.number(number);
    }
    packer.number(point.short_for ? point.short_for->count() : -1);
  }
  // A copy has no room to spare.
  packed_ = packer.bytes();
}

std::vector<TurningPoint> History::points() const {
  std::vector<TurningPoint> points;
  if (!packed_) {
    return points;
  }
  std::chrono::sys_seconds last{};
  for (Unpacker unpacker(*packed_); !unpacker.done();) {
    TurningPoint& point = points.emplace_back();
    point.at = last += std::chrono::seconds(unpacker.number());
    point.turn = static_cast<Turn>(unpacker.number());
    point.target = unpacker.word();
    point.cause = unpacker.word();
    for (std::int64_t* number : {&point.count, &point.ready, &point.wanted, &point.replica_seconds_short}) {
      *number = unpacker.number();
    }
    if (const std::int64_t seconds = unpacker.number(); seconds >= 0) {
      point.short_for.emplace(seconds);
    }
  }
  return points;
}

}  // namespace ballast::api
