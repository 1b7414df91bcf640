#include <fmt/format.h>
#include <tbb/info.h>

#include <chrono>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/processes.hpp"
#include "harness/core/numbers.hpp"
#include "harness/io/files.hpp"
#include "harness/models/providers/local_server.hpp"
#include "harness/text/words.hpp"

namespace querist {
namespace {

constexpr std::size_t kMostProcesses = 128;

struct TrainArguments {
  std::string recipe;
  std::string model;
  Axes axes;
  std::vector<std::string> options;
  std::string out;
  int threads = 0;
  int concurrency = kUsualConcurrency;
  std::optional<double> max_cost;
  bool json = false;
  std::size_t processes = 1;
  bool dry_run = false;
};

std::size_t slurm_number(const std::string& name) {
  return parse_number<std::size_t>(environment_variable("SLURM_" + name).value_or("")).value_or(0);
}

/// This process's place, if srun has started it as one of the training's processes.
std::optional<JsonOutput> place_in_slurm(std::size_t processes) {
  const std::size_t tasks = slurm_number("STEP_NUM_TASKS");
  if (processes == 1 || tasks <= 1) {
    return std::nullopt;
  }
  if (tasks != processes) {
    throw InputError(fmt::format("--processes is {}, but srun has started {} tasks", processes, tasks));
  }
  return JsonOutput{{"rank", slurm_number("PROCID")},
                    {"local_rank", slurm_number("LOCALID")},
                    {"is_under_slurm", true},
                    {"spans_machines", slurm_number("STEP_NUM_NODES") > 1},
                    {"attempt", fmt::format("{}.{}.{}", slurm_number("JOB_ID"), slurm_number("RESTART_COUNT"),
                                            slurm_number("STEP_ID"))}};
}

/// The program that holds libtorch does the work, and gets the arguments as JSON.
Exit train_command(const TrainArguments& arguments) {
  Axes flags = given_flags(arguments.axes, arguments.options);
  if (!arguments.model.empty()) {
    flags["policy"] = {"llm:" + arguments.model};
  }
  const auto command_at = [&, program = models::neural_program()](const JsonOutput& place) {
    return std::vector<std::string>{program, "train",
                                    compact({{"recipe", arguments.recipe},
                                             {"out", arguments.out},
                                             {"threads", arguments.threads},
                                             {"concurrency", arguments.concurrency},
                                             {"max_cost", or_null(arguments.max_cost)},
                                             {"json", arguments.json},
                                             {"dry_run", arguments.dry_run},
                                             {"processes", arguments.processes},
                                             {"place", place},
                                             {"flags", flags}})};
  };
  if (const std::optional<JsonOutput> place = place_in_slurm(arguments.processes)) {
    become(command_at(*place));
  }
  const auto command =
      [&, attempt = std::chrono::system_clock::now().time_since_epoch().count()](std::size_t rank) {
        return command_at({{"rank", rank},
                           {"local_rank", rank},
                           {"is_under_slurm", false},
                           {"spans_machines", false},
                           {"attempt", std::to_string(attempt)}});
      };
  if (arguments.processes == 1 || arguments.dry_run) {
    become(command(0));
  }
  const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  setenv("OMP_NUM_THREADS", std::to_string(std::max<std::size_t>(cores / arguments.processes, 1)).c_str(), 0);
  return run_processes(arguments.processes, command);
}

}  // namespace

void add_train(CLI::App& parent, Exit& status) {
  auto [app, arguments] =
      add_command(parent,
                  {"train", "Trains a LoRA adapter by a recipe; a repeated value spans a sweep",
                   "querist train recipes/recovery-cpu.toml --out trained"},
                  train_command, status);
  app.add_option("recipe", arguments.recipe, "A TOML file; flags override it")->required();
  app.add_option("--out", arguments.out, "The folder for the checkpoint; the same command again resumes");
  app.add_option("--model", arguments.model, "The model to start from: a folder, or hf:ORG/NAME");
  app.add_option("--concurrency", arguments.concurrency,
                 "The most episodes that wait on a served user or judge (default: 16)")
      ->check(CLI::Range(1, kMostThreads));
  app.add_option("--processes", arguments.processes,
                 "Shares each step among so many processes, one for each GPU (default: 1)")
      ->check(CLI::Range(std::size_t{1}, kMostProcesses));
  app.add_flag("--dry-run", arguments.dry_run,
               "Checks the recipe and says how much memory it needs; trains nothing");
  for (const GridFlag& flag : grid_flags()) {
    if (!is_one_of(flag.name, kNotInRecipes)) {
      add_repeatable(app, "--" + std::string(flag.name), arguments.axes[std::string(flag.name)],
                     "As in `querist run`");
    }
  }
  add_repeatable(app, "--set", arguments.options,
                 "TABLE.KEY=VALUE, as in train.steps=10, or PART.OPTION=VALUE");
}

}  // namespace querist
