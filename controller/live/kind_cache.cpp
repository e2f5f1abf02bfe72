#include "controller/live/kind_cache.h"

#include <fmt/core.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include <algorithm>
#include <array>

#include "controller/live/log.h"

namespace ballast::live {
namespace {

using controller::Presence;

struct BuiltInKind {
  std::string_view kind;
  std::string_view plural;
  BuiltIn id;
  /// What to assume when only its scale can be read. A StatefulSet's first ordinal and its policy for volumes
  /// are then unknown.
  policy::Behaviour polled;
};

constexpr std::array kBuiltIns{
    BuiltInKind{"Deployment", "deployments", BuiltIn::kDeployment, {}},
    BuiltInKind{"StatefulSet",
                "statefulsets",
                BuiltIn::kStatefulSet,
                {.victims = policy::Victims::kAny, .ordered = true, .deletes_volumes = true}},
    BuiltInKind{"ReplicaSet", "replicasets", BuiltIn::kReplicaSet, {}},
};

policy::Behaviour polled_behaviour(std::optional<BuiltIn> kind) {
  return kind ? std::ranges::find(kBuiltIns, *kind, &BuiltInKind::id)->polled
              : policy::Behaviour{.victims = policy::Victims::kAny};
}

bool is_refusal(kube::Failure failure) {
  return failure == kube::Failure::kForbidden || failure == kube::Failure::kNotFound ||
         failure == kube::Failure::kRejected;
}

/// The server will not GET the scale of a custom object that leaves its replicas to its controller's default.
bool has_no_spec_replicas(const kube::Response& response) {
  return response.code == 500 && response.message.find("the spec replicas field") != std::string::npos;
}

/// It does answer a dry run of a write, with the selector and the present count. That stores nothing, so the guard on
/// writes does not apply.
kube::Request dry_run_of_a_write(const api::ObjectKey& key) {
  using boost::json::object;
  const boost::json::value scale{{"apiVersion", "autoscaling/v1"},
                                 {"kind", "Scale"},
                                 {"metadata", object{{"name", key.name}, {"namespace", key.ns}}},
                                 {"spec", object{{"replicas", 1}}}};
  return {.verb = kube::Verb::kPut,
          .query = {{"dryRun", "All"}},
          .body = boost::json::serialize(scale),
          .priority = kube::Priority::kImmediate};
}

}  // namespace

KindCache::KindCache(const KindContext& context, controller::GroupKind type)
    : context_(context),
      type_(std::move(type)),
      ready_field_(context.watch.client, type_, [this] { complete_all(); }),
      poll_timer_(context.watch.client.loop()) {
  const auto* known = std::ranges::find(kBuiltIns, type_.kind, &BuiltInKind::kind);
  if (type_.group == "apps" && known != kBuiltIns.end()) {
    built_in_ = known->id;
    watch({.group = "apps", .version = "v1", .plural = std::string(known->plural)});
  }
  poll();
}

void KindCache::discover() {
  context_.discovery.resolve(type_.group, type_.kind, lifetime_.wrap([this](const kube::Discovered& found) {
    const bool usable = found.kind && found.kind->has_scale && found.kind->namespaced;
    if (feed_ && (!usable || found.kind->resource == resource_)) {
      return;
    }
    if (usable) {
      watch(found.kind->resource);
    } else {
      unusable_ = found.failure == kube::Failure::kNotFound ? Presence::kMissing : Presence::kUnreadable;
      why_unusable_ = found.kind ? type_.kind + " is not a namespaced kind with a scale subresource" : found.message;
    }
    for (const auto& entry : entries_) {
      refresh(entry.first);
      notify(entry.first);
    }
  }));
}

void KindCache::watch(kube::Resource resource) {
  resource_ = std::move(resource);
  feed_ = std::make_unique<Feed>(context_.watch, resource_,
                                 kube::WatchOptions{.representation = built_in_ ? kube::Representation::kAsProtobuf
                                                                                : kube::Representation::kAsJson},
                                 Feed::Hooks{.put = [this](kube::RawObject object) { on_put(object); },
                                             .erase = [this](kube::RawObject object) { on_gone(skim(object).key); },
                                             .mark = [this] { relist_.begin(); },
                                             .sweep = [this] { sweep(); },
                                             .on_health = [this] { on_health(); }});
  if (!built_in_) {
    ready_field_.look_up(resource_);
  }
}

void KindCache::track(const api::ObjectKey& key) {
  ++tracked_;
  entries_[key].tracked = true;
  refresh(key);
}

void KindCache::untrack(const api::ObjectKey& key) {
  --tracked_;
  Entry& entry = entries_.at(key);
  entry.tracked = false;
  entry.scale.reset();
  if (!built_in_ || !entry.watched) {
    entries_.erase(key);
  }
}

controller::Reading KindCache::read(const api::ObjectKey& key) const {
  if (!feed_) {
    return {.presence = unusable_, .error = why_unusable_};
  }
  const Entry& entry = entries_.at(key);
  const bool fresh = polling_ || feed_->fresh();
  // Or a restart would take pods for serving that their workload does not call ready.
  if (!built_in_ && !polling_ && !(feed_->whole() && ready_field_.known())) {
    return {.presence = Presence::kUnread, .fresh = fresh};
  }
  if (const Scale* scale = entry.scale.get()) {
    return {.presence = scale->presence,
            .workload = scale->presence == Presence::kPresent ? &scale->workload : nullptr,
            .error = scale->error,
            .fresh = fresh};
  }
  if (entry.watched) {
    return {.presence = Presence::kPresent, .workload = &*entry.watched, .fresh = fresh};
  }
  return {.presence = feed_->whole() ? Presence::kMissing : Presence::kUnread, .fresh = fresh};
}

const controller::Workload* KindCache::watched(const api::ObjectKey& key) const {
  const auto entry = entries_.find(key);
  return !polling_ && entry != entries_.end() && entry->second.watched ? &*entry->second.watched : nullptr;
}

std::vector<std::string> KindCache::copies_of(const api::ObjectKey& original) const {
  std::vector<std::string> names;
  auto copy = polling_ ? copies_.end() : copies_.lower_bound({original, ""});
  for (; copy != copies_.end() && copy->first == original; ++copy) {
    names.push_back(copy->second);
  }
  return names;
}

SkimmedWorkload KindCache::skim(kube::RawObject object) const {
  return built_in_ ? skim_workload(object, *built_in_) : skim_custom(object);
}

void KindCache::on_put(kube::RawObject object) {
  SkimmedWorkload seen = skim(object);
  const bool has_news_of_kind = ready_field_.note(seen.workload.behaviour.ready);
  store(std::move(seen));
  if (has_news_of_kind) {
    complete_all();
  }
}

void KindCache::store(SkimmedWorkload seen) {
  if (!built_in_ && !entries_.contains(seen.key)) {
    return;
  }
  Entry& entry = entries_[seen.key];
  relist_.saw(seen.key);
  unlist_copy(seen.key, entry);
  entry.stamped = seen.workload.deployment && seen.workload.deployment->stamp;
  if (entry.stamped) {
    copies_.emplace(api::ObjectKey{seen.key.ns, seen.workload.deployment->stamp->original}, seen.key.name);
  }
  entry.watched = std::move(seen.workload);
  if (Scale* scale = entry.scale.get()) {
    if (complete(entry)) {
      notify(seen.key);
    }
    if (scale->presence != Presence::kPresent || scale->size_from == SizeFrom::kStatus ||
        scale->workload.resource_version != entry.watched->resource_version) {
      refresh(seen.key);
    }
  } else if (entry.tracked) {
    notify(seen.key);
  }
}

void KindCache::unlist_copy(const api::ObjectKey& key, Entry& entry) {
  if (std::exchange(entry.stamped, false)) {
    copies_.erase({{key.ns, entry.watched->deployment->stamp->original}, key.name});
  }
}

void KindCache::on_gone(const api::ObjectKey& key) {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) {
    return;
  }
  unlist_copy(key, entry->second);
  if (!entry->second.tracked) {
    entries_.erase(entry);
    return;
  }
  entry->second.watched.reset();
  refresh(key);
  notify(key);
}

