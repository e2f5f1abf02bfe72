#include "controller/kube/net/http_server.h"

#include <algorithm>
#include <list>

#include "controller/kube/client.h"
#include "test/support/http_peer.h"
#include "test/unit/controller/kube/checks.h"

namespace ballast::kube {
namespace {

class HttpServerTest : public testing::Test {
 protected:
  void listen(const HttpServerOptions& options = {}, std::string_view address = "127.0.0.1:0") {
    server_.emplace(
        loop_, address, [this](std::string_view path, const HttpResponder& respond) { serve(path, respond); }, options);
  }

  Endpoint endpoint() const { return {"127.0.0.1", std::to_string(server_->port())}; }

  test::HttpPeer& connect(const std::string& bytes) {
    test::HttpPeer& peer = peers_.emplace_back(loop_, endpoint());
    EXPECT_TRUE(loop_.run_until([&] { return peer.connected; }, kPatience));
    peer.send(bytes);
    return peer;
  }
  bool closes(const test::HttpPeer& peer) {
    return loop_.run_until([&] { return peer.ended; }, kPatience);
  }
  std::string exchange(const std::string& bytes) {
    const test::HttpPeer& peer = connect(bytes);
    EXPECT_TRUE(closes(peer));
    return peer.input;
  }
  Response get(const std::string& path) {
    return Client(loop_, {.endpoint = endpoint(), .tls = false}).fetch({.path = path});
  }

  Loop loop_;
  std::optional<HttpServer> server_;
  std::list<test::HttpPeer> peers_;
  std::vector<HttpResponder> deferred_;

 private:
  void serve(std::string_view path, const HttpResponder& respond) {
    if (path == "/throw") {
      throw std::runtime_error("broken");
    }
    if (path == "/later") {
      deferred_.push_back(respond);
    } else if (path == "/broken") {
      respond({.body = "<", .more = [](std::string&) -> bool { throw std::runtime_error("broken"); }});
    } else if (path == "/stream" || path == "/endless") {
      respond({.body = "<", .more = [left = path == "/stream" ? 3 : -1](std::string& chunk) mutable {
                 chunk += left == 2 ? "" : "x";
                 return --left != 0;
               }});
    } else {
      respond({.body = std::string(path)});
    }
  }
};

TEST_F(HttpServerTest, AnswersAtOnceLaterOrInPieces) {
  listen();
  EXPECT_EQ(get("/healthz?verbose").body, "/healthz");
  EXPECT_EQ(get("/stream").body, "<xx");
  EXPECT_TRUE(exchange("GET /stream HTTP/1.0\r\n\r\n").ends_with("\r\n\r\n<xx"));
  EXPECT_TRUE(exchange("HEAD /a HTTP/1.1\r\n\r\n").ends_with("Content-Length: 2\r\n\r\n"));
  EXPECT_EQ(get("/throw").code, 500);

  const auto& waiting = connect("GET /later HTTP/1.1\r\n\r\n");
  ASSERT_TRUE(loop_.run_until([&] { return !deferred_.empty(); }, kPatience));
  deferred_[0]({.code = 503});
  EXPECT_TRUE(closes(waiting));
  EXPECT_TRUE(has(waiting.input, "503 Service Unavailable"));
  deferred_[0]({});
}

TEST_F(HttpServerTest, RefusesBadAndOversizedRequests) {
  listen();
  EXPECT_TRUE(has(exchange("nonsense\r\n\r\n"), " 400 "));
  EXPECT_TRUE(has(exchange("GET /" + std::string(9000, 'a')), " 400 "));
  EXPECT_TRUE(has(exchange("POST / HTTP/1.1\r\nContent-Length: 99999999999\r\n\r\n"), " 405 "));
  exchange("GET /later HTTP/1.1\r\n\r\n" + std::string(1 << 20, 'a'));
  EXPECT_TRUE(get("/").ok());
}

TEST_F(HttpServerTest, BoundsAHeadThatComesLineByLine) {
  listen({.max_header_bytes = 256, .timeout = 1h});
  // Beast takes a line, and stops counting it, once it has seen the first byte of the next.
  auto& peer = connect("GET / HTTP/1.1\r\nN");
  for (int line = 0; line < 100 && !peer.ended; ++line) {
    loop_.run_for(1ms);
    peer.send("ame: value\r\nN");
  }
  peer.send("ame: last\r\n\r\n");
  EXPECT_TRUE(closes(peer));
  EXPECT_TRUE(has(peer.input, " 400 "));
}

TEST_F(HttpServerTest, AStreamThatFailsIsNotTakenForWhole) {
  listen();
  EXPECT_EQ(get("/broken").failure, Failure::kDisconnected);
}

TEST_F(HttpServerTest, DropsAClientThatDripsItsRequest) {
  listen({.timeout = 100ms});
  auto& slow = connect("GET /");
  for (int drip = 0; drip < 3000 && !slow.ended; ++drip) {
    slow.send("a");
    loop_.run_for(20ms);
  }
  EXPECT_TRUE(slow.ended);
}

TEST_F(HttpServerTest, AProbeGetsThroughACrowd) {
  listen({.max_connections = 8, .max_streams = 2, .timeout = 1h});
  for (int client = 0; client < 40; ++client) {
    connect(client < 6 ? "GET /endless HTTP/1.1\r\n\r\n" : "GET /");
  }
  EXPECT_TRUE(get("/healthz").ok());
  EXPECT_TRUE(
      loop_.run_until([&] { return std::ranges::count(peers_, false, &test::HttpPeer::ended) <= 8; }, kPatience));
}

TEST_F(HttpServerTest, NamesAnAddressThatItCannotUse) {
  for (const char* address : {"8080", "", ":http", ":99999", "a b:1"}) {
    EXPECT_THROW(listen({}, address), std::invalid_argument) << address;
  }
  listen();
  EXPECT_TRUE(has(thrown<std::runtime_error>([&] { HttpServer(loop_, endpoint().authority(), {}).port(); }),
                  "Address already in use"));
}

}  // namespace
}  // namespace ballast::kube
