#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "harness/core/hash.hpp"
#include "harness/run/parallel.hpp"
#include "harness/run/play.hpp"
#include "results/run_store.hpp"

namespace querist {
namespace {

/// A misspelt name in [suites] or [[exclude]] would otherwise just match nothing.
void check_names(const Registry& registry, const Experiment& experiment) {
  for (const auto& [suite, axes] : experiment.suites) {
    std::ignore = registry.suites.find(suite);
  }
  for (const Axes& exclusion : experiment.exclusions) {
    Experiment excluded{.axes = exclusion};
    excluded.axes.insert(
        {{"suite", {registry.suites.entries().front().listing.name}}, {"policy", {"oracle"}}});
    for (Cell& cell : expand(excluded, {})) {
      cell.settings.options.clear();
      complete(registry, cell.settings);
    }
  }
}

/// Checks every cell before any runs. An option applies to the cells whose parts have it, and cells that
/// come out equal, as `none` does for every patience, run once.
std::vector<Cell> completed(const Registry& registry, std::vector<Cell> cells) {
  std::set<std::string> known;
  for (const Cell& cell : cells) {
    for (const auto& [key, spec] : available_options(registry, cell.settings)) {
      known.insert(key);
    }
  }
  std::vector<Cell> distinct;
  for (Cell& cell : cells) {
    const auto own = available_options(registry, cell.settings);
    std::erase_if(cell.settings.options, [&](const auto& option) {
      return known.contains(option.first) && !own.contains(option.first);
    });
    cell.settings = complete(registry, cell.settings);
    if (std::ranges::find(distinct, cell.settings, &Cell::settings) == distinct.end()) {
      distinct.push_back(std::move(cell));
    }
  }
  return distinct;
}

/// Plays what the folder lacks. Missing episodes get another try.
std::vector<Episode> play_remaining(const World& world, const Player& player,
                                    const std::vector<std::size_t>& tasks, int repeats, int threads,
                                    const std::string& label, RunWriter& writer) {
  std::map<std::pair<std::string, int>, Episode> recorded;
  for (Episode& episode : writer.recorded()) {
    if (episode.status != Status::kMissing) {
      const std::pair key(episode.task, episode.repeat);
      recorded[key] = std::move(episode);
    }
  }
  struct Job {
    const Task* task;
    int repeat;
    std::size_t slot;
  };
  std::vector<Episode> episodes;
  std::vector<Job> jobs;
  for (const std::size_t position : tasks) {
    const Task& task = world.suite.tasks[position];
    for (int repeat = 0; repeat < repeats; ++repeat) {
      const auto found = recorded.find({task.id, repeat});
      if (found == recorded.end()) {
        jobs.push_back({.task = &task, .repeat = repeat, .slot = episodes.size()});
      }
      episodes.push_back(found == recorded.end() ? Episode{} : std::move(found->second));
    }
  }
  if (jobs.size() < episodes.size()) {
    notice(fmt::format("{}: resuming; {} of {} episodes are recorded", label, episodes.size() - jobs.size(),
                       episodes.size()));
  }
  Progress progress(label, jobs.size());
  parallel_for(jobs.size(), threads, [&](std::size_t at) {
    const Job& job = jobs[at];
    episodes[job.slot] = play(world, player, *job.task, job.repeat);
    writer.append(episodes[job.slot]);
    progress.advance();
  });
  return episodes;
}

RunResult run_one(const Registry& registry, const Settings& settings, const std::filesystem::path& folder,
                  int threads, const Warn& warn) {
  auto [world, manifest] = make_stage(registry, settings, warn);
  const Player player = make_player(registry, settings, world, warn);
  const std::vector<std::size_t> tasks = choose_tasks(settings, world.suite);
  Digest ids;
  for (const std::size_t position : tasks) {
    ids.add(world.suite.tasks[position].id);
  }
  manifest.policy_identity = player.identity;
  manifest.privileged = player.privileged;
  manifest.task_count = tasks.size();
  manifest.tasks_fingerprint = ids.hex();

  RunWriter writer(folder, manifest);
  const std::vector<Episode> episodes =
      play_remaining(world, player, tasks, settings.repeats, threads, folder.string(), writer);
  if (const auto failed = std::ranges::find_if(
          episodes, [](const Episode& episode) { return episode.status != Status::kOk; });
      failed != episodes.end()) {
    warn(fmt::format("{}: some episodes failed; the first is task {}: {}", folder.string(),
                     quote(failed->task), failed->error));
  }
  return {.folder = folder, .manifest = manifest, .summary = writer.finish(episodes)};
}

}  // namespace

Exit run_command(const RunArguments& arguments) {
  const Registry registry;
  const Experiment experiment =
      arguments.experiment.empty() ? Experiment{} : parse_experiment(read_document(arguments.experiment));
  check_names(registry, experiment);
  Axes flags = arguments.axes;
  std::erase_if(flags, [](const auto& axis) { return axis.second.empty(); });
  for (const std::string& option : arguments.options) {
    add_assignment(flags, "set", option);
  }
  for (const std::string& tag : arguments.tags) {
    add_assignment(flags, "tag", tag);
  }
  const std::vector<Cell> grid = expand(experiment, flags);
  const std::vector<Cell> cells = completed(registry, grid);
  const std::filesystem::path out = arguments.out.empty() ? experiment.out : arguments.out;
  if (out.empty()) {
    throw InputError("--out is required: the folder for the results");
  }

  const bool is_grid = !arguments.experiment.empty() || grid.size() > 1;
  const Warn warn = make_warner();
  std::vector<RunResult> results;
  results.reserve(cells.size());
  for (const Cell& cell : cells) {
    results.push_back(run_one(registry, cell.settings, is_grid ? out / cell.folder : out,
                              arguments.threads > 0 ? arguments.threads : experiment.threads, warn));
  }
  return report(results, is_grid, arguments.json);
}

}  // namespace querist
