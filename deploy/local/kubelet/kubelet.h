#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "controller/kube/client.h"
#include "controller/kube/net/loop.h"
#include "deploy/local/kubelet/machines.h"
#include "deploy/local/kubelet/objects.h"
#include "deploy/local/kubelet/pod_status.h"

namespace ballast::local {

/// On a pod or its template, this overrides the zone's `health`.
inline constexpr std::string_view kHealthAnnotation = "played-kubelet/health";

/// `ready`, `unready`, `crash-loop`, `pull-back-off` or `failed`. Throws std::invalid_argument for any other word.
Stage parse_health(std::string_view word);

/// How the pods of one zone fare. A pod's zone is the first value in its nodeSelector, or `default`.
struct Zone {
  /// Pods beyond this stay Pending. Lowering it evicts those that no longer fit.
  std::optional<int> capacity;
  /// How long a pod beyond the capacity must wait before a node autoscaler adds room for it. Nothing means for ever.
  std::optional<std::chrono::milliseconds> node_delay;
  /// How long a scheduled pod stays Pending.
  std::chrono::milliseconds start_delay{};
  /// How long a new pod then runs before it can be Ready.
  std::chrono::milliseconds warm_delay{};
  /// How long a deleted pod stays Terminating.
  std::chrono::milliseconds stop_delay{};
  /// Whether it holds its room meanwhile. If not, it is as on a node that is lost.
  bool stopping_holds_room = false;
  /// What started pods turn into, those that already run included: a stage that `parse_health` gives.
  Stage health = Stage::kReady;
  /// How far ahead its nodes' clocks are.
  std::chrono::seconds clock_skew{};
};

/// By name. A zone that is not here is healthy and has no limit.
using Zones = std::map<std::string, Zone>;

/// With the real one, pods run only on Nodes that exist and report.
enum class Scheduler { kPlayed, kReal };

/// Plays the kubelets, and the scheduler if need be: it writes what they would write, and runs no container.
class Kubelet {
 public:
  /// An empty `name_space` means all.
  Kubelet(kube::Client& client, const std::string& name_space, Scheduler scheduler = Scheduler::kPlayed);

  void set_zones(Zones zones);

 private:
  /// What the cluster does not record of a pod.
  struct Notes {
    std::optional<kube::Clock::time_point> seen;
    std::optional<kube::Clock::time_point> bound;
    /// It has once been through its start and its warm-up, whatever the zone's delays are now.
    bool warm = false;
    std::optional<kube::Clock::time_point> deleted;
    /// The resource version that a write was last based on. Nothing more is sent until the pod has moved on from it.
    std::string written;
    /// A binding or an eviction that the watch may not show yet.
    std::optional<bool> holds_slot;
  };

  void sync_at(kube::Clock::time_point time);
  void sync();
  /// Whether `deadline` has passed. If not, there is a sync when it does.
  bool reached(kube::Clock::time_point deadline);
  bool holds_slot(const Json& pod);
  std::optional<int> room_in(const std::string& zone);
  void advance(const Json& pod, const Zone& zone, int& used);
  /// Whether the zone has a Node of its own name to bind pods to. If not, there is a sync once it may have.
  bool has_node(const std::string& zone);
  void schedule(const Json& pod, const Zone& zone, int& used);
  void run(const Json& pod, const Zone& zone);
  void bind(const Json& pod);
  void report(const Json& pod, Stage stage, std::chrono::seconds clock_skew = {});
  void remove(const Json& pod, int grace_seconds);
  void write(const Json& pod, kube::Request request, std::string_view subresource, const Json& body);
  Notes& notes_of(const Json& pod) { return notes_[text_at(pod, "/metadata/uid")]; }

  kube::Client& client_;
  Zones zones_;
  /// The room that each zone's node autoscaler has added, which it never takes back.
  std::map<std::string, int> added_;
  /// By zone; false while it is being created.
  std::map<std::string, bool> nodes_;
  std::map<std::string, Notes> notes_;
  kube::Clock::time_point next_sync_;
  kube::Timer timer_;
  kube::Lifetime lifetime_;
  /// Only under the real scheduler.
  std::optional<Machines> machines_;
  Mirror pods_;
};

}  // namespace ballast::local
