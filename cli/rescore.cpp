#include <fmt/format.h>

#include <algorithm>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "cli/reopen.hpp"
#include "cli/runner.hpp"
#include "harness/models/calls.hpp"
#include "results/run_store.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// The same name at another address may be other weights, so the old replies are not its own.
bool keeps_models(const Settings& before, const Settings& now) {
  return std::ranges::all_of(kScoringParts, [&](const auto& part) {
    const std::string& was = before.*part.second;
    const std::string& is = now.*part.second;
    return was == is || !was.starts_with("llm:") ||
           was.substr(0, was.rfind("@http")) != is.substr(0, is.rfind("@http"));
  });
}

RunResult rescore(const Registry& registry, const fs::path& folder, const fs::path& out,
                  const RescoreArguments& arguments, const std::shared_ptr<models::Purse>& purse,
                  const Warn& warn) {
  Reopened opened = reopen(registry, folder, arguments.changes, warn);
  StoredRun& run = opened.run;
  const World& world = opened.stage.world;
  const Manifest& wanted = opened.stage.manifest;
  const bool same_models = keeps_models(run.manifest.settings, wanted.settings);
  const bool in_place = fs::exists(out) && fs::equivalent(out, folder);
  if (in_place && (!same_models || wanted.signature != run.manifest.signature ||
                   wanted.measures != run.manifest.measures)) {
    throw InputError(fmt::format(
        "{}: scoring with other settings makes another run; give it a folder with --out", folder.string()));
  }
  const std::string split = run.manifest.settings.split;
  run.manifest.settings = wanted.settings;
  run.manifest.settings.split = split;
  run.manifest.operation = wanted.operation;
  run.manifest.signature = wanted.signature;
  run.manifest.measures = wanted.measures;
  run.manifest.version = wanted.version;

  RunWriter writer(out, run.manifest);
  if (const std::vector<Episode> there = writer.recorded();
      !there.empty() && !std::ranges::equal(there, run.episodes, {}, &Episode::answer, &Episode::answer)) {
    throw InputError(fmt::format("{} holds other episodes. Choose another --out", out.string()));
  }
  models::Calls& calls = *world.calls;
  calls.keep_in(out);
  if (!in_place && same_models) {
    calls.take_from(folder, false);
  }
  calls.pay_from(purse);
  check_reference(world, writer);
  work_through(run.episodes.size(), calls, arguments.threads, [&](std::size_t at) {
    Episode& episode = run.episodes[at];
    const bool had_scores = episode.status != Status::kMissing;
    settle_scores(world, opened.task(at), episode);
    // Ending now loses no stored score, and the replies so far are kept for the next try.
    if (episode.unscored && had_scores && in_place) {
      throw Outage(episode.error);
    }
    if (episode.unscored) {
      warn(fmt::format("{}: an episode has no scores: {}", out.string(), episode.error));
    }
  });
  return {.folder = out,
          .manifest = run.manifest,
          .summary = writer.finish(run.episodes),
          .usage = calls.usage()};
}

}  // namespace

Exit rescore_command(const RescoreArguments& arguments) {
  const Registry registry;
  const std::vector<fs::path> folders = find_runs(arguments.runs);
  const bool is_grid = folders.size() > 1 || !fs::equivalent(folders.front(), arguments.runs.front());
  const Warn warn = make_warner();
  const std::shared_ptr<models::Purse> purse = make_purse(arguments.max_cost);
  std::vector<RunResult> results;
  for (const fs::path& folder : folders) {
    fs::path out = folder;
    if (!arguments.out.empty()) {
      out = is_grid ? arguments.out / fs::canonical(folder).filename() : fs::path(arguments.out);
    }
    results.push_back(rescore(registry, folder, out, arguments, purse, warn));
  }
  return report(results, is_grid, arguments.json);
}

}  // namespace querist
