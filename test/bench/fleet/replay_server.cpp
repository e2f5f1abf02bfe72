#include "test/bench/fleet/replay_server.h"

#include <fmt/core.h>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <protozero/pbf_writer.hpp>

#include <atomic>
#include <list>
#include <thread>

#include "controller/live/decode/proto.h"
#include "test/bench/fleet/fleet.h"

namespace ballast::bench {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;

constexpr std::size_t kPageSize = 500;

std::string digits_of(std::size_t copy) { return fmt::format("{:04}", copy); }

/// Changes the namespace, the UID and a pod's node, and no length.
std::string copy_of(std::string object, kube::Encoding encoding, std::size_t copy, std::size_t copies_of_nodes) {
  const std::string digits = digits_of(copy);
  const auto mark = [&](std::string_view text, const std::string& number) {
    if (const std::size_t at = object.find(text); at != std::string::npos) {
      object.replace(at + kFleetMark.size() - number.size(), number.size(), number);
    }
  };
  mark(kFleetMark, digits);
  mark(kNodeMark, digits_of(copy % copies_of_nodes));
  const std::string_view uid = encoding == kube::Encoding::kProtobuf
                                   ? metadata_field({.bytes = object}, live::proto::meta::kUid)
                                   : kube::json_member(kube::json_member(object, "metadata").value(), "uid")->substr(1);
  return object.replace(uid.data() - object.data(), digits.size(), digits);
}

std::string protobuf_list(const std::vector<std::string>& items, const std::string& next) {
  std::string list;
  protozero::pbf_writer writer(list);
  {
    protozero::pbf_writer metadata(writer, 1);
    metadata.add_string(2, "1");
    metadata.add_string(3, next);
  }
  for (const std::string& item : items) {
    writer.add_bytes(2, item);
  }
  std::string envelope("k8s\0", 4);
  protozero::pbf_writer(envelope).add_bytes(2, list);
  return envelope;
}

std::string json_list(const std::vector<std::string>& items, const std::string& next) {
  std::string list = fmt::format(R"({{"metadata":{{"resourceVersion":"1","continue":"{}"}},"items":[)", next);
  for (const std::string& item : items) {
    list.append(&item == items.data() ? "" : ",").append(item);
  }
  return list + "]}";
}

void send(tcp::socket& socket, std::string_view bytes) { asio::write(socket, asio::buffer(bytes)); }

void reply(tcp::socket& socket, std::string_view type, const std::string& body) {
  send(socket,
       fmt::format("HTTP/1.1 200 OK\r\nContent-Type: {}\r\nContent-Length: {}\r\n\r\n", type, body.size()) + body);
}

}  // namespace

/// One thread for each connection.
class ReplayServer::Impl {
 public:
  explicit Impl(std::map<std::string, Recording> recordings) : recordings_(std::move(recordings)) {}

  ~Impl() {
    shutdown(acceptor_.native_handle(), SHUT_RDWR);
    accepting_.join();
    expire_watches();
    for (Connection& connection : connections_) {
      shutdown(connection.socket.native_handle(), SHUT_RDWR);
    }
  }

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }
  void expire_watches() {
    ++era_;
    era_.notify_all();
  }

  std::atomic<int> scale_writes = 0;
  std::atomic<int> status_writes = 0;
  std::atomic<int> watches = 0;

 private:
  struct Connection {
    tcp::socket socket;
    std::jthread thread;
  };

  void accept() {
    boost::system::error_code error;
    for (tcp::socket socket = acceptor_.accept(error); !error; socket = acceptor_.accept(error)) {
      Connection& connection = connections_.emplace_back(std::move(socket));
      connection.thread = std::jthread([this, &connection] { serve(connection.socket); });
    }
  }

  void serve(tcp::socket& socket) {
    try {
      for (boost::beast::flat_buffer buffer;;) {
        http::request<http::string_body> request;
        http::read(socket, buffer, request);
        answer(socket, request.method(), std::string(request.target()));
      }
    } catch (const boost::system::system_error&) {
      shutdown(socket.native_handle(), SHUT_RDWR);
    }
  }

  void answer(tcp::socket& socket, http::verb verb, const std::string& target) {
    const std::string path = target.substr(0, target.find('?'));
    if (verb != http::verb::get) {
      scale_writes += path.ends_with("/scale") ? 1 : 0;
      status_writes += path.ends_with("/status") ? 1 : 0;
      reply(socket, kube::kJsonType, fmt::format(R"({{"metadata":{{"resourceVersion":"replayed-{}"}}}})", ++version_));
    } else if (!recordings_.contains(path)) {
      send(socket, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n");
    } else if (target.find("watch=") != std::string::npos) {
      watch(socket);
    } else {
      constexpr std::string_view kContinue = "continue=";
      const std::size_t token = target.find(kContinue);
      list(socket, recordings_.at(path),
           token == std::string::npos ? 0 : std::stoul(target.substr(token + kContinue.size())));
    }
  }

  void list(tcp::socket& socket, const Recording& recording, std::size_t next) const {
    const std::size_t count = recording.objects.size();
    const Recording& nodes = recordings_.at(kNodes.path());
    std::vector<std::string> items;
    for (; next < recording.listed && items.size() < kPageSize; ++next) {
      items.push_back(copy_of(recording.objects[next % count], recording.encoding, next / count,
                              nodes.listed / nodes.objects.size()));
    }
    const std::string token = next < recording.listed ? std::to_string(next) : "";
    if (recording.encoding == kube::Encoding::kJson) {
      reply(socket, kube::kJsonType, json_list(items, token));
    } else {
      reply(socket, "application/vnd.kubernetes.protobuf", protobuf_list(items, token));
    }
  }

  void watch(tcp::socket& socket) {
    const int era = era_;
    send(socket, "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n");
    ++watches;
    era_.wait(era);
    const std::string_view event = "{\"type\":\"ERROR\",\"object\":{\"kind\":\"Status\",\"code\":410}}\n";
    send(socket, fmt::format("{:x}\r\n{}\r\n0\r\n\r\n", event.size(), event));
  }

  std::map<std::string, Recording> recordings_;
  std::atomic<int> version_ = 0;
  std::atomic<int> era_ = 0;
  asio::io_context context_;
  tcp::acceptor acceptor_{context_, {asio::ip::address_v4::loopback(), 0}};
  std::list<Connection> connections_;
  std::thread accepting_{[this] { accept(); }};
};

ReplayServer::ReplayServer(std::map<std::string, Recording> recordings)
    : impl_(std::make_unique<Impl>(std::move(recordings))) {}
ReplayServer::~ReplayServer() = default;

std::string ReplayServer::url() const { return fmt::format("http://127.0.0.1:{}", impl_->port()); }
int ReplayServer::scale_writes() const { return impl_->scale_writes; }
int ReplayServer::status_writes() const { return impl_->status_writes; }
int ReplayServer::watches() const { return impl_->watches; }
void ReplayServer::expire_watches() { impl_->expire_watches(); }

}  // namespace ballast::bench
