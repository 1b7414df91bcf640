#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "harness/plugin/child.hpp"
#include "harness/plugin/protocol.hpp"

namespace querist::plugins {

struct Launch {
  std::string command;
  /// The checksums of the files that it named when the run began.
  std::string files;
  /// In seconds.
  double start_timeout = 0;
  double turn_timeout = 0;
  Log log;
  Warn warn;
};

/// One child, from its hello to its first fault. Whichever caller is waiting reads for all of them, so a
/// lone turn passes through no other thread.
class Session {
 public:
  /// Sends the hello without waiting, so that several children can load at once.
  explicit Session(const Launch& launch);

  /// Throws an InputError, with the child's last error output, if it does not come.
  Hello await_hello();

  /// Safe from many threads. A Fault ends the session, for every turn in flight.
  Response exchange(std::int64_t id, const std::string& message);

  [[nodiscard]] bool is_alive() const;
  [[nodiscard]] bool has_served() const;

  /// Lets a sound child exit by itself.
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
