#include "harness/run/parallel.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace querist {

void with_threads(int threads, const std::function<void()>& work) {
  const int workers = threads > 0 ? threads : tbb::info::default_concurrency();
  // Without this, oneTBB gives no more threads than there are cores, whatever the arena asks for.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                  static_cast<std::size_t>(workers));
  tbb::task_arena(workers).execute(work);
}

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t)>& work) {
  with_threads(threads, [&] { tbb::parallel_for(std::size_t{0}, count, work); });
}

void concurrent_for(std::size_t count, int at_once, const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next = 0;
  const auto drain = [&] {
    try {
      for (std::size_t at = next++; at < count; at = next++) {
        work(at);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> threads(std::min(count, static_cast<std::size_t>(at_once)));
  std::ranges::generate(threads, [&] { return std::async(std::launch::async, drain); });
  std::ranges::for_each(threads, &std::future<void>::get);
}

}  // namespace querist
