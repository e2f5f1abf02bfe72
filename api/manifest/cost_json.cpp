#include "api/manifest/cost_json.h"

#include <boost/json/value.hpp>

namespace ballast::api {
namespace {

constexpr Replicas kMaxSparePercent = 1000;
constexpr double kMaxCount = 1e9;

Experience::ByCalm read_counts(const Field& field) {
  Experience::ByCalm counts{};
  std::size_t next = 0;
  field.each_item([&](const Field& item) {
    if (next < counts.size()) {
      counts.at(next++) = item.number(kMaxCount).value_or(0);
    }
  });
  return counts;
}

Experience::Company read_company(const Field& field) {
  return {.losses = field["losses"].number(kMaxCount).value_or(0),
          .shared = field["shared"].number(kMaxCount).value_or(0)};
}

boost::json::object write_company(const Experience::Company& company) {
  return {{"losses", company.losses}, {"shared", company.shared}};
}

}  // namespace

Spare read_spare(const Field& field) {
  const boost::json::string* text = field ? field.raw()->if_string() : nullptr;
  if (text == nullptr || text->ends_with('%')) {
    return {.amount = field.amount(0, kMaxSparePercent).value_or(Amount{})};
  }
  const std::optional<bool> of_group = field.choice<bool>({"LargestTarget", "LargestGroup"});
  if (!of_group) {
    return {};
  }
  return {.survives = *of_group ? Spare::Survives::kLargestGroup : Spare::Survives::kLargestTarget};
}

Boxed<Experience> read_experience(const Field& field) {
  if (!field) {
    return {};
  }
  Experience experience{.chosen = field["chosen"].integer().value_or(0),
                        .hours = read_counts(field["hours"]),
                        .losses = read_counts(field["losses"]),
                        .contagion = read_company(field["contagion"]),
                        .calm_since = field["calmSince"].time().value_or(Time{}),
                        .counted_until = field["countedUntil"].time().value_or(Time{}),
                        .start_seconds = field["startSeconds"].number(kMaxCount).value_or(0)};
  field["company"].each_member(
      [&](std::string_view name, const Field& company) { experience.company.emplace(name, read_company(company)); });
  return experience;
}

boost::json::object write_experience(const Experience& experience) {
  boost::json::object object{{"chosen", experience.chosen},
                             {"hours", boost::json::array(experience.hours.begin(), experience.hours.end())},
                             {"losses", boost::json::array(experience.losses.begin(), experience.losses.end())},
                             {"contagion", write_company(experience.contagion)},
                             {"calmSince", format_time(experience.calm_since)},
                             {"countedUntil", format_time(experience.counted_until)},
                             {"startSeconds", experience.start_seconds}};
  boost::json::object& company = object["company"].emplace_object();
  for (const auto& [name, one] : experience.company) {
    company[name] = write_company(one);
  }
  return object;
}

}  // namespace ballast::api
