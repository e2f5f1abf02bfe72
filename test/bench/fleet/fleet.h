#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "controller/live/feed.h"
#include "test/bench/fleet/shape.h"
#include "test/support/process.h"

namespace ballast::bench {

/// Wall time, as the cluster's stamps are.
using Instant = std::chrono::system_clock::time_point;
inline Instant now() { return std::chrono::system_clock::now(); }

/// Requests that are sent one after another.
using Chain = std::vector<kube::Request>;

/// A fleet on a control plane of deploy/local/control-plane.sh, and a watch of its Deployments' sizes. Whatever fails
/// or takes too long throws.
class Fleet {
 public:
  /// Creates the fleet, unless an earlier run left it there.
  Fleet(std::filesystem::path plane, Shape shape);

  const Shape& shape() const { return shape_; }
  const std::filesystem::path& plane() const { return plane_; }
  kube::Client& client() { return client_; }
  /// For the controller under test, whose user in the audit log is kControllerUser.
  const std::string& controller_kubeconfig() const { return controller_kubeconfig_; }
  static constexpr std::string_view kControllerUser = "system:serviceaccount:default:controller";

  /// Leaves every pod Ready, every target one under its size, and every Balancer new.
  void reset();
  /// Creates those that are missing.
  void restore_nodes();
  /// Restarts the API server without its history, so that every watch must list again.
  void expire_watches();

  /// Sends `count` chains, `width` at a time, and waits for them all.
  void send_all(int count, const std::function<Chain(int)>& chain, int width = 8);
  void send(const kube::Request& request);
  void each(const kube::Resource& resource, kube::WatchOptions options,
            const std::function<void(kube::RawObject)>& visit);
  void pause(kube::Duration duration) { loop_.run_for(duration); }
  void await(std::string_view what, const std::function<bool()>& done);
  /// For conditions that no event announces.
  void poll(std::string_view what, const std::function<bool()>& done);

  int size_of(TargetId target) const { return sizes_[target.service].at(target.target); }
  bool has_size(int service, int size) const;
  /// Waits until each target of `count` services from `first` has `size`. Returns when the last was seen to change.
  Instant await_size(int first, int count, int size);
  /// The same for any condition on a service's sizes.
  Instant await_each(int first, int count, std::string_view what, const std::function<bool(int service)>& done);
  Instant last_resized(int service) const { return resized_[service]; }

 private:
  std::string control(const test::Strings& arguments) const;
  std::string login(const std::string& account);
  void load();
  void restore_pods();
  void watch_sizes();

  std::filesystem::path plane_;
  Shape shape_;
  test::ScratchDir logins_;
  std::string controller_kubeconfig_;
  kube::Loop loop_;
  kube::Client client_;
  std::vector<std::vector<int>> sizes_;
  std::vector<Instant> resized_;
  std::optional<live::Feed> deployments_;
};

/// A field of the metadata of an object in protobuf.
std::string_view metadata_field(kube::RawObject object, unsigned number);

}  // namespace ballast::bench
