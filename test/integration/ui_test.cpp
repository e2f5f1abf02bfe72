// `ballast ui` in a real browser.

#include <fmt/core.h>

#include <boost/json/value.hpp>
#include <csignal>

#include "test/integration/harness/browser.h"
#include "test/integration/harness/evacuation.h"
#include "test/integration/harness/harness.h"
#include "test/integration/harness/roomy_pool.h"

namespace ballast::test {
namespace {

const std::string kMarkup = "<img src=x>";

class Ui : public ClusterTest {
 protected:
  using ClusterTest::ClusterTest;

  void SetUp() override {
    if (!Browser::is_installed()) {
      GTEST_SKIP() << "chromedriver is not on PATH";
    }
  }
  void TearDown() override {
    if (ui_) {
      stop_ui();
    }
  }

  void serve(const Strings& flags) {
    ui_.emplace(concat({ballast_binary(), "ui", "--port=0"}, flags));
    AWAIT(ui_->out().ends_with("/\n")) << ui_->err();
    address = ui_->out().substr(0, ui_->out().size() - 2);
  }
  void serve_as_admin() { serve({"--kubeconfig", plane().kubeconfig(), "-n", name_space()}); }
  void stop_ui() {
    ui_->signal(SIGTERM);
    EXPECT_EQ(ui_->wait(), 0) << ui_->err();
    ui_.reset();
  }

  std::string address;

