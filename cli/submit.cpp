#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/cluster/submission.hpp"
#include "library/built_in.hpp"

namespace querist {
namespace {

struct SubmitArguments : SubmitRequest {
  bool json = false;
};

Exit submit_command(const SubmitArguments& arguments) {
  SubmitArguments request = arguments;
  request.program = std::filesystem::read_symlink("/proc/self/exe");
  const Submitted submitted = submit_grid(built_in_catalogs(), request, console_observer());
  const slurm::Batch& batch = submitted.batch;
  if (submitted.results) {
    return report(*submitted.results, arguments.json);
  }
  if (batch.merges.empty()) {
    return Exit::kDone;
  }
  if (arguments.dry_run) {
    const std::string array = batch.tasks.empty() ? "" : slurm::array_script(batch) + "\n";
    print(arguments.json ? pretty({{"array", array}, {"merge", slurm::merge_script(batch)}})
                         : array + slurm::merge_script(batch));
    return Exit::kDone;
  }
  JsonOutput jobs{{"array", submitted.array_job}, {"merge", submitted.merge_job}};
  if (submitted.array_job.empty()) {
    jobs.erase("array");
  }
  print(arguments.json
            ? pretty({{"jobs", jobs}, {"shards", batch.tasks.size()}, {"merges", batch.merges.size()}})
            : fmt::format("Job {} will merge {} runs into {}.\n", submitted.merge_job, batch.merges.size(),
                          submitted.out));
  return Exit::kDone;
}

}  // namespace

void add_submit(CLI::App& parent, Exit& status) {
  auto [app, arguments] = add_command(
      parent,
      {"submit", "Runs a grid on Slurm; again, only what is unfinished",
       "querist submit --suite docci --split sample --policy baseline --shards 2 --out cluster --dry-run"},
      submit_command, status);
  add_grid_flags(app, arguments);
  app.get_option("--threads")->description("Default: the cores that Slurm gives each task");
  app.add_option("--shards", arguments.shards, "The array's tasks for each run (default: 1)")
      ->check(CLI::Range(std::size_t{1}, kMostShards));
  add_repeatable(app, "--slurm", arguments.slurm, "OPTION=VALUE, for sbatch, as in partition=gpu");
  app.add_flag("--wait", arguments.wait, "Waits for the merge, and prints the results");
  app.add_flag("--dry-run", arguments.dry_run, "Prints the scripts, and submits nothing");
}

}  // namespace querist
