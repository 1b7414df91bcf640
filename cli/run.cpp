#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/grid.hpp"
#include "cli/revisions.hpp"
#include "cli/runner.hpp"

namespace querist {
namespace {

/// While the marker stands, the grid's finished runs are part of the attempt that is being resumed.
void begin_grid(const std::vector<Cell>& cells, const std::filesystem::path& marker, bool retries) {
  for (const Cell& cell : cells) {
    if (const auto folder = marker.parent_path() / cell.folder;
        !retries && !std::filesystem::exists(marker) && is_complete(folder)) {
      refuse_without_revision(cell.settings.options, folder);
    }
  }
  make_folder(marker.parent_path());
  write_atomically(marker, "The same command resumes this grid.\n");
}

}  // namespace

Exit run_command(const RunArguments& arguments) {
  const Registry registry;
  auto [experiment, cells, is_grid] = grid_of(registry, arguments);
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

  const std::filesystem::path marker = out / kGridMarker;
  if (is_grid && !arguments.dry_run) {
    begin_grid(cells, marker, arguments.retry_failed);
  }
  Runner runner(registry, {.threads = experiment.threads,
                           .concurrency = experiment.concurrency,
                           .retry_failed = arguments.retry_failed,
                           .replay = arguments.replay,
                           .resumes_grid = is_grid,
                           .purse = make_purse(arguments.max_cost)});
  std::vector<RunResult> results;
  results.reserve(cells.size());
  for (const Cell& cell : cells) {
    results.push_back(arguments.dry_run ? runner.rehearse(cell.settings)
                                        : runner.run(cell.settings, is_grid ? out / cell.folder : out));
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
