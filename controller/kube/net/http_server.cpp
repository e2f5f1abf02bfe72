#include "controller/kube/net/http_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/write.hpp>
#include <boost/url/authority_view.hpp>
#include <list>
#include <optional>
#include <stdexcept>
#include <utility>

#include "controller/kube/net/beast_stream.h"
#include "controller/kube/net/endpoint.h"

namespace ballast::kube {
namespace {

namespace http = boost::beast::http;

/// What a client may send after its request's head, to be ignored, before it is cut off.
constexpr std::size_t kMaxIgnoredBytes = 64 << 10;

Endpoint parse_address(std::string_view address) {
  const auto authority = boost::urls::parse_authority(address);
  if (!authority || authority->has_userinfo() || !is_port(authority->port())) {
    throw std::invalid_argument(fmt::format(
        "\"{}\" is not an address to listen on; write it like :8080, 127.0.0.1:8080 or [::1]:8080", address));
  }
  return {authority->host_address(), std::string(authority->port())};
}

/// On any port, since a tunnel may change that.
bool names_loopback(std::string_view host) {
  const auto authority = boost::urls::parse_authority(host);
  if (!authority || authority->has_userinfo()) {
    return false;
  }
  const std::string_view name = authority->encoded_host();
  return name == "127.0.0.1" || name == "[::1]" || boost::beast::iequals(name, "localhost");
}

/// An HttpReply's `body`, and then each piece that its `more` gives.
struct ReplyBody {
  using value_type = HttpReply;

  struct writer {
    using const_buffers_type = boost::asio::const_buffer;

    writer(const auto& /*head*/, HttpReply& body) : reply(body) {}

    void init(error_code&) {}
    boost::optional<std::pair<const_buffers_type, bool>> get(error_code& error) try {
      if (std::exchange(begun, true)) {
        reply.body.clear();
      }
      // An empty chunk would end the body.
      while (reply.body.empty() && reply.more) {
        if (!reply.more(reply.body)) {
          reply.more = nullptr;
        }
      }
      if (reply.body.empty()) {
        return boost::none;
      }
      return {{{reply.body.data(), reply.body.size()}, reply.more != nullptr}};
    } catch (const std::exception&) {
      // The missing last chunk tells the client that the body is not whole.
      error = http::error::partial_message;
      return boost::none;
    }

    HttpReply& reply;
    bool begun = false;
  };
};

/// One connection, which serves one request.
struct Session {
  Session(Loop& loop, std::unique_ptr<Socket> accepted, std::uint32_t max_header_bytes)
      : socket(std::move(accepted)), stream(loop, *socket), timer(loop) {
    stream.allow(max_header_bytes);
    parser.header_limit(max_header_bytes);
    parser.body_limit(UINT64_MAX);
  }

  bool streaming() const { return response.body().more != nullptr; }

  std::unique_ptr<Socket> socket;
  BeastStream stream;
  Timer timer;
  boost::beast::flat_buffer buffer;
  http::request_parser<http::empty_body> parser;
  http::response<ReplyBody> response;
  /// Set once there is a reply.
  std::optional<http::response_serializer<ReplyBody>> serializer;
  std::list<std::shared_ptr<Session>>::iterator position;
  bool ended = false;
};

using SessionPtr = std::shared_ptr<Session>;

}  // namespace

class HttpServer::Impl {
 public:
  Impl(Loop& loop, std::string_view address, HttpHandler handler, HttpServerOptions options)
      : loop_(loop),
        handler_(std::move(handler)),
        options_(std::move(options)),
        listener_(loop, parse_address(address), [this](std::unique_ptr<Socket> socket) { accept(std::move(socket)); }) {
  }

  ~Impl() {
    while (!sessions_.empty()) {
      end(*sessions_.front());
    }
  }

  std::uint16_t port() const { return listener_.port(); }

 private:
  /// The handler of an operation, which keeps the session's buffers alive and is silent once that has ended.
  struct Then {
    Impl* server;
    SessionPtr session;
    void (Impl::*step)(const SessionPtr&, error_code);

    void operator()(error_code error, std::size_t /*bytes*/) const {
      if (!session->ended) {
        (server->*step)(session, error);
      }
    }
  };

