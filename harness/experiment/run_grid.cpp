#include "harness/experiment/run_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/experiment/runner.hpp"
#include "harness/store/run_store.hpp"

namespace querist {
namespace {

/// Every run is removed at once, so that a later --resume cannot join old runs to new ones.
void begin(const std::vector<std::filesystem::path>& folders, const std::filesystem::path& marker,
           bool overwrites) {
  if (overwrites) {
    std::ranges::for_each(folders, remove_run);
  }
  if (!marker.empty()) {
    make_folder(marker.parent_path());
    write_atomically(marker, "Some runs of this grid are not complete.\n");
  }
}

Grid sharded_grid(const Catalogs& catalogs, const RunRequest& request, const Warn& warn) {
  Grid grid = grid_of(catalogs, request, warn);
  const std::optional<Shard> shard = Shard::parse(request.shard);
  if (!shard && !request.shard.empty()) {
    throw InputError(fmt::format("--shard takes I/N, where I counts from 0 and N is at most {}, not {}",
                                 kMostShards, quote(request.shard)));
  }
  for (Cell& cell : grid.cells) {
    cell.settings.shard = shard;
  }
  return grid;
}

}  // namespace

RunResults run_grid(const Catalogs& catalogs, const RunRequest& request, const Observer& observer) {
  const auto [experiment, cells, is_grid] = sharded_grid(catalogs, request, observer.warn);
  const std::filesystem::path out = experiment.out;
  if (out.empty()) {
    throw InputError("--out is required: the folder for the results");
  }
  const std::filesystem::path marker = is_grid ? out / kGridMarker : "";
  Paths folders;
  for (const Cell& cell : cells) {
    folders.push_back(is_grid ? out / cell.folder : out);
  }
  bool has_begun = false;
  const auto begin_once = [&] {
    if (!std::exchange(has_begun, true)) {
      begin(folders, marker, request.reuse.overwrite);
    }
  };
  Runner runner(catalogs,
                {.threads = experiment.threads,
                 .concurrency = experiment.concurrency,
                 .retry_failed = request.retry_failed,
                 .replay = request.replay,
                 .reuse = request.reuse,
                 .budget = models::make_budget(request.max_cost)},
                observer);
  RunResults results{.is_grid = is_grid};
  try {
    for (const Cell& cell : cells) {
      results.runs.push_back(runner.run(cell.settings, folders[results.runs.size()], begin_once));
    }
  } catch (const InputError&) {
    // A later run's refusal leaves a grid that was complete as it was.
    if (has_begun && is_grid && std::ranges::all_of(folders, is_complete)) {
      std::filesystem::remove(marker);
    }
    throw;
  }
  if (is_grid && results.are_complete()) {
    std::filesystem::remove(marker);
  }
  return results;
}

RunResults dry_run_grid(const Catalogs& catalogs, const RunRequest& request, const Observer& observer) {
  const Grid grid = sharded_grid(catalogs, request, observer.warn);
  const Runner runner(catalogs, {.threads = grid.experiment.threads}, observer);
  RunResults results{.is_grid = grid.has_subfolders};
  for (const Cell& cell : grid.cells) {
    results.runs.push_back(runner.dry_run(cell.settings));
  }
  return results;
}

}  // namespace querist
