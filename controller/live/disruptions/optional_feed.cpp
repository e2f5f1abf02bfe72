#include "controller/live/disruptions/optional_feed.h"

#include <fmt/core.h>

#include <utility>

#include "api/units.h"
#include "controller/live/log.h"

namespace ballast::live {
namespace {

constexpr std::chrono::seconds kFirstPause{2};

}  // namespace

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

bool OptionalFeed::is_refused() const {
  const kube::Failure failure = feed_->health().failure;
  return failure == kube::Failure::kForbidden || failure == kube::Failure::kNotFound;
}

void OptionalFeed::health_changed() {
  answered_ = true;
  timer_.cancel();
  if (is_refused() && (denied_ || !was_fresh_)) {
    return give_up();
  }
  if (is_refused()) {
    // An API server that is starting refuses everyone, until it has read its roles.
    timer_.after(context_.timeout, [this] { give_up(); });
  } else if (feed_->fresh()) {
    was_fresh_ = true;
    refusals_ = 0;
    if (std::exchange(denied_, false)) {
      log::info("Now watching " + feed_->name());
    }
  }
  hooks_.on_health();
}

void OptionalFeed::give_up() {
  if (!std::exchange(denied_, true)) {
    log::warning(fmt::format("Not watching {}, which takes the permission to list and watch them. Without it, {}",
                             feed_->name(), loss_));
  }
  hooks_.mark();
  hooks_.sweep();
  // A feed may not be destroyed from its own callback.
  timer_.after({}, [this] {
    feed_.reset();
    timer_.after(api::doubled(kFirstPause, refusals_++, context_.timeout), [this] { watch(); });
  });
  hooks_.on_health();
}

}  // namespace ballast::live
