
#include "results/episodes/export.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/io/files.hpp"
#include "harness/store/outputs.hpp"
#include "library/built_in.hpp"
#include "results/episodes/inspect_log.hpp"
#include "suites/custom/task_lines.hpp"

namespace querist {
namespace {

struct ExportArguments {
  std::vector<std::string> runs;
  std::string out;
  std::string format = "table";
  bool summary = false;
  bool text = false;
  bool json = false;
  Strings where;
  /// With a suite, its tasks are written instead.
  Axes task_axes;
  std::vector<std::string> options;
};

std::string task_lines(const Axes& flags, const std::string& out) {
  const Catalogs catalogs = built_in_catalogs();
  const Settings settings = complete(catalogs, only_cell(flags));
  const Stage stage = make_stage(catalogs, settings, make_warner());
  check_outputs({out}, inputs_of(stage.manifest));
  const Suite& suite = stage.world.suite;
  return custom::write_task_lines(suite, choose_tasks(settings, suite));
}

void export_for_inspect(std::span<const StoredRun> runs, const ExportArguments& arguments,
                        const std::string& data, const Paths& inputs) {
  if (arguments.summary || arguments.json || !arguments.where.empty()) {
    throw InputError("--format inspect writes whole runs, so it cannot go with --summary, --json or --where");
  }
  if (arguments.out.empty() || arguments.out == "-") {
    throw InputError("--format inspect needs --out: the folder that gets a log for each run");
  }
  const TaskIndex tasks(built_in_catalogs(), runs, data,
                        warn_of_absence("requests and gold answers", make_warner()));
  const EpisodeColumns columns = episode_columns(runs, tasks);
  for (const StoredRun& run : runs) {
    const std::string file = make_folder(arguments.out) / inspect_log_name(run);
    check_outputs({file}, inputs);
    stream_out(file, [&](const auto& write) { write_inspect_log(run, tasks, columns, write); });
    print(file + "\n");
  }
}

Exit export_command(const ExportArguments& arguments) {
  Axes flags = given_flags(arguments.task_axes, arguments.options);
  // Beside runs, --data says where their data is now.
  const std::string data =
      !arguments.runs.empty() && flags.contains("data") ? flags.extract("data").mapped().back() : "";
  if (flags.empty() == arguments.runs.empty()) {
    throw InputError("give runs to export as CSV, or --suite to export its tasks");
  }
  if (arguments.runs.empty()) {
    write_out(arguments.out, task_lines(flags, arguments.out));
    return Exit::kDone;
  }
  const std::vector<StoredRun> runs = read_finished(arguments.runs);
  const Exit status = warn_of_missing_episodes(runs, "have no scores");
  Paths inputs = inputs_of_runs(arguments.runs);
  inputs.emplace_back(data);
  if (arguments.format == "inspect") {
    export_for_inspect(runs, arguments, data, inputs);
    return status;
  }
  check_outputs({arguments.out}, inputs);
  const Catalogs catalogs = built_in_catalogs();
  const Strings words = words_in_conditions(arguments.where);
  const TaskIndex tasks =
      arguments.text && std::ranges::none_of(words, needs_data)
          ? TaskIndex(catalogs, runs, data,
                      warn_of_absence("requests, gold answers and intents", make_warner()))
          : tasks_for(catalogs, runs, words, data);
  const EpisodeColumns columns = episode_columns(runs, tasks);
  const Condition condition(arguments.where, names_of(columns));
  stream_out(arguments.out, [&](const auto& write) {
    const ExportFormat format{.is_json = arguments.json, .write = write};
    if (arguments.summary) {
      export_summaries(runs, format);
    } else {
      export_episodes(runs, columns, condition, arguments.text, format);
    }
  });
  return status;
}

}  // namespace

void add_export(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"export", "Writes runs as tidy CSV or as Inspect AI's logs, or a suite's tasks in the custom format",
       "querist export runs --out episodes.csv\nquerist export --suite docci --split sample "
       "--out tasks.jsonl"},
      export_command, status);
  CLI::Option* runs = app.add_option("runs", arguments.runs, "Runs, or folders of runs");
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
  app.add_option("--format", arguments.format, "`inspect` writes a log for each run into the folder --out")
      ->check(CLI::IsMember({"table", "inspect"}))
      ->needs(runs);
  CLI::Option* summary =
      app.add_flag("--summary", arguments.summary, "A row for each run and metric, and not each episode")
          ->needs(runs);
  app.add_flag(
         "--text", arguments.text,
         "Adds the request, the dialogue, the answer, the gold answer, the intent and the task's metadata")
      ->excludes(summary)
      ->needs(runs);
  add_where_flag(app, arguments.where);
  app.get_option("--where")->excludes(summary)->needs(runs);
  app.get_option("--json")->description("Writes a line of JSON for each row");
  for (const std::string flag : {"suite", "data", "encoding", "split", "limit", "tasks"}) {
    add_repeatable(app, "--" + flag, arguments.task_axes[flag], "For tasks: as in `querist run`");
  }
  app.get_option("--data")->description("For tasks: as in `querist run`. For runs: where their data is now");
  add_repeatable(app, "--set", arguments.options, "For tasks: suite.OPTION=VALUE");
}

}  // namespace querist
