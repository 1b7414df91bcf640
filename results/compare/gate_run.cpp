#include "results/compare/gate_run.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/experiment/stage.hpp"
#include "harness/store/outputs.hpp"
#include "metrics/text/unicode.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// The headline, and each ask rate that the baseline's policy was free to choose.
Strings gated_metrics(const std::vector<StoredRun>& baseline) {
  Strings metrics{kHeadline};
  for (const char* rate : {"ask_recall", "ask_fpr"}) {
    if (std::ranges::any_of(baseline, [&](const StoredRun& run) {
          return run.manifest.settings.ask == "open" && run.episodes.metrics().contains(rate);
        })) {
      metrics.emplace_back(rate);
    }
  }
  return metrics;
}

/// Throws where the runs that the grid would make could not be compared with the baseline.
void check_fits_baseline(const Catalogs& catalogs, const Grid& grid, const fs::path& runs,
                         std::span<const StoredRun> baseline, const PairRequest& pair) {
  // Playing and comparing give the same warnings again.
  const Warn quiet = [](const std::string&) {};
  std::vector<StoredRun> planned;
  for (const Cell& cell : grid.cells) {
    Stage stage = make_stage(catalogs, cell.settings, quiet);
    describe_tasks(stage.manifest, stage.world.suite, choose_tasks(cell.settings, stage.world.suite));
    planned.push_back(
        {.folder = grid.has_subfolders ? runs / cell.folder : runs, .manifest = stage.manifest});
  }
  try {
    match(baseline, planned, matching_of(catalogs, pair.over, pair.on_common), quiet);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("nothing was played, since the experiment does not fit the baseline. If the "
                    "experiment has changed, store the baseline again. As planned, {}",
                    error.what()));
  }
}

/// Makes sure that the verdict will be about this candidate's runs, and no others.
void clear_earlier_runs(const fs::path& out, const fs::path& runs, Reuse reuse) {
  const Paths earlier = fs::exists(runs) ? folders_with(runs, kManifestFile) : Paths{};
  if (reuse.overwrite) {
    std::ranges::for_each(earlier, remove_run);
  } else if (!reuse.resume && !earlier.empty() && !fs::exists(runs / kGridMarker)) {
    throw InputError(
        fmt::format("{} holds an earlier candidate's runs; give --overwrite to replace them, or --resume if "
                    "it is this one",
                    out.string()));
  }
}

}  // namespace

Gate run_and_gate(const Catalogs& catalogs, const GateRunRequest& request, const Observer& observer) {
  const fs::path out = request.run.out;
  const fs::path runs = out / "runs";
  // An earlier verdict must not outlive this attempt, however it ends.
  fs::remove(out / kJunitFile);
  fs::remove(out / kCommentFile);
  PairRequest pair = request.pair;
  pair.candidate = runs;
  // Reading the baseline first spares a night's run where it is absent or damaged.
  const std::vector<StoredRun> baseline = read_runs({&pair.base, 1});
  const Strings usual = gated_metrics(baseline);
  pair.metrics.insert(pair.metrics.begin(), usual.begin(), usual.end());
  for (const auto& [inner, outer] : {std::pair{fs::path(pair.base), runs}, {runs, pair.base}}) {
    if (*fs::weakly_canonical(fs::absolute(inner))
             .lexically_relative(fs::weakly_canonical(fs::absolute(outer)))
             .begin() != "..") {
      throw InputError(
          fmt::format("the baseline {} and the candidate's runs in {} may not lie in one another", pair.base,
                      runs.string()));
    }
  }
  RunRequest run = request.run;
  run.out = runs;
  // A mistake in the experiment, the metrics or the margins must show before any earlier run is removed, or a
  // new one played. Holding the baseline to itself finds the last two.
  check_fits_baseline(catalogs, grid_of(catalogs, run, observer.warn), runs, baseline, pair);
  PairRequest rehearsal = pair;
  rehearsal.candidate = pair.base;
  gate_of(catalogs, rehearsal);
  clear_earlier_runs(out, runs, run.reuse);
  const RunResults played = run_grid(catalogs, run, observer);
  std::ranges::for_each(played.reuse_notices(), observer.notice);
  if (played.runs.size() != folders_with(runs, kManifestFile).size()) {
    throw InputError(
        fmt::format("{} also holds runs of another experiment or candidate; give --overwrite to replace them",
                    runs.string()));
  }
  return gate_of(catalogs, pair);
}

}  // namespace querist
