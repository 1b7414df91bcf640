#include "harness/plugin/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

#include "metrics/text/unicode.hpp"

namespace querist::plugins {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLongestLine = std::size_t{4} << 20U;
constexpr std::size_t kKeptErrors = 2000;
constexpr std::size_t kBlock = 1U << 16U;

[[noreturn]] void fail_to_start(int error) {
  throw InputError("cannot start the plugin: " + std::generic_category().message(error));
}

/// Runs a shell script in the process group `group`, or in a new one for 0, with these as its standard
/// streams.
pid_t spawn(std::string script, pid_t group, const std::array<int, 3>& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (std::size_t stream = 0; stream < streams.size(); ++stream) {
    posix_spawn_file_actions_adddup2(&actions, streams.at(stream), static_cast<int>(stream));
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);

  std::string shell = "sh";
  std::string flag = "-c";
  const std::array<char*, 4> arguments{shell.data(), flag.data(), script.data(), nullptr};
  pid_t process = -1;
  const int error = posix_spawn(&process, "/bin/sh", &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail_to_start(error);
  }
  return process;
}

/// Returns whatever can be read without waiting. Closes the descriptor at the end of the stream.
std::string read_some(Descriptor& source) {
  std::array<char, kBlock> block;  // Left uninitialised: this runs for every turn.
  const ssize_t count = source.get() < 0 ? 0 : read(source.get(), block.data(), block.size());
  if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) {
    source.reset();
  }
  return {block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace

void Descriptor::reset(int number) {
  if (number_ >= 0) {
    close(number_);
  }
  number_ = number;
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail_to_start(errno);
  }
  read.reset(ends[0]);
  write.reset(ends[1]);
}

Child::Child(const std::string& command, Log log)
    : log_(std::move(log)), wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  // A SIGKILL runs none of our code, but it does close the lifeline. The watchdog then kills its group, and
  // whatever has left the group, as `timeout` does, but inherited the mark.
  const std::string mark = fmt::format("QUERIST_PLUGIN_{}_{}_{}=1", getpid(), lifeline_.read.get(),
                                       Clock::now().time_since_epoch().count());
  const Descriptor nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  watchdog_ = spawn(
      fmt::format("trap '' HUP INT TERM; read -r _; for file in $(grep -lszxF {} /proc/[0-9]*/environ); do "
                  "file=${{file%/environ}}; kill -s KILL ${{file#/proc/}}; done; kill -s KILL 0",
                  mark),
      0, {lifeline_.read.get(), nowhere.get(), nowhere.get()});
  // Python holds its output back on a pipe, and a plugin that forgot to flush would seem to hang.
  try {
    process_ = spawn(fmt::format("export PYTHONUNBUFFERED=1 {}; {}", mark, command), watchdog_,
                     {input_.read.get(), output_.write.get(), errors_.write.get()});
  } catch (...) {
    // No destructor will reap the watchdog, and a program that uses the library may live on for long.
    lifeline_.write.reset();
    waitpid(watchdog_, nullptr, 0);
    throw;
  }
  // The input's read end stays open here too, so that writing to a dead child raises no SIGPIPE.
  for (Descriptor* theirs : {&lifeline_.read, &output_.write, &errors_.write}) {
    theirs->reset();
  }
  for (const Descriptor* ours : {&input_.write, &output_.read, &errors_.read}) {
    fcntl(ours->get(), F_SETFL, O_NONBLOCK);
  }
}

Child::~Child() {
  kill();
  waitpid(process_, nullptr, 0);
  waitpid(watchdog_, nullptr, 0);
}

// The process is not reaped before the destructor, so its id cannot have passed to a stranger.
void Child::kill() {
  ::kill(process_, SIGKILL);
  const std::scoped_lock guard(mutex_);
  lifeline_.write.reset();
}

void Child::send(std::string_view line) {
  const std::scoped_lock guard(mutex_);
  unsent_.append(line) += '\n';
  flush();
  if (!unsent_.empty()) {
    eventfd_write(wake_.get(), 1);
  }
}

void Child::flush() {
  if (const ssize_t written = write(input_.write.get(), unsent_.data(), unsent_.size()); written > 0) {
    unsent_.erase(0, static_cast<std::size_t>(written));
  }
}

bool Child::read_errors() {
  const std::string text = read_some(errors_.read);
  if (!text.empty()) {
    log_(text);
    const std::scoped_lock guard(mutex_);
    last_errors_ += text;
    last_errors_.erase(0, last_errors_.size() - std::min(last_errors_.size(), kKeptErrors));
  }
  return !text.empty();
}

bool Child::read_output(Output& output) {
  const std::string text = read_some(output_.read);
  const Strings pieces = split(text, "\n");
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    partial_line_ += pieces[at];
    if (partial_line_.size() > kLongestLine) {
      output.end = fmt::format("wrote a line of more than {} MiB", kLongestLine >> 20U);
      break;
    }
    if (at + 1 < pieces.size()) {
      output.lines.push_back(std::exchange(partial_line_, ""));
    }
  }
  return !text.empty();
}

std::optional<std::string> Child::exit_status(std::chrono::milliseconds timeout) {
  for (const auto deadline = Clock::now() + timeout;; std::this_thread::sleep_for(1ms)) {
    siginfo_t status{};
    waitid(P_PID, static_cast<id_t>(process_), &status, WEXITED | WNOHANG | WNOWAIT);
    const bool has_errors = read_errors();
    if (status.si_pid != 0 && (!has_errors || Clock::now() >= deadline)) {
      return fmt::format("{} {}",
                         status.si_code == CLD_EXITED ? "exited with status" : "was killed by signal",
                         status.si_status);
    }
    if (Clock::now() >= deadline) {
      return std::nullopt;
    }
  }
}

Child::Output Child::receive(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  std::array<pollfd, 4> watched{{{.fd = output_.read.get(), .events = POLLIN},
                                 {.fd = errors_.read.get(), .events = POLLIN},
                                 {.fd = wake_.get(), .events = POLLIN},
                                 {.fd = unsent_.empty() ? -1 : input_.write.get(), .events = POLLOUT}}};
  lock.unlock();
  // The wait is short, since a grandchild may keep the pipes of a dead child open, and poll would not notice.
  const auto wait =
      std::clamp(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()), 0ms, 100ms);
  const int ready = poll(watched.data(), watched.size(), static_cast<int>(wait.count()));

  Output output;
  if (watched[2].revents != 0 || watched[3].revents != 0) {
    eventfd_t ignored = 0;
    eventfd_read(wake_.get(), &ignored);
    const std::scoped_lock guard(mutex_);
    flush();
  }
  if (watched[1].revents != 0) {
    read_errors();
  }
  if (watched[0].revents != 0) {
    read_output(output);
  }
  if (output_.read.get() < 0) {
    output.end = exit_status(1s).value_or("closed its output");
  } else if (ready == 0) {
    output.end = exit_status(0ms);
  }
  return output;
}

void Child::finish() {
  input_.write.reset();
  exit_status(2s);
}

std::string Child::last_errors() const {
  const std::scoped_lock guard(mutex_);
  return trim(last_errors_);
}

}  // namespace querist::plugins
