#include "controller/shelf/packed.h"

#include <boost/any/basic_any.hpp>
#include <boost/pfr/core.hpp>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "controller/cache/scale_state.h"
#include "policy/decide.h"

namespace ballast::controller {

struct Packed::Whole {
  boost::anys::basic_any<sizeof(std::shared_ptr<void>), alignof(void*)> value;
};

namespace {

template <typename Value>
concept Struct = std::is_aggregate_v<Value>;

/// A number, a time or the like: its bytes are all there is to it.
template <typename Value>
concept Plain = !Struct<Value> && (std::has_unique_object_representations_v<Value> || std::is_floating_point_v<Value>);

template <Plain Value>
auto words_of(const Value& value) {
  std::array<std::uint64_t, (sizeof value + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t)> words{};
  std::memcpy(words.data(), &value, sizeof value);
  return words;
}

/// Each `write` is given what the Reader will start from.
class Writer {
 public:
  template <typename Value>
  void write(const Value& value) {
    static const Value blank{};
    write(value, blank);
  }

  std::string bytes;
  std::vector<Packed::Whole> wholes;

 private:
  void number(std::uint64_t value) { protozero::add_varint_to_buffer(&bytes, value); }

  template <Plain Value>
  void write(const Value& value, const Value& blank) {
    const auto usual = words_of(blank);
    for (std::size_t i = 0; const std::uint64_t word : words_of(value)) {
      number(word ^ usual[i++]);
    }
  }

  template <Struct Value>
  void write(const Value& value, const Value& blank) {
    const auto fields = boost::pfr::structure_tie(value);
    const auto blanks = boost::pfr::structure_tie(blank);
    [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      (this->write(std::get<kIndex>(fields), std::get<kIndex>(blanks)), ...);
    }(std::make_index_sequence<boost::pfr::tuple_size_v<Value>>());
  }

  void write(const std::string& text, const std::string& /*blank*/) {
    number(text.size());
    bytes += text;
  }

  template <typename Item>
  void write(const std::optional<Item>& item, const std::optional<Item>& /*blank*/) {
    number(item ? 1 : 0);
    if (item) {
      write(*item);
    }
  }

  template <typename First, typename Second>
  void write(const std::pair<First, Second>& pair, const std::pair<First, Second>& blank) {
    write(pair.first, blank.first);
    write(pair.second, blank.second);
  }

  template <typename Item>
  void write(const std::vector<Item>& items, const std::vector<Item>& /*blank*/) {
    write_each(items);
  }

  template <typename Key, typename Item, typename Order>
  void write(const std::map<Key, Item, Order>& items, const std::map<Key, Item, Order>& /*blank*/) {
    write_each(items);
  }

  /// Any other is kept whole, unless it has the very bytes of the blank, as a null pointer does.
  template <typename Value>
  void write(const Value& value, const Value& blank) {
    const bool is_blank = std::ranges::equal(std::as_bytes(std::span(&value, 1)), std::as_bytes(std::span(&blank, 1)));
    number(is_blank ? 0 : 1);
    if (!is_blank) {
      wholes.push_back({value});
    }
  }

  void write_each(const auto& items) {
    number(items.size());
    for (const auto& item : items) {
      write(item);
    }
  }
};

class Reader {
 public:
  Reader(const char* bytes, std::size_t size, const Packed::Whole* wholes)
      : next_(bytes), end_(bytes + size), wholes_(wholes) {}

  template <Plain Value>
  void read(Value& value) {
    auto words = words_of(value);
    for (std::uint64_t& word : words) {
      word ^= number();
    }
    std::memcpy(static_cast<void*>(&value), words.data(), sizeof value);
  }

  template <Struct Value>
  void read(Value& value) {
    std::apply([this](auto&... fields) { (this->read(fields), ...); }, boost::pfr::structure_tie(value));
  }

  void read(std::string& text) {
    const std::size_t size = number();
    text.assign(std::exchange(next_, next_ + size), size);
  }

  template <typename Item>
  void read(std::optional<Item>& item) {
    item.reset();
    if (number() != 0) {
      read(item.emplace());
    }
  }

  template <typename First, typename Second>
  void read(std::pair<First, Second>& pair) {
    read(pair.first);
    read(pair.second);
  }

  template <typename Item>
  void read(std::vector<Item>& items) {
    items = std::vector<Item>(number());
    for (Item& item : items) {
      read(item);
    }
  }

  template <typename Key, typename Item, typename Order>
  void read(std::map<Key, Item, Order>& items) {
    items.clear();
    for (std::size_t left = number(); left > 0; --left) {
      std::pair<Key, Item> entry;
      read(entry);
      items.insert(items.end(), std::move(entry));
    }
  }

  template <typename Value>
  void read(Value& value) {
    if (number() != 0) {
      value = boost::anys::any_cast<const Value&>(wholes_++->value);
    }
  }

 private:
  std::uint64_t number() { return protozero::decode_varint(&next_, end_); }

  const char* next_;
  const char* end_;
  const Packed::Whole* wholes_;
};

/// The bytes begin with their count.
using Size = std::uint32_t;

}  // namespace

Packed::Packed() = default;
Packed::Packed(Packed&&) noexcept = default;
Packed& Packed::operator=(Packed&&) noexcept = default;
Packed::~Packed() = default;

template <typename Value>
Packed Packed::of(const Value& value) {
  constexpr std::size_t kUsualSize = 1000;
  Writer writer;
  writer.bytes.reserve(kUsualSize);
  writer.write(value);

  Packed packed;
  const auto size = static_cast<Size>(writer.bytes.size());
  packed.bytes_ = std::make_unique<char[]>(sizeof size + size);
  std::memcpy(packed.bytes_.get(), &size, sizeof size);
  std::ranges::copy(writer.bytes, packed.bytes_.get() + sizeof size);
  if (!writer.wholes.empty()) {
    packed.wholes_ = std::make_unique<Whole[]>(writer.wholes.size());
    std::ranges::move(writer.wholes, packed.wholes_.get());
  }
  return packed;
}

template <typename Value>
void Packed::unpack(Value& blank) const {
  Size size = 0;
  std::memcpy(&size, bytes_.get(), sizeof size);
  Reader(bytes_.get() + sizeof size, size, wholes_.get()).read(blank);
}

template Packed Packed::of(const api::Balancer&);
template void Packed::unpack(api::Balancer&) const;
template Packed Packed::of(const api::BalancerStatus&);
template void Packed::unpack(api::BalancerStatus&) const;
template Packed Packed::of(const api::Selector&);
template void Packed::unpack(api::Selector&) const;
template Packed Packed::of(const std::vector<policy::Memory>&);
template void Packed::unpack(std::vector<policy::Memory>&) const;
template Packed Packed::of(const ScaleState::Facts&);
template void Packed::unpack(ScaleState::Facts&) const;
template Packed Packed::of(const Workload&);
template void Packed::unpack(Workload&) const;

}  // namespace ballast::controller
