#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include "harness/core/slots.hpp"
#include "harness/models/model_pool.hpp"

namespace querist::study {

/// A run stops when a model's process dies, and is resumed by hand. A study has people waiting, so this holds
/// such a part, and builds it anew when it has broken. `Part` has `models`, its pool, and `identity`, which
/// must not change. Safe from many threads.
template <typename Part>
class Restartable {
 public:
  Restartable(std::function<Part()> make, int concurrency) : make_(std::move(make)), part_(started()) {
    slots_.add(0, concurrency);
  }

  /// The part as it was last built. Calls to its models go through `use`.
  [[nodiscard]] std::shared_ptr<const Part> current() const {
    const std::scoped_lock guard(mutex_);
    return part_;
  }

  /// Calls `work` with the part, and passes on what it returns or throws.
  template <typename Work>
  auto use(const Work& work) {
    const Slots::Claim slot(slots_);
    const std::shared_ptr<const Part> part = working();
    try {
      return work(*part);
    } catch (const models::ServerDown&) {
      part->models->try_again();
      throw;
    } catch (const Interrupted&) {
      const std::scoped_lock guard(mutex_);
      is_broken_ = is_broken_ || part == part_;
      throw;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// No reply is kept, here or in the cache across runs, since requests hold what participants wrote.
  [[nodiscard]] std::shared_ptr<const Part> started() const {
    auto part = std::make_shared<const Part>(make_());
    part->models->open_session({.mode = models::CallMode::kUnkept});
    part->models->start();
    return part;
  }

  std::shared_ptr<const Part> working() {
    constexpr std::chrono::seconds kBetweenStarts(2);
    const std::scoped_lock restarting(restart_);
    if (std::unique_lock lock(mutex_); is_broken_) {
      if (Clock::now() < next_start_) {
        throw Outage("it has just failed, and will be started again");
      }
      next_start_ = Clock::now() + kBetweenStarts;
      lock.unlock();
      std::shared_ptr<const Part> fresh = started();
      lock.lock();
      if (fresh->identity != part_->identity) {
        throw Interrupted("it has changed since the study began, so it is not started again");
      }
      part_.swap(fresh);
      is_broken_ = false;
    }
    return current();
  }

  std::function<Part()> make_;
  Slots slots_;
  /// It is held for as long as a start takes, and `mutex_` only briefly.
  std::mutex restart_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Part> part_;
  bool is_broken_ = false;
  Clock::time_point next_start_;
};

}  // namespace querist::study
