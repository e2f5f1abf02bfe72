#include "policy/history/edits.h"

#include <array>

namespace ballast::policy {
namespace {

using Spec = api::BalancerSpec;

template <auto kField>
bool differs(const Spec& before, const Spec& after) {
  return before.*kField != after.*kField;
}

struct Part {
  std::string_view name;
  bool (*differs)(const Spec&, const Spec&);
};

constexpr std::array kParts{Part{"paused", differs<&Spec::paused>},     Part{"policy", differs<&Spec::policy>},
                            Part{"selector", differs<&Spec::selector>}, Part{"strategy", differs<&Spec::strategy>},
                            Part{"targets", differs<&Spec::targets>},   Part{"spare", differs<&Spec::spare>}};
static_assert(kParts.size() <= 8, "each needs a bit");

}  // namespace

void Edits::add(const Spec& before, const Spec& after) {
  for (std::size_t i = 0; i < kParts.size(); ++i) {
    parts_ |= static_cast<std::uint8_t>(kParts[i].differs(before, after) ? 1U << i : 0U);
  }
}

std::string Edits::to_string() const {
  std::string text;
  for (std::size_t i = 0; i < kParts.size(); ++i) {
    if ((parts_ >> i & 1U) != 0) {
      text.append(text.empty() ? "" : ", ").append(kParts[i].name);
    }
  }
  return text;
}

}  // namespace ballast::policy
