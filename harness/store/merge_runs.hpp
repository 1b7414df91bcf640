#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/core/errors.hpp"
#include "harness/store/run_result.hpp"

namespace querist {

struct MergeRequest {
  /// Shards, or folders of them.
  std::vector<std::string> shards;
  std::string out;
  int threads = 0;
};

struct Merged {
  RunResults results;
  /// A shard of a grid that is itself unfinished, and so may lack whole runs; else empty.
  std::filesystem::path unfinished_grid;
};

/// Joins the shards of one run, or of each run of a grid. Throws an Outage for an unfinished shard.
Merged merge_runs(const MergeRequest& request, const Warn& warn);

}  // namespace querist