 private:
  std::optional<Process> ui_;
};

TEST_F(Ui, FollowsAnOutageAndLeadsToItsCauseByKeyboard) {
  create_deployments({"a", "b"});
  create(balancer({.replicas = 4, .fallback = "{startupTimeoutSeconds: 3, recoverySeconds: 0}"}));
  create(deployment("c", 0, "api"));
  create(balancer({.name = "api", .app = "api", .replicas = 1, .targets = {"c"}}));
  start_daemon();
  ASSERT_NO_FATAL_FAILURE(serve_as_admin());
  Browser browser;
  browser.open(address);
  AWAIT_EQ(browser.text("#summary"), "2 Balancers: 2 healthy. 5 of 5 replicas Ready.");

  set_zone("a", {.capacity = 0});
  AWAIT(browser.text("tbody tr").starts_with(name_space() + "/web Covered 4/4")) << browser.text();
  EXPECT_PRED2(contains, browser.text(".card.troubled:first-child"), "Unschedulable in 1 target");
  browser.screenshot("fleet");

  browser.press({"/", "u", "n", "s"});
  AWAIT_EQ(browser.text("tbody a"), name_space() + "/web");
  EXPECT_EQ(browser.evaluate("return location.search"), "?q=uns");
  browser.press({kTab, kTab, kEnter});
  AWAIT_EQ(browser.text("h1"), name_space() + "/web");
  EXPECT_PRED2(contains, browser.text(), "a: Unschedulable 2/4");
  EXPECT_PRED2(contains, browser.text(), "2 substitutes");

  const std::string page_colour = "return getComputedStyle(document.body).backgroundColor";
  browser.prefer_dark(false);
  const Json light = browser.evaluate(page_colour);
  browser.prefer_dark(true);
  EXPECT_NE(browser.evaluate(page_colour), light);
  browser.screenshot("balancer");
  EXPECT_EQ(browser.evaluate("return performance.getEntriesByType('resource')"
                             ".filter(one => !one.name.startsWith(location.origin)).length"),
            0);

  browser.evaluate("history.back()");
  AWAIT_EQ(browser.text("tbody a"), name_space() + "/web");
  EXPECT_EQ(browser.evaluate("return document.querySelector('#q').value"), "uns");
  browser.open(address + "/history");
  AWAIT(contains(browser.text(), "a cannot run")) << browser.text();
  browser.open(address + "/report/" + name_space() + "/web");
  EXPECT_PRED2(contains, browser.text("dl"), "a: Unschedulable");
  browser.screenshot("report");

  browser.open(address + "/balancers/" + name_space() + "/api");
  AWAIT(contains(browser.text(), "Deployment/c"));
  remove(kBalancers, "api");
  AWAIT_EQ(browser.text("main"), "There is no such Balancer.");
}

TEST_F(Ui, ShowsQueuesEvacuationsAndReleasesWithUsersTextAsText) {
  create_deployments({"a", "b"});
  const RoomyPool pool(*this);
  create(balancer({.replicas = 4, .targets = {"a", {"b", pool.claim() + "\nmaxReplicas: 3"}}}));
  const LocalEvacuation evacuation(*this, "zone: a", "{reason: '" + kMarkup + "'}");
  start_daemon();
  ASSERT_NO_FATAL_FAILURE(serve_as_admin());
  Browser browser;
  browser.open(address + "/queues");
  AWAIT(contains(browser.text("tr"), "all 50 100 3 3 3 0 1 active " + name_space() + " 3")) << browser.text();
  EXPECT_EQ(browser.evaluate(R"(return !!document.querySelector('[aria-label="3 used, 47 idle, 50 room"]'))"), true);
  browser.screenshot("queues");

  browser.open(address + "/evacuations");
  AWAIT(contains(browser.text("tr"), name_space() + "/web a 1 NoRoom")) << browser.text();
  EXPECT_PRED2(contains, browser.text(), kMarkup);
  EXPECT_EQ(browser.evaluate("return document.images.length"), 0);
  browser.screenshot("evacuations");

  daemon().stop();
  patch(kBalancers, "web",
        fmt::format("status: {{targets: [{{name: '{0}', message: '{0}'}}], release: {{version: v2, state: Halted, "
                    "message: '{0}', copies: [{{name: b, deployment: b, version: v1, state: Waiting}}]}}}}",
                    kMarkup),
        "status");
  browser.open(address + "/balancers/" + name_space() + "/web");
  AWAIT(contains(browser.text(), "Halted v2: " + kMarkup)) << browser.text();
  EXPECT_PRED2(contains, browser.text("tr"), "b b v1 Waiting");
  EXPECT_EQ(browser.evaluate("return document.images.length"), 0);
}

TEST_F(Ui, ShowsWhatCoverCostsAndThatTheControllerHasStopped) {
  create_deployments({"a", "b"});
  create(balancer(
      {.replicas = 4, .targets = {{"a", "cost: 0.25"}, {"b", "cost: 1"}}, .fallback = "startupTimeoutSeconds: 3"}));
  set_zone("a", {.capacity = 0});
  start_daemon({.flags = {"--leader-elect", "--leader-elect-resource-namespace", name_space()}});
  ASSERT_NO_FATAL_FAILURE(
      serve({"--kubeconfig", plane().kubeconfig(), "-n", name_space(), "--lease", name_space() + "/ballast"}));
  Browser browser;
  browser.open(address + "/balancers/" + name_space() + "/web");
  AWAIT(browser.text("dl").ends_with("Ready 4/4 Cost an hour 4 Added by fallback 1.5")) << browser.text();
  AWAIT(contains(browser.text("tr"), "Deployment/a 1 0 0.25")) << browser.text();
  browser.screenshot("cost");

  daemon().stop();
  patch({"coordination.k8s.io", "v1", "leases"}, "ballast", "spec: {renewTime: '2020-01-01T00:00:00.000000Z'}");
  AWAIT(browser.text("#warning").starts_with("No controller has renewed the Lease")) << browser.text();
}

TEST_F(Ui, TellsAZonesOutageOnceInTheHistory) {
  for (const char* name : {"p", "q", "r", "s"}) {
    create(balancer({.name = name}));
    patch(kBalancers, name, R"(status: {targets: [{name: a, labels: {zone: east}}], history: [
      {time: "2020-01-01T00:00:00Z", event: Stuck, target: a, cause: NodeLost, ready: 2, wanted: 2}]})",
          "status");
  }
  ASSERT_NO_FATAL_FAILURE(serve_as_admin());
  Browser browser;
  browser.open(address + "/history");
  AWAIT(contains(browser.text("tr"), "4 Balancers Stuck east cannot run its share: NodeLost")) << browser.text();
  EXPECT_PRED2(contains, browser.text("p"), "east: 4 Balancers from 2020-01-01T00:00:00Z, not over (NodeLost in 4)");
  browser.screenshot("history");
}

