#include "api/manifest/field.h"

#include <fmt/format.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <charconv>

#include "api/experience.h"

namespace ballast::api {

namespace json = boost::json;

Field::Field(const json::value& root, Problems& problems)
    : value_(root.is_null() ? nullptr : &root), problems_(&problems) {}

Field::Field(const Field& parent, const json::value* value, std::string_view key, std::optional<std::size_t> index)
    : value_(value == nullptr || value->is_null() ? nullptr : value),
      problems_(parent.problems_),
      parent_(&parent),
      key_(key),
      index_(index) {}

Field Field::operator[](std::string_view key) const {
  const json::object* object = value_ != nullptr ? value_->if_object() : nullptr;
  return {*this, object != nullptr ? object->if_contains(key) : nullptr, key, std::nullopt};
}

Field Field::required(std::string_view key) const {
  const Field child = (*this)[key];
  if (!child && value_ != nullptr && value_->is_object()) {
    child.report("is required");
  }
  return child;
}

bool Field::is_object_of(std::initializer_list<std::string_view> known) const {
  each_member([&](std::string_view key, const Field& member) {
    if (std::ranges::find(known, key) == known.end()) {
      member.report("unknown field" + suggest(key, known), Severity::kUnknownField);
    }
  });
  return value_ != nullptr && value_->is_object();
}

void Field::each_item(const std::function<void(const Field&)>& visit) const {
  if (value_ == nullptr || !value_->is_array()) {
    return report_type("a list");
  }
  std::size_t index = 0;
  for (const json::value& value : value_->get_array()) {
    const Field item(*this, &value, {}, index++);
    if (!item) {
      item.report("must not be empty");
    }
    visit(item);
  }
}

void Field::each_member(const std::function<void(std::string_view, const Field&)>& visit) const {
  if (value_ == nullptr || !value_->is_object()) {
    return report_type("a map");
  }
  for (const auto& member : value_->get_object()) {
    visit(member.key(), Field(*this, &member.value(), member.key(), std::nullopt));
  }
}

std::optional<std::string> Field::text() const {
  if (value_ != nullptr && value_->is_string()) {
    return std::string(value_->get_string());
  }
  report_type("a string");
  return std::nullopt;
}

std::vector<std::string> Field::texts() const {
  std::vector<std::string> result;
  each_item([&](const Field& item) { result.push_back(item.text().value_or("")); });
  return result;
}

std::optional<bool> Field::flag() const {
  if (value_ != nullptr && value_->is_bool()) {
    return value_->get_bool();
  }
  report_type("true or false");
  return std::nullopt;
}

std::optional<std::int64_t> Field::integer(std::int64_t min, std::int64_t max) const {
  if (value_ == nullptr) {
    return std::nullopt;
  }
  json::error_code error;
  const auto number = value_->to_number<std::int64_t>(error);
  if (!error && number >= min && number <= max) {
    return number;
  }
  report_type(fmt::format("a whole number from {} to {}", min, max));
  return std::nullopt;
}

std::optional<double> Field::number(double max) const {
  if (value_ == nullptr) {
    return std::nullopt;
  }
  if (value_->is_number()) {
    if (const auto number = value_->to_number<double>(); number >= 0 && number <= max) {
      return rounded(number);
    }
  }
  report_type(fmt::format("a number from 0 to {:.0f}", max));
  return std::nullopt;
}

std::optional<Amount> Field::amount(Replicas min, Replicas max_percent) const {
  if (value_ == nullptr || !value_->is_string()) {
    const auto count = integer(min);
    return count ? std::optional(Amount{.value = *count}) : std::nullopt;
  }
  const json::string& digits = value_->get_string();
  Amount share{.percent = true};
  std::from_chars(digits.begin(), digits.end(), share.value);
  if (std::string_view(digits) == share.to_string() && share.value >= min && share.value <= max_percent) {
    return share;
  }
  report_type(fmt::format("a whole number, or a percentage from {}% to {}%", min, max_percent));
  return std::nullopt;
}

std::optional<Time> Field::time() const {
  const auto stamp = text();
  const auto result = stamp ? parse_time(*stamp) : std::nullopt;
  if (stamp && !result) {
    report_type("a time such as 2030-01-02T03:04:05Z");
  }
  return result;
}

std::optional<std::size_t> Field::position_in(std::initializer_list<std::string_view> names) const {
  const auto name = text();
  if (!name) {
    return std::nullopt;
  }
  if (const auto* found = std::ranges::find(names, *name); found != names.end()) {
    return found - names.begin();
  }
  report(fmt::format("must be one of {}, not {}{}", fmt::join(names, ", "), quote(*name), suggest(*name, names)));
  return std::nullopt;
}

std::string Field::path() const {
  if (parent_ == nullptr) {
    return {};
  }
  const std::string above = parent_->path();
  return index_ ? fmt::format("{}[{}]", above, *index_) : fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_);
}

void Field::report(std::string message, Severity severity) const {
  problems_->push_back({.field = path(), .message = std::move(message), .severity = severity});
}

void Field::report_type(std::string_view expected) const {
  if (value_ == nullptr) {
    return;
  }
  std::string found = value_->is_array() ? "a list" : "a map";
  if (value_->is_string()) {
    found = quote(value_->get_string());
  } else if (value_->is_double()) {
    found = fmt::format("{}", value_->get_double());
  } else if (value_->is_primitive()) {
    found = json::serialize(*value_);
  }
  report(fmt::format("must be {}, not {}", expected, found));
}

}  // namespace ballast::api
