#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "test/support/process.h"

namespace ballast::test {

/// A real etcd and API server, through deploy/local/control-plane.sh. Every call throws if it fails.
class ControlPlane {
 public:
  /// Starts a private one, which stops on destruction. `options` are the script's: --no-controller-manager,
  /// --nodes, --no-crds, --audit, --apiserver-flag and --manager-flag.
  explicit ControlPlane(const Strings& options);
  ControlPlane(const ControlPlane&) = delete;
  ControlPlane& operator=(const ControlPlane&) = delete;
  ~ControlPlane();

  /// The one in $BALLAST_CONTROL_PLANE, else one that lasts as long as this process. Other tests use it at the same
  /// time, so keep to your namespace, and put the namespace into the names of cluster-wide objects.
  static std::shared_ptr<ControlPlane> shared();

  /// Holds `server`, `ca.crt`, `server.crt`, `server.key`, `admin.crt`, `admin.key`, `token` and `audit.log`.
  const std::filesystem::path& dir() const { return dir_; }
  /// An admin's.
  std::string kubeconfig() const { return dir_ / "kubeconfig"; }
  bool has_scheduler() const { return std::filesystem::exists(dir_ / "kube-scheduler.pid"); }
  /// `https://127.0.0.1:PORT`.
  std::string server() const;
  /// The path of a kubeconfig with a token for a service account that exists.
  std::string login(const std::string& name_space, const std::string& account) const;

  // For a private plane only.
  void kill_apiserver() const { disrupt("kill-apiserver"); }
  void start_apiserver() const { disrupt("start-apiserver"); }
  /// Drops etcd's history. Watches are served from the API server's own cache until it restarts.
  void compact() const { disrupt("compact"); }

 private:
  ControlPlane() = default;
  void disrupt(const std::string& command) const;

  std::filesystem::path dir_;
  bool owned_ = false;
  bool shared_ = false;
  ScratchDir logins_;
};

/// The path of kubectl, helm or a control plane program, installed first if need be.
std::string kubernetes_program(const std::string& name);

}  // namespace ballast::test
