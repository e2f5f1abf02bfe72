#include "controller/live/decode/skim.h"

#include <gtest/gtest.h>
#include <protozero/pbf_writer.hpp>

// The integration tests check the field numbers against a real API server. These check what is made of the fields.
#include "controller/live/decode/disruption.h"

namespace ballast::live {
namespace {

using namespace std::chrono_literals;
using policy::Phase;
using policy::Trouble;

std::string field(unsigned number, const std::string& bytes) {
  std::string message;
  protozero::pbf_writer(message).add_bytes(number, bytes);
  return message;
}

std::string integer(unsigned number, std::int64_t value) {
  std::string message;
  protozero::pbf_writer(message).add_int64(number, value);
  return message;
}

std::string condition(const std::string& type, const std::string& status, int changed) {
  return field(2, field(1, type) + field(2, status) + field(4, integer(1, changed)));
}

/// Created at 100 s.
std::string pod(const std::string& status, const std::string& metadata = "", const std::string& spec = "") {
  return field(1, field(1, "db-12") + field(3, "shop") + field(5, "uid") + field(8, integer(1, 100)) +
                      field(11, field(1, "app") + field(2, "db")) + metadata) +
         field(2, spec) + field(3, status);
}

controller::PodRecord skim(const std::string& bytes) {
  controller::PodRecord record;
  skim_pod({bytes, kube::Encoding::kProtobuf}, record);
  return record;
}

TEST(SkimBudget, TellsAnEmptySelectorFromNoneAndAPercentageFromACount) {
  const auto skim_spec = [](const std::string& spec) {
    const std::string bytes = field(1, field(1, "web")) + field(2, spec);
    return skim_budget({bytes, kube::Encoding::kProtobuf});
  };
  const controller::DisruptionBudget all =
      skim_spec(field(1, integer(1, 1) + integer(2, 0) + field(3, "75%")) + field(2, ""));
  EXPECT_EQ(all.selector, api::Selector{});
  EXPECT_EQ(all.amount.to_string(), "75%");
  EXPECT_TRUE(all.is_minimum);
  const controller::DisruptionBudget none = skim_spec(field(3, integer(1, 0) + integer(2, 2) + field(3, "")));
  EXPECT_FALSE(none.selector);
  EXPECT_EQ(none.amount.to_string(), "2");
  EXPECT_FALSE(none.is_minimum);
}

TEST(SkimPod, TellsEachKindOfUnreadinessApart) {
  const std::string running = field(1, "Running") + field(7, integer(1, 150));
  const std::vector<std::tuple<std::string, Phase, Trouble>> rows{
      {field(1, "Pending"), Phase::kPending, Trouble::kNone},
      {field(1, "Pending") + condition("PodScheduled", "False", 100), Phase::kPending, Trouble::kUnschedulable},
      {running + condition("Ready", "False", 150), Phase::kRunning, Trouble::kNone},
      {running + condition("Ready", "False", 150) + field(8, integer(5, 1)), Phase::kRunning, Trouble::kRestarted},
      {running + condition("Ready", "False", 900), Phase::kRunning, Trouble::kWasReady},
      {running + condition("Ready", "True", 900) + field(8, integer(5, 3)), Phase::kReady, Trouble::kNone},
      {field(1, "Failed") + condition("Ready", "True", 900), Phase::kFinished, Trouble::kNone},
      {field(1, "Succeeded"), Phase::kFinished, Trouble::kNone}};
  for (const auto& [status, phase, trouble] : rows) {
    EXPECT_EQ(skim(pod(status)).pod.phase, phase);
    EXPECT_EQ(skim(pod(status)).pod.trouble, trouble);
  }
}

TEST(SkimPod, TheTimeToTurnReadyRunsFromWhenTheContainersStarted) {
  const std::string pulled_slowly =
      field(1, "Running") + field(7, integer(1, 150)) + field(8, field(2, field(2, field(1, integer(1, 400)))));
  const policy::Pod starting = skim(pod(pulled_slowly + condition("Ready", "False", 150))).pod;
  EXPECT_EQ(starting.since, api::Time{400s});
  EXPECT_EQ(starting.trouble, Trouble::kNone);
  // A crash loop must not earn new time with each start.
  EXPECT_EQ(skim(pod(pulled_slowly + condition("Ready", "False", 150) + field(8, integer(5, 1)))).pod.since,
            api::Time{150s});
}

TEST(SkimPod, ASidecarsRestartsCountButNotThoseOfAFinishedInitContainer) {
  const auto trouble_with = [](const std::string& state) {
    return skim(
               pod(field(1, "Running") + condition("Ready", "False", 100) + field(10, field(2, state) + integer(5, 2))))
        .pod.trouble;
  };
  EXPECT_EQ(trouble_with(field(1, field(1, "CrashLoopBackOff"))), Trouble::kRestarted);
  EXPECT_EQ(trouble_with(field(3, integer(1, 1))), Trouble::kRestarted);
  EXPECT_EQ(trouble_with(field(3, integer(1, 0))), Trouble::kNone);
}

std::string running_since(int started, int restarts = 0) {
  return field(2, field(2, field(1, integer(1, started)))) + integer(5, restarts);
}

TEST(SkimPod, ARestartCountsOnlyInThePresentUnreadySpell) {
  const auto trouble = [](int unready_since, const std::string& containers) {
    return skim(pod(field(1, "Running") + condition("Ready", "False", unready_since) + containers)).pod.trouble;
  };
  EXPECT_EQ(trouble(900, field(8, running_since(300, 4))), Trouble::kWasReady);
  EXPECT_EQ(trouble(900, field(8, running_since(899, 4))), Trouble::kRestarted);
  EXPECT_EQ(trouble(100, field(8, running_since(130, 1))), Trouble::kRestarted);

  const std::string app = field(8, running_since(130));
  EXPECT_EQ(trouble(100, app + field(10, running_since(130, 1))), Trouble::kNone);
  EXPECT_EQ(trouble(100, app + field(10, running_since(160, 1))), Trouble::kRestarted);
  EXPECT_EQ(trouble(900, app + field(10, running_since(160, 1))), Trouble::kWasReady);
}

TEST(SkimPod, ReadsIdentityOwnerAndTermination) {
  const std::string bytes = pod("", field(9, integer(1, 200)) + integer(10, 30) +
                                        field(13, field(1, "StatefulSet") + field(4, "owner") + integer(6, 1)));
  const controller::PodRecord record = skim(bytes);
  EXPECT_EQ(record.ns, "shop");
  EXPECT_EQ(record.labels, (std::vector<controller::LabelView>{{"app", "db"}}));
  EXPECT_EQ(record.pod.created, api::Time{100s});
  EXPECT_EQ(record.pod.ordinal, 12);
  EXPECT_TRUE(record.terminating);
  EXPECT_EQ(record.deleted, api::Time{200s});
  EXPECT_EQ(record.grace, 30s);
}

TEST(SkimPod, OnlyAReplicaSetNamedAfterTheHashStandsForADeployment) {
  const auto workload = [](const std::string& kind, const std::string& hash_key, int controls = 1) {
    const std::string bytes = pod("", field(11, field(1, hash_key) + field(2, "5d8f")) +
                                          field(13, field(1, kind) + field(3, "web-5d8f") + integer(6, controls)));
    const controller::PodRecord record = skim(bytes);
    return std::string(record.kind) + "/" + std::string(record.workload);
  };
  EXPECT_EQ(workload("ReplicaSet", "pod-template-hash"), "Deployment/web");
  EXPECT_EQ(workload("ReplicaSet", "rollouts-pod-template-hash"), "ReplicaSet/web");
  EXPECT_EQ(workload("ReplicaSet", "release"), "ReplicaSet/web-5d8f");
  EXPECT_EQ(workload("Job", "pod-template-hash"), "Job/web-5d8f");
  EXPECT_EQ(workload("ReplicaSet", "pod-template-hash", 0), "/");
}

TEST(SkimPod, APendingPodHasANodeOnceItsSpecNamesOne) {
  EXPECT_FALSE(skim(pod(field(1, "Pending"), "", field(10, ""))).pod.has_node);
  EXPECT_TRUE(skim(pod(field(1, "Pending"), "", field(2, "a container") + field(10, "node-1"))).pod.has_node);
}

TEST(SkimPod, APendingPodCannotStartOnlyOnceSomethingHasFailed) {
  const auto trouble = [](const std::string& containers) {
    return skim(pod(field(1, "Pending") + condition("PodScheduled", "True", 100) + containers)).pod.trouble;
  };
  const auto waiting = [](const std::string& reason) { return field(2, field(1, field(1, reason))); };
  const auto exited = [](int code) { return field(2, field(3, integer(1, code))); };
  for (const char* reason : {"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"}) {
    EXPECT_EQ(trouble(field(8, waiting(reason)) + field(8, waiting("ContainerCreating"))), Trouble::kCannotStart);
    EXPECT_EQ(trouble(field(10, waiting(reason))), Trouble::kCannotStart);
  }
  EXPECT_EQ(trouble(field(8, waiting("ContainerCreating"))), Trouble::kNone);

  const std::string behind_init = field(8, waiting("PodInitializing"));
  EXPECT_EQ(trouble(behind_init + field(10, running_since(120))), Trouble::kNone);
  EXPECT_EQ(trouble(behind_init + field(10, exited(1))), Trouble::kCannotStart);
  EXPECT_EQ(trouble(behind_init + field(10, running_since(120, 1))), Trouble::kNone);
  EXPECT_EQ(trouble(behind_init + field(10, running_since(120, 2))), Trouble::kCannotStart);
  EXPECT_EQ(trouble(behind_init + field(10, running_since(120, 2) + integer(4, 1))), Trouble::kNone) << "a sidecar";
  EXPECT_EQ(trouble(behind_init + field(10, exited(0) + integer(5, 1))), Trouble::kNone);
}

TEST(SkimPod, RefusesATruncatedPod) {
  const std::string bytes = pod(field(1, "Running"));
  EXPECT_ANY_THROW(skim(bytes.substr(0, bytes.size() - 1)));
  EXPECT_ANY_THROW(skim(bytes.substr(0, 9)));
  EXPECT_ANY_THROW(skim(""));
}

policy::Behaviour behaviour(BuiltIn kind, const std::string& spec, const std::string& status = "") {
  const std::string bytes = field(2, spec) + field(3, status);
  return skim_workload({bytes, kube::Encoding::kProtobuf}, kind).workload.behaviour;
}

TEST(SkimWorkload, EachKindHasItsMinReadySeconds) {
  EXPECT_EQ(behaviour(BuiltIn::kDeployment, integer(5, 120) + integer(9, 600)).min_ready, 120s);
  EXPECT_EQ(behaviour(BuiltIn::kReplicaSet, integer(4, 120)).min_ready, 120s);
  EXPECT_EQ(behaviour(BuiltIn::kStatefulSet, field(6, "Parallel") + integer(9, 120)).min_ready, 120s);
}

TEST(SkimCustom, FindsNodeLabelsInATemplateOrInTheSpecItself) {
  const auto labels = [](std::string_view object) { return *skim_custom({object}).workload.node_labels; };
  const api::Labels zone{{"zone", "a"}};
  EXPECT_EQ(labels(R"({"spec": {"template": {"spec": {"nodeSelector": {"zone": "a"}}}}})"), zone);
  EXPECT_EQ(labels(R"({"spec": {"nodeSelector": {"zone": "a"}, "affinity": [1]}})"), zone);
  EXPECT_EQ(labels(R"({"spec": {"nodeSelector": "zone=a"}})"), api::Labels{});
}

TEST(SkimWorkload, TellsAFullQuotaFromOtherRefusalsOfPods) {
  const auto failure = [](const std::string& why) {
    return field(6, field(1, "ReplicaFailure") + field(2, "True") + field(5, "pods \"a-x\" is forbidden: " + why));
  };
  for (const BuiltIn kind : {BuiltIn::kDeployment, BuiltIn::kReplicaSet}) {
    EXPECT_EQ(behaviour(kind, "", failure("exceeded quota: pods, requested: pods=1")).over_quota, true);
    EXPECT_EQ(behaviour(kind, "", failure("failed quota: cpu: must specify cpu")).over_quota, std::nullopt);
    EXPECT_EQ(behaviour(kind, "").over_quota, false);
  }
  EXPECT_EQ(behaviour(BuiltIn::kStatefulSet, "").over_quota, std::nullopt);
  const std::string paused = integer(7, 1);
  EXPECT_EQ(behaviour(BuiltIn::kDeployment, paused).over_quota, std::nullopt);
  EXPECT_EQ(behaviour(BuiltIn::kDeployment, paused, failure("exceeded quota: pods")).over_quota, std::nullopt);
}

TEST(SkimWorkload, AStatefulSetIsRollingOnlyWhileItHasPodsToReplace) {
  const auto rolling = [](const std::string& type, int partition, const std::string& revision, int updated) {
    return behaviour(BuiltIn::kStatefulSet, field(7, field(1, type) + field(2, integer(1, partition))),
                     integer(2, 9) + integer(5, updated) + field(6, "v1") + field(7, revision))
        .rolling;
  };
  EXPECT_TRUE(rolling("RollingUpdate", 0, "v2", 8));
  EXPECT_FALSE(rolling("RollingUpdate", 0, "v2", 9));
  EXPECT_FALSE(rolling("RollingUpdate", 0, "v1", 8)) << "one pod is Terminating";
  EXPECT_FALSE(rolling("OnDelete", 0, "v2", 1));
  EXPECT_TRUE(rolling("RollingUpdate", 6, "v2", 2));
  EXPECT_FALSE(rolling("RollingUpdate", 6, "v2", 3));
}

TEST(SkimCustom, ReadsIdentityManagerAndTheReadyCountIfItIsShown) {
  const auto skim_with = [](const std::string& status) {
    const std::string object = R"({"metadata": {"name": "w", "namespace": "shop", "managedFields": [
        {"manager": "gitops", "fieldsV1": {"f:spec": {"f:replicas": {}}}},
        {"manager": "operator", "subresource": "status", "fieldsV1": {"f:status": {"f:replicas": {}}}}]},
        "spec": {"readyReplicas": 9}, "status": )" +
                               status + "}";
    return skim_custom({object});
  };
  EXPECT_EQ(skim_with("{}").key.to_string(), "shop/w");
  EXPECT_EQ(skim_with("{}").workload.manager, "gitops");
  EXPECT_EQ(skim_with(R"({"readyReplicas": 3})").workload.behaviour.ready, 3);
  for (const char* status : {"{}", "null", R"("Running")", R"({"readyReplicas": "3/3"})"}) {
    EXPECT_EQ(skim_with(status).workload.behaviour.ready, std::nullopt) << status;
  }
}

