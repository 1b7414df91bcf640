#include "training/train_recipes.hpp"

#include <fmt/format.h>

#include "harness/experiment/checkpoints.hpp"
#include "harness/models/model_options.hpp"
#include "harness/store/rollouts.hpp"
#include "metrics/text/unicode.hpp"
#include "policies/llm_policy.hpp"
#include "policies/neural/model/runtime.hpp"
#include "training/training_set.hpp"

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
                            .environment = training_set.environment(),
                            .has_reference = !plan.settings.reference.empty(),
                            .provenance = training_set.provenance(),
                            .warn = warn};
  models::check_checkpoint_options("policy", training.policy);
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

TrainingResult carry_out(const Catalogs& catalogs, const Plan& plan, const TrainOptions& options,
                         const Observer& observer) {
  const Warn& warn = observer.warn;
  const TrainingSet training_set(catalogs, plan.settings, plan.recipe, plan.start.provenance.trained_on,
                                 options.concurrency, warn);
  neural::Training training = make_training(plan, training_set, warn);
  neural::TrainingFolder folder(plan.out, training.provenance.settings, plan.recipe.defaults);
  training_set.keep_calls_in(plan.out, options.budget);
  const std::string metric = validation_metric(training);
  const Observer::Tick tick = observer.progress(plan.recipe.method(), plan.recipe.last_step());
  training.watch = [&](const checkpoints::LogRecord& record) {
    if (record.phase != checkpoints::kValidation) {
      tick();
    }
  };
  training.save_rollouts = [&](std::size_t step, std::vector<Episode> episodes) {
    save_rollouts(plan.out, training_set.manifest(), step, std::move(episodes));
  };
  const std::size_t best = train(training, folder);

  TrainingResult result{.checkpoint = plan.out,
                        .method = plan.recipe.method(),
                        .steps = plan.recipe.last_step(),
                        .chosen_step = best,
                        .tasks = training.environment.tasks,
                        .validation_tasks = training.environment.validation_tasks,
                        .metric = metric};
  for (const checkpoints::LogRecord& record : folder.log()) {
    if (const auto value = record.values.find(metric);
        record.phase == checkpoints::kValidation && value != record.values.end()) {
      result.curve.emplace_back(record.step, value->second);
    }
  }
  return result;
}

}  // namespace

std::vector<TrainingResult> train_recipes(const Catalogs& catalogs, const TrainRequest& request,
                                          const Observer& observer) {
  const Warn& warn = observer.warn;
  const Document file = read_document(request.recipe);
  const Experiment experiment = parse_recipe(file);
  const fs::path out = request.out.empty() ? experiment.out : request.out;
  if (out.empty()) {
    throw InputError("--out is required: the folder for the checkpoint");
  }
  std::vector<Plan> plans;
  try {
    const std::vector<Cell> cells = expand(experiment, request.flags);
    std::ranges::transform(cells, std::back_inserter(plans), [&](const Cell& cell) {
      return make_plan(catalogs, cell.settings, cells.size() > 1 ? out / cell.folder : out, warn);
    });
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", file.name, error.what()));
  }

  neural::start_runtime(request.threads > 0 ? request.threads : experiment.threads);
  const TrainOptions options{.concurrency = request.concurrency,
                             .budget = models::make_budget(request.max_cost)};
  std::vector<TrainingResult> results;
  std::ranges::transform(plans, std::back_inserter(results),
                         [&](const Plan& plan) { return carry_out(catalogs, plan, options, observer); });
  return results;
}

}  // namespace querist
