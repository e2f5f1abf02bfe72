#include "controller/kube/events.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/json/serialize.hpp>
#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "api/problem.h"
#include "api/text.h"
#include "api/units.h"

namespace ballast::kube {
namespace {

namespace json = boost::json;
using WallTime = std::chrono::system_clock::time_point;
using namespace std::chrono_literals;

constexpr std::size_t kMaxMessageBytes = 1024;
constexpr std::string_view kCombined = "(combined from similar events): ";
constexpr std::string_view kSeparator = "; ";
constexpr int kMaxAttempts = 8;
/// How many written Events of one object are recognised when they repeat, and for how long after its last.
constexpr std::size_t kRemembered = 8;
constexpr auto kMemory = 10min;

std::string timestamp(WallTime time) { return api::format_time(std::chrono::floor<api::Duration>(time)); }

struct Entry {
  std::string reason;
  std::string message;
  int count = 1;
  /// Unique, so it also names the Event.
  WallTime first;
  WallTime last;

  std::size_t fingerprint() const { return std::hash<std::string>{}(reason) * 31 + std::hash<std::string>{}(message); }

  bool has_room_for(std::string_view newer) const {
    return kCombined.size() + newer.size() + kSeparator.size() + message.size() <= kMaxMessageBytes;
  }

  /// Keeps as many of the older messages as fit after the new one.
  void combine(std::string_view newer) {
    const auto older = std::string_view(message).substr(message.starts_with(kCombined) ? kCombined.size() : 0);
    message = std::string(api::clip(fmt::format("{}{}{}{}", kCombined, newer, kSeparator, older), kMaxMessageBytes));
  }
};

struct Written {
  std::size_t fingerprint;
  WallTime first;
  int count;
};

/// An object's Events of one severity. One of them at a time is in flight.
struct Subject {
  /// Parts of its key.
  ObjectReference object;
  Severity severity = Severity::kNormal;

  std::vector<Entry> waiting;
  std::vector<Written> written;
  /// When its allowance will be whole again.
  Clock::time_point refilled_at;
  /// Whether it is due or in flight.
  bool active = false;
  int attempts = 0;

  std::string event_namespace() const { return std::string(object.name_space.empty() ? "default" : object.name_space); }

  /// The object's name is cut to leave room for the suffix, and must still end in a letter or digit.
  std::string event_name(WallTime first) const {
    const auto stem = object.name.substr(0, 235);
    return fmt::format("{}.{:x}", stem.substr(0, stem.find_last_not_of(".-") + 1), first.time_since_epoch().count());
  }

  std::vector<Written>::iterator earlier(const Entry& entry) {
    return std::ranges::find(written, entry.fingerprint(), &Written::fingerprint);
  }
};

Request request_for(Subject& subject, const Entry& entry, const std::string& component) {
  const Resource events{"", "v1", "events"};
  Request request{.verb = Verb::kPost, .accept = kMetadataOnly, .priority = Priority::kLow};
  json::object body{{"count", entry.count}, {"lastTimestamp", timestamp(entry.last)}};
  if (const auto earlier = subject.earlier(entry); earlier != subject.written.end()) {
    request.verb = Verb::kPatch;
    request.content_type = kMergePatch;
    request.path = events.path(subject.event_namespace(), subject.event_name(earlier->first));
    body["count"] = earlier->count + entry.count;
  } else {
    request.path = events.path(subject.event_namespace());
    body["apiVersion"] = "v1";
    body["kind"] = "Event";
    body["metadata"].emplace_object()["name"] = subject.event_name(entry.first);
    body["involvedObject"] = json::object{{"apiVersion", subject.object.api_version},
                                          {"kind", subject.object.kind},
                                          {"namespace", subject.object.name_space},
                                          {"name", subject.object.name},
                                          {"uid", subject.object.uid}};
    body["type"] = subject.severity == Severity::kWarning ? "Warning" : "Normal";
    body["reason"] = entry.reason;
    body["message"] = entry.message;
    body["source"].emplace_object()["component"] = component;
    body["firstTimestamp"] = timestamp(entry.first);
  }
  request.body = json::serialize(body);
  return request;
}

bool transient(const Response& response) {
  return (response.code == 0 && response.failure != Failure::kFenced) || response.failure == Failure::kThrottled ||
         response.failure == Failure::kServerError;
}

}  // namespace

class EventRecorder::Impl {
 public:
  Impl(Client& client, EventOptions options)
      : client_(client),
        options_(std::move(options)),
        wake_(client.loop()),
        sweep_(client.loop()),
        flush_(client.loop()) {}