TEST_F(Ui, ServesOnlyReadsAndOnlyUnderALoopbackName) {
  ASSERT_NO_FATAL_FAILURE(serve_as_admin());
  EXPECT_TRUE(address.starts_with("http://127.0.0.1:"));
  const auto head = [&](const std::string& path, const Strings& flags) {
    return output_of(concat({"curl", "--silent", "--include", "--noproxy", "*", address + path}, flags));
  };
  EXPECT_PRED2(contains, head("/", {"-H", "Host: localhost:9"}), "Content-Security-Policy: default-src 'none'");
  for (const char* host : {"Host: other.test", "Host: localhost.other.test", "Host: 127.0.0.1@other.test", "Host:"}) {
    EXPECT_TRUE(head("/data/none/history", {"-H", host}).starts_with("HTTP/1.1 403")) << host;
  }
  EXPECT_TRUE(head("/", {"-X", "POST"}).starts_with("HTTP/1.1 405"));
  for (const char* path : {"/api/v1/pods", "/data", "/report/a/b", "/balancers/a"}) {
    EXPECT_TRUE(head(path, {}).starts_with("HTTP/1.1 404")) << path;
  }
}

class UiAlone : public Ui {
 protected:
  UiAlone() : Ui(Strings{"--no-controller-manager"}) {}
};

TEST_F(UiAlone, HoldsAThousandAndSaysWhatItMayNotReadOrHasLost) {
  for (int i = 0; i < 1000; ++i) {
    create(balancer({.name = fmt::format("web-{:03}", i), .replicas = 2}));
  }
  const std::string reader =
      account("reader", "[{apiGroups: [balancer.x-k8s.io], resources: [balancers], verbs: [list, watch]}]");
  ASSERT_NO_FATAL_FAILURE(serve({"--kubeconfig", reader}));
  Browser browser;
  browser.open(address);
  AWAIT(browser.text("#warning").ends_with("start ballast ui with -n.")) << browser.text();
  stop_ui();
  ASSERT_NO_FATAL_FAILURE(serve({"--kubeconfig", reader, "-n", name_space()}));
  browser.open(address + "/queues");
  AWAIT(browser.text("#warning").starts_with("You may not read CapacityPools")) << browser.text();
  EXPECT_EQ(browser.text("main"), "");

  browser.open(address);
  AWAIT_EQ(browser.text("#summary"), "1000 Balancers: 1000 unknown.");
  EXPECT_EQ(browser.text("#warning"), "");
  EXPECT_PRED2(contains, browser.text(), "Show the other 800");
  browser.press({"/", "9", "9", "9"});
  AWAIT_EQ(browser.text("tbody a"), name_space() + "/web-999");

  plane().kill_apiserver();
  AWAIT(contains(browser.text("#warning"), "out of reach, so this may be out of date")) << browser.text();
  browser.screenshot("lost");
  plane().start_apiserver();
  AWAIT_EQ(browser.text("#warning"), "");
  apply(text_at(balancer({.name = "later-999"}), ""));
  AWAIT(contains(browser.text("tbody a"), "/later-999"));
  EXPECT_EQ(browser.evaluate("return document.activeElement.id"), "q");
  stop_ui();
  AWAIT(contains(browser.text("#warning"), "ballast ui is not answering"));
}

}  // namespace
}  // namespace ballast::test
