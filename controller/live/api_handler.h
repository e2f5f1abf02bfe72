#pragma once

#include <map>

#include <boost/json/fwd.hpp>

#include "api/capacity_pool.h"
#include "api/evacuation.h"
#include "controller/handler.h"
#include "controller/kube/events.h"
#include "controller/live/workload_cache.h"

namespace ballast::live {

const kube::Resource& balancer_resource();

/// Writes to the API server.
class ApiHandler final : public controller::Handler {
 public:
  /// A shrink that has had to wait leaves only if `view_is_fresh` still says so.
  ApiHandler(kube::Client& client, WorkloadCache& workloads, kube::EventRecorder& events,
             std::function<bool()> view_is_fresh)
      : client_(client), workloads_(workloads), events_(events), view_is_fresh_(std::move(view_is_fresh)) {}

  void scale(const controller::ScaleWrite& write, controller::WriteDone done) override;
  void write_status(const api::Metadata& balancer, const api::BalancerStatus& status,
                    controller::WriteDone done) override;
  void write_pool_status(const api::Metadata& pool, const api::PoolStatus& status, controller::WriteDone done);
  void write_evacuation_status(const api::Evacuation& evacuation, const api::EvacuationStatus& status,
                               controller::WriteDone done);
  void adopt_replicas(const api::Metadata& balancer, api::Replicas replicas, controller::WriteDone done) override;
  void record_event(const api::Metadata& balancer, controller::EventType type, std::string_view reason,
                    std::string_view message, controller::EventSource source) override;

 private:
  void send(kube::Request request, controller::Outcome refusal, controller::WriteDone done);
  void put_scale(std::string path, const controller::ScaleWrite& write, controller::WriteDone done);
  void recount_soon(api::ObjectKey budget);
  void patch_status(std::string_view kind, const kube::Resource& resource, const api::Metadata& object,
                    const boost::json::object& status, controller::WriteDone done);
  void write_object(std::string_view kind, kube::Request request, controller::WriteDone done);

  kube::Client& client_;
  WorkloadCache& workloads_;
  kube::EventRecorder& events_;
  std::function<bool()> view_is_fresh_;
  /// A fault that every Balancer shares, such as a missing permission, is logged once a minute.
  kube::Clock::time_point quiet_until_;
  /// By disruption budget.
  std::map<api::ObjectKey, kube::Timer> recounts_;
  kube::Lifetime lifetime_;
};

}  // namespace ballast::live
