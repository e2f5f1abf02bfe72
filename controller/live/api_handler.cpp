#include "controller/live/api_handler.h"

#include <fmt/core.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "api/manifest/balancer_json.h"
#include "api/manifest/capacity_pool_json.h"
#include "api/manifest/evacuation_json.h"
#include "controller/live/disruptions/disruption_mirror.h"
#include "controller/live/evacuation_mirror.h"
#include "controller/live/log.h"
#include "controller/live/pool_mirror.h"

namespace ballast::live {
namespace {

namespace json = boost::json;
using controller::Outcome;
using controller::WriteResult;

constexpr std::chrono::seconds kWriteTimeout{10};
/// For the disruption controller's own cache to show a workload's new size.
constexpr std::chrono::seconds kRecountDelay{1};

/// `refusal` is the outcome if admission or RBAC said no.
WriteResult result_of(const kube::Response& response, Outcome refusal) {
  if (response.failure == kube::Failure::kForbidden || response.failure == kube::Failure::kRejected) {
    return {.outcome = refusal, .error = kube::explain(response)};
  }
  if (!response.ok()) {
    // Like a conflict, a write that was withheld was surely not applied, and is to be decided again.
    const bool outdated = response.failure == kube::Failure::kConflict || response.failure == kube::Failure::kFenced;
    return {.outcome = outdated ? Outcome::kConflict : Outcome::kFailed, .error = kube::explain(response)};
  }
  try {
    return {.resource_version = std::string(kube::resource_version(kube::raw_object(response.body)))};
  } catch (const kube::DecodeError& error) {
    return {.outcome = Outcome::kFailed, .error = kube::explain(kube::Failure::kMalformed, error.what())};
  }
}

/// The version of a scale that was read, if it has this size.
std::optional<std::string> version_at_size(const kube::Response& response, api::Replicas size) {
  try {
    const controller::Workload scale = read_scale(response.body);
    return response.ok() && scale.size == size ? std::optional(scale.resource_version) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

json::object identity(const api::ObjectKey& key, const std::string& uid, const std::string& version) {
  return {{"name", key.name}, {"namespace", key.ns}, {"uid", uid}, {"resourceVersion", version}};
}

}  // namespace

const kube::Resource& balancer_resource() {
  static const kube::Resource resource{.group = std::string(api::kGroup), .version = "v1alpha1", .plural = "balancers"};
  return resource;
}

void ApiHandler::send(kube::Request request, Outcome refusal, controller::WriteDone done) {
  request.timeout = kWriteTimeout;
  client_.send(std::move(request), lifetime_.wrap([refusal, done = std::move(done)](const kube::Response& response) {
    done(result_of(response, refusal));
  }));
}

void ApiHandler::scale(const controller::ScaleWrite& write, controller::WriteDone done) {
  std::string path = workloads_.scale_path(write.workload);
  if (!write.any_version) {
    return put_scale(std::move(path), write, std::move(done));
  }
  client_.send(
      {.path = path, .priority = kube::Priority::kHigh, .timeout = kWriteTimeout},
      lifetime_.wrap([this, path, again = write, done = std::move(done)](const kube::Response& response) mutable {
        again.resource_version = version_at_size(response, again.from).value_or(again.resource_version);
        put_scale(path, again, done);
      }));
}

void ApiHandler::put_scale(std::string path, const controller::ScaleWrite& write, controller::WriteDone done) {
  const json::value scale{{"apiVersion", "autoscaling/v1"},
                          {"kind", "Scale"},
                          {"metadata", identity(write.workload.object, write.uid, write.resource_version)},
                          {"spec", json::object{{"replicas", write.to}}}};
  send({.verb = kube::Verb::kPut,
        .path = std::move(path),
        .body = json::serialize(scale),
        .accept = kube::kProtobufOrJson,
        .priority = write.urgent ? kube::Priority::kHigh : kube::Priority::kNormal,
        // A decision is made afresh sooner than it is sent late.
        .retries = 1,
        .guard = write.to < write.from ? view_is_fresh_ : nullptr},
       Outcome::kRefused,
       [this, key = write.workload, budget = write.stale_budget, done = std::move(done)](const WriteResult& result) {
         if (result.outcome != Outcome::kDone) {
           workloads_.refresh(key);
         }
         if (!budget.empty() && (result.outcome == Outcome::kDone || result.outcome == Outcome::kFailed)) {
           recount_soon({key.object.ns, budget});
         }
         done(result);
       });
}

// Any change to a budget has it counted again, and evictions do not read this field.
void ApiHandler::recount_soon(api::ObjectKey budget) {
  const auto entry = recounts_.try_emplace(std::move(budget), client_.loop()).first;
  entry->second.after(kRecountDelay, [this, key = entry->first] {
    write_object("PodDisruptionBudget",
                 {.verb = kube::Verb::kPatch,
                  .path = budget_resource().path(key.ns, key.name, "status"),
                  .body = R"({"status":{"expectedPods":0}})",
                  .content_type = kube::kMergePatch},
                 [this](const WriteResult& /*result*/) {
                   std::erase_if(recounts_, [](const auto& recount) { return !recount.second.pending(); });
                 });
  });
}

void ApiHandler::write_object(std::string_view kind, kube::Request request, controller::WriteDone done) {
  request.accept = kube::kMetadataOnly;
  send(std::move(request), Outcome::kFailed, [this, kind, done = std::move(done)](const WriteResult& result) {
    if (result.outcome == Outcome::kFailed && kube::Clock::now() >= quiet_until_) {
      quiet_until_ = kube::Clock::now() + std::chrono::minutes(1);
      log::warning(
          fmt::format("Could not update {} {}: {}", kind == api::kEvacuationKind ? "an" : "a", kind, result.error));
    }
    done(result);
  });
}

// PUT, because upstream's RBAC allows no PATCH of status. The server ignores the missing spec.
void ApiHandler::write_status(const api::Metadata& balancer, const api::BalancerStatus& status,
                              controller::WriteDone done) {
  json::object object{{"apiVersion", api::kApiVersion}, {"kind", "Balancer"}};
  object["metadata"] = identity(balancer.key, balancer.uid, balancer.resource_version);
  object["status"] = api::write_status(status);
  write_object("Balancer",
               {.verb = kube::Verb::kPut,
                .path = balancer_resource().path(balancer.key.ns, balancer.key.name, "status"),
                .body = json::serialize(object),
                .priority = kube::Priority::kLow},
               std::move(done));
}

// One instance writes it, from figures that no version of the object holds, so only the UID is a precondition.
void ApiHandler::patch_status(std::string_view kind, const kube::Resource& resource, const api::Metadata& object,
                              const json::object& status, controller::WriteDone done) {
  json::object patch{{"metadata", json::object{{"uid", object.uid}}}};
  patch["status"] = status;
  write_object(kind,
               {.verb = kube::Verb::kPatch,
                .path = resource.path({}, object.key.name, "status"),
                .body = json::serialize(patch),
                .content_type = kube::kMergePatch,
                .priority = kube::Priority::kLow},
               std::move(done));
}

void ApiHandler::write_pool_status(const api::Metadata& pool, const api::PoolStatus& status,
                                   controller::WriteDone done) {
  patch_status(api::kPoolKind, pool_resource(), pool, api::write_status(status), std::move(done));
}

void ApiHandler::write_evacuation_status(const api::Evacuation& evacuation, const api::EvacuationStatus& status,
                                         controller::WriteDone done) {
  patch_status(api::kEvacuationKind, evacuation_resource(), evacuation.metadata, api::write_status(status),
               std::move(done));
}

void ApiHandler::adopt_replicas(const api::Metadata& balancer, api::Replicas replicas, controller::WriteDone done) {
  const json::object patch{{"metadata", json::object{{"resourceVersion", balancer.resource_version}}},
                           {"spec", json::object{{"replicas", replicas}}}};
  write_object("Balancer",
               {.verb = kube::Verb::kPatch,
                .path = balancer_resource().path(balancer.key.ns, balancer.key.name),
                .body = json::serialize(patch),
                .content_type = kube::kMergePatch},
               std::move(done));
}

void ApiHandler::record_event(const api::Metadata& balancer, controller::EventType type, std::string_view reason,
                              std::string_view message, controller::EventSource source) {
  const bool warning = type == controller::EventType::kWarning;
  log::write(warning ? log::Level::kWarning : log::Level::kInfo,
             warning ? fmt::format("{}: {}", reason, message) : message,
             {.balancer = balancer.key.to_string(), .target = std::string(source.target), .pass = source.pass});
  events_.record({.api_version = api::kApiVersion,
                  .kind = "Balancer",
                  .name_space = balancer.key.ns,
                  .name = balancer.key.name,
                  .uid = balancer.uid},
                 warning ? kube::Severity::kWarning : kube::Severity::kNormal, reason, message);
}

}  // namespace ballast::live
