#pragma once

#include <functional>
#include <string>
#include <vector>

#include "controller/controller.h"
#include "controller/live/disruptions/optional_feed.h"

namespace ballast::live {

const kube::Resource& budget_resource();

/// Keeps a controller's nodes and disruption budgets equal to the cluster's, as far as it is allowed to see them.
class DisruptionMirror {
 public:
  /// `on_health` is called when `settled` or a feed's state may have changed.
  DisruptionMirror(const WatchContext& context, std::vector<std::string> leaving_taints,
                   controller::Controller& controller, std::function<void()> on_health);
  DisruptionMirror(const DisruptionMirror&) = delete;
  DisruptionMirror& operator=(const DisruptionMirror&) = delete;
  ~DisruptionMirror();

  /// Whether every question to the server has had an answer or has failed. A first decision waits for this.
  bool settled() const { return nodes_.answered() && budgets_.answered() && !inquiry_due_ && questions_ == 0; }
  /// Those that are not denied.
  std::vector<const Feed*> feeds() const;

 private:
  Feed::Hooks node_hooks();
  Feed::Hooks budget_hooks();
  void node_health_changed();
  void inquire_soon();
  /// Asks the server about each node that pods name and the watch has not shown.
  void inquire();
  void ask(const std::string& node);

  kube::Client& client_;
  std::vector<std::string> leaving_taints_;
  controller::Controller& controller_;
  std::function<void()> on_health_;
  bool inquiry_due_ = false;
  std::size_t questions_ = 0;
  kube::Timer inquiry_;
  kube::Lifetime lifetime_;
  OptionalFeed nodes_;
  OptionalFeed budgets_;
};

}  // namespace ballast::live
