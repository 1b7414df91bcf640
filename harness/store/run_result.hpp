#pragma once

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "harness/models/call_store.hpp"
#include "harness/store/manifest.hpp"
#include "harness/store/summary.hpp"

namespace querist {

/// What a command that wrote a run reports of it.
struct RunResult {
  std::filesystem::path folder;
  Manifest manifest;
  Summary summary;
  /// The use of models by role, over every attempt at the run.
  std::map<std::string, models::Usage> usage;
};

/// The runs that one command wrote.
struct RunResults {
  std::vector<RunResult> runs;
  /// Each run has a subfolder of its own, as in a grid.
  bool is_grid = false;

  /// A sentence for each role whose replies came from the cache across runs.
  [[nodiscard]] std::vector<std::string> reuse_notices() const;

  /// Whether no run misses an episode.
  [[nodiscard]] bool are_complete() const {
    return std::ranges::all_of(runs, [](const RunResult& run) { return run.summary.counts.missing == 0; });
  }
};

}  // namespace querist
