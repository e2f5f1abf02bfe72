#include "deploy/local/kubelet/kubelet.h"

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <stdexcept>
#include <utility>

#include "api/units.h"

namespace ballast::local {
namespace {

using boost::json::object;
using kube::Clock;
using namespace std::chrono_literals;

/// Lets a burst of events share one pass over the pods.
constexpr auto kDebounce = 20ms;
constexpr auto kRetryDelay = 200ms;

std::string pods_path(std::string_view name_space, std::string_view name = {}, std::string_view subresource = {}) {
  return kube::Resource{"", "v1", "pods"}.path(name_space, name, subresource);
}

std::string zone_of(const Json& pod) {
  const object* selector = at(pod, "/spec/nodeSelector").if_object();
  return selector != nullptr && !selector->empty() ? text_at(selector->begin()->value(), "") : "default";
}

bool terminating(const Json& pod) { return !at(pod, "/metadata/deletionTimestamp").is_null(); }

/// A mistyped annotation stops the kubelet, so that no test passes on a fault that was never played.
Stage health_of(const Json& pod, const Zone& zone) {
  const object* annotations = at(pod, "/metadata/annotations").if_object();
  const Json* word = annotations != nullptr ? annotations->if_contains(kHealthAnnotation) : nullptr;
  return word != nullptr ? parse_health(word->as_string()) : zone.health;
}

}  // namespace

Stage parse_health(std::string_view word) {
  static const std::map<std::string_view, Stage> stages{{"ready", Stage::kReady},
                                                        {"unready", Stage::kUnready},
                                                        {"crash-loop", Stage::kCrashLoop},
                                                        {"pull-back-off", Stage::kPullBackOff},
                                                        {"failed", Stage::kFailed}};
  if (!stages.contains(word)) {
    throw std::invalid_argument("health is ready, unready, crash-loop, pull-back-off or failed, not " +
                                std::string(word));
  }
  return stages.at(word);
}

Kubelet::Kubelet(kube::Client& client, const std::string& name_space, Scheduler scheduler)
    : client_(client),
      timer_(client.loop()),
      pods_(client, {.path = pods_path(name_space), .max_backoff = 1s},
            [this](const Mirror::Objects&) { sync_at(Clock::now() + kDebounce); }) {
  if (scheduler == Scheduler::kReal) {
    machines_.emplace(client, [this] { sync_at(Clock::now()); });
  }
}

void Kubelet::set_zones(Zones zones) {
  zones_ = std::move(zones);
  sync_at(Clock::now());
}

void Kubelet::sync_at(Clock::time_point time) {
  if (!timer_.pending() || time < next_sync_) {
    next_sync_ = time;
    timer_.at(time, [this] { sync(); });
  }
}

bool Kubelet::reached(Clock::time_point deadline) {
  if (deadline <= Clock::now()) {
    return true;
  }
  sync_at(deadline);
  return false;
}

bool Kubelet::holds_slot(const Json& pod) {
  const Stage stage = stage_of(pod);
  return (!terminating(pod) || zones_[zone_of(pod)].stopping_holds_room) && stage != Stage::kFailed &&
         notes_of(pod).holds_slot.value_or(stage >= Stage::kBound);
}

std::optional<int> Kubelet::room_in(const std::string& zone) {
  const std::optional<int> capacity = zones_[zone].capacity;
  return capacity ? std::optional(*capacity + added_[zone]) : std::nullopt;
}

void Kubelet::sync() {
  timer_.cancel();
  std::erase_if(notes_, [this](const auto& entry) { return !pods_.objects().contains(entry.first); });
  std::map<std::string, int> used;
  for (const auto& [uid, pod] : pods_.objects()) {
    used[zone_of(pod)] += holds_slot(pod) ? 1 : 0;
  }
  for (const auto& [uid, pod] : pods_.objects()) {
    const bool in_reach = !machines_ || machines_->reports(text_at(pod, "/spec/nodeName"));
    if (in_reach && notes_[uid].written != text_at(pod, "/metadata/resourceVersion")) {
      const std::string zone = zone_of(pod);
      advance(pod, zones_[zone], used[zone]);
    }
  }
}

void Kubelet::advance(const Json& pod, const Zone& zone, int& used) {
  Notes& notes = notes_of(pod);
  const Stage stage = stage_of(pod);
  if (terminating(pod)) {
    notes.deleted = notes.deleted.value_or(Clock::now());
    if (reached(*notes.deleted + zone.stop_delay)) {
      remove(pod, 0);
    }
  } else if (stage == Stage::kFailed || notes.holds_slot.value_or(stage >= Stage::kBound) != (stage >= Stage::kBound)) {
    return;
  } else if (stage < Stage::kBound) {
    schedule(pod, zone, used);
  } else if (used > room_in(zone_of(pod)).value_or(used)) {
    --used;
    notes.holds_slot = false;
    remove(pod, 30);
  } else {
    run(pod, zone);
  }
}

bool Kubelet::has_node(const std::string& zone) {
  const auto [entry, fresh] = nodes_.try_emplace(zone, false);
  if (fresh) {
    client_.send({.verb = kube::Verb::kPost,
                  .path = "/api/v1/nodes",
                  .body = boost::json::serialize(object{{"metadata", object{{"name", zone}}}})},
                 lifetime_.wrap([this, zone](const kube::Response& response) {
                   const bool exists = response.ok() || response.code == 409;
                   exists ? void(nodes_[zone] = true) : void(nodes_.erase(zone));
                   sync_at(Clock::now() + (exists ? 0ms : kRetryDelay));
                 }));
  }
  return entry->second;
}

void Kubelet::schedule(const Json& pod, const Zone& zone, int& used) {
  if (!has_node(zone_of(pod))) {
    return;
  }
  Notes& notes = notes_of(pod);
  notes.seen = notes.seen.value_or(Clock::now());
  const std::optional<int> room = room_in(zone_of(pod));
  const bool fits = !room || used < *room;
  if (fits || (zone.node_delay && reached(*notes.seen + *zone.node_delay))) {
    added_[zone_of(pod)] += fits ? 0 : 1;
    ++used;
    bind(pod);
  } else if (stage_of(pod) == Stage::kNew) {
    report(pod, Stage::kUnschedulable);
  }
}

void Kubelet::run(const Json& pod, const Zone& zone) {
  Notes& notes = notes_of(pod);
  notes.bound = notes.bound.value_or(Clock::now());
  const Stage stage = stage_of(pod);
  const Clock::time_point pulled = *notes.bound + zone.start_delay;
  Stage next = health_of(pod, zone);
  if (stage <= Stage::kCreating && !reached(pulled)) {
    next = Stage::kCreating;
  } else if (next == Stage::kPullBackOff && stage > Stage::kPullBackOff) {
    // It has its image already.
    next = Stage::kReady;
  } else if (next != Stage::kPullBackOff && !notes.warm) {
    notes.warm = stage == Stage::kReady || zone.warm_delay == 0s || reached(pulled + zone.warm_delay);
    next = next == Stage::kReady && !notes.warm ? Stage::kUnready : next;
  }
  if (next != stage) {
    report(pod, next, zone.clock_skew);
  }
}

void Kubelet::bind(const Json& pod) {
  notes_of(pod).holds_slot = true;
  write(pod, {.verb = kube::Verb::kPost}, "binding",
        object{{"metadata", object{{"name", at(pod, "/metadata/name")}, {"uid", at(pod, "/metadata/uid")}}},
               {"target", object{{"name", zone_of(pod)}}}});
}

void Kubelet::report(const Json& pod, Stage stage, std::chrono::seconds clock_skew) {
  const std::string now =
      api::format_time(std::chrono::floor<api::Duration>(std::chrono::system_clock::now() + clock_skew));
  write(pod, {.verb = kube::Verb::kPatch, .content_type = kube::kMergePatch}, "status",
        object{{"metadata", object{{"resourceVersion", at(pod, "/metadata/resourceVersion")}}},
               {"status", status_for(pod, stage, now)}});
}

void Kubelet::remove(const Json& pod, int grace_seconds) {
  write(pod, {.verb = kube::Verb::kDelete}, "",
        object{{"gracePeriodSeconds", grace_seconds}, {"preconditions", object{{"uid", at(pod, "/metadata/uid")}}}});
}

void Kubelet::write(const Json& pod, kube::Request request, std::string_view subresource, const Json& body) {
  notes_of(pod).written = text_at(pod, "/metadata/resourceVersion");
  request.path = pods_path(text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"), subresource);
  request.body = boost::json::serialize(body);
  client_.send(std::move(request), lifetime_.wrap([this, uid = text_at(pod, "/metadata/uid")](const kube::Response& r) {
    if (!r.ok()) {
      notes_[uid].written.clear();
      notes_[uid].holds_slot.reset();
      sync_at(Clock::now() + kRetryDelay);
    }
  }));
}

}  // namespace ballast::local
