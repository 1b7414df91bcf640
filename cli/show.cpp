#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/checkpoints/training_log.hpp"
#include "harness/store/episode_lines.hpp"
#include "harness/store/rollouts.hpp"
#include "library/built_in.hpp"
#include "results/episodes/condition.hpp"
#include "results/episodes/losses.hpp"
#include "results/episodes/search.hpp"
#include "results/episodes/transcript.hpp"
#include "simulators/reasons.hpp"

namespace querist {
namespace {

struct ShowArguments : EpisodeSearch {
  std::string run;
  std::string against;
  std::string data;
  std::optional<std::size_t> step;
  bool context = false;
  bool why = false;
  bool list = false;
  bool json = false;
};

/// Prints found episodes in one of the command's three forms.
struct EpisodePrinter {
  const ShowArguments& arguments;
  const Catalogs& catalogs;
  /// The run, and any that it is set against.
  std::span<const StoredRun> runs;
  const TaskIndex& tasks;

  [[nodiscard]] std::string_view lost_to(const StoredRun& run, const Episode& episode) const {
    return main_cause(losses_of(run.manifest, episode, tasks).value_or(Losses{}));
  }

  [[nodiscard]] std::string transcript(const StoredRun& run, std::size_t row) const {
    const Episode episode = run.episodes.at(row);
    const Task* task = tasks.find(run.manifest, episode);
    if (arguments.why && task == nullptr) {
      throw InputError("--why needs the run's data; give its place with --data");
    }
    return (runs.size() > 1 ? aligned({{"== " + run.folder.string()}}) : "") +
           transcript_text(episode, task, arguments.context, lost_to(run, episode),
                           arguments.why ? reasons_for(catalogs, run, *task, episode) : Reasons{});
  }

  [[nodiscard]] std::string json_line(const FoundEpisode& found) const {
    JsonOutput line = JsonOutput::parse(episode_line(runs.front().episodes.at(found.row)));
    if (runs.size() > 1) {
      line["against"] = JsonOutput::parse(episode_line(runs.back().episodes.at(found.other_row)));
    }
    return one_line(line);
  }

  [[nodiscard]] Strings list_row(const FoundEpisode& found, const std::string& metric) const {
    const auto score = [&](const Episode& episode) {
      return episode.scores.values.contains(metric) ? decimals(episode.scores.values.at(metric), 3) : "";
    };
    const Episode episode = runs.front().episodes.at(found.row);
    const Task* task = tasks.find(runs.front().manifest, episode);
    Strings row{episode.task, std::to_string(episode.repeat), score(episode)};
    row.insert(row.end(), runs.size() - 1,
               runs.size() > 1 ? score(runs.back().episodes.at(found.other_row)) : "");
    row.insert(row.end(), {std::to_string(episode.dialogue.size()),
                           std::string(episode.status == Status::kMissing ? "(missing)"
                                                                          : lost_to(runs.front(), episode)),
                           task == nullptr ? "" : quote(task->prompt.request)});
    return row;
  }

  void print_all(const FoundEpisodes& found) const {
    std::vector<Strings> rows{{"task", "repeat", found.metric, "questions", "lost to", "request"}};
    rows.front().insert(rows.front().begin() + 3, runs.size() - 1, "against");
    for (const FoundEpisode& one : found.episodes) {
      if (arguments.list) {
        rows.push_back(list_row(one, found.metric));
      } else if (arguments.json) {
        print(json_line(one));
      } else {
        print((&one == &found.episodes.front() ? "" : "\n") + transcript(runs.front(), one.row) +
              (runs.size() > 1 ? transcript(runs.back(), one.other_row) : ""));
      }
    }
    print(rows.size() > 1 ? aligned(rows) : "");
  }
};

/// Reads a run, or the rollouts of a training. A training that has none may have a run inside its folder.
StoredRun read_shown(const std::filesystem::path& path, std::optional<std::size_t> step) {
  const bool is_training =
      std::filesystem::exists(path / checkpoints::kRecipeFile) && folders_with(path, kManifestFile).empty();
  if (!step && !is_training && steps_with_rollouts(path).empty()) {
    return read_run_so_far(find_run(path));
  }
  StoredRun rollouts = read_rollouts(path, step);
  notice("the rollouts in " + rollouts.folder.string());
  return rollouts;
}

Exit show_command(const ShowArguments& arguments) {
  constexpr std::size_t kUsualCount = 5;
  std::vector<StoredRun> runs;
  for (const std::string& path :
       arguments.against.empty() ? Strings{arguments.run} : Strings{arguments.run, arguments.against}) {
    runs.push_back(read_shown(path, arguments.step));
  }
  EpisodeSearch search = static_cast<const EpisodeSearch&>(arguments);
  if (search.task.empty() && search.where.empty() && runs.size() == 1 && !arguments.list) {
    search.worst = search.worst.value_or(kUsualCount);
  }
  const Catalogs catalogs = built_in_catalogs();
  const Strings words = words_in_conditions(search.where);
  const TaskIndex tasks = arguments.json || std::ranges::any_of(words, needs_data)
                              ? tasks_for(catalogs, runs, words, arguments.data)
                              : TaskIndex(catalogs, runs, arguments.data,
                                          warn_of_absence("requests and hidden details", make_warner()));
  const FoundEpisodes found = find_episodes(runs, tasks, search);
  EpisodePrinter{.arguments = arguments, .catalogs = catalogs, .runs = runs, .tasks = tasks}.print_all(found);
  if (search.task.empty()) {
    warn_of_missing_episodes(runs, "have no score to sort, match or compare");
    notice(fmt::format("{} of {} episodes {}{}", found.matches, runs.front().episodes.size(),
                       runs.size() > 1 ? "match, and changed in " + found.metric : "match",
                       found.episodes.size() < found.matches
                           ? fmt::format("; shown are the worst {}", found.episodes.size())
                           : ""));
  }
  return Exit::kDone;
}

}  // namespace

void add_show(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"show", "Finds dialogues, and prints them",
                   "querist show runs/baseline --worst 3\nquerist show runs/voi --against runs/baseline "
                   "--where 'k > 5' --list\nquerist show runs/baseline TASK --why"},
                  show_command, status);
  app.add_option("run", arguments.run, "A run, or a training's folder")->required();
  app.add_option("task", arguments.task, "A task's id, or a part of one (default: the five worst episodes)");
  app.add_option("--repeat", arguments.repeat, "Default: all");
  app.add_option("--step", arguments.step,
                 "The step of a training whose rollouts to read (default: the last)");
  app.add_option("--worst", arguments.worst,
                 "Keeps so many episodes, from the lowest score or the largest loss")
      ->check(CLI::PositiveNumber);
  add_where_flag(app, arguments.where);
  app.add_option("--against", arguments.against,
                 "Another run: keeps the episodes whose score differs from its, and prints both");
  app.add_option("--metric", arguments.metric, "What --worst and --against go by (default: the headline)");
  app.add_option("--data", arguments.data, "Where the run's data is now");
  app.add_flag("--why", arguments.why,
               "Adds why each question was answered or refused, and each detail credited")
      ->excludes("--json");
  app.add_flag("--context", arguments.context, "Adds the table or story, and the earlier turns");
  app.add_flag("--list", arguments.list, "Prints a line for each episode")
      ->excludes("--json")
      ->excludes("--why");
}

}  // namespace querist
