#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace querist::models {

struct HttpReply {
  /// 0 where no whole reply came.
  long status = 0;
  std::string body;
  /// Why none came.
  std::string failure;
  /// Nothing is listening, or the name is unknown.
  bool unreachable = false;
  bool too_large = false;
  /// In seconds.
  std::optional<double> retry_after;
};

/// Posts JSON over kept-alive connections, from any number of threads. It follows no redirect, so a key
/// goes to the host that it was given for and no other.
class Http {
 public:
  Http(std::string key, double timeout);

  HttpReply post(const std::string& url, const std::string& body);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle take_handle();

  std::string key_;
  double timeout_;
  std::mutex mutex_;
  std::vector<Handle> idle_;
};

}  // namespace querist::models
