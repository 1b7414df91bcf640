#include "cli/processes.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <iostream>
#include <list>
#include <system_error>
#include <thread>

#include "cli/guard.hpp"
#include "harness/io/files.hpp"
#include "harness/plugin/child.hpp"

namespace querist {
namespace {

class Process {
 public:
  /// The first process speaks for all. What the others write to standard error is held back.
  Process(std::size_t rank, const std::vector<std::string>& words)
      : rank_(rank), errors_(rank > 0 ? memfd_create("errors", MFD_CLOEXEC) : -1), id_(start(words)) {}
  Process(const Process&) = delete;
  Process(Process&&) = delete;
  Process& operator=(const Process&) = delete;
  Process& operator=(Process&&) = delete;
  ~Process() {
    if (!status_) {
      kill(id_, SIGKILL);
      waitpid(id_, nullptr, 0);
    }
  }

  bool has_ended() {
    if (int status = 0; !status_ && waitpid(id_, &status, WNOHANG) == id_) {
      status_ = status;
    }
    return status_.has_value();
  }

  [[nodiscard]] bool has_failed() const { return status_.value_or(0) != 0; }

  /// A process that ran out of money, or whose server is down, has not broken down. The others then get time
  /// to store the replies that they have paid for, and end when they next look for it.
  [[nodiscard]] bool has_broken_down() const {
    const int status = status_.value_or(0);
    const auto exit = static_cast<Exit>(WEXITSTATUS(status));
    return WIFSIGNALED(status) || (exit != Exit::kDone && exit != Exit::kIncomplete && exit != kLostTeammate);
  }

  /// Says why it failed, unless that was for another's sake or it has not.
  [[nodiscard]] std::optional<Exit> report(std::size_t count) const {
    const int status = status_.value_or(0);
    if (WIFSIGNALED(status)) {
      throw Interrupted(fmt::format("process {} of {} was ended by signal {} ({})", rank_ + 1, count,
                                    WTERMSIG(status), strsignal(WTERMSIG(status))));
    }
    const auto exit = static_cast<Exit>(WEXITSTATUS(status));
    if (exit == Exit::kDone || exit == kLostTeammate) {
      return std::nullopt;
    }
    if (rank_ > 0) {
      std::cerr << read_bytes(fmt::format("/proc/self/fd/{}", errors_.get()));
    }
    return exit;
  }

 private:
  [[nodiscard]] pid_t start(const std::vector<std::string>& words) const {
    const pid_t parent = getpid();
    const pid_t id = fork();
    if (id < 0) {
      throw std::system_error(errno, std::generic_category(), "cannot start a process");
    }
    if (id == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(errors_.get(), STDERR_FILENO);
      _exit(getppid() != parent ? 0 : guarded([&]() -> Exit { become(words); }));
    }
    return id;
  }

  std::size_t rank_;
  plugins::Descriptor errors_;
  pid_t id_;
  /// As waitpid gives it, once the process has ended.
  std::optional<int> status_;
};

}  // namespace

Exit run_processes(std::size_t count, const std::function<std::vector<std::string>(std::size_t)>& command) {
  constexpr std::chrono::milliseconds kPause{20};
  // A process that fails closes its connections before it says why, so the others may end first.
  constexpr int kPausesAfterFailure = 150;
  std::list<Process> processes;
  while (processes.size() < count) {
    processes.emplace_back(processes.size(), command(processes.size()));
  }
  for (int pauses = 0; pauses < kPausesAfterFailure &&
                       std::ranges::count_if(processes, &Process::has_ended) < std::ssize(processes);) {
    pauses += std::ranges::any_of(processes, &Process::has_broken_down) ? 1 : 0;
    std::this_thread::sleep_for(kPause);
  }
  for (const Process& process : processes) {
    if (const std::optional<Exit> exit = process.report(count)) {
      return *exit;
    }
  }
  if (std::ranges::any_of(processes, &Process::has_failed)) {
    throw Interrupted("the processes lost their connection");
  }
  return Exit::kDone;
}

void become(std::vector<std::string> words) {
  std::vector<char*> arguments;
  std::ranges::transform(words, std::back_inserter(arguments), [](std::string& word) { return word.data(); });
  arguments.push_back(nullptr);
  execv(arguments.front(), arguments.data());
  throw InputError(fmt::format("cannot start {}: {}", words.front(), std::strerror(errno)));
}

}  // namespace querist