  void record(const ObjectReference& object, Severity severity, std::string_view reason, std::string_view message) {
    Subject& subject = subject_for(object, severity);
    latest_ = std::max(std::chrono::system_clock::now(), latest_ + WallTime::duration(1));
    message = api::clip(message, kMaxMessageBytes);
    const bool full = pending >= options_.max_queued;
    const auto alike = std::find_if(subject.waiting.rbegin(), subject.waiting.rend(),
                                    [&](const Entry& entry) { return entry.reason == reason; });
    // One that is being tried again may exist already, so it must stay as it was.
    const bool open = alike != subject.waiting.rend() && (subject.attempts == 0 || &*alike != &subject.waiting.front());
    const bool crowded =
        severity == Severity::kWarning && (full || allowed_at(subject, subject.waiting.size()) > Clock::now());
    const bool backlogged = pending >= options_.backlog;
    if (open && (alike->message == message || crowded || (backlogged && alike->has_room_for(message)))) {
      if (alike->message != message) {
        alike->combine(message);
      }
      ++alike->count;
      alike->last = latest_;
    } else if (full) {
      ++dropped;
    } else {
      subject.waiting.push_back({std::string(reason), std::string(message), 1, latest_, latest_});
      ++pending;
      schedule(subject, {});
      pump_soon();
    }
  }

  void hold(bool held) {
    if (std::exchange(held_, held) && !held) {
      pump_soon();
    }
  }

  void flush(Duration limit, Task done) {
    on_flushed_ = std::move(done);
    flush_.after(limit, [this] { std::exchange(on_flushed_, nullptr)(); });
    pump_soon();
  }

  std::size_t pending = 0;
  std::size_t dropped = 0;

 private:
  Subject& subject_for(const ObjectReference& object, Severity severity) {
    const auto [found, added] =
        subjects_.try_emplace(fmt::format("{}/{}/{}/{}/{}/{}", object.api_version, object.kind, object.name_space,
                                          object.name, object.uid, static_cast<int>(severity)));
    if (added) {
      const auto kept = [key = std::string_view(found->first)](std::string_view part) {
        return key.substr(key.find(part), part.size());
      };
      found->second = {
          {kept(object.api_version), kept(object.kind), kept(object.name_space), kept(object.name), kept(object.uid)},
          severity};
    }
    if (!sweep_.pending()) {
      sweep_.after(kMemory, [this] { sweep(); });
    }
    return found->second;
  }

  void sweep() {
    std::erase_if(subjects_, [horizon = Clock::now() - kMemory](const auto& entry) {
      return !entry.second.active && entry.second.refilled_at < horizon;
    });
    if (!subjects_.empty()) {
      sweep_.after(kMemory, [this] { sweep(); });
    }
  }

  /// When the rate limit lets an Event go that has `ahead` others before it.
  Clock::time_point allowed_at(const Subject& subject, std::size_t ahead) const {
    return std::max(subject.refilled_at, Clock::now()) +
           options_.refill_period * (static_cast<int>(ahead) + 1 - options_.burst);
  }

  void schedule(Subject& subject, Duration delay) {
    if (!subject.active && !subject.waiting.empty()) {
      subject.active = true;
      due_.emplace(std::max(Clock::now() + delay, allowed_at(subject, 0)), &subject);
    }
  }

