#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/cluster/slurm.hpp"
#include "harness/experiment/grid.hpp"
#include "harness/experiment/observer.hpp"
#include "harness/store/run_result.hpp"

// Runs a grid on Slurm. Each cell is played in shards under its own folder, and then merged into that. The
// same request again submits only what is unfinished.
namespace querist {

/// The fields are the flags of `querist submit`.
struct SubmitRequest : GridRequest {
  /// The `querist` that the jobs run, at a path that every node can reach.
  std::filesystem::path program;
  std::size_t shards = 0;
  /// Each is OPTION=VALUE, for sbatch.
  std::vector<std::string> slurm;
  bool wait = false;
  bool dry_run = false;
};

struct Submitted {
  slurm::Batch batch;
  /// The grid's folder, as the request or its experiment file names it.
  std::string out;
  /// The jobs' ids. Either is empty where there is no such job.
  std::string array_job;
  std::string merge_job;
  /// Set where the grid was finished already, or was waited for.
  std::optional<RunResults> results;
};

/// With `dry_run`, it only plans the batch.
Submitted submit_grid(const Catalogs& catalogs, const SubmitRequest& request, const Observer& observer);

}  // namespace querist
