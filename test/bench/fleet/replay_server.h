#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "controller/kube/wire/wire.h"

namespace ballast::bench {

/// Objects as a real API server listed them.
struct Recording {
  kube::Encoding encoding = kube::Encoding::kProtobuf;
  std::vector<std::string> objects;
  /// How many to list: these, and then copies of them under other names.
  std::size_t listed = 0;
};

/// Stands in for an API server that could not hold the fleet. Its watches are silent, and it accepts every write and
/// stores none. Plain HTTP, on loopback.
class ReplayServer {
 public:
  /// The recordings are keyed by their collections' paths.
  explicit ReplayServer(std::map<std::string, Recording> recordings);
  ~ReplayServer();

  std::string url() const;
  int scale_writes() const;
  int status_writes() const;
  /// How many watches have been opened.
  int watches() const;
  /// Ends the open watches with a 410.
  void expire_watches();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace ballast::bench
