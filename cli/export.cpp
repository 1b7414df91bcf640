#include <fmt/format.h>

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/experiment/stage.hpp"
#include "harness/store/outputs.hpp"
#include "library/built_in.hpp"
#include "results/tidy_csv.hpp"
#include "suites/custom/task_lines.hpp"

namespace querist {
namespace {

struct ExportArguments {
  std::vector<std::string> runs;
  std::string out;
  bool summary = false;
  bool text = false;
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

Exit export_command(const ExportArguments& arguments) {
  const Axes flags = given_flags(arguments.task_axes, arguments.options);
  if (flags.empty() == arguments.runs.empty()) {
    throw InputError("give runs to export as CSV, or --suite to export its tasks");
  }
  if (arguments.runs.empty()) {
    write_out(arguments.out, task_lines(flags, arguments.out));
    return Exit::kDone;
  }
  std::vector<StoredRun> runs;
  Exit status = Exit::kDone;
  for (const std::filesystem::path& folder : find_runs(arguments.runs)) {
    const std::vector<Episode>& episodes = runs.emplace_back(read_run(folder)).episodes;
    if (const auto missing = std::ranges::count(episodes, Status::kMissing, &Episode::status); missing > 0) {
      notice(
          fmt::format("warning: {}: {} episodes are missing, and have no scores", folder.string(), missing));
      status = Exit::kIncomplete;
    }
  }
  check_outputs({arguments.out}, inputs_of_runs(arguments.runs));
  write_out(arguments.out, arguments.summary ? summaries_csv(runs) : episodes_csv(runs, arguments.text));
  return status;
}

}  // namespace

void add_export(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"export", "Writes runs as tidy CSV, or a suite's tasks in the custom format",
                   "querist export runs --out episodes.csv\nquerist export --suite docci --split sample "
                   "--out tasks.jsonl"},
                  export_command, status);
  CLI::Option* runs = app.add_option("runs", arguments.runs, "Runs, or folders of runs");
  app.add_option("--out", arguments.out, "The file to write (default: standard output)");
  CLI::Option* summary =
      app.add_flag("--summary", arguments.summary, "A row for each run and metric, and not each episode")
          ->needs(runs);
  app.add_flag("--text", arguments.text, "Adds the dialogue and the answer")->excludes(summary)->needs(runs);
  for (const std::string flag : {"suite", "data", "encoding", "split", "limit", "tasks"}) {
    add_repeatable(app, "--" + flag, arguments.task_axes[flag], "For tasks: as in `querist run`");
  }
  add_repeatable(app, "--set", arguments.options, "For tasks: suite.OPTION=VALUE");
}

}  // namespace querist
