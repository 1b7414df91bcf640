#include "cli/neural/train_recipes.hpp"

#include <fmt/format.h>

#include "cli/checkpoints.hpp"
#include "cli/console.hpp"
#include "cli/neural/course.hpp"
#include "cli/runner.hpp"
#include "harness/io/progress.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/llm_policy.hpp"
#include "policies/neural/model/runtime.hpp"

namespace querist {
namespace {

namespace fs = std::filesystem;

struct Plan {
  neural::Recipe recipe;
  Settings settings;
  fs::path out;
  checkpoints::Checkpoint start;
};

/// What all the trainings of a sweep share.
struct TrainOptions {
  bool as_json = false;
  int concurrency = 0;
  std::shared_ptr<models::CostBudget> budget;
};

Plan make_plan(const Catalogs& catalogs, Settings settings, const fs::path& out, const Warn& warn) {
  neural::Recipe recipe(settings.options);
  if (!is_checkpoint(settings.policy)) {
    throw InputError(fmt::format("the model to train is a folder or hf:ORG/NAME, and {} is served",
                                 quote(settings.policy.argument())));
  }
  if (catalogs.users.find(settings.user).interactive) {
    throw InputError("a training plays many episodes at once, so its user cannot be a person");
  }
  settings = complete(catalogs, settings);
  // Elsewhere a suite's first split is the default, and that is the one to test on.
  if (settings.split.empty() &&
      std::ranges::count(catalogs.suites.find(settings.suite).splits, "train", &Split::name) > 0) {
    settings.split = "train";
  }
  pin_checkpoints(settings, warn);
  return {.recipe = std::move(recipe),
          .settings = settings,
          .out = out,
          .start = checkpoints::locate(settings.policy.argument(), warn)};
}

neural::Training make_training(const Plan& plan, const TrainingSet& training_set, const Warn& warn) {
  neural::Training training{.recipe = plan.recipe,
                            .start = plan.start,
                            .policy = Options("policy", llm_policy().listing.options, plan.settings.options),
                            .arena = training_set.arena(),
                            .has_reference = !plan.settings.reference.empty(),
                            .provenance = training_set.provenance(),
                            .warn = warn};
  checkpoints::Provenance& provenance = training.provenance;
  provenance.base_identity = training.start.base_identity;
  provenance.inherit(training.start.provenance);
  provenance.settings.insert(plan.recipe.settings.begin(), plan.recipe.settings.end());
  provenance.settings["the policy's prompt"] = Prompting(training.policy).checksum();
  // policy.revision names the start, wherever it lies.
  provenance.settings.erase("--policy");
  if (!training.start.adapter.empty()) {
    warn(fmt::format("{} is an adapter, which is trained further, so [lora] does not apply",
                     training.start.adapter.string()));
  }
  return training;
}

/// Returns what to print of it.
std::string carry_out(const Catalogs& catalogs, const Plan& plan, const TrainOptions& options,
                      const Warn& warn) {
  const TrainingSet training_set(catalogs, plan.settings, plan.recipe, plan.start.provenance.trained_on,
                                 options.concurrency, warn);
  neural::Training training = make_training(plan, training_set, warn);
  neural::TrainingFolder folder(plan.out, training.provenance.settings);
  training_set.keep_calls_in(plan.out, options.budget);
  const std::string metric = validation_metric(training);
  Progress progress(plan.recipe.method(), plan.recipe.last_step());
  training.watch = [&](const checkpoints::LogRecord& record) {
    if (record.phase != checkpoints::kValidation) {
      progress.advance();
    }
  };
  const std::size_t best = train(training, folder);

  Strings curve;
  for (const checkpoints::LogRecord& record : folder.log()) {
    if (const auto value = record.values.find(metric);
        record.phase == checkpoints::kValidation && value != record.values.end()) {
      curve.push_back(options.as_json ? fmt::format(R"({{"step":{},"value":{}}})", record.step, value->second)
                                      : fmt::format("  step {:<6} {} {:.4f}{}\n", record.step, metric,
                                                    value->second, record.step == best ? "  chosen" : ""));
    }
  }
  if (options.as_json) {
    return fmt::format(
        R"({{"checkpoint":{},"recipe":{},"steps":{},"chosen_step":{},"tasks":{},"validation_tasks":{},"metric":{},"validation":[{}]}})",
        json_text(plan.out.string()), json_text(plan.recipe.method()), plan.recipe.last_step(), best,
        training.arena.tasks, training.arena.validation_tasks, json_text(metric), join(curve, ","));
  }
  return fmt::format("{}: step {} of {} by the {} recipe, trained on {} tasks and validated on {}\n{}",
                     plan.out.string(), best, plan.recipe.last_step(), plan.recipe.method(),
                     training.arena.tasks, training.arena.validation_tasks, join(curve, ""));
}

}  // namespace

void train_recipes(const Json& arguments) {
  const Catalogs catalogs = built_in_catalogs();
  const Warn warn = make_warner();
  const Document file = read_document(arguments["recipe"].text());
  const Experiment experiment = parse_recipe(file);
  Axes flags;
  for (const auto& [flag, values] : arguments["flags"].members()) {
    flags[flag] = values.texts();
  }
  const fs::path out = arguments["out"].text().empty() ? experiment.out : arguments["out"].text();
  if (out.empty()) {
    throw InputError("--out is required: the folder for the checkpoint");
  }
  std::vector<Plan> plans;
  try {
    const std::vector<Cell> cells = expand(experiment, flags);
    std::ranges::transform(cells, std::back_inserter(plans), [&](const Cell& cell) {
      return make_plan(catalogs, cell.settings, cells.size() > 1 ? out / cell.folder : out, warn);
    });
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.name, error.what()));
  }

  const auto threads = static_cast<int>(arguments["threads"].integer());
  neural::start_runtime(threads > 0 ? threads : experiment.threads);
  const std::optional<Json> limit = arguments.find("max_cost");
  const TrainOptions options{
      .as_json = arguments["json"].boolean(),
      .concurrency = static_cast<int>(arguments["concurrency"].integer()),
      .budget = models::make_budget(limit ? std::optional(limit->number()) : std::nullopt)};
  Strings results;
  std::ranges::transform(plans, std::back_inserter(results),
                         [&](const Plan& plan) { return carry_out(catalogs, plan, options, warn); });
  print(options.as_json ? fmt::format("{{\"trainings\":[{}]}}\n", join(results, ",")) : join(results, ""));
}

}  // namespace querist
