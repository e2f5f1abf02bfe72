#pragma once

#include <boost/json/value.hpp>

#include "api/balancer.h"
#include "cmd/command.h"
#include "controller/kube/client.h"
#include "policy/rollout/deployment.h"

namespace ballast::cmd {

/// -n, --timeout and the flags of a cluster.
void add_session_options(po::options_description& options);

/// The operand, which must be given and be an object's name. It may follow one of `kinds` and a slash.
std::string name_operand(const po::variables_map& flags, std::initializer_list<std::string_view> kinds);

/// A command's dealings with one namespace. A request that fails throws std::runtime_error.
class Session {
 public:
  explicit Session(const po::variables_map& flags);

  const std::string& ns() const { return ns_; }

  /// None if there is no such object.
  std::optional<std::string> try_fetch(kube::Request request);
  boost::json::value get(const kube::Resource& resource, const std::string& name);
  boost::json::array list(const kube::Resource& resource, const std::string& selector = {});
  /// As the controller sees it; none if there is no such Deployment.
  std::optional<policy::Deployment> skim_deployment(const std::string& name);
  /// Of every node.
  std::vector<api::Labels> node_labels();
  void create(const kube::Resource& resource, const boost::json::value& object);
  void patch(const kube::Resource& resource, const std::string& name, const boost::json::object& changes);
  /// Unless it has changed since it was read.
  void remove(const kube::Resource& resource, const boost::json::value& object);

  /// Calls `attempt` until it returns nothing, and prints what it returns meanwhile: what is being waited for. A
  /// conflict or an outage of the API server is waited out. Throws at --timeout.
  void wait(const std::function<std::string()>& attempt);

 private:
  std::string fetch(kube::Request request);

  std::optional<api::Duration> timeout_;
  kube::Clock::time_point began_ = kube::Clock::now();
  kube::Loop loop_;
  kube::Client client_;
  std::string ns_;
};

/// Prints a line at once, as the next may be long in coming.
void announce(const std::string& line);

void warn(const std::string& line);

/// What to wait for while the status is of an earlier spec; empty once it is not.
std::string await_controller(const api::Balancer& balancer);
/// The reason and the message; empty unless the Balancer is Stalled.
std::string why_stalled(const api::Balancer& balancer);
/// Throws std::runtime_error with that.
void fail_if_stalled(const api::Balancer& balancer);

}  // namespace ballast::cmd
