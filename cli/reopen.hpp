#pragma once

#include <filesystem>
#include <vector>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "harness/store/run_store.hpp"

namespace querist {

/// A stored run, back in its world.
struct Reopened {
  StoredRun run;
  Stage stage;
  /// For each episode, its task's position in the suite.
  std::vector<std::size_t> positions;

  [[nodiscard]] const Task& task(std::size_t episode) const {
    return stage.world.suite.tasks[positions[episode]];
  }
};

/// Refuses data that is not the run's own, and changes that bear on its dialogues.
Reopened reopen(const Catalogs& catalogs, const std::filesystem::path& folder, const Rescoring& changes,
                const Warn& warn);

/// The run's complete settings, with those changes.
Settings changed_settings(const Catalogs& catalogs, const Manifest& manifest, const Rescoring& changes);

/// All the tasks of a run's data, which needs none of its models or prompts. `data` may say where that is
/// now.
std::vector<Task> tasks_of(const Catalogs& catalogs, const StoredRun& run, const std::string& data);

}  // namespace querist
