#pragma once

#include <string>
#include <string_view>

#include "test/integration/harness/objects.h"
#include "test/support/process.h"

namespace ballast::test {

/// WebDriver's codes for keys that type no character.
inline const std::string kTab = "\uE004";
inline const std::string kEnter = "\uE007";

/// Headless Chromium, through chromedriver on loopback. Every call throws std::runtime_error if it fails.
class Browser {
 public:
  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  static bool is_installed();

  void open(const std::string& url);
  /// What the body of a JavaScript function returns.
  Json evaluate(const std::string& script);
  /// What the elements that match a CSS selector read as: a line for each, with its white space collapsed.
  std::string text(const std::string& selector = "body");
  /// Presses each key in turn, wherever the focus is.
  void press(const Strings& keys);
  void prefer_dark(bool dark);
  /// Writes NAME.png into $BALLAST_SCREENSHOTS, if that is set.
  void screenshot(const std::string& name);

 private:
  Json call(kube::Verb verb, const std::string& path, const Json& body = {});

  ScratchDir profile_;
  std::uint16_t port_ = free_port();
  Process driver_;
  std::string session_;
};

}  // namespace ballast::test
