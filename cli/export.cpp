#include <fmt/format.h>

#include <algorithm>

#include "cli/assembly.hpp"
#include "cli/commands.hpp"
#include "cli/console.hpp"
#include "harness/store/outputs.hpp"
#include "results/tidy_csv.hpp"
#include "suites/custom/task_lines.hpp"

namespace querist {
namespace {

std::string task_lines(Axes flags, const std::string& out) {
  const Catalogs catalogs = built_in_catalogs();
  const Settings settings = complete(catalogs, only_cell(flags));
  const Stage stage = make_stage(catalogs, settings, make_warner());
  check_outputs({out}, inputs_of(stage.manifest));
  const Suite& suite = stage.world.suite;
  return custom::write_task_lines(suite, choose_tasks(settings, suite));
}

}  // namespace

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

}  // namespace querist
