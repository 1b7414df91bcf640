#pragma once

#include <sys/types.h>

#include <chrono>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/core/errors.hpp"

namespace querist::plugins {

using Clock = std::chrono::steady_clock;

/// Owns a file descriptor, and closes it when it is destroyed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor(Descriptor&&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() { reset(); }

  [[nodiscard]] int get() const { return number_; }
  void reset(int number = -1);

 private:
  int number_;
};

struct Pipe {
  Pipe();

  Descriptor read;
  Descriptor write;
};

/// A shell command that reads and writes lines. It and all that it starts die with this object, or with
/// this process, however that ends.
class Child {
 public:
  /// Starts the command, whose standard error goes to `log`.
  Child(const std::string& command, Log log);
  Child(const Child&) = delete;
  Child(Child&&) = delete;
  Child& operator=(const Child&) = delete;
  Child& operator=(Child&&) = delete;
  ~Child();

  /// Sends a line to the child's input. It never blocks, and is safe from any thread.
  void send(std::string_view line);

  struct Output {
    std::vector<std::string> lines;
    /// Why nothing more will come, as in "exited with status 1".
    std::optional<std::string> end;
  };

  /// Waits briefly for the child's output or its exit, and never past `deadline`. The result may be empty.
  /// Only one thread may call it at a time.
  Output receive(Clock::time_point deadline);

  /// Closes the child's input, and gives it up to two seconds to exit.
  void finish();

  /// `kill` and `last_errors` are safe from any thread.
  void kill();
  [[nodiscard]] std::string last_errors() const;

 private:
  void flush();
  bool read_errors();
  bool read_output(Output& output);
  std::optional<std::string> exit_status(std::chrono::milliseconds timeout);

  Log log_;
  Pipe lifeline_;
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  Descriptor wake_;
  pid_t watchdog_ = -1;
  pid_t process_ = -1;
  std::string partial_line_;

  mutable std::mutex mutex_;
  std::string unsent_;
  std::string last_errors_;
};

}  // namespace querist::plugins
