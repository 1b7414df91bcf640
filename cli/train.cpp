#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "harness/models/providers/local_server.hpp"
#include "harness/text/words.hpp"

namespace querist {
namespace {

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
};

/// The program that holds libtorch takes this one's place, with the arguments as JSON.
Exit train_command(const TrainArguments& arguments) {
  Axes flags = given_flags(arguments.axes, arguments.options);
  if (!arguments.model.empty()) {
    flags["policy"] = {"llm:" + arguments.model};
  }
  const std::string program = models::neural_program();
  const std::string request = compact({{"recipe", arguments.recipe},
                                       {"out", arguments.out},
                                       {"threads", arguments.threads},
                                       {"concurrency", arguments.concurrency},
                                       {"max_cost", or_null(arguments.max_cost)},
                                       {"json", arguments.json},
                                       {"flags", flags}});
  execl(program.c_str(), program.c_str(), "train", request.c_str(), nullptr);
  throw InputError(fmt::format("cannot start {}: {}", program, std::strerror(errno)));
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
