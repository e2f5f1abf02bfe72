#include "controller/live/evacuation_mirror.h"

#include <algorithm>
#include <boost/json/parse.hpp>
#include <utility>

#include "api/manifest/evacuation_json.h"
#include "controller/live/log.h"
#include "controller/live/mirror.h"

namespace ballast::live {
namespace {

/// Cover waits no longer than this for the first list.
constexpr std::chrono::seconds kPatience{5};

/// Whether an instance with this scope sees every Balancer that the Evacuation concerns. Any other would report a part
/// as the whole, over the figures of its fellows.
bool sees_all(const api::EvacuationSpec& spec, const std::string& ns, const api::Selector& selector) {
  const auto is_required = [&](const api::Requirement& one) {
    return std::ranges::count(spec.balancers.requirements, one) > 0;
  };
  return (ns.empty() || spec.namespaces == std::vector{ns}) && std::ranges::all_of(selector.requirements, is_required);
}

}  // namespace

const kube::Resource& evacuation_resource() {
  static const kube::Resource resource{
      .group = std::string(api::kGroup), .version = "v1alpha1", .plural = "evacuations"};
  return resource;
}

api::Evacuation decode_evacuation(kube::RawObject object) {
  api::Evacuation evacuation = api::read_evacuation(boost::json::parse(without_managed_fields(object.bytes)));
  if (evacuation.metadata.key.name.empty()) {
    throw kube::DecodeError("an Evacuation has no name");
  }
  return evacuation;
}

bool list_evacuations(kube::Client& client, const std::function<void(api::Evacuation)>& each) {
  const kube::Response response = kube::list_once(client, {.path = evacuation_resource().path()},
                                                  [&](kube::RawObject object) { each(decode_evacuation(object)); });
  return response.ok() || response.failure == kube::Failure::kNotFound;
}

EvacuationMirror::EvacuationMirror(const WatchContext& context, const std::string& selector,
                                   controller::Evacuations& evacuations,
                                   controller::Evacuations::StatusWriter write_status, std::function<void()> on_answer)
    : evacuations_(evacuations),
      on_answer_(std::move(on_answer)),
      patience_(context.client.loop()),
      feed_(cluster_wide(context), evacuation_resource(), {}, hooks()) {
  evacuations_.set_whole(false);
  patience_.after(kPatience, [this] { answer(); });
  if (write_status) {
    evacuations_.store_status_with(
        [ns = context.ns, scope = api::parse_selector(selector), write = std::move(write_status)](
            const api::Evacuation& evacuation, const api::EvacuationStatus& status, const controller::WriteDone& done) {
          sees_all(evacuation.spec, ns, scope) ? write(evacuation, status, done)
                                               : done({.outcome = controller::Outcome::kSkipped});
        });
  }
}

const Feed* EvacuationMirror::feed() const {
  return feed_.whole() && feed_.health().failure != kube::Failure::kNotFound ? &feed_ : nullptr;
}

Feed::Hooks EvacuationMirror::hooks() {
  return {.put =
              [this](kube::RawObject object) {
                api::Evacuation evacuation = decode_evacuation(object);
                relist_.saw(evacuation.metadata.key.name);
                evacuations_.put(std::move(evacuation));
              },
          .erase = [this](kube::RawObject object) { evacuations_.erase(decode_evacuation(object).metadata.key.name); },
          .mark = [this] { relist_.begin(); },
          .sweep = [this] { sweep(); },
          .on_health = [this] { health_changed(); }};
}

void EvacuationMirror::sweep() {
  relist_.sweep(evacuations_.records(), [this](const std::string& name) { evacuations_.erase(name); });
  evacuations_.set_whole(true);
  answer();
}

void EvacuationMirror::health_changed() {
  const kube::Health& health = feed_.health();
  const bool absent = health.failure == kube::Failure::kNotFound;
  if (absent) {
    // Objects do not outlive their CRD.
    relist_.begin();
    sweep();
  }
  if (health.failure == kube::Failure::kForbidden) {
    answer();
  }
  if (health.fresh && std::exchange(reported_, kube::Failure::kNone) != kube::Failure::kNone) {
    log::info("Evacuations are being watched");
  } else if ((absent || health.failure == kube::Failure::kForbidden) &&
             std::exchange(reported_, health.failure) != health.failure) {
    log::info(absent ? "`ballast evacuate` will not work: the CRD evacuations.balancer.x-k8s.io is not installed"
                     : "No Evacuation will begin or end, since they cannot be watched: " + health.message);
  }
}

void EvacuationMirror::answer() {
  if (!std::exchange(answered_, true)) {
    on_answer_();
  }
}

}  // namespace ballast::live
