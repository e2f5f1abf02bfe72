#include "test/bench/fleet/fleet.h"

#include <fmt/core.h>

#include <set>

#include "controller/live/decode/proto.h"
#include "test/support/paths.h"

namespace ballast::bench {
namespace {

using namespace std::chrono_literals;
namespace proto = live::proto;

constexpr auto kPatience = 2min;
const kube::Resource kNamespaces{"", "v1", "namespaces"};
const kube::Resource kConfigMaps{"", "v1", "configmaps"};

void check(const kube::Response& response, std::string_view path) {
  if (!response.ok()) {
    throw std::runtime_error(fmt::format("{}: {}", path, kube::explain(response)));
  }
}

}  // namespace

std::string_view metadata_field(kube::RawObject object, unsigned number) {
  return kube::protobuf_field(kube::protobuf_field(object.bytes, proto::kMetadata), number);
}

Fleet::Fleet(std::filesystem::path plane, Shape shape)
    : plane_(std::move(plane)),
      shape_(shape),
      controller_kubeconfig_(login("controller")),
      client_(loop_, kube::load_config({.kubeconfig = login("driver")}), {.max_in_flight = 64}),
      sizes_(shape.spare() + 1, std::vector<int>(shape.targets)),
      resized_(sizes_.size()) {
  const kube::Response loaded = client_.fetch({.path = kConfigMaps.path("default", "fleet")});
  if (!loaded.ok()) {
    load();
  } else if (loaded.body.find('"' + shape_.to_string() + '"') == std::string::npos) {
    throw std::runtime_error("the control plane holds a fleet of another shape");
  }
  watch_sizes();
}

std::string Fleet::control(const test::Strings& arguments) const {
  return test::output_of(test::concat({test::source_dir() / "deploy/local/control-plane.sh"}, arguments));
}

/// A service account goes through the API server's fair queues, which an admin would skip.
std::string Fleet::login(const std::string& account) {
  const test::Strings create{plane_ / "bin/kubectl", "--kubeconfig",   plane_ / "kubeconfig",
                             "--cache-dir",          plane_ / "cache", "create"};
  if (test::run(test::concat(create, {"serviceaccount", account})).exit_code == 0) {
    test::output_of(test::concat(
        create, {"clusterrolebinding", account, "--clusterrole=cluster-admin", "--serviceaccount=default:" + account}));
  }
  return logins_.write(account, control({"login", plane_, "default", account}));
}

void Fleet::load() {
  fmt::print(stderr, "Creating {}\n", shape_.to_string());
  send_all(shape_.namespaces, [&](int n) {
    return Chain{{.verb = kube::Verb::kPost,
                  .path = kNamespaces.path(),
                  .body = fmt::format(R"({{"metadata": {{"name": "{}"}}}})", shape_.namespace_of(n))}};
  });
  send_all((shape_.spare() + 1) * shape_.targets,
           [&](int n) { return Chain{shape_.create_deployment(shape_.nth_target(n))}; });
  restore_nodes();
  send_all(shape_.balancers, [&](int service) { return Chain{shape_.create_budget(service)}; });
  send_all(shape_.pods(),
           [&](int n) { return Chain{shape_.create_pod(shape_.nth_pod(n)), shape_.make_ready(shape_.nth_pod(n))}; });
  send({.verb = kube::Verb::kPost,
        .path = kConfigMaps.path("default"),
        .body = fmt::format(R"({{"metadata": {{"name": "fleet"}}, "data": {{"shape": "{}"}}}})", shape_.to_string())});
}

void Fleet::watch_sizes() {
  const auto put = [this](kube::RawObject deployment) {
    const TargetId id = target_named(metadata_field(deployment, proto::meta::kName));
    const auto size = static_cast<int>(proto::integer(kube::protobuf_field(deployment.bytes, proto::kSpec), 1));
    if (std::exchange(sizes_.at(id.service).at(id.target), size) != size) {
      resized_[id.service] = now();
    }
  };
  deployments_.emplace(
      live::WatchContext{.client = client_}, kDeployments,
      kube::WatchOptions{.representation = kube::Representation::kAsProtobuf},
      live::Feed::Hooks{
          .put = put, .erase = [](kube::RawObject) {}, .mark = [] {}, .sweep = [] {}, .on_health = [] {}});
  await("the list of Deployments", [this] { return deployments_->fresh(); });
}

void Fleet::reset() {
  send_all(shape_.namespaces, [&](int n) {
    return Chain{{.verb = kube::Verb::kDelete, .path = kBalancers.path(shape_.namespace_of(n)), .timeout = kPatience}};
  });
  send(delete_at_once(kEvacuations.path()));
  restore_nodes();
  restore_pods();
  const int size = shape_.pods_per_target - 1;
  send_all((shape_.spare() + 1) * shape_.targets, [&](int n) {
    const TargetId target = shape_.nth_target(n);
    return size_of(target) == size ? Chain{} : Chain{shape_.scale(target, size)};
  });
  send_all(shape_.balancers, [&](int service) { return Chain{shape_.create_balancer(service)}; });
  await_size(0, shape_.balancers, size);
}

void Fleet::restore_nodes() {
  std::set<std::string> present;
  each(kNodes, {},
       [&](kube::RawObject node) { present.insert(kNodes.path({}, metadata_field(node, proto::meta::kName))); });
  send_all(shape_.nodes(),
           [&](int n) { return present.contains(node_path(n)) ? Chain{} : Chain{shape_.create_node(n)}; });
}

void Fleet::restore_pods() {
  Chain repairs;
  const auto path_of = [](kube::RawObject pod) {
    return kPods.path(metadata_field(pod, proto::meta::kNamespace), metadata_field(pod, proto::meta::kName));
  };
  each(kPods, {.label_selector = "pod-template-hash!=r0"},
       [&](kube::RawObject pod) { repairs.push_back(delete_at_once(path_of(pod))); });
  each(kPods, {.label_selector = "pod-template-hash=r0", .field_selector = "status.phase=Pending"},
       [&](kube::RawObject pod) { repairs.push_back(set_running(path_of(pod), true)); });
  send_all(static_cast<int>(repairs.size()), [&](int n) { return Chain{repairs[n]}; });
}

void Fleet::expire_watches() {
  deployments_.reset();
  for (const char* step : {"kill-apiserver", "compact", "start-apiserver"}) {
    control({step, plane_});
  }
  watch_sizes();
}

void Fleet::send_all(int count, const std::function<Chain(int)>& chain, int width) {
  int started = 0;
  int busy = 0;
  const kube::Lifetime lifetime;
  const std::function<void(Chain)> advance = [&](Chain rest) {
    while (rest.empty() && started < count) {
      rest = chain(started++);
    }
    if (rest.empty()) {
      return;
    }
    const kube::Request request = rest.front();
    rest.erase(rest.begin());
    ++busy;
    client_.send(request, lifetime.wrap([&, rest, path = request.path](const kube::Response& response) {
      check(response, path);
      --busy;
      advance(rest);
    }));
  };
  for (int lane = 0; lane < width; ++lane) {
    advance({});
  }
  loop_.run_until([&] { return busy == 0; });
}

void Fleet::send(const kube::Request& request) { check(client_.fetch(request), request.path); }

void Fleet::each(const kube::Resource& resource, kube::WatchOptions options,
                 const std::function<void(kube::RawObject)>& visit) {
  options.path = resource.path();
  options.representation = kube::Representation::kAsProtobuf;
  check(kube::list_once(client_, options, visit), options.path);
}

void Fleet::await(std::string_view what, const std::function<bool()>& done) {
  if (!loop_.run_until(done, kPatience)) {
    throw std::runtime_error(fmt::format("waited two minutes for {}", what));
  }
}

void Fleet::poll(std::string_view what, const std::function<bool()>& done) {
  for (const Instant limit = now() + kPatience; !done(); pause(50ms)) {
    if (now() > limit) {
      throw std::runtime_error(fmt::format("waited two minutes for {}", what));
    }
  }
}

bool Fleet::has_size(int service, int size) const {
  return std::ranges::count(sizes_[service], size) == shape_.targets;
}

Instant Fleet::await_size(int first, int count, int size) {
  return await_each(first, count, fmt::format("targets to reach {} replicas", size),
                    [&](int service) { return has_size(service, size); });
}

Instant Fleet::await_each(int first, int count, std::string_view what, const std::function<bool(int)>& done) {
  Instant last;
  await(what, [&, service = first]() mutable {
    for (; service < first + count && done(service); ++service) {
      last = std::max(last, resized_[service]);
    }
    return service == first + count;
  });
  return last;
}

}  // namespace ballast::bench
