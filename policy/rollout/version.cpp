#include "policy/rollout/version.h"

#include <fmt/core.h>
#include <boost/crc.hpp>

#include <algorithm>
#include <charconv>

namespace ballast::policy {

std::uint32_t stable_hash(std::initializer_list<std::string_view> parts) {
  boost::crc_32_type hash;
  for (const std::string_view part : parts) {
    hash.process_bytes(part.data(), part.size());
    hash.process_byte(0);
  }
  return std::max<std::uint32_t>(hash.checksum(), 1);
}

std::uint32_t hash_of(const api::Copy& copy) {
  std::string pins;
  for (const auto& [key, value] : copy.node_selector) {
    pins += fmt::format("{}={},", key, value);
  }
  return stable_hash({pins, copy.tolerations, copy.patch});
}

std::string to_string(Version version) {
  return version.changes == 0 ? fmt::format("{:08x}", version.original)
                              : fmt::format("{:08x}-{:08x}", version.original, version.changes);
}

std::optional<Version> parse_version(std::string_view text) {
  constexpr int kHex = 16;
  Version version;
  const char* end = text.end();
  if (const char* dash = std::from_chars(text.begin(), end, version.original, kHex).ptr; dash != end) {
    std::from_chars(dash + 1, end, version.changes, kHex);
  }
  return to_string(version) == text ? std::optional(version) : std::nullopt;
}

}  // namespace ballast::policy
