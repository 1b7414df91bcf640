#include "harness/episode/breaker.hpp"

#include <fmt/format.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <set>

#include "harness/plugin/protocol.hpp"

namespace querist {
namespace {

std::string full_message(const std::exception& failure) {
  const auto* fault = dynamic_cast<const plugins::Fault*>(&failure);
  if (fault == nullptr || fault->last_output.empty()) {
    return failure.what();
  }
  return fmt::format("{}. Its last error output:\n{}", fault->what(), fault->last_output);
}

class Breaker {
 public:
  void succeed() { works_ = true; }

  /// Tasks of one cluster may all fail for one reason of their own, so it takes more of them.
  template <typename Stop>
  void fail(const Task& task, const std::exception& failure) {
    constexpr std::size_t kClusters = 5;
    constexpr int kTurns = 12;
    const std::scoped_lock guard(mutex_);
    clusters_.insert(task.cluster);
    ++failures_;
    if (!works_ && (clusters_.size() >= kClusters || failures_ >= kTurns)) {
      throw Stop(
          fmt::format("the plugin failed on each of its first {} turns, so the run was stopped. The last: {}",
                      failures_, full_message(failure)));
    }
  }

 private:
  std::atomic<bool> works_ = false;
  std::mutex mutex_;
  std::set<std::string> clusters_;
  int failures_ = 0;
};

}  // namespace

Player with_breaker(Player player, bool is_shard) {
  player.act = [act = std::move(player.act), is_shard,
                breaker = std::make_shared<Breaker>()](const Environment& environment) {
    try {
      Move move = act(environment);
      breaker->succeed();
      return move;
    } catch (const PolicyError& error) {
      if (std::string_view(error.what()) == kTruncated) {
        breaker->succeed();
      } else if (!is_shard || environment.episode().repeat == 0) {
        breaker->fail<PluginUnusable>(environment.task(), error);
      }
      throw;
    } catch (const Outage& outage) {
      breaker->fail<Interrupted>(environment.task(), outage);
      throw;
    }
  };
  return player;
}

}  // namespace querist
