#include "test/integration/harness/browser.h"

#include <unistd.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fstream>
#include <iostream>

#include "test/integration/harness/daemon.h"
#include "test/integration/harness/wait.h"

namespace ballast::test {

namespace json = boost::json;
using kube::Verb;

Browser::Browser() : driver_({"chromedriver", "--port=" + std::to_string(port_)}) {
  // On a pipe, Chromium opens no port and ends with its driver.
  json::array flags{"--headless",
                    "--remote-debugging-pipe",
                    "--window-size=1200,900",
                    "--disable-gpu",
                    "--disable-dev-shm-usage",
                    "--disable-quic",
                    "--no-first-run",
                    "--no-proxy-server",
                    "--disable-background-networking",
                    "--disable-component-update",
                    "--disable-sync",
                    "--user-data-dir=" + profile_.path().string()};
  if (geteuid() == 0) {
    flags.emplace_back("--no-sandbox");
  }
  Json request = yaml(R"(capabilities: {alwaysMatch: {"goog:chromeOptions": {args: []}}})");
  request.at_pointer("/capabilities/alwaysMatch/goog:chromeOptions/args") = flags;
  eventually([this] { return !driver_.running() || http_get(port_, "/status").ok(); });
  session_ = "/" + text_at(call(Verb::kPost, "", request), "/sessionId");
}

Browser::~Browser() {
  try {
    call(Verb::kDelete, "");
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

bool Browser::is_installed() { return run({"sh", "-c", "command -v chromedriver"}).exit_code == 0; }

Json Browser::call(Verb verb, const std::string& path, const Json& body) {
  kube::Loop loop;
  kube::Client client(loop, {.endpoint = {"127.0.0.1", std::to_string(port_)}, .tls = false});
  const kube::Response response = client.fetch({.verb = verb,
                                                .path = "/session" + session_ + path,
                                                .body = body.is_null() ? "" : json::serialize(body),
                                                .timeout = kPatience,
                                                .retries = 0});
  if (!response.ok()) {
    throw std::runtime_error("chromedriver: " + response.message + response.body + driver_.err());
  }
  return at(json::parse(response.body), "/value");
}

void Browser::open(const std::string& url) { call(Verb::kPost, "/url", json::object{{"url", url}}); }

Json Browser::evaluate(const std::string& script) {
  return call(Verb::kPost, "/execute/sync", json::object{{"script", script}, {"args", json::array()}});
}

std::string Browser::text(const std::string& selector) {
  return text_at(evaluate("return [...document.querySelectorAll(" + json::serialize(Json(selector)) +
                          R"()].map(one => one.innerText.replace(/\s+/g, ' ').trim()).join('\n'))"),
                 "");
}

void Browser::press(const Strings& keys) {
  json::array strokes;
  for (const std::string& key : keys) {
    for (const char* type : {"keyDown", "keyUp"}) {
      strokes.push_back({{"type", type}, {"value", key}});
    }
  }
  Json request = yaml("actions: [{type: key, id: keyboard, actions: []}]");
  request.at_pointer("/actions/0/actions") = strokes;
  call(Verb::kPost, "/actions", request);
}

void Browser::prefer_dark(bool dark) {
  Json request =
      yaml("{cmd: Emulation.setEmulatedMedia, params: {features: [{name: prefers-color-scheme, value: x}]}}");
  request.at_pointer("/params/features/0/value") = dark ? "dark" : "light";
  call(Verb::kPost, "/goog/cdp/execute", request);
}

void Browser::screenshot(const std::string& name) {
  if (const std::string folder = kube::process_environment("BALLAST_SCREENSHOTS"); !folder.empty()) {
    std::ofstream(folder + "/" + name + ".png")
        << run({"base64", "--decode"}, {.input = text_at(call(Verb::kGet, "/screenshot"), "")}).out;
  }
}

}  // namespace ballast::test
