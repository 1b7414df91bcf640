#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "harness/experiment/stage.hpp"
#include "harness/io/json.hpp"
#include "harness/models/prompt_file.hpp"

namespace querist {

/// The protocol of `querist env`, apart from its streams.
class EnvServer {
 public:
  /// What stopped a step that would have stopped a run.
  enum class Stop : std::uint8_t { kNone, kInterrupted, kBadInput };

  struct Work {
    /// Yields a line of JSON. Several may run at the same time, if each is started after those before it.
    std::function<std::string()> reply;
    /// The text that it holds while it waits.
    std::size_t bytes = 0;
  };

  /// `tasks` are positions in the suite. The stage must outlive it.
  EnvServer(const Stage& stage, std::vector<std::size_t> tasks, models::PromptFile prompt);

  /// Takes the requests in order, from one thread.
  Work accept(std::string line);

  [[nodiscard]] Stop last_stop() const { return last_stop_; }

 private:
  struct Slot;

  // Each of these returns the fields of its reply, without the braces.
  Work dispatch(const Json& request);
  std::string hello(const Json& request);
  std::string reset(const Json& request);
  Work step(const Json& request);
  std::string close(const Json& request);
  [[nodiscard]] std::string record_training(const Json& request) const;

  std::string carry_out(Slot& slot, const std::function<Move()>& move, bool chats);
  void forget(std::int64_t episode);
  [[nodiscard]] std::string view_json(const View& view, bool chats) const;
  [[nodiscard]] std::int64_t known_episode(const Json& number) const;

  const Stage* stage_;
  std::vector<std::size_t> tasks_;
  models::PromptFile prompt_;
  bool chats_ = false;
  std::size_t requests_ = 0;
  /// Episodes are numbered from 0, so that one that has ended needs no memory.
  std::int64_t opened_ = 0;
  std::mutex mutex_;
  std::unordered_map<std::int64_t, std::shared_ptr<Slot>> open_;
  std::atomic<bool> has_warned_ = false;
  std::atomic<Stop> last_stop_ = Stop::kNone;
};

}  // namespace querist
