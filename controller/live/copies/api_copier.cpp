#include "controller/live/copies/api_copier.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include "api/copies.h"
#include "controller/kube/wire/fields.h"
#include "controller/live/copies/manifest.h"
#include "controller/live/mirror.h"

namespace ballast::live {
namespace {

namespace json = boost::json;
namespace fields = kube::fields;
using controller::CopyWrite;
using controller::Outcome;
using controller::Seen;
using controller::WriteResult;
using kube::Failure;
using kube::Verb;
using policy::Step;

constexpr std::string_view kStrategicPatch = "application/strategic-merge-patch+json";
constexpr std::chrono::seconds kTimeout{10};

WriteResult failure_of(const kube::Response& response) {
  switch (response.failure) {
    case Failure::kForbidden:
      if (response.message.find("cannot ") != std::string::npos) {
        return {.outcome = Outcome::kRefused,
                .error = response.message + "; install the chart with copies.enabled=true"};
      }
      [[fallthrough]];
    case Failure::kRejected:
      return {.outcome = Outcome::kRefused, .error = kube::explain(response)};
    case Failure::kConflict:
    case Failure::kFenced:
    case Failure::kNotFound:
      return {.outcome = Outcome::kConflict};
    default:
      return {.outcome = Outcome::kFailed, .error = kube::explain(response)};
  }
}

std::string path_of(const Seen& seen) { return deployment_resource().path(seen.key.ns, seen.key.name); }

std::string version_of(const json::value& object) {
  return fields::text(fields::member(object, "metadata"), "resourceVersion");
}

/// The requests of one write, each sent when the last is answered. It lives for as long as one is under way.
class Job : public std::enable_shared_from_this<Job> {
 public:
  Job(kube::Client& client, const kube::Lifetime& lifetime, CopyWrite write, controller::WriteDone done)
      : client_(client), lifetime_(lifetime), write_(std::move(write)), done_(std::move(done)) {}

  void start() {
    if (write_.step.kind == Step::kDelete) {
      json::object options;
      options["preconditions"] = {{"uid", write_.copy.uid}, {"resourceVersion", write_.copy.resource_version}};
      finish({.verb = Verb::kDelete, .path = path_of(write_.copy), .body = json::serialize(options)});
    } else if (write_.step.kind == Step::kEase) {
      patch(copy_easing(write_), kube::kMergePatch);
    } else if (write_.step.kind == Step::kOwn) {
      // Naming an owner that has just gone would have the copy collected.
      read(write_.original,
           [this](const json::value& /*original*/) { patch(copy_ownership(write_), kube::kMergePatch); });
    } else {
      read(write_.original, [this](const json::value& original) { from_original(original); });
    }
  }

 private:
  using Then = std::function<void(const json::value&)>;

  void from_original(const json::value& original) {
    original_ = original;
    apply_patch(write_.original, original, version_of(original), [this](const json::value& patched) {
      const json::value& kept = original_.at("spec").at("template");
      const json::object& spec = patched.at("spec").as_object();
      if (write_.source) {
        read(*write_.source, [this](const json::value& source) { from_source(source); });
      } else if (write_.step.kind == Step::kMake) {
        create(new_copy(write_, original_, spec, kept), [this](const json::value& /*copy*/) { done_({}); });
      } else {
        patch(copy_update(write_, spec, kept), kube::kJsonPatch);
      }
    });
  }

  /// The server patches only what it stores, so an older template is first stored in a blank copy.
  void from_source(const json::value& source) {
    const json::value kept =
        json::parse(source.at("metadata").at("annotations").at(api::kTemplateAnnotation).as_string());
    create(blank_copy(write_, original_, kept), [this, kept](const json::value& blank) {
      apply_patch(write_.copy, blank, {}, [this, kept](const json::value& patched) {
        const json::value& metadata = patched.at("metadata");
        json::array update = copy_update(write_, patched.at("spec").as_object(), kept);
        // Its controller is at work on it, so its resource version is of no use, and it may have no annotations yet.
        update.front() = {{"op", "test"}, {"path", "/metadata/uid"}, {"value", metadata.at("uid")}};
        update.insert(update.begin() + 1,
                      json::object{{"op", "add"}, {"path", "/metadata/annotations"}, {"value", json::object{}}});
        patch(update, kube::kJsonPatch);
      });
    });
  }

  void read(const Seen& seen, Then then) {
    send({.path = path_of(seen)}, [this, seen, then = std::move(then)](const json::value& object) {
      const json::value& metadata = object.at("metadata");
      const bool same =
          fields::text(metadata, "uid") == seen.uid && fields::integer(metadata, "generation") == seen.generation;
      same ? then(object) : done_({.outcome = Outcome::kConflict});
    });
  }

  /// A dry run, which stores nothing. With a `version`, it is a conflict if the object has another.
  void apply_patch(const Seen& seen, const json::value& object, const std::string& version, Then then) {
    if (write_.changes.patch.empty()) {
      return then(object);
    }
    json::object patch;
    patch["spec"].emplace_object()["template"] = json::parse(write_.changes.patch);
    if (!version.empty()) {
      patch["metadata"].emplace_object()["resourceVersion"] = version;
    }
    send({.verb = Verb::kPatch,
          .path = path_of(seen),
          .query = {{"dryRun", "All"}, {"fieldValidation", "Strict"}},
          .body = json::serialize(patch),
          .content_type = kStrategicPatch},
         std::move(then));
  }

  void create(const json::object& copy, Then then) {
    send({.verb = Verb::kPost, .path = deployment_resource().path(write_.copy.key.ns), .body = json::serialize(copy)},
         std::move(then));
  }

  void patch(const json::value& body, std::string_view type) {
    finish({.verb = Verb::kPatch, .path = path_of(write_.copy), .body = json::serialize(body), .content_type = type});
  }

  void finish(kube::Request request) {
    send(std::move(request), [this](const json::value& /*answer*/) { done_({}); });
  }

  void send(kube::Request request, Then then) {
    request.timeout = kTimeout;
    // A step is planned afresh sooner than it is sent late.
    request.retries = 1;
    const bool is_merge = request.content_type == kStrategicPatch;
    client_.send(std::move(request),
                 lifetime_.wrap([job = shared_from_this(), is_merge, then = std::move(then)](kube::Response response) {
                   // The server answers 500 to a patch that it cannot merge.
                   response.failure = is_merge && response.code == 500 ? Failure::kRejected : response.failure;
                   job->on_answer(response, then);
                 }));
  }

  void on_answer(const kube::Response& response, const Then& then) {
    if (!response.ok()) {
      return done_(failure_of(response));
    }
    try {
      then(json::parse(without_managed_fields(response.body)));
    } catch (const std::exception& error) {
      done_({.outcome = Outcome::kFailed, .error = std::string("a Deployment could not be read: ") + error.what()});
    }
  }

  kube::Client& client_;
  const kube::Lifetime& lifetime_;
  CopyWrite write_;
  controller::WriteDone done_;
  json::value original_;
};

}  // namespace

const kube::Resource& deployment_resource() {
  static const kube::Resource resource{.group = "apps", .version = "v1", .plural = "deployments"};
  return resource;
}

void ApiCopier::write(const CopyWrite& write, controller::WriteDone done) {
  std::make_shared<Job>(client_, lifetime_, write, std::move(done))->start();
}

}  // namespace ballast::live
