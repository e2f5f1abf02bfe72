#include "controller/live/mirror.h"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include <array>

#include "api/manifest/balancer_json.h"
#include "controller/live/api_handler.h"
#include "controller/live/decode/skim.h"

namespace ballast::live {

std::string without_managed_fields(std::string_view object) {
  std::string text(object);
  if (const auto fields = kube::json_member(kube::json_member(object, "metadata").value_or("{}"), "managedFields")) {
    text.replace(fields->data() - object.data(), fields->size(), "null");
  }
  return text;
}

api::Balancer decode_balancer(kube::RawObject object) {
  // Room for a usual Balancer's whole tree, so that parsing it allocates nothing.
  std::array<unsigned char, std::size_t{32} << 10> buffer;
  boost::json::monotonic_resource arena(buffer.data(), buffer.size());
  api::Balancer balancer = api::read_balancer(boost::json::parse(without_managed_fields(object.bytes), &arena));
  if (balancer.metadata.key.name.empty()) {
    throw kube::DecodeError("a Balancer has no name");
  }
  return balancer;
}

Mirror::Mirror(const WatchContext& context, const std::string& selector, controller::Controller& controller,
               std::function<void()> on_health)
    : controller_(controller),
      on_health_(std::move(on_health)),
      balancers_(context, balancer_resource(), {.label_selector = selector}, balancer_hooks()),
      pods_(context, {.version = "v1", .plural = "pods"},
            {.representation = kube::Representation::kAsProtobuf, .page_size = kPodsPerPage}, pod_hooks()) {}

Feed::Hooks Mirror::balancer_hooks() {
  return {.put =
              [this](kube::RawObject object) {
                api::Balancer balancer = decode_balancer(object);
                relist_.saw(balancer.metadata.key);
                controller_.put_balancer(std::move(balancer));
              },
          .erase = [this](kube::RawObject object) { controller_.erase_balancer(decode_balancer(object).metadata.key); },
          .mark = [this] { relist_.begin(); },
          .sweep =
              [this] {
                relist_.sweep(controller_.balancers(), [this](const auto& key) { controller_.erase_balancer(key); });
              },
          .on_health = [this] { health_changed(); }};
}

Feed::Hooks Mirror::pod_hooks() {
  return {.put =
              [this](kube::RawObject object) {
                skim_pod(object, scratch_);
                controller_.pods().put(scratch_, monotonic_clock());
              },
          .erase =
              [this](kube::RawObject object) {
                skim_pod(object, scratch_);
                controller_.pods().erase(scratch_.id);
              },
          .mark = [this] { controller_.pods().mark(); },
          .sweep = [this] { controller_.pods().sweep(); },
          .on_health = [this] { health_changed(); }};
}

void Mirror::health_changed() {
  if (whole()) {
    controller_.set_fresh(fresh());
  }
  on_health_();
}

}  // namespace ballast::live