void KindCache::sweep() {
  relist_.sweep(entries_, [this](const api::ObjectKey& key) { on_gone(key); });
}

void KindCache::on_health() {
  const kube::Health& health = feed_->health();
  // Polling is no cure for an outage, but one kind that never lists must not hold up its siblings.
  const bool must_poll = is_refusal(health.failure) || (health.failure != kube::Failure::kNone && !feed_->whole());
  if (must_poll && !polling_) {
    log::info(fmt::format("Polling the scale of each {} target, since {} cannot be watched: {}", type_.kind,
                          feed_->name(), health.message));
    polling_ = true;
    poll();
  } else if (feed_->fresh()) {
    polling_ = false;
  }
  for (auto& [key, entry] : entries_) {
    if (mirrored()) {
      entry.scale.reset();
    }
    complete_and_notify(key, entry);
    controller::Shelf::make_room();
  }
}

bool KindCache::complete(Entry& entry) const {
  const bool watched = !polling_ && entry.watched;
  controller::Workload& workload = entry.scale->workload;
  workload.manager = watched ? entry.watched->manager : "";
  policy::Behaviour behaviour = polled_behaviour(built_in_);
  if (watched) {
    behaviour = entry.watched->behaviour;
    behaviour.ready = ready_field_.read(behaviour.ready);
  }
  const auto labels = watched ? entry.watched->node_labels : nullptr;
  const bool relabelled = std::exchange(workload.node_labels, labels) != labels;
  return std::exchange(workload.behaviour, behaviour) != behaviour || relabelled;
}

