#include "harness/plugin/caller_link.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "harness/io/json_output.hpp"

namespace querist {
namespace {

constexpr const char* kCallerHasGone = "the program that started this run has gone";

}  // namespace

CallerLink::CallerLink(int socket) : stream_(fdopen(socket, "r"), std::fclose) {
  // A plugin that inherited the socket would keep it open after this process has ended.
  if (!stream_ || fcntl(socket, F_SETFD, FD_CLOEXEC) != 0) {
    throw InputError("the caller's socket is not open");
  }
}

void CallerLink::send_line(const std::string& line) const {
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t count = send(fileno(stream_.get()), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0) {
      throw Interrupted(kCallerHasGone);
    }
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::string CallerLink::read_line() const {
  std::string line;
  for (int byte = 0; (byte = getc_unlocked(stream_.get())) != '\n'; line += static_cast<char>(byte)) {
    if (byte == EOF) {
      throw Interrupted(kCallerHasGone);
    }
  }
  return line;
}

std::string CallerLink::exchange(const std::string& message) {
  std::unique_lock writing(writing_);
  send_line(message + "\n");
  const std::uint64_t ticket = asked_++;
  writing.unlock();

  std::unique_lock reading(reading_);
  turn_passed_.wait(reading, [&] { return answered_ == ticket; });
  // The next thread goes on once the lock is free, even if this read throws.
  ++answered_;
  turn_passed_.notify_all();
  return read_line();
}

Observer::Tick CallerLink::report_progress(const std::string& label, std::size_t total) {
  using Clock = std::chrono::steady_clock;
  struct State {
    std::size_t done = 0;
    Clock::time_point reported;
  };
  const auto report = [this, label, total, state = std::make_shared<State>()](std::size_t steps) {
    const std::scoped_lock guard(writing_);
    state->done += steps;
    if (state->done == total || Clock::now() - state->reported > std::chrono::milliseconds(100)) {
      state->reported = Clock::now();
      send_line(one_line({{"type", "progress"}, {"label", label}, {"done", state->done}, {"total", total}}));
    }
  };
  report(0);
  return [report] { report(1); };
}

}  // namespace querist
