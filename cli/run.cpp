#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/grid.hpp"
#include "cli/runner.hpp"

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

}  // namespace

Exit run_command(const RunArguments& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  auto [experiment, cells, is_grid] = grid_of(catalogs, arguments);
  const std::optional<Shard> shard = Shard::parse(arguments.shard);
  if (!shard && !arguments.shard.empty()) {
    throw InputError(fmt::format("--shard takes I/N, where I counts from 0 and N is at most {}, not {}",
                                 kMostShards, quote(arguments.shard)));
  }
  for (Cell& cell : cells) {
    cell.settings.shard = shard;
  }
  const std::filesystem::path out = experiment.out;
  if (out.empty() && !arguments.dry_run) {
    throw InputError("--out is required: the folder for the results");
  }

  const std::filesystem::path marker = is_grid ? out / kGridMarker : "";
  std::vector<std::filesystem::path> folders;
  folders.reserve(cells.size());
  for (const Cell& cell : cells) {
    folders.push_back(is_grid ? out / cell.folder : out);
  }
  bool has_begun = false;
  const auto begin_once = [&] {
    if (!std::exchange(has_begun, true)) {
      begin(folders, marker, arguments.reuse.overwrite);
    }
  };
  Runner runner(catalogs, {.threads = experiment.threads,
                           .concurrency = experiment.concurrency,
                           .retry_failed = arguments.retry_failed,
                           .replay = arguments.replay,
                           .reuse = arguments.reuse,
                           .budget = models::make_budget(arguments.max_cost)});
  std::vector<RunResult> results;
  results.reserve(cells.size());
  try {
    for (const Cell& cell : cells) {
      results.push_back(arguments.dry_run ? runner.dry_run(cell.settings)
                                          : runner.run(cell.settings, folders[results.size()], begin_once));
    }
  } catch (const InputError&) {
    // A later run's refusal leaves a grid that was complete as it was.
    if (has_begun && is_grid && std::ranges::all_of(folders, is_complete)) {
      std::filesystem::remove(marker);
    }
    throw;
  }
  if (arguments.dry_run) {
    report_estimate(results, arguments.json);
    return Exit::kDone;
  }
  const Exit status = report(results, is_grid, arguments.json);
  if (is_grid && status == Exit::kDone) {
    std::filesystem::remove(marker);
  }
  return status;
}

}  // namespace querist
