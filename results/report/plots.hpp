#pragma once

#include <map>
#include <string>
#include <vector>

#include "harness/core/task.hpp"
#include "results/board/board.hpp"
#include "results/report/chart.hpp"

namespace querist {

/// The tasks behind runs, as far as their data is at hand: by the data's fingerprint, and then by id.
struct TaskIndex {
  std::map<std::string, std::map<std::string, Task>> tasks;

  /// Returns the episode's task, or null if the data is not at hand or does not fit the episode.
  [[nodiscard]] const Task* find(const Manifest& manifest, const Episode& episode) const;
};

struct Plot {
  /// The heading that the plot stands under.
  std::string section;
  /// The plot's file name, which is unique, and safe in any file system.
  std::string file;
  Chart chart;
};

/// Returns every plot that the board's runs allow. Incomplete runs are left out.
std::vector<Plot> make_plots(const Board& board, const TaskIndex& task_index);

}  // namespace querist
