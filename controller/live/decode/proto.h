#pragma once

#include <protozero/pbf_reader.hpp>

#include <algorithm>
#include <string_view>

#include "api/units.h"
#include "controller/cache/pod_index.h"
#include "controller/kube/wire/wire.h"

// Reading Kubernetes' protobuf messages. Field numbers are those of generated.proto in k8s.io/api and apimachinery.
namespace ballast::live::proto {

using Reader = protozero::pbf_reader;

/// A case label for Reader::tag_and_type(), so that a field of the wrong type is skipped rather than misread.
constexpr std::uint32_t bytes_field(std::uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}

inline Reader reader(std::string_view message) { return {message.data(), message.size()}; }

inline std::string_view text(Reader& field) {
  const protozero::data_view view = field.get_view();
  return {view.data(), view.size()};
}

inline std::string_view bytes_of(kube::RawObject object) {
  if (object.encoding != kube::Encoding::kProtobuf) {
    throw kube::DecodeError("the server sent JSON where protobuf was asked for");
  }
  return object.bytes;
}

/// The first integer field with this number; 0 if there is none.
inline std::int64_t integer(std::string_view message, std::uint32_t number) {
  Reader fields = reader(message);
  return fields.next(number, protozero::pbf_wire_type::varint) ? fields.get_int64() : 0;
}

inline api::Time time(std::string_view message) {
  constexpr std::int64_t kYear9999 = 253'402'300'799;
  return api::Time{std::chrono::seconds(std::clamp<std::int64_t>(integer(message, 1), 0, kYear9999))};
}

/// One entry of a map of strings.
inline controller::LabelView entry(std::string_view message) {
  return {kube::protobuf_field(message, 1), kube::protobuf_field(message, 2)};
}

/// The map of labels in this field, all of which must match.
api::Selector label_map(std::string_view message, std::uint32_t number);
/// A key, an operator and values.
api::Requirement expression(std::string_view message, api::Operator op);
/// A LabelSelector: matchLabels, then matchExpressions.
api::Selector selector(std::string_view message);

// Every object, and a pod template.
inline constexpr std::uint32_t kMetadata = 1;
inline constexpr std::uint32_t kSpec = 2;
inline constexpr std::uint32_t kStatus = 3;

namespace meta {
inline constexpr std::uint32_t kName = 1;
inline constexpr std::uint32_t kNamespace = 3;
inline constexpr std::uint32_t kUid = 5;
inline constexpr std::uint32_t kResourceVersion = 6;
inline constexpr std::uint32_t kCreated = 8;
inline constexpr std::uint32_t kDeleted = 9;
inline constexpr std::uint32_t kDeletionGrace = 10;
inline constexpr std::uint32_t kLabels = 11;
inline constexpr std::uint32_t kOwners = 13;
inline constexpr std::uint32_t kManagedFields = 17;
}  // namespace meta

/// Calls `visit` with each value of a repeated string or message field.
template <typename Visit>
void each(std::string_view message, std::uint32_t number, Visit visit) {
  for (Reader fields = reader(message); fields.next(number, protozero::pbf_wire_type::length_delimited);) {
    visit(text(fields));
  }
}

}  // namespace ballast::live::proto
