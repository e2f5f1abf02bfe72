#include "api/manifest/copy_json.h"

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace ballast::api {
namespace {

std::string read_tolerations(const Field& list) {
  list.each_item([](const Field& item) {
    item.is_object_of({"key", "operator", "value", "effect", "tolerationSeconds"});
    for (const std::string_view key : {"key", "operator", "value", "effect"}) {
      item[key].text();
    }
    item["tolerationSeconds"].integer(std::numeric_limits<std::int64_t>::min(),
                                      std::numeric_limits<std::int64_t>::max());
  });
  return list ? boost::json::serialize(*list.raw()) : "";
}

std::string read_patch(const Field& patch) {
  if (!patch.is_object_of({"metadata", "spec"})) {
    return {};
  }
  const Field spec = patch["spec"];
  for (const std::string_view key : {"containers", "initContainers"}) {
    const Field list = spec[key];
    list.each_item([](const Field& container) {
      if (const Field image = container["image"]) {
        image.report("a patch may not set an image, or releases would never reach this copy");
      }
    });
  }
  return boost::json::serialize(*patch.raw());
}

ReleaseTarget read_release_target(const Field& field) {
  const auto text = [&](std::string_view key) { return field[key].text().value_or(""); };
  return {.name = text("name"), .deployment = text("deployment"), .version = text("version"), .state = text("state")};
}

boost::json::object write_release_target(const ReleaseTarget& target) {
  return {
      {"name", target.name}, {"deployment", target.deployment}, {"version", target.version}, {"state", target.state}};
}

}  // namespace

Boxed<Copy> read_copy(const Field& field) {
  if (!field.is_object_of({"of", "nodeSelector", "tolerations", "patch"})) {
    return {};
  }
  const Field of = field.required("of");
  Copy copy{.of = of.text().value_or(""),
            .tolerations = read_tolerations(field["tolerations"]),
            .patch = read_patch(field["patch"])};
  if (of && of.raw()->is_string() && copy.of.empty()) {
    of.report("must name a target");
  }
  field["nodeSelector"].each_member([&](std::string_view key, const Field& value) {
    const auto& [name, text] = copy.node_selector.emplace_back(key, value.text().value_or(""));
    if (const auto fault = Requirement{.key = name, .values = {text}}.fault()) {
      value.report(*fault);
    }
  });
  std::ranges::sort(copy.node_selector);
  return copy;
}

Rollout read_rollout(const Field& field) {
  field.is_object_of({"atOnce", "pauseSeconds"});
  return {.at_once = field["atOnce"].amount(1).value_or(Rollout{}.at_once),
          .pause = std::chrono::seconds(field["pauseSeconds"].integer().value_or(0))};
}

Boxed<ReleaseStatus> read_release(const Field& field) {
  if (!field) {
    return {};
  }
  ReleaseStatus release{.version = field["version"].text().value_or(""),
                        .state = field["state"].text().value_or(""),
                        .message = field["message"].text().value_or("")};
  if (const Field original = field["original"]) {
    release.original = read_release_target(original);
  }
  field["copies"].each_item([&](const Field& item) { release.copies.push_back(read_release_target(item)); });
  return release;
}

boost::json::object write_release(const ReleaseStatus& release) {
  boost::json::object object{{"version", release.version}, {"state", release.state}, {"message", release.message}};
  if (release.original) {
    object["original"] = write_release_target(*release.original);
  }
  boost::json::array& copies = object["copies"].emplace_array();
  for (const ReleaseTarget& copy : release.copies) {
    copies.emplace_back(write_release_target(copy));
  }
  return object;
}

}  // namespace ballast::api
