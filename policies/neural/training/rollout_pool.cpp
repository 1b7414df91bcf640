#include "policies/neural/training/rollout_pool.hpp"

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <utility>

namespace querist::neural {
namespace {

struct PendingRequest {
  Sampling sampling;
  /// The sampler's thread keeps it, so that the worker wakes with an error if that thread fails.
  std::promise<Completion> reply;
};

/// Where the workers leave their requests for the sampler's thread.
class Inbox {
 public:
  Completion complete(std::size_t worker, Sampling sampling) {
    std::unique_lock lock(mutex_);
    if (is_closed_ || gone_.contains(worker)) {
      throw std::future_error(std::future_errc::broken_promise);
    }
    PendingRequest& request = requests_[worker];
    request.sampling = std::move(sampling);
    std::future<Completion> reply = request.reply.get_future();
    changed_.notify_one();
    lock.unlock();
    return reply.get();
  }

  void leave(std::size_t worker) {
    const std::scoped_lock lock(mutex_);
    gone_.insert(worker);
    changed_.notify_one();
  }

  /// Waits for that worker's request. The result is empty if it has left.
  std::map<std::size_t, PendingRequest> take_from(std::size_t worker) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return requests_.contains(worker) || gone_.contains(worker); });
    std::map<std::size_t, PendingRequest> taken;
    taken.insert(requests_.extract(worker));
    return taken;
  }

  /// Waits until there is a request, or at least `gone` workers have left.
  std::map<std::size_t, PendingRequest> take_all(std::size_t gone) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !requests_.empty() || gone_.size() >= gone; });
    return std::exchange(requests_, {});
  }

  /// Makes every waiting request, and every later one, throw.
  void close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    requests_.clear();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::size_t, PendingRequest> requests_;
  std::set<std::size_t> gone_;
  bool is_closed_ = false;
};

/// Carries requests from the inbox to the sampler, and replies back.
class Dispatcher {
 public:
  Dispatcher(Sampler& sampler, Inbox& inbox) : sampler_(&sampler), inbox_(&inbox) {}

  void serve_freely(std::size_t workers) {
    for (start(inbox_->take_all(workers)); sampler_->is_busy();) {
      sampler_->step();
      start(inbox_->take_all(sampler_->is_busy() ? 0 : workers));
    }
  }

  void serve_at_fixed_pace(std::size_t workers) {
    // A local user takes about as long as this many steps.
    constexpr std::size_t kLag = 8;
    // The workers that are away, by the step at which they are due back.
    std::deque<std::vector<std::size_t>> due(kLag);
    for (std::size_t worker = 0; worker < workers; ++worker) {
      due.front().push_back(worker);
    }
    while (sampler_->is_busy() || !std::ranges::all_of(due, &std::vector<std::size_t>::empty)) {
      for (const std::size_t worker : due.front()) {
        start(inbox_->take_from(worker));
      }
      due.pop_front();
      if (sampler_->is_busy()) {
        sampler_->step();
      }
      due.push_back(std::exchange(answered_, {}));
    }
  }

 private:
  void start(std::map<std::size_t, PendingRequest> requests) {
    for (auto& [worker, request] : requests) {
      replies_[worker] = std::move(request.reply);
      sampler_->add(std::move(request.sampling), [this, own = worker](Completion done) {
        replies_.at(own).set_value(std::move(done));
        answered_.push_back(own);
      });
    }
  }

  Sampler* sampler_;
  Inbox* inbox_;
  std::map<std::size_t, std::promise<Completion>> replies_;
  std::vector<std::size_t> answered_;
};

void play_wave(Sampler& sampler, std::size_t first, std::size_t count, Pace pace,
               const std::function<void(std::size_t, const SamplerLink&)>& work) {
  Inbox inbox;
  const auto attend = [&](std::size_t worker) {
    const SamplerLink link{
        .complete = [&](Sampling request) { return inbox.complete(worker, std::move(request)); },
        .leave = [&] { inbox.leave(worker); }};
    const std::unique_ptr<const SamplerLink, decltype([](const SamplerLink* own) { own->leave(); })> presence(
        &link);
    work(first + worker, link);
  };
  std::vector<std::future<void>> workers;
  workers.reserve(count);
  try {
    while (workers.size() < count) {
      workers.push_back(std::async(std::launch::async, attend, workers.size()));
    }
    Dispatcher dispatcher(sampler, inbox);
    pace == Pace::kFree ? dispatcher.serve_freely(count) : dispatcher.serve_at_fixed_pace(count);
  } catch (...) {
    inbox.close();
    throw;
  }
  std::ranges::for_each(workers, &std::future<void>::get);
}

}  // namespace

void play_together(Sampler& sampler, std::size_t count, Pace pace,
                   const std::function<void(std::size_t, const SamplerLink&)>& work) {
  constexpr std::size_t kMostThreads = 2 * Sampler::kMostActive;
  for (std::size_t first = 0; first < count; first += kMostThreads) {
    play_wave(sampler, first, std::min(count - first, kMostThreads), pace, work);
  }
}

}  // namespace querist::neural
