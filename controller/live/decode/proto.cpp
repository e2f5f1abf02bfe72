#include "controller/live/decode/proto.h"

#include <string>

namespace ballast::live::proto {

using kube::protobuf_field;

api::Selector label_map(std::string_view message, std::uint32_t number) {
  api::Selector result;
  each(message, number, [&](std::string_view label) {
    const auto [key, value] = entry(label);
    result.requirements.push_back({.key = std::string(key), .values = {std::string(value)}});
  });
  return result;
}

api::Requirement expression(std::string_view message, api::Operator op) {
  api::Requirement requirement{.key = std::string(protobuf_field(message, 1)), .op = op};
  each(message, 3, [&](std::string_view value) { requirement.values.emplace_back(value); });
  return requirement;
}

api::Selector selector(std::string_view message) {
  api::Selector result = label_map(message, 1);
  each(message, 2, [&](std::string_view item) {
    const auto op = api::expression_operator(protobuf_field(item, 2));
    if (!op) {
      throw kube::DecodeError("a selector has an unknown operator");
    }
    result.requirements.push_back(expression(item, *op));
  });
  result.requirements.shrink_to_fit();
  return result;
}

}  // namespace ballast::live::proto