  /// Not at once, so that the owner's own writes of this turn leave first.
  void pump_soon() {
    wake_.after({}, [this] { pump(); });
  }

  void pump() {
    const bool flushing = on_flushed_ != nullptr;
    while (!due_.empty() && in_flight_ < options_.max_in_flight * (flushing ? 4 : 1) && (flushing || !held_)) {
      const auto [when, subject] = *due_.begin();
      if (!flushing && when > Clock::now()) {
        wake_.at(when, [this] { pump(); });
        return;
      }
      due_.erase(due_.begin());
      send(*subject);
    }
    if (flushing && pending == 0) {
      flush_.cancel();
      std::exchange(on_flushed_, nullptr)();
    }
  }

  void send(Subject& subject) {
    Entry entry = std::move(subject.waiting.front());
    subject.waiting.erase(subject.waiting.begin());
    if (subject.waiting.empty()) {
      subject.waiting.shrink_to_fit();
    }
    if (subject.attempts == 0) {
      const Duration cost = subject.severity == Severity::kWarning ? options_.refill_period : Duration{};
      subject.refilled_at = std::max(subject.refilled_at, Clock::now()) + cost;
    }
    ++in_flight_;
    Request request = request_for(subject, entry, options_.component);
    client_.send(std::move(request),
                 lifetime_.wrap([this, &subject, entry = std::move(entry)](const Response& response) {
                   --in_flight_;
                   subject.active = false;
                   schedule(subject, settle(subject, entry, response));
                   pump();
                 }));
  }

  /// Returns how long the subject's next Event must wait.
  Duration settle(Subject& subject, const Entry& entry, const Response& response) {
    const auto earlier = subject.earlier(entry);
    const bool repeat = earlier != subject.written.end();
    if (repeat && response.failure == Failure::kNotFound) {
      // The first has expired, so this one starts anew.
      subject.written.erase(earlier);
      subject.waiting.insert(subject.waiting.begin(), entry);
      return {};
    }
    if (transient(response) && ++subject.attempts < kMaxAttempts) {
      subject.waiting.insert(subject.waiting.begin(), entry);
      return 250ms * (1 << subject.attempts);
    }
    subject.attempts = 0;
    --pending;
    // A conflict means that an attempt which seemed to fail got through.
    if (!response.ok() && response.failure != Failure::kConflict) {
      ++dropped;
      if (options_.on_failure) {
        options_.on_failure(response);
      }
    } else if (repeat) {
      earlier->count += entry.count;
    } else {
      if (subject.written.size() == kRemembered) {
        subject.written.erase(subject.written.begin());
      }
      subject.written.push_back({entry.fingerprint(), entry.first, entry.count});
    }
    return {};
  }

  Client& client_;
  EventOptions options_;
  std::unordered_map<std::string, Subject> subjects_;
  std::multimap<Clock::time_point, Subject*> due_;
  std::size_t in_flight_ = 0;
  bool held_ = false;
  WallTime latest_;
  Task on_flushed_;
  Timer wake_;
  Timer sweep_;
  Timer flush_;
  Lifetime lifetime_;
};

EventRecorder::EventRecorder(Client& client, EventOptions options)
    : impl_(std::make_unique<Impl>(client, std::move(options))) {}
EventRecorder::~EventRecorder() = default;

void EventRecorder::record(const ObjectReference& object, Severity severity, std::string_view reason,
                           std::string_view message) {
  impl_->record(object, severity, reason, message);
}

void EventRecorder::hold(bool held) { impl_->hold(held); }
void EventRecorder::flush(Duration limit, Task done) { impl_->flush(limit, std::move(done)); }
std::size_t EventRecorder::pending() const { return impl_->pending; }
std::size_t EventRecorder::dropped() const { return impl_->dropped; }

}  // namespace ballast::kube
