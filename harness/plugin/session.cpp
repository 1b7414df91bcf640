#include "harness/plugin/session.hpp"

#include <fmt/format.h>

#include "metrics/text/unicode.hpp"

namespace querist::plugins {
namespace {

Clock::time_point after(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

/// A print without a line break, such as a progress bar's, ends up in front of the next message.
std::size_t message_start(std::string_view line) {
  const std::size_t start = std::min(line.find(R"({"id")"), line.find(R"({"type")"));
  return start == std::string_view::npos || line.starts_with("{\"") ? 0 : start;
}

}  // namespace

Session::Session(const Launch& launch) : launch_(&launch), child_(launch.command, launch.log) {
  child_.send(kHelloMessage);
}

Hello Session::await_hello() {
  constexpr double kQuietSeconds = 20;
  const Clock::time_point deadline = after(launch_->start_timeout);
  const Clock::time_point quiet_until = after(kQuietSeconds);
  std::optional<Hello> hello;
  while (!hello) {
    Child::Output output = child_.receive(deadline);
    for (const std::string_view line : output.lines) {
      const std::optional<Hello> found = hello ? std::nullopt : parse_hello(line.substr(message_start(line)));
      take_stray(found ? line.substr(0, message_start(line)) : line);
      hello = found ? found : hello;
    }
    if (!output.end && Clock::now() >= deadline) {
      output.end = fmt::format("was silent for {} seconds (policy.start_timeout)", launch_->start_timeout);
    }
    if (!hello && output.end) {
      const std::string errors = child_.last_errors();
      throw InputError(fmt::format("the plugin {} {} before its hello{}", quote(launch_->command),
                                   *output.end, errors.empty() ? "" : ". Its last error output:\n" + errors));
    }
    if (!hello && Clock::now() >= quiet_until) {
      launch_->warn(
          "still waiting for the plugin's hello; if it is not loading, check that it flushes each line");
    }
  }
  return *hello;
}

Response Session::exchange(std::int64_t id, const std::string& message) {
  const Clock::time_point deadline = after(launch_->turn_timeout);
  std::unique_lock lock(mutex_);
  const auto mine = in_flight_.try_emplace(id).first;
  has_served_ = true;
  child_.send(message);
  while (!mine->second && !failure_) {
    if (Clock::now() >= deadline) {
      fail(fmt::format("the plugin gave no reply within {} seconds (policy.timeout)", launch_->turn_timeout));
    } else if (reading_) {
      changed_.wait_until(lock, deadline);
    } else {
      reading_ = true;
      lock.unlock();
      const Child::Output output = child_.receive(deadline);
      lock.lock();
      reading_ = false;
      for (const std::string& line : output.lines) {
        take_line(line);
      }
      if (output.end) {
        fail("the plugin " + *output.end);
      }
      changed_.notify_all();
    }
  }
  if (std::optional<Response> response = std::move(in_flight_.extract(mine).mapped())) {
    return std::move(*response);
  }
  throw Fault(*failure_, child_.last_errors());
}

void Session::take_line(const std::string& line) {
  try {
    const std::size_t start = message_start(line);
    std::optional<Response> response = parse_response(std::string_view(line).substr(start));
    take_stray(std::string_view(line).substr(0, response ? start : line.size()));
    if (response) {
      const auto waiting = in_flight_.find(response->id);
      if (waiting == in_flight_.end() || waiting->second) {
        throw Fault(R"(the plugin's reply is malformed: no turn is waiting with its "id")");
      }
      waiting->second = std::move(response);
    }
  } catch (const Fault& fault) {
    launch_->log(fmt::format("[querist] the reply was {}\n", quote(line)));
    fail(fault.what());
  }
}

void Session::take_stray(std::string_view text) const {
  if (text.find_first_not_of(" \t\r") != std::string_view::npos) {
    launch_->log(fmt::format("[standard output] {}\n", text));
    launch_->warn(
        "the plugin printed something on its standard output that is no reply; it was ignored, and is "
        "in the run's log.txt. Print to standard error instead");
  }
}

void Session::fail(const std::string& cause) {
  if (!failure_) {
    failure_ = cause;
    child_.kill();
    launch_->log(fmt::format("[querist] {}\n", cause));
    changed_.notify_all();
  }
}

bool Session::is_alive() const {
  const std::scoped_lock guard(mutex_);
  return !failure_;
}

bool Session::has_served() const {
  const std::scoped_lock guard(mutex_);
  return has_served_;
}

void Session::finish() {
  if (is_alive()) {
    child_.finish();
  }
}

}  // namespace querist::plugins
