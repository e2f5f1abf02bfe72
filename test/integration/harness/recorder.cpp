#include "test/integration/harness/recorder.h"

#include <algorithm>

#include "test/integration/harness/wait.h"

namespace ballast::test {

using local::Mirror;

Recorder::Recorder(Cluster& cluster, std::string selector)
    : cluster_(cluster), background_(cluster.plane().kubeconfig()) {
  watches_.push_back({kPods, std::move(selector)});
  watches_.push_back({kDeployments});
  watches_.push_back({kStatefulSets});
  background_.call([this](kube::Client& client) {
    for (Watch& watch : watches_) {
      kube::WatchOptions options{.path = watch.resource.path(cluster_.name_space()),
                                 .label_selector = watch.selector,
                                 .max_backoff = std::chrono::seconds(1)};
      const auto saw = watch.resource == kPods ? &Recorder::saw_pods : &Recorder::saw_workloads;
      watch.mirror = std::make_unique<Mirror>(client, std::move(options), std::bind_front(saw, this));
    }
  });
  read();
}

Recorder::~Recorder() {
  background_.call([this](kube::Client&) { watches_.clear(); });
}

void Recorder::saw_pods(const Mirror::Objects& pods) {
  const auto ready = std::count_if(pods.begin(), pods.end(), [](const auto& entry) { return serves(entry.second); });
  int live = 0;
  for (const auto& [uid, pod] : pods) {
    live += at(pod, "/metadata/deletionTimestamp").is_null() ? 1 : 0;
    record_.pods_made += pod_uids_.insert(uid).second && !record_.ready.empty() ? 1 : 0;
  }
  record_.most_pods = std::max(record_.most_pods, live);
  if (record_.ready.empty() || record_.ready.back().first != ready) {
    record_.ready.emplace_back(ready, std::chrono::steady_clock::now());
  }
}

void Recorder::saw_workloads(const Mirror::Objects& workloads) {
  for (const auto& [uid, workload] : workloads) {
    const std::string name = text_at(workload, "/metadata/name");
    const int size = number_at(workload, "/spec/replicas");
    std::vector<int>& sizes = record_.history[name];
    if (!sizes.empty() && sizes.back() != size) {
      record_.writes += (record_.writes.empty() ? "" : " ") + name + "=" + std::to_string(size);
    }
    if (sizes.empty() || sizes.back() != size) {
      sizes.push_back(size);
    }
  }
  int total = 0;
  for (const auto& [name, sizes] : record_.history) {
    total += sizes.back();
  }
  record_.highest_total = std::max(record_.highest_total, total);
}

bool Recorder::caught_up(const Watch& watch) {
  std::map<std::string, std::string> versions;
  for (const Json& object : cluster_.list(watch.resource, watch.selector)) {
    versions[text_at(object, "/metadata/uid")] = text_at(object, "/metadata/resourceVersion");
  }
  bool level = false;
  background_.call([&](kube::Client&) {
    const Mirror::Objects& seen = watch.mirror->objects();
    level = watch.mirror->fresh() && seen.size() == versions.size() &&
            std::all_of(seen.begin(), seen.end(), [&](const auto& entry) {
              return versions[entry.first] == text_at(entry.second, "/metadata/resourceVersion");
            });
  });
  return level;
}

Recorder::Record Recorder::read() {
  for (const Watch& watch : watches_) {
    EXPECT_TRUE(eventually([&] { return caught_up(watch); })) << "the recorder lags on " << watch.resource.plural;
  }
  Record copy;
  background_.call([&](kube::Client&) { copy = record_; });
  return copy;
}

std::chrono::steady_clock::time_point Recorder::whole_since(int replicas) {
  const Record record = read();
  auto since = std::chrono::steady_clock::now();
  for (auto step = record.ready.rbegin(); step != record.ready.rend() && step->first >= replicas; ++step) {
    since = step->second;
  }
  return since;
}

std::chrono::milliseconds Recorder::time_short(int replicas) {
  const Record record = read();
  auto until = std::chrono::steady_clock::now();
  std::chrono::nanoseconds total{};
  for (auto step = record.ready.rbegin(); step != record.ready.rend(); until = step++->second) {
    total += step->first < replicas ? until - step->second : std::chrono::nanoseconds{};
  }
  return std::chrono::floor<std::chrono::milliseconds>(total);
}

int Recorder::lowest_ready() {
  const Record record = read();
  return record.ready.empty() ? 0 : std::ranges::min(record.ready).first;
}

int Recorder::pods_made() { return read().pods_made; }
int Recorder::highest_total() { return read().highest_total; }
std::string Recorder::writes() { return read().writes; }
std::vector<int> Recorder::history(const std::string& workload) { return read().history[workload]; }

}  // namespace ballast::test