  void accept(std::unique_ptr<Socket> socket) {
    if (sessions_.size() >= options_.max_connections) {
      // One that has yet to ask for anything goes first.
      const auto silent =
          std::ranges::find_if(sessions_, [](const SessionPtr& other) { return !other->parser.is_header_done(); });
      end(silent != sessions_.end() ? **silent : *sessions_.front());
    }
    const auto session = std::make_shared<Session>(loop_, std::move(socket), options_.max_header_bytes);
    session->position = sessions_.insert(sessions_.end(), session);
    note_progress(*session);
    http::async_read_header(session->stream, session->buffer, session->parser, Then{this, session, &Impl::received});
  }

  void note_progress(Session& session) {
    sessions_.splice(sessions_.end(), sessions_, session.position);
    session.timer.after(options_.timeout, [this, &session] { end(session); });
  }

  void end(Session& session) {
    session.ended = true;
    session.timer.cancel();
    session.socket->close();
    sessions_.erase(session.position);
  }

  void received(const SessionPtr& session, error_code error) {
    if (error == http::error::end_of_stream) {
      end(*session);
      return;
    }
    note_progress(*session);
    session->stream.allow(kMaxIgnoredBytes);
    ignore_input(session, {});
    if (error) {
      reply(session, {.code = 400, .body = fmt::format("not valid HTTP: {}\n", error.message())});
    } else {
      serve(session);
    }
  }

  /// Closing with input unread would reset the connection, and might lose the reply.
  void ignore_input(const SessionPtr& session, error_code error) {
    if (!error) {
      session->buffer.clear();
      session->stream.async_read_some(session->buffer.prepare(4096), Then{this, session, &Impl::ignore_input});
    } else if (error != boost::asio::error::eof) {
      // A client may close its half and still wait for the reply.
      end(*session);
    }
  }

  void serve(const SessionPtr& session) {
    const auto& request = session->parser.get();
    if (options_.loopback_hosts_only && !names_loopback(request[http::field::host])) {
      reply(session, {.code = 403, .body = "only the hosts 127.0.0.1, [::1] and localhost are served\n"});
      return;
    }
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      session->response.set(http::field::allow, "GET, HEAD");
      reply(session, {.code = 405, .body = "only GET and HEAD are served\n"});
      return;
    }
    const HttpResponder respond = [this, weak = std::weak_ptr(session)](HttpReply answer) {
      if (const auto waiting = weak.lock(); waiting && !waiting->ended && !waiting->serializer) {
        reply(waiting, std::move(answer));
      }
    };
    try {
      handler_(request.target().substr(0, request.target().find('?')), respond);
    } catch (const std::exception&) {
      respond({.code = 500, .body = "internal error\n"});
    }
  }

  void reply(const SessionPtr& session, HttpReply answer) {
    const auto& request = session->parser.get();
    auto& response = session->response;
    response.result(answer.code);
    response.set(http::field::content_type, answer.content_type);
    for (const auto& [name, value] : options_.headers) {
      response.set(name, value);
    }
    response.keep_alive(false);
    if (!answer.more) {
      response.content_length(answer.body.size());
    }
    if (request.method() != http::verb::head) {
      if (answer.more) {
        response.chunked(request.version() >= 11);
        make_room_for_stream();
      }
      response.body() = std::move(answer);
    }
    session->serializer.emplace(response);
    send_piece(session, {});
  }

  void make_room_for_stream() {
    if (std::cmp_greater_equal(std::ranges::count_if(sessions_, &Session::streaming),
                               std::max<std::size_t>(options_.max_streams, 1))) {
      end(**std::ranges::find_if(sessions_, &Session::streaming));
    }
  }

  void send_piece(const SessionPtr& session, error_code error) {
    if (error || session->serializer->is_done()) {
      end(*session);
      return;
    }
    note_progress(*session);
    http::async_write_some(session->stream, *session->serializer, Then{this, session, &Impl::send_piece});
  }

  Loop& loop_;
  HttpHandler handler_;
  HttpServerOptions options_;
  /// The one that has made no progress for longest comes first.
  std::list<SessionPtr> sessions_;
  Listener listener_;
};

HttpServer::HttpServer(Loop& loop, std::string_view address, HttpHandler handler, HttpServerOptions options)
    : impl_(std::make_unique<Impl>(loop, address, std::move(handler), std::move(options))) {}
HttpServer::~HttpServer() = default;
std::uint16_t HttpServer::port() const { return impl_->port(); }

}  // namespace ballast::kube
