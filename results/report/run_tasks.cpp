#include "results/report/run_tasks.hpp"

#include <fmt/format.h>

#include "harness/experiment/reopen.hpp"

namespace querist {

TaskIndex load_tasks(const Catalogs& catalogs, std::span<const StoredRun> runs, const std::string& data,
                     const Warn& warn) {
  TaskIndex task_index;
  for (const StoredRun& run : runs) {
    const auto [tasks, is_new] = task_index.tasks.try_emplace(run.manifest.data_fingerprint);
    try {
      for (Task& task : is_new ? tasks_of(catalogs, run, data) : std::vector<Task>{}) {
        const std::string id = task.id;
        tasks->second[id] = std::move(task);
      }
    } catch (const InputError& error) {
      warn(fmt::format("requests and hidden details are left out: {}", error.what()));
    }
  }
  return task_index;
}

}  // namespace querist
