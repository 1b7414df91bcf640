#pragma once

#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>

#include "harness/experiment/observer.hpp"

// Python's `querist.run` starts `querist run` with one end of a socket, and keeps the other. Over it go the
// plugin protocol, for the caller's function, and lines of progress. It is no public interface.
namespace querist {

/// Safe from many threads. Once the caller has gone, each use throws Interrupted.
class CallerLink {
 public:
  /// Takes the descriptor over.
  explicit CallerLink(int socket);

  /// Sends a message, and waits for its reply. The caller replies in the order in which it was asked.
  std::string exchange(const std::string& message);

  /// Is an Observer's `progress`. The link must outlive the result.
  Observer::Tick report_progress(const std::string& label, std::size_t total);

 private:
  /// The caller must hold `writing_`.
  void send_line(const std::string& line) const;
  [[nodiscard]] std::string read_line() const;

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
  std::mutex writing_;
  std::uint64_t asked_ = 0;
  std::mutex reading_;
  std::condition_variable turn_passed_;
  std::uint64_t answered_ = 0;
};

}  // namespace querist
