#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "controller/cache/disruption_budget.h"
#include "controller/cache/pod_index.h"
#include "controller/cache/workload.h"
#include "controller/sim/random.h"

// The simulated cluster's pods and workloads, as they truly are.
namespace ballast::sim {

using controller::PodId;
using controller::WorkloadKey;

/// What becomes of a pod once it has a host.
enum class Health : std::uint8_t {
  kHealthy,
  /// It stays Pending, as when its image cannot be pulled.
  kNeverStarts,
  kUnready,
  kCrashLoop,
  /// It ends as Failed, a second after it starts.
  kFails,
};

/// In the order in which a ReplicaSet drops pods. The two that are Pending on a node rank alike, and so do the three
/// that run but are unready.
enum class Stage : std::uint8_t {
  kUnscheduled,
  kCannotStart,
  kCreating,
  kWarming,
  kUnready,
  kCrashLoop,
  kReady,
  kFailed,
};

struct Workload;

struct Pod {
  PodId id = 0;
  Workload* workload = nullptr;
  /// An index into its workload's `revisions`.
  std::size_t revision = 0;
  /// That revision's id.
  std::uint32_t owner = 0;
  std::int32_t ordinal = 0;
  std::optional<Id> host;
  Stage stage = Stage::kUnscheduled;
  /// Its own trouble, beyond its revision's and its workload's.
  Health health = Health::kHealthy;
  bool terminating = false;
  /// Its host has gone, and its status stays as it was.
  bool stranded = false;
  bool has_served = false;
  /// Whether it has been Ready for its workload's `min_ready`.
  bool lasted = false;
  Time created{};
  /// When its containers start or started, and when it last became Ready or stopped being so.
  Time started{};
  Time since{};
  /// How far ahead the clock was that stamped `since`.
  Duration skew{};
  /// When it last changed its stage or began to terminate.
  Time changed{};
  /// Its place in its workload's `pods`.
  std::size_t index = 0;

  bool live() const { return !terminating && stage != Stage::kFailed; }
  /// As its status says, and so as Kubernetes' controllers take it.
  bool looks_ready() const { return !terminating && stage == Stage::kReady; }
  bool available() const { return looks_ready() && lasted; }
  /// In truth.
  bool ready() const { return looks_ready() && !stranded; }
  bool pending() const { return stage <= Stage::kCreating; }
  bool running() const { return live() && !pending(); }
  /// The worst of its own health, its revision's and its workload's.
  Health fate() const;
};

/// One version of a pod template. For a Deployment, this is a ReplicaSet.
struct Revision {
  /// Stays the same when a rollback makes it the newest again.
  std::uint32_t id = 0;
  Health health = Health::kHealthy;
  Replicas size = 0;
  /// The Deployment's size when it last scaled this.
  Replicas scaled_for = 0;
  /// No pod is created until then, and the next failure doubles the wait.
  Time held_until{};
  Duration backoff{};
};

/// A limit on the pods of some workloads together.
struct Quota {
  Replicas limit = 0;
  std::vector<Workload*> workloads;
};

/// A PodDisruptionBudget, and the workloads that it selects.
struct Budget {
  controller::DisruptionBudget spec;
  std::vector<Workload*> workloads;

  bool allows_evicting(const Pod& pod) const;
};

/// Something that the pods of some workloads need in order to be Ready. They keep running without it.
struct Dependency {
  std::vector<Workload*> workloads;
  /// Each workload notices a change this long after the one before it, and its pods over a further `pod_stagger`.
  Duration workload_stagger{};
  Duration pod_stagger{};
  /// With fewer pods running, the load keeps all of them unready.
  Replicas needs_running = 0;

  bool up = true;
  Time changed{};
  Replicas running = 0;

  Time noticed_by(const Pod& pod) const;
  bool serves(const Pod& pod, Time now) const;
};

enum class Kind : std::uint8_t {
  kDeployment,
  kStatefulSet,
  kOrderedStatefulSet,
  /// A Job or a custom resource. It owns its pods directly, and drops the oldest first, Ready or not.
  kCustom,
  /// Pods that name no owner.
  kBare,
};

struct WorkloadSpec {
  WorkloadKey key;
  Kind kind = Kind::kDeployment;
  Replicas size = 0;
  /// Its pods' labels, all of which its selector asks for.
  api::Labels labels;
  api::Selector node_selector;
  /// What the controller reads of its template, over what `node_selector` requires.
  api::Labels node_labels;
  /// How long a pod stays Pending on its host for images and init containers, beyond the host's own delay.
  Duration pull{};
  /// How long a healthy pod runs before it is Ready.
  Duration warm_up{};
  /// How long a deleted pod keeps its slot.
  Duration shutdown{};
  std::chrono::seconds min_ready{};
  /// Whether a Deployment waits for all its old pods to be gone before it creates new ones.
  bool recreate = false;
  /// A Deployment's rolling update.
  api::Amount max_surge{.value = 25, .percent = true};
  api::Amount max_unavailable{.value = 25, .percent = true};
  /// False for a scale subresource that reports none.
  bool has_selector = true;

