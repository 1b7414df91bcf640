#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>

namespace querist {

/// A semaphore whose slots each have an owner, such as one of a plugin's workers. GCC's counting_semaphore
/// can lose a wake-up.
class Slots {
 public:
  /// Call it before any slot is claimed.
  void add(std::size_t owner, int count) {
    free_.insert(free_.end(), static_cast<std::size_t>(count), owner);
  }

  /// Waits for a slot, and holds it while it lives.
  class Claim {
   public:
    explicit Claim(Slots& slots) : slots_(&slots) {
      std::unique_lock lock(slots.mutex_);
      slots.freed_.wait(lock, [&] { return !slots.free_.empty(); });
      owner_ = slots.free_.front();
      slots.free_.pop_front();
    }
    Claim(const Claim&) = delete;
    Claim(Claim&&) = delete;
    Claim& operator=(const Claim&) = delete;
    Claim& operator=(Claim&&) = delete;
    ~Claim() {
      const std::scoped_lock guard(slots_->mutex_);
      slots_->free_.push_back(owner_);
      slots_->freed_.notify_one();
    }

    [[nodiscard]] std::size_t owner() const { return owner_; }

   private:
    Slots* slots_;
    std::size_t owner_ = 0;
  };

 private:
  std::mutex mutex_;
  std::condition_variable freed_;
  std::deque<std::size_t> free_;
};

}  // namespace querist
