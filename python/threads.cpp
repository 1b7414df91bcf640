// In place of metrics/parallel.cpp. oneTBB's pool would not survive the forks that data loaders make, and its
// library needs a newer C++ runtime than many Pythons have loaded. These threads end with each call.
#include <sched.h>

#include <memory>
#include <utility>

#include "harness/core/parallel.hpp"

namespace querist {
namespace {

/// A new thread has 1, so work within work runs where it is.
int& allowed_threads() {
  thread_local int count = 1;
  return count;
}

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace

void with_threads(int threads, const std::function<void()>& work) {
  const int before = std::exchange(allowed_threads(), threads > 0 ? threads : usable_cores());
  const std::unique_ptr<const int, void (*)(const int*)> restore(
      &before, [](const int* count) { allowed_threads() = *count; });
  work();
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work) {
  if (count > 1 && allowed_threads() > 1) {
    concurrent_for(count, allowed_threads(), work);
    return;
  }
  for (std::size_t at = 0; at < count; ++at) {
    work(at);
  }
}

}  // namespace querist
