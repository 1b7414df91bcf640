#include <fmt/format.h>

#include <algorithm>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "harness/models/calls.hpp"
#include "harness/run/parallel.hpp"
#include "results/run_store.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

/// The run's settings with the changes asked for, none of which may bear on a recorded dialogue.
Settings changed_settings(const Registry& registry, const Manifest& manifest,
                          const RescoreArguments& arguments) {
  Settings settings = manifest.settings;
  settings.options.insert(manifest.operation.begin(), manifest.operation.end());
  if (!arguments.judge.empty() && arguments.judge != settings.judge) {
    settings.judge = arguments.judge;
    std::erase_if(settings.options, [](const auto& option) { return option.first.starts_with("judge."); });
  }
  if (!arguments.data.empty() || !fs::exists(settings.data)) {
    settings.data = arguments.data;
  }
  const auto available = available_options(registry, settings);
  for (const auto& [axis, values] : given_flags({}, arguments.options)) {
    const std::string key = axis.substr(axis.find('.') + 1);
    if (available.contains(key) && !available.at(key).scoring_only && !available.at(key).operational &&
        !key.starts_with("judge.")) {
      throw InputError(fmt::format("{} bears on the dialogues, so changing it needs a new run", key));
    }
    settings.options[key] = values.back();
  }
  return complete(registry, settings);
}

void check_fits(const Episode& episode, const Task* task, const fs::path& folder) {
  const bool fits = task != nullptr && episode.intent < task->intents.size() &&
                    std::ranges::all_of(
                        episode.addressed,
                        [&](const std::optional<std::size_t>& detail) {
                          return !detail || *detail < task->intents[episode.intent].details.size();
                        });
  if (!fits) {
    throw InputError(fmt::format("{}: the episode of task {} does not belong to this data", folder.string(),
                                 quote(episode.task)));
  }
}

RunResult rescore(const Registry& registry, const fs::path& folder, const fs::path& out,
                  const RescoreArguments& arguments, const Warn& warn) {
  StoredRun run = read_run(folder);
  const Stage stage = make_stage(registry, changed_settings(registry, run.manifest, arguments), warn);
  if (stage.manifest.data_fingerprint != run.manifest.data_fingerprint) {
    throw InputError(fmt::format("{}: {} is not the data that this run used; give that with --data",
                                 folder.string(), stage.manifest.settings.data));
  }
  // The same name at another address may be other weights, so the old verdicts are not its own.
  const bool same_judge = stage.manifest.settings.judge == run.manifest.settings.judge;
  const bool in_place = fs::exists(out) && fs::equivalent(out, folder);
  if (in_place && (!same_judge || stage.manifest.signature != run.manifest.signature)) {
    throw InputError(fmt::format(
        "{}: scoring with other settings makes another run; give it a folder with --out", folder.string()));
  }
  const std::string split = run.manifest.settings.split;
  run.manifest.settings = stage.manifest.settings;
  run.manifest.settings.split = split;
  run.manifest.operation = stage.manifest.operation;
  run.manifest.signature = stage.manifest.signature;
  run.manifest.version = stage.manifest.version;

  std::map<std::string_view, const Task*> tasks;
  for (const Task& task : stage.world.suite.tasks) {
    tasks[task.id] = &task;
  }
  for (const Episode& episode : run.episodes) {
    check_fits(episode, tasks[episode.task], folder);
  }
  RunWriter writer(out, run.manifest);
  if (const std::vector<Episode> there = writer.recorded();
      !there.empty() && !std::ranges::equal(there, run.episodes, {}, &Episode::answer, &Episode::answer)) {
    throw InputError(fmt::format("{} holds other episodes. Choose another --out", out.string()));
  }
  models::Calls& calls = *stage.world.calls;
  calls.keep_in(out);
  if (!in_place && same_judge) {
    calls.take_from(folder, false);
  }
  // An outage ends the command before anything is rewritten, and the verdicts so far are kept for the next
  // try.
  const auto score = [&](std::size_t at) {
    Episode& episode = run.episodes[at];
    episode.scores = score_episode(stage.world, *tasks.at(episode.task), episode);
  };
  if (calls.are_made()) {
    concurrent_for(run.episodes.size(), arguments.threads > 0 ? arguments.threads : kUsualConcurrency, score);
  } else {
    parallel_for(run.episodes.size(), arguments.threads, score);
  }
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
  std::vector<RunResult> results;
  for (const fs::path& folder : folders) {
    fs::path out = folder;
    if (!arguments.out.empty()) {
      out = is_grid ? arguments.out / fs::canonical(folder).filename() : fs::path(arguments.out);
    }
    results.push_back(rescore(registry, folder, out, arguments, warn));
  }
  return report(results, is_grid, arguments.json);
}

}  // namespace querist
