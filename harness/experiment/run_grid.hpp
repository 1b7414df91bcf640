#pragma once

#include <string>

#include "harness/experiment/grid.hpp"
#include "harness/experiment/observer.hpp"
#include "harness/store/run_result.hpp"

// Runs an experiment, as `querist run` does:
//
//   RunRequest request;
//   request.axes = {{"suite", {"docci"}}, {"split", {"sample"}}, {"policy", {"baseline", "voi"}}};
//   request.out = "runs";
//   const RunResults results = run_grid(catalogs, request, {});
namespace querist {

struct RunRequest : GridRequest {
  /// I/N, or nothing for the whole run.
  std::string shard;
  /// A run, or a folder of runs, whose calls stand in for the servers.
  std::string replay;
};

/// Plays what the folders lack, one cell after another.
RunResults run_grid(const Catalogs& catalogs, const RunRequest& request, const Observer& observer);

/// Counts the calls that the grid could make. It makes none, and writes nothing.
RunResults dry_run_grid(const Catalogs& catalogs, const RunRequest& request, const Observer& observer);

}  // namespace querist