TEST(SkimCustom, ReadsTheFieldsThatItSharesWithAStatefulSet) {
  const policy::Behaviour read = skim_custom({R"({"spec": {"minReadySeconds": 120,
      "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}})"})
                                     .workload.behaviour;
  EXPECT_EQ(read.min_ready, 120s);
  EXPECT_TRUE(read.deletes_volumes);
}

TEST(SkimCustom, FindsAKindsSchemaByItsGroupBackwards) {
  const std::string openapi = R"({"components": {"schemas": {
      "com.example.v1.Gadget": {"properties": {"status": {"type": "object"}}},
      "com.example.v1.Widget": {"properties": {"status": {"properties": {"readyReplicas": {"type": "integer"}}}}}}}})";
  EXPECT_EQ(declares_ready_replicas(openapi, {"example.com", "Widget"}, "v1"), true);
  EXPECT_EQ(declares_ready_replicas(openapi, {"example.com", "Gadget"}, "v1"), false);
  EXPECT_EQ(declares_ready_replicas(openapi, {"example.com", "Widget"}, "v2"), std::nullopt);
}

TEST(ReadScale, AnEmptyOrUnparsableSelectorSelectsNothing) {
  const auto scale = [](const std::string& selector) {
    return read_scale(R"({"metadata": {"resourceVersion": "7"}, "spec": {}, "status": {"selector": ")" + selector +
                      "\"}}");
  };
  EXPECT_EQ(scale("app=db").selector, api::parse_selector("app=db"));
  EXPECT_EQ(scale("app=db").size, 0);
  EXPECT_FALSE(scale("").selector);
  EXPECT_FALSE(scale("<none>").selector);
  EXPECT_ANY_THROW(read_scale("{}"));
}

}  // namespace
}  // namespace ballast::live
