#include "harness/experiment/observer.hpp"

#include <mutex>
#include <set>

#include "harness/core/parallel.hpp"

namespace querist {

Warn once_each(Warn warn) {
  return [warn = std::move(warn), said = std::make_shared<std::set<std::string>>(),
          mutex = std::make_shared<std::mutex>()](const std::string& warning) {
    const std::scoped_lock guard(*mutex);
    if (said->insert(warning).second) {
      warn(warning);
    }
  };
}

void work_through(std::size_t count, const models::ModelPool& pool, int at_once, const Observer& observer,
                  const std::function<void(std::size_t)>& work) {
  if (pool.empty()) {
    parallel_for(count, at_once, work);
    return;
  }
  const Observer::Tick tick = observer.progress("", count);
  concurrent_for(count, at_once > 0 ? at_once : kUsualConcurrency, [&](std::size_t at) {
    work(at);
    tick();
  });
}

}  // namespace querist
