#pragma once

#include <boost/json/fwd.hpp>

#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/object.h"
#include "api/problem.h"
#include "api/selector.h"
#include "api/units.h"

namespace ballast::api {

/// A place in a JSON document. Reading never throws: what is wrong goes to the problem list with the field's path, and
/// the read yields nothing. A null counts as absent, as it does for the API server. A Field refers to its parent, so
/// name each level that is kept.
class Field {
 public:
  Field(const boost::json::value& root, Problems& problems);

  explicit operator bool() const { return value_ != nullptr; }
  /// Null if it is absent.
  const boost::json::value* raw() const { return value_; }
  Field operator[](std::string_view key) const;
  /// The same, and a problem if this object lacks the key.
  Field required(std::string_view key) const;

  /// Whether this is an object. Reports keys outside `known`, with a suggestion for a near miss.
  bool is_object_of(std::initializer_list<std::string_view> known) const;
  void each_item(const std::function<void(const Field&)>& visit) const;
  void each_member(const std::function<void(std::string_view key, const Field&)>& visit) const;

  std::optional<std::string> text() const;
  std::vector<std::string> texts() const;
  std::optional<bool> flag() const;
  std::optional<std::int64_t> integer(std::int64_t min = 0, std::int64_t max = kMaxReplicas) const;
  /// From 0 to `max`, and kept to six decimal places.
  std::optional<double> number(double max) const;
  /// A count, or a string such as "25%".
  std::optional<Amount> amount(Replicas min = 0, Replicas max_percent = 100) const;
  std::optional<Time> time() const;

  /// The enumerator whose position in `names` the text has.
  template <typename Enum>
  std::optional<Enum> choice(std::initializer_list<std::string_view> names) const {
    const auto index = position_in(names);
    return index ? std::optional(static_cast<Enum>(*index)) : std::nullopt;
  }

  std::string path() const;
  void report(std::string message, Severity severity = Severity::kError) const;

 private:
  Field(const Field& parent, const boost::json::value* value, std::string_view key, std::optional<std::size_t> index);
  std::optional<std::size_t> position_in(std::initializer_list<std::string_view> names) const;
  void report_type(std::string_view expected) const;

  const boost::json::value* value_;
  Problems* problems_;
  const Field* parent_ = nullptr;
  std::string_view key_;
  std::optional<std::size_t> index_;
};

// The parts that Kubernetes objects share.
Metadata read_metadata(const Field& field);
Selector read_selector(const Field& field);
std::vector<Condition> read_conditions(const Field& field);
boost::json::array write_conditions(const std::vector<Condition>& conditions);

}  // namespace ballast::api
