#pragma once

#include <chrono>
#include <string>
#include <vector>

// libtorch has Gloo inside it, but comes without Gloo's headers, which ProcessGroupGloo.hpp includes. That
// header only holds pointers to these types, and uses them in inline code that Querist never runs. The
// build therefore gives it this file under each of those headers' names.
namespace gloo {

class Context {
 public:
  // NOLINTNEXTLINE(readability-identifier-naming)
  void setTimeout(std::chrono::milliseconds timeout);
};

namespace transport {
class Device;
class UnboundBuffer;
}  // namespace transport

namespace rendezvous {

// NOLINTNEXTLINE(cppcoreguidelines-special-member-functions)
class Store {
 public:
  virtual ~Store() = default;
  virtual void set(const std::string& key, const std::vector<char>& value) = 0;
  virtual std::vector<char> get(const std::string& key) = 0;
  virtual void wait(const std::vector<std::string>& keys) = 0;
  virtual void wait(const std::vector<std::string>& keys, const std::chrono::milliseconds& timeout) = 0;
};

}  // namespace rendezvous
}  // namespace gloo
