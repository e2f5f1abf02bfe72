#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>

#include "controller/kube/client.h"
#include "controller/kube/net/loop.h"
#include "deploy/local/kubelet/objects.h"

namespace ballast::local {

/// On a Node, this cuts its kubelet off from the control plane.
inline constexpr std::string_view kSilentAnnotation = "played-kubelet/silent";

/// Sends the heartbeats of a cluster's Nodes.
class Machines {
 public:
  /// `on_change` is called when `reports` may give another answer.
  Machines(kube::Client& client, std::function<void()> on_change);

  /// Whether the node exists and is not silent.
  bool reports(const std::string& node) const { return reporting_.contains(node); }

 private:
  void review(const Mirror::Objects& nodes);
  void beat_all();
  void beat(const std::string& node);

  kube::Client& client_;
  std::function<void()> on_change_;
  std::set<std::string> reporting_;
  kube::Timer timer_;
  Mirror nodes_;
};

}  // namespace ballast::local
