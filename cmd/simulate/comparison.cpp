#include "cmd/simulate/comparison.h"

#include <fmt/core.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/json/value.hpp>

#include "cmd/term/text.h"

namespace ballast::cmd {

namespace json = boost::json;

std::string Comparison::Entry::name() const {
  return (file.empty() ? "" : file + ": ") + score.key.to_string() +
         (shortfall_cost ? fmt::format(" at {}", *shortfall_cost) : "");
}

std::array<std::string, 5> Comparison::Entry::figures() const {
  return {name(), format_share(score.share_short), format_cost(score.cost), std::to_string(score.lowest_ready),
          std::to_string(score.writes.size())};
}

std::string to_table(const Comparison& comparison, bool coloured) {
  std::vector<std::string> headings(kComparedNames.begin(), kComparedNames.end());
  std::ranges::for_each(headings, [](std::string& heading) { boost::algorithm::to_upper(heading); });
  Table table({headings.begin(), headings.end()});
  for (const Comparison::Entry& entry : comparison.entries) {
    const auto figures = entry.figures();
    table.add({figures.begin(), figures.end()});
  }
  return (Text(comparison.title, Colour::kBold) + ": " + comparison.conditions).render(coloured) + "\n\n" +
         table.render(coloured);
}

json::value to_json(const Comparison& comparison) {
  json::array runs;
  for (const Comparison::Entry& entry : comparison.entries) {
    json::object run = totals_json(entry.score);
    run["file"] = entry.file;
    run["shortfallCost"] = entry.shortfall_cost ? json::value(*entry.shortfall_cost) : json::value();
    runs.emplace_back(std::move(run));
  }
  return json::object{{"runs", std::move(runs)}};
}

}  // namespace ballast::cmd
