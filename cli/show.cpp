#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/store/episode_lines.hpp"
#include "library/built_in.hpp"
#include "results/report/run_tasks.hpp"
#include "results/report/transcript.hpp"
#include "simulators/reasons.hpp"

namespace querist {
namespace {

struct ShowArguments {
  std::string run;
  std::string task;
  std::optional<int> repeat;
  std::string data;
  bool context = false;
  bool why = false;
  bool json = false;
};

Exit show_command(const ShowArguments& arguments) {
  const std::vector<StoredRun> runs{read_run_so_far(find_run(arguments.run))};
  const StoredRun& run = runs.front();
  std::vector<Episode> episodes;
  std::ranges::copy_if(run.episodes, std::back_inserter(episodes), [&](const Episode& episode) {
    return episode.task == arguments.task && arguments.repeat.value_or(episode.repeat) == episode.repeat;
  });
  if (episodes.empty()) {
    throw InputError(
        fmt::format("{} has no such episode of the task {}{}", run.folder.string(), quote(arguments.task),
                    run.episodes.empty() ? "" : "; its first task is " + quote(run.episodes.front().task)));
  }
  const Catalogs catalogs = built_in_catalogs();
  const TaskIndex task_index =
      arguments.json ? TaskIndex{} : load_tasks(catalogs, runs, arguments.data, make_warner());
  Strings texts;
  for (const Episode& episode : episodes) {
    const Task* task = task_index.find(run.manifest, episode);
    if (arguments.why && task == nullptr) {
      throw InputError("--why needs the run's data; give its place with --data");
    }
    texts.push_back(
        arguments.json
            ? episode_line(episode)
            : transcript_text(episode, task, arguments.context,
                              arguments.why ? reasons_for(catalogs, run, *task, episode) : Reasons{}));
  }
  print(join(texts, arguments.json ? "" : "\n"));
  return Exit::kDone;
}

}  // namespace

void add_show(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent, {"show", "Prints a dialogue", "querist show runs/baseline TASK --why"}, show_command, status);
  app.add_option("run", arguments.run, "A run")->required();
  app.add_option("task", arguments.task, "A task's id")->required();
  app.add_option("--repeat", arguments.repeat, "Default: all");
  app.add_option("--data", arguments.data, "Where the run's data is now");
  app.add_flag("--why", arguments.why,
               "Adds why each question was answered or refused, and each detail credited")
      ->excludes("--json");
  app.add_flag("--context", arguments.context, "Adds the table or story, and the earlier turns");
}

}  // namespace querist
