// The changelog's steps from the first release, taken during a covered outage. `make test-upgrade` names that
// release's built source in BALLAST_OLD_RELEASE. Without it this tree stands in, less the CRDs and rights that are new.

#include <csignal>
#include <filesystem>
#include <optional>

#include "api/file.h"
#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/release.h"

namespace ballast::test {
namespace {

std::string changelog() { return api::read_file(source_dir() / "CHANGELOG.md"); }

/// The first block of commands after `lead`.
std::string commands_after(const std::string& lead) {
  const std::string text = changelog();
  const std::size_t start = text.find('\n', text.find("```sh", text.find(lead)));
  return text.substr(start, text.find("```", start) - start);
}

TEST(Changelog, BeginsWithTheVersionOfTheBinaryTheChartAndTheGuide) {
  const Json chart = yaml(api::read_file(source_dir() / "deploy/chart/Chart.yaml"));
  const std::string version = text_at(chart, "/version");
  EXPECT_EQ(text_at(chart, "/appVersion"), version);
  EXPECT_PRED2(contains, output_of({ballast_binary(), "--version"}), version);
  EXPECT_TRUE(changelog().starts_with("# Changelog\n\n## " + version + "\n"));
  EXPECT_PRED2(contains, api::read_file(source_dir() / "docs/guides/install.md"), "/ballast:" + version);
}

class UpgradeFromFirstRelease : public ClusterTest {
 protected:
  UpgradeFromFirstRelease() : ClusterTest({"--no-crds"}) {}

  void SetUp() override {
    if (!old_.empty()) {
      return;
    }
    old_ = stand_in_.path();
    std::filesystem::copy(source_dir() / "deploy", old_ / "deploy", std::filesystem::copy_options::recursive);
    for (const char* folder : {"deploy/crds", "deploy/chart/definitions"}) {
      for (const char* file : {"evacuations.yaml", "admission-policy.yaml", "admission-policy-binding.yaml"}) {
        std::filesystem::remove(old_ / folder / file);
      }
    }
    output_of(
        {"sed", "-Ei",
         R"(s/resources: \[(nodes|evacuations|poddisruptionbudgets|horizontalpodautoscalers)\]/resources: [none]/)",
         old_ / "deploy/install.yaml", old_ / "deploy/chart/templates/rbac.yaml"});
    std::filesystem::create_directory(old_ / "build");
    std::filesystem::create_symlink(ballast_binary(), old_ / "build/ballast");
  }

  void shell(const std::filesystem::path& folder, const std::string& commands) {
    const ScratchDir home;
    for (const char* program : {"helm", "kubectl"}) {
      std::filesystem::create_symlink(kubernetes_program(program), home.path() / program);
    }
    const std::string place = home.path();
    output_of({"env", "-i", "-C", folder, "PATH=" + place + ":/usr/bin:/bin", "HOME=" + place, "REGISTRY=registry.test",
               "KUBECONFIG=" + plane().kubeconfig(), "bash", "-euo", "pipefail", "-c", commands});
  }

  void cover_an_outage(const std::string& install) {
    shell(old_, install + "\nkubectl wait --for=condition=Established --timeout=2m crd --all");
    ASSERT_FALSE(release_.may({"watch", "nodes"}));
    old_daemon_.emplace(concat(concat({old_ / "build/ballast"}, release_.arguments()),
                               {"--metrics-bind-address=127.0.0.1:" + std::to_string(free_port())}),
                        ProcessOptions{.environment = {"KUBECONFIG=" + plane().login("kube-system", "ballast")}});
    create_deployments({"a", "b", "c"});
    create(balancer(
        {.replicas = 12, .targets = {"a", "b", "c"}, .fallback = "{startupTimeoutSeconds: 8, recoverySeconds: 2}"}));
    ASSERT_TRUE(balanced()) << old_daemon_->err();
    set_zone("a", {.capacity = 0});
    AWAIT_EQ(text_at(condition("Ready"), "/reason"), "Covered");
    AWAIT_EQ(sizes(), "1/6/6");
    AWAIT_EQ(ready(), 12);
  }

  /// The pods are replaced as a rolling update would: the new one stands by until the old one has gone.
  void expect_upgrade_to_keep_the_cover(const std::string& steps) {
    Recorder recorder(*this);
    shell(source_dir(), steps);
    EXPECT_TRUE(text_at(release_.container(), "/image").starts_with("registry.test/ballast:"));
    Daemon controller = release_.run();
    AWAIT(controller.ready());
    ASSERT_TRUE(old_daemon_->running()) << old_daemon_->err();
    old_daemon_->signal(SIGTERM);
    EXPECT_EQ(old_daemon_->wait(), 0) << old_daemon_->err();
    AWAIT_EQ(controller.metric("ballast_target_cause", {R"(target="a")"}), 1);
    HOLDS_EQ(recorder.writes(), "", 10s);
    EXPECT_EQ(recorder.pods_made(), 0);
    EXPECT_EQ(controller.metric("ballast_target_substitute_replicas"), 4);

    set_zone("a", {});
    AWAIT_EQ(sizes(), "4/4/4");
    const LocalEvacuation evacuation(*this, "zone: c");
    AWAIT_EQ(sizes(), "6/6/0");
    EXPECT_EQ(recorder.lowest_ready(), 12);
    EXPECT_TRUE(contains(text_at(get(kBalancers, "web"), "/status/history"), "Returned"));
    EXPECT_FALSE(controller.logged("Not watching")) << controller.logs();
    EXPECT_FALSE(kubectl({"get", "validatingadmissionpolicybindings", "-o=name"}).empty());
  }

  const Release release_{*this, "kube-system"};

 private:
  ScratchDir stand_in_;
  std::filesystem::path old_ = kube::process_environment("BALLAST_OLD_RELEASE");
  std::optional<Process> old_daemon_;
};

TEST_F(UpgradeFromFirstRelease, WithHelmKeepsTheCover) {
  ASSERT_NO_FATAL_FAILURE(cover_an_outage(
      R"(helm install ballast deploy/chart -n kube-system --set image.repository="$REGISTRY/ballast")"));
  expect_upgrade_to_keep_the_cover(commands_after("With Helm"));
}

TEST_F(UpgradeFromFirstRelease, WithKubectlKeepsTheCover) {
  ASSERT_NO_FATAL_FAILURE(
      cover_an_outage("kubectl apply --server-side -f deploy/crds\nkubectl apply -f deploy/install.yaml"));
  expect_upgrade_to_keep_the_cover(commands_after("With kubectl"));
}

}  // namespace
}  // namespace ballast::test