void KindCache::complete_and_notify(const api::ObjectKey& key, Entry& entry) {
  if (entry.scale) {
    complete(entry);
  }
  if (entry.tracked) {
    notify(key);
  }
}

void KindCache::complete_all() {
  for (auto& [key, entry] : entries_) {
    complete_and_notify(key, entry);
  }
}

void KindCache::poll() {
  poll_timer_.after(context_.poll_period, [this] { poll(); });
  if (!feed_) {
    return discover();
  }
  if (mirrored()) {
    return;
  }
  if (!built_in_ && !polling_) {
    ready_field_.look_up(resource_);
  }
  if (may_have_moved()) {
    context_.discovery.invalidate(type_.group);
    discover();
  }
  for (const auto& [key, entry] : entries_) {
    if (polling_ || entry.scale->presence == Presence::kUnreadable) {
      refresh(key);
    }
  }
}

bool KindCache::may_have_moved() const {
  const auto is_missing = [](const auto& entry) { return entry.second.scale->presence == Presence::kMissing; };
  return !built_in_ && polling_ &&
         (feed_->health().failure == kube::Failure::kNotFound || std::ranges::any_of(entries_, is_missing));
}

void KindCache::refresh(const api::ObjectKey& key) {
  const auto found = entries_.find(key);
  if (!feed_ || mirrored() || found == entries_.end() || !found->second.tracked) {
    return;
  }
  std::unique_ptr<Scale>& scale = found->second.scale;
  if (!scale) {
    scale = std::make_unique<Scale>();
  }
  scale->read_again = scale->reading != nullptr;
  if (!scale->read_again) {
    ask_scale(key, *scale, SizeFrom::kSpec);
  }
}

void KindCache::ask_scale(const api::ObjectKey& key, Scale& scale, SizeFrom size_from) {
  kube::Request request = size_from == SizeFrom::kSpec ? kube::Request{} : dry_run_of_a_write(key);
  request.path = resource_.path(key.ns, key.name, "scale");
  request.timeout = std::chrono::seconds(10);
  scale.reading = context_.watch.client.start(
      std::move(request),
      [this, key, size_from](const kube::Response& response) { on_scale(key, response, size_from); });
}

void KindCache::on_scale(const api::ObjectKey& key, const kube::Response& response, SizeFrom size_from) {
  Entry& entry = entries_.at(key);
  Scale& scale = *entry.scale;
  const kube::Call finished = std::move(scale.reading);
  if (size_from == SizeFrom::kSpec && has_no_spec_replicas(response)) {
    return ask_scale(key, scale, SizeFrom::kStatus);
  }
  if (scale.read_again) {
    refresh(key);
  }
  if (response.failure == kube::Failure::kNotFound) {
    return set_absent(key, scale, Presence::kMissing, "");
  }
  if (!response.ok()) {
    return set_absent(key, scale, Presence::kUnreadable, kube::explain(response));
  }
  try {
    controller::Workload workload = read_scale(response.body, size_from);
    const bool changed = scale.presence != Presence::kPresent ||
                         workload.resource_version != scale.workload.resource_version || size_from != scale.size_from;
    scale.presence = Presence::kPresent;
    scale.size_from = size_from;
    scale.workload = std::move(workload);
    complete(entry);
    if (changed) {
      notify(key);
    }
  } catch (const std::exception& error) {
    set_absent(key, scale, Presence::kUnreadable, error.what());
  }
}

void KindCache::set_absent(const api::ObjectKey& key, Scale& scale, Presence presence, std::string error) {
  if (scale.presence != presence || scale.error != error) {
    scale.presence = presence;
    scale.error = std::move(error);
    notify(key);
  }
}

}  // namespace ballast::live
