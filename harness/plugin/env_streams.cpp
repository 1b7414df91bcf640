#include "harness/plugin/env_streams.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <future>

#include "harness/experiment/checkpoints.hpp"
#include "harness/io/limits.hpp"

namespace querist {
namespace {

/// The requests that are read and not yet answered. It lets a client write a large batch before it reads a
/// reply.
class Backlog {
 public:
  explicit Backlog(Warn warn) : warn_(std::move(warn)) {}

  /// Waits while the backlog is full, so that a client which writes faster than it reads is slowed down.
  void add(EnvServer::Work work) {
    std::unique_lock lock(mutex_);
    const auto has_room = [&] { return bytes_ < kMostBytes; };
    if (!taken_.wait_for(lock, std::chrono::seconds(10), has_room)) {
      warn_(
          fmt::format("{} MiB of requests and replies are waiting, which is the limit; no more requests are "
                      "read until some replies have been",
                      kMostBytes / kMebibyte));
      taken_.wait(lock, has_room);
    }
    bytes_ += work.bytes + kBytesOfWork;
    waiting_.push_back(std::move(work));
    changed_.notify_one();
  }

  void close() {
    const std::scoped_lock guard(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

  /// Waits for work. There is none only at the end.
  std::vector<EnvServer::Work> take(std::size_t most) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
    std::vector<EnvServer::Work> taken;
    for (; taken.size() < most && !waiting_.empty(); waiting_.pop_front()) {
      bytes_ -= waiting_.front().bytes + kBytesOfWork;
      taken.push_back(std::move(waiting_.front()));
    }
    taken_.notify_one();
    return taken;
  }

 private:
  static constexpr std::size_t kMostBytes = 64 * kMebibyte;
  /// What a waiting request takes besides its text.
  static constexpr std::size_t kBytesOfWork = 256;

  Warn warn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable taken_;
  std::size_t bytes_ = 0;
  std::deque<EnvServer::Work> waiting_;
  bool closed_ = false;
};

/// Standard input as it was at the start, since a person who plays the user then takes its place.
class Requests {
 public:
  Requests() : stream_(fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r"), std::fclose) {
    if (!stream_) {
      throw InputError("cannot read requests from standard input");
    }
  }

  std::optional<std::string> next() {
    std::string line;
    for (int byte = 0; byte != '\n' && (byte = getc_unlocked(stream_.get())) != EOF;) {
      if (line.size() > kLongestLine) {
        throw InputError(
            fmt::format("standard input: a request is over {} MiB, which is the limit for a line",
                        kLongestLine / kMebibyte));
      }
      line += static_cast<char>(byte);
    }
    return line.empty() ? std::nullopt : std::optional(std::move(line));
  }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

void await_while_heard(const std::future<void>& worker, const EnvProcess& process) {
  while (worker.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready) {
    if (pollfd output{.fd = STDOUT_FILENO}; poll(&output, 1, 0) > 0) {
      process.hang_up();
    }
  }
}

/// Each of the threads answers up to `batch` requests with one write.
void serve(EnvServer& server, Requests& requests, int threads, std::size_t batch, const EnvProcess& process) {
  Backlog backlog(process.warn);
  std::mutex output;
  const auto reply = [&] {
    for (auto taken = backlog.take(batch); !taken.empty(); taken = backlog.take(batch)) {
      std::string lines;
      std::ranges::for_each(taken, [&](const EnvServer::Work& work) { lines += work.reply(); });
      const std::scoped_lock guard(output);
      process.print(lines);
    }
  };
  std::vector<std::future<void>> workers(static_cast<std::size_t>(threads));
  process.end_on_failure([&] {
    std::ranges::generate(workers,
                          [&] { return std::async(std::launch::async, process.end_on_failure, reply); });
    while (std::optional<std::string> line = requests.next()) {
      if (line->find_first_not_of(" \t\r\n") != std::string::npos) {
        backlog.add(server.accept(std::move(*line)));
      }
    }
  });
  backlog.close();
  std::ranges::for_each(workers,
                        [&](const std::future<void>& worker) { await_while_heard(worker, process); });
}

}  // namespace

EnvServer::Stop serve_environment(const Catalogs& catalogs, const EnvRequest& request,
                                  const EnvProcess& process) {
  constexpr std::size_t kQuickBatch = 16;
  Axes flags = given_flags(request.axes, request.options);
  // The client is the policy, and this is its one option.
  const auto prompt_file = flags.extract("set.policy.prompt");
  models::PromptFile prompt("policy", prompt_file ? prompt_file.mapped().back() : "");

  const Warn& warn = process.warn;
  Settings settings = complete(catalogs, only_cell(flags));
  Requests requests;
  const bool interactive = catalogs.users.find(settings.user).interactive;
  if (interactive && std::freopen("/dev/tty", "r", stdin) == nullptr) {
    throw InputError("--user human needs a terminal, since standard input carries the requests");
  }
  pin_checkpoints(settings, warn);
  const Stage stage = make_stage(catalogs, settings, warn);
  if (!stage.world.suite.caveat.empty()) {
    warn(stage.world.suite.caveat);
  }
  prepare_models(stage.world, "", models::make_budget(request.max_cost));

  EnvServer server(stage, choose_tasks(settings, stage.world.suite), std::move(prompt));
  const bool calls = !stage.world.models->empty();
  serve(server, requests, calls && !interactive ? request.concurrency : 1,
        calls || interactive ? 1 : kQuickBatch, process);
  return server.last_stop();
}

}  // namespace querist
