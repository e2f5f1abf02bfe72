#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "controller/kube/net/loop.h"

namespace ballast::kube {

struct HttpReply {
  int code = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  /// If set, the body goes on with what this appends to `chunk`, until it returns false. It is called once the piece
  /// before has been sent, with other events served between, and is destroyed early if the client goes.
  std::function<bool(std::string& chunk)> more;
};

/// Call it once, during the handler or later. It does nothing if the client has gone.
using HttpResponder = std::function<void(HttpReply)>;
/// Serves a GET or HEAD. `path` has no query. An exception becomes a 500.
using HttpHandler = std::function<void(std::string_view path, HttpResponder respond)>;

struct HttpServerOptions {
  /// One more closes the connection that has made no progress for longest, so that a probe always gets in.
  std::size_t max_connections = 128;
  /// Replies with `more` under way at once. One more closes the one that has made no progress for longest.
  std::size_t max_streams = 8;
  std::uint32_t max_header_bytes = 8192;
  /// For a whole request to arrive, and for each piece of a reply to be taken.
  Duration timeout = std::chrono::seconds(10);
  /// Refuses a request whose Host is not a name of loopback, as a page from elsewhere sends after rebinding its name.
  bool loopback_hosts_only = false;
  /// Sent with every reply.
  std::vector<std::pair<std::string, std::string>> headers;
};

/// A small plain-HTTP server for metrics, health probes and a local page.
class HttpServer {
 public:
  /// `address` is like `:8080` (every interface), `127.0.0.1:0` or `[::1]:80`. Throws std::invalid_argument if it is
  /// not, and std::runtime_error if it cannot be bound.
  HttpServer(Loop& loop, std::string_view address, HttpHandler handler, HttpServerOptions options = {});
  ~HttpServer();

  std::uint16_t port() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ballast::kube
