#include "controller/live/disruptions/optional_feed.h"

#include <fmt/core.h>

#include <utility>

#include "controller/live/log.h"

namespace ballast::live {

OptionalFeed::OptionalFeed(WatchContext context, kube::Resource resource, Feed::Hooks hooks, std::string loss)
    : context_(std::move(context)),
      resource_(std::move(resource)),
      hooks_(std::move(hooks)),
      loss_(std::move(loss)),
      timer_(context_.client.loop()) {
  watch();
}

void OptionalFeed::watch() {
  Feed::Hooks hooks = hooks_;
  hooks.on_health = [this] { health_changed(); };
  feed_.emplace(context_, resource_, kube::WatchOptions{.representation = kube::Representation::kAsProtobuf},
                std::move(hooks));
}

void OptionalFeed::health_changed() {
  answered_ = true;
  const kube::Failure failure = feed_->health().failure;
  if (failure == kube::Failure::kForbidden || failure == kube::Failure::kNotFound) {
    if (!std::exchange(denied_, true)) {
      log::warning(fmt::format("Not watching {0}, which takes the permission to list and watch them. Without it, {1}",
                               feed_->name(), loss_));
    }
    hooks_.mark();
    hooks_.sweep();
    // A feed may not be destroyed from its own callback.
    timer_.after({}, [this] {
      feed_.reset();
      timer_.after(context_.timeout, [this] { watch(); });
    });
  } else if (feed_->fresh() && std::exchange(denied_, false)) {
    log::info("Now watching " + feed_->name());
  }
  hooks_.on_health();
}

}  // namespace ballast::live
