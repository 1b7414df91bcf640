#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "harness/plugin/child.hpp"
#include "harness/plugin/protocol.hpp"

// The conversation with a plugin's process: a handshake ("hello"), and then one line of JSON for each request
// and each response. Plugin policies and local model servers are both driven through it.
namespace querist::plugins {

struct Launch {
  std::string command;
  /// The checksums of the files that the command named when the run began.
  std::string files;
  /// Both time-outs are in seconds.
  double start_timeout = 0;
  double turn_timeout = 0;
  Log log;
  Warn warn;
};

/// One child process, from its hello to its first fault. There is no reader thread: one of the waiting
/// callers reads the responses for all of them, so a lone turn passes through no other thread.
class Session {
 public:
  /// Sends the hello without waiting, so that several children can load at once.
  explicit Session(const Launch& launch);

  /// Waits for the child's hello. If none comes, throws an InputError with the child's last error output.
  Hello await_hello();

  /// Sends a message, and waits for the response with this id. It is safe from many threads. A Fault ends the
  /// session, and is thrown for every turn in flight.
  Response exchange(std::int64_t id, const std::string& message);

  [[nodiscard]] bool is_alive() const;
  [[nodiscard]] bool has_served() const;

  /// Closes the input of a child that has had no fault, so that it can exit by itself.
  void finish();

 private:
  void take_line(const std::string& line);
  void take_stray(std::string_view text) const;
  void fail(const std::string& cause);

  const Launch* launch_;
  Child child_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool reading_ = false;
  bool has_served_ = false;
  std::map<std::int64_t, std::optional<Response>> in_flight_;
  std::optional<std::string> failure_;
};

}  // namespace querist::plugins