  /// Whether it is an original or a copy, and if it is a copy, of what.
  bool in_releases = false;
  std::optional<WorkloadKey> original;
  Duration progress_deadline = std::chrono::minutes(10);

  bool has_ordinals() const { return kind == Kind::kStatefulSet || kind == Kind::kOrderedStatefulSet; }
};

/// What the watch shows besides of a Deployment that takes part in releases.
struct RolloutState {
  /// The newest one's id.
  std::uint32_t revision = 0;
  Replicas available = 0;
  bool stalled = false;
  /// A copy exists only while it has one.
  api::Boxed<policy::Stamp> stamp;

  bool operator==(const RolloutState&) const = default;
};

/// What a watch of a workload shows changing.
struct WorkloadState {
  Replicas size = 0;
  Replicas live = 0;
  Replicas ready = 0;
  /// Stranded pods that look Ready, which `ready` leaves out.
  Replicas ghosts = 0;
  /// A custom workload calls no more than this many ready, as when only so many leaders have their workers.
  Replicas ready_limit = api::kMaxReplicas;
  int rollouts = 0;
  /// Whether it has live pods of an old revision.
  bool rolling = false;
  bool over_quota = false;
  /// Whether its scale subresource answers with errors.
  bool unreadable = false;
  std::string manager;
  RolloutState rollout;

  bool operator==(const WorkloadState&) const = default;
};

/// Which scale writes the API server refuses.
struct Admission {
  /// Growth beyond this.
  Replicas most = api::kMaxReplicas;
  /// All of them.
  bool read_only = false;

  bool refuses(Replicas from, Replicas to) const { return read_only || to > std::max(from, most); }
  bool operator==(const Admission&) const = default;
};

/// Another writer, which sets a workload's size at each multiple of its period.
struct Rival {
  Replicas size = 0;
  Duration period = std::chrono::seconds(30);
  std::string manager = "gitops";
};

struct Workload {
  WorkloadSpec spec;
  /// Its place among the cluster's workloads.
  std::size_t id = 0;
  /// `live` and `ready` are always up to date.
  WorkloadState state;
  /// The state as of `version`.
  WorkloadState published;
  std::uint64_t version = 0;
  /// The newest last.
  std::vector<Revision> revisions;
  /// What ails all its pods, of any revision.
  Health health = Health::kHealthy;
  Quota* quota = nullptr;
  Budget* budget = nullptr;
  Dependency* dependency = nullptr;
  Admission admission;
  std::optional<Rival> rival;
  /// Only a StatefulSet's Failed pods are here; those of other kinds are in `failed`.
  std::vector<Pod*> pods;
  std::deque<PodId> failed;
  bool sync_due = false;
  /// When its rollout stalls, unless it makes progress.
  Time stalls_at = api::kNever;

  /// False for a pod that is terminating, has failed, or that a StatefulSet has yet to get round to dropping.
  bool keeps(const Pod& pod) const { return pod.live() && (!spec.has_ordinals() || pod.ordinal < state.size); }
  bool is_outdated(const Pod& pod) const { return pod.revision + 1 < revisions.size(); }
  bool exists(const WorkloadState& as_of) const { return !spec.original || as_of.rollout.stamp; }
  /// The Ready pods that it keeps and calls ready.
  Replicas serving() const;
};

/// What a workload's controller may do.
class PodControl {
 public:
  virtual ~PodControl() = default;

  /// False if a quota or a back-off forbids it.
  virtual bool create_pod(Workload& workload, std::size_t revision, std::int32_t ordinal) = 0;
  /// The pod stays in its workload's `pods` for the rest of the instant at least.
  virtual void delete_pod(Pod& pod) = 0;
};

/// Each takes every step that the real controllers would take without waiting for a pod. The first serves every kind
/// that has no ordinals.
void sync_deployment(Workload& workload, PodControl& control);
void sync_stateful_set(Workload& workload, PodControl& control);

}  // namespace ballast::sim
