#include "policies/neural/training/lockstep.hpp"

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <utility>

namespace querist::neural {
namespace {

class BatchBarrier {
 public:
  explicit BatchBarrier(std::size_t workers) : unfinished_(workers) {}

  Completion complete(std::size_t worker, Sampling request) {
    std::unique_lock lock(mutex_);
    if (is_closed_) {
      throw std::future_error(std::future_errc::broken_promise);
    }
    std::future<Completion> reply = waiting_.try_emplace(worker, Request{.sampling = std::move(request)})
                                        .first->second.reply.get_future();
    changed_.notify_one();
    lock.unlock();
    return reply.get();
  }

  void leave() {
    const std::scoped_lock lock(mutex_);
    --unfinished_;
    changed_.notify_one();
  }

  /// Waits until every unfinished worker has made a request, and completes them all. Returns false once every
  /// worker has left.
  bool serve(Sampler& sampler) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_.size() == unfinished_; });
    std::map<std::size_t, Completion> replies;
    for (auto& [worker, request] : waiting_) {
      sampler.add(std::move(request.sampling),
                  [&reply = replies[worker]](Completion done) { reply = std::move(done); });
    }
    while (sampler.is_busy()) {
      sampler.step();
    }
    for (auto& [worker, request] : std::exchange(waiting_, {})) {
      request.reply.set_value(std::move(replies[worker]));
    }
    return unfinished_ > 0;
  }

  /// Makes every waiting request, and every later one, throw.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    waiting_.clear();
  }

 private:
  struct Request {
    Sampling sampling;
    std::promise<Completion> reply;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t unfinished_;
  std::map<std::size_t, Request> waiting_;
  bool is_closed_ = false;
};

}  // namespace

void in_lockstep(Sampler& sampler, std::size_t count,
                 const std::function<void(std::size_t, const Complete&)>& work) {
  constexpr std::size_t kMostWorkers = 256;
  for (std::size_t begin = 0; begin < count; begin += kMostWorkers) {
    const std::size_t end = std::min(count, begin + kMostWorkers);
    BatchBarrier meeting(end - begin);
    const auto attend = [&](std::size_t worker) {
      const std::unique_ptr<BatchBarrier, decltype([](BatchBarrier* left) { left->leave(); })> presence(
          &meeting);
      work(worker, [&](Sampling request) { return meeting.complete(worker, std::move(request)); });
    };
    std::vector<std::future<void>> workers;
    workers.reserve(end - begin);
    try {
      for (std::size_t worker = begin; worker < end; ++worker) {
        workers.push_back(std::async(std::launch::async, attend, worker));
      }
      while (meeting.serve(sampler)) {
      }
    } catch (...) {
      meeting.close();
      throw;
    }
    std::ranges::for_each(workers, &std::future<void>::get);
  }
}

}  // namespace querist::neural
