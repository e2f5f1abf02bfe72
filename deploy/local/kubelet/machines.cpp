#include "deploy/local/kubelet/machines.h"

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <chrono>
#include <utility>

#include "api/units.h"

namespace ballast::local {
namespace {

using boost::json::object;

constexpr std::chrono::seconds kHeartbeat{3};

bool is_silent(const Json& node) {
  const object* annotations = at(node, "/metadata/annotations").if_object();
  return annotations != nullptr && annotations->contains(kSilentAnnotation);
}

}  // namespace

Machines::Machines(kube::Client& client, std::function<void()> on_change)
    : client_(client),
      on_change_(std::move(on_change)),
      timer_(client.loop()),
      nodes_(client, {.path = "/api/v1/nodes", .max_backoff = std::chrono::seconds(1)},
             [this](const Mirror::Objects& nodes) { review(nodes); }) {
  beat_all();
}

void Machines::review(const Mirror::Objects& nodes) {
  const std::set<std::string> before = std::exchange(reporting_, {});
  for (const auto& [uid, node] : nodes) {
    if (const std::string name = text_at(node, "/metadata/name"); !is_silent(node)) {
      reporting_.insert(name);
      if (!before.contains(name)) {
        beat(name);
      }
    }
  }
  if (reporting_ != before) {
    on_change_();
  }
}

void Machines::beat_all() {
  for (const std::string& node : reporting_) {
    beat(node);
  }
  timer_.after(kHeartbeat, [this] { beat_all(); });
}

void Machines::beat(const std::string& node) {
  const object ready{
      {"type", "Ready"},
      {"status", "True"},
      {"reason", "KubeletReady"},
      {"lastHeartbeatTime", api::format_time(std::chrono::floor<api::Duration>(std::chrono::system_clock::now()))}};
  client_.send(
      {.verb = kube::Verb::kPatch,
       .path = kube::Resource{"", "v1", "nodes"}.path({}, node, "status"),
       .body = boost::json::serialize(object{{"status", object{{"conditions", boost::json::array(1, ready)}}}}),
       .content_type = kube::kMergePatch},
      [](const kube::Response&) {});
}

}  // namespace ballast::local
